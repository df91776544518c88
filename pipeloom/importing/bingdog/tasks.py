"""What each class of task does."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from string import Template
from typing import Any

from pipeloom.engine import as_text
from pipeloom.importing.bingdog.reading import children_of
from pipeloom.importing.bingdog.statements import script_of
from pipeloom.importing.bingdog.variables import NAME, TaskVariables, TextPart
from pipeloom.importing.chain import Chain, Miswritten, NotCarried
from pipeloom.importing.values import Constant, Held, Value, computed, expression, joined

A_DAY = 86_400
WITH_BEAN = Template(
    "{% set $so_far = namespace(text=$text) %}{% for $key in $bean %}"
    '{% set $so_far.text = $so_far.text | replace("$$" ~ $key, $bean[$key]) %}{% endfor %}{{ $so_far.text }}'
)
"""Fills a text in from a map whose keys are known only in a run."""


@dataclass
class WorkflowTask:
    id: str
    written: dict[str, Any]
    chain: Chain
    variables: TaskVariables
    open_files: dict[str, dict[str, Any]]
    """The files that tasks above it hold open, with the settings to write to them."""

    @property
    def label(self) -> str:
        return self.id.replace("_", " ").capitalize()

    @property
    def children(self) -> dict[str, Any]:
        return children_of(self.written)

    def note(self, message: str) -> None:
        self.chain.draft.note(f"{self.id}: {message}")

    def has(self, key: str) -> bool:
        return self.written.get(key) not in (None, "", [], {})

    def text(self, key: str, default: str | None = None) -> str:
        if not self.has(key) and default is None:
            raise Miswritten(f'It lacks "{key}"')
        return as_text(self.written[key]) if self.has(key) else default or ""

    def variable(self, key: str, kind: str = "any") -> Value:
        return self.variables.own.get(self.text(key)) or self.chain.input(self.text(key), kind)

    @property
    def bean(self) -> Value | None:
        return self.variable("bean") if self.has("bean") else None

    def pieces(self, key: str) -> list[TextPart]:
        pieces = self.variables.pieces(self.text(key), self.bean)
        unset = (name for piece in pieces if isinstance(piece, str) for name in NAME.findall(piece))
        if names := ", ".join(f"${name}" for name in dict.fromkeys(unset)):
            fate = "for the shell" if key == "statement" else "as it is"
            self.note(f"nothing has set {names} by then, so that is left {fate}.")
        return pieces

    def filled_in(self, key: str) -> Any:
        """One of its texts as a setting, with the variables replaced."""
        return joined(*self.pieces(key))

    def path(self, key: str) -> Any:
        values = self.pieces(key)
        if isinstance(text := joined(*values), str):
            return self.chain.draft.address(text)
        if key == "source_file":
            raise NotCarried("Its path comes from data, which may name only URLs. Use List Files, or an input.")
        place = next(place for place, value in enumerate(values) if isinstance(value, Held))
        folder, slash, name = joined(*values[:place]).rpartition("/")
        self.note("a value in a path becomes part of one file name, and names no folder.")
        start = self.chain.draft.address(folder + slash or ".").rstrip("/")
        return joined(f"{start}/{name}".removeprefix("./"), *values[place:])

    def store(self, value: Value) -> None:
        if self.has("content"):
            self.variables.own[self.text("content")] = value
        if self.has("container"):
            self.variables.container[self.text("container")] = value

    def new_field(self) -> str:
        return self.chain.new_field(self.text("content", self.text("container", "text")))

    def wait(self, *, reads_item: bool) -> None:
        """Call it before drawing a node that may see what earlier ones wrote."""
        self.chain.wait(passing=reads_item or bool(self.variables.live()))

    def read(self) -> Held:
        path = self.path("source_file")
        self.wait(reads_item=False)
        keeps = bool(self.variables.live())
        return self.chain.load("read_lines", {"source": path, "whole": True}, "text", self.id, keeps_item=keeps)

    def filled(self, text: Held) -> Held:
        """The text, with the variables in it replaced."""
        bean = self.bean
        if text.kind == "filled":
            return text
        pairs = [(name, value) for name, value in self.variables.in_order(bean) if value != text]
        if isinstance(bean, Held) and self.variables.entries(bean) is None:
            names = {"text": text.field, "bean": bean.field, "key": self.chain.new_field("key")}
            template = WITH_BEAN.substitute(names, so_far=self.chain.new_field("so_far"))
            text = Held(self.chain.store("filled", {"template": template}, "Fill in the bean"), "text")
        if not pairs:
            return text
        rules = [{"find": f"${name}", "with": joined(value)} for name, value in pairs]
        to = self.chain.new_field("filled")
        self.chain.add("replace_text", {"field": text.field, "rules": rules, "to": to}, label="Fill in variables")
        return Held(to, "text")

    def writing(self) -> dict[str, Any]:
        mode = self.text("write_mode", "a")
        if mode[0] not in "aw":
            raise NotCarried(f'Its write_mode is "{mode}", but a file is only replaced or added to. Use Write File.')
        path, encoding = self.path("dist_file"), self.text("encoding", "utf-8")
        return {"path": path, "format": "text", "append": mode[0] == "a", "exact": True, "encoding": encoding}

    def write(self, settings: dict[str, Any], text: Any) -> None:
        self.wait(reads_item=True)
        self.chain.add("write_file", {**settings, "text": text}, name=self.id, label=self.label)
        self.chain.wrote()

    def hold_open(self) -> None:
        """Start its file, which the tasks below it then add to."""
        settings = self.writing()
        if not settings["append"]:
            self.write(settings, "")
        self.open_files[repr(settings["path"])] = {**settings, "append": True}


def shell(task: WorkflowTask) -> None:
    script, values = script_of(task.pieces("statement"))
    draft, is_stored = task.chain.draft, task.has("content") or task.has("container")
    if values:
        task.note("each variable reaches the shell as one word, and is not read as part of the command.")
    if draft.origin != draft.folder:
        values.append(Constant(draft.address(".") or "."))
        script = f'cd -- "${{{len(values)}}}" || exit; {script}'
    if is_stored:
        script = f"exec 2>&1; {script}"
    arguments = ["--", *map(joined, values)] if values else []
    settings = {"command": ["sh", "-c", script, *arguments], "timeout": A_DAY}
    task.wait(reads_item=False)
    if is_stored:
        settings["to"] = to = task.new_field()
        task.store(Held(to, "text"))
    task.chain.program.fields.add("stdout")
    task.chain.begin("shell", settings, name=task.id, label=task.label)


def copy_file(task: WorkflowTask) -> None:
    settings = task.writing()
    task.write(settings, task.filled(task.read()))


def read_file(task: WorkflowTask) -> None:
    task.store(task.filled(task.read()))


def write_file(task: WorkflowTask) -> None:
    settings, text = task.writing(), task.variable("content")
    if isinstance(text, Held):
        filled = joined(task.filled(text))
    else:
        filled = joined(*task.variables.pieces(as_text(text.value), task.bean))
    task.write(task.open_files.get(repr(settings["path"]), settings), filled)


def replace_content(task: WorkflowTask) -> None:
    text, to = task.filled_in("text"), task.new_field()
    if isinstance(text, str):  # so that it can still name a file
        task.store(Constant(text))
        return
    task.chain.put({to: text}, task.label)
    task.store(Held(to, "text" if NAME.search(text["template"]) else "filled"))


def parse_json(task: WorkflowTask) -> None:
    text, to = task.filled_in("text"), task.new_field()
    task.chain.add("extract_json", {"data": text, "to": to}, name=task.id, label=task.label)
    task.store(Held(to))


def remove(task: WorkflowTask) -> None:
    task.variable("content")
    task.variables.own.pop(task.text("content"), None)


def unpack(task: WorkflowTask) -> None:
    key = task.text("container")
    task.variables.own[task.text("content")] = task.variables.container.get(key) or task.chain.input(key)


def map_fields(task: WorkflowTask) -> None:
    record, name, variables = task.variable("data_object"), task.text("content"), task.variables
    if not isinstance(mapping := task.written.get("mapping"), dict) or not mapping:
        raise Miswritten('Its "mapping" must be an object')
    fields: dict[str, Any] = {}
    target = variables.own.get(name, Constant({}))
    if not isinstance(target, Held):
        old = target.value if isinstance(target.value, dict) else {}
        variables.own[name] = target = Held(task.chain.new_field(name))
        variables.maps[target.field] = {key: Constant(value) for key, value in old.items()}
        if old:
            fields[target.field] = Constant(old)
    for key, source in mapping.items():
        if "." in key or not key.strip():
            raise NotCarried(f'The name "{key}" would be read as a path. Use Set Fields, with another name.')
        fields[f"{target.field}.{key}"] = computed(_part(record, as_text(source)))
        variables.maps.get(target.field, {})[key] = Held(_entry(target, key))
    task.chain.put(fields, task.label)


def _part(record: Value, source: str) -> str:
    """A number is a place in a list, and anything else a key."""
    if not re.fullmatch(r"[0-9]{1,9}", source):
        return _entry(record, source)
    if isinstance(record, Held) and record.kind == "row":
        return _entry(record, f"column_{int(source) + 1}")
    return f"{expression(record)}[{int(source)}]"


def _entry(map: Value, key: str) -> str:
    is_word = key.isascii() and key.isidentifier()
    return f"{expression(map)}.{key}" if is_word else f"{expression(map)}[{expression(Constant(key))}]"


TASKS: dict[str, Callable[[WorkflowTask], None]] = {
    "BlankTask": lambda task: None,
    "ShellExecutionTask": shell,
    "FileCopyTask": copy_file,
    "FileReaderTask": read_file,
    "FileWriterTask": write_file,
    "ContentReplacementTask": replace_content,
    "JsonTransferTask": parse_json,
    "ParameterRemoveTask": remove,
    "FieldMappingTask": map_fields,
    "ContainerUnpackTask": unpack,
}

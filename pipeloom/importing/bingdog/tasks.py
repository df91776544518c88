"""What each class of task does."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pipeloom.engine.fields import as_text
from pipeloom.importing.bingdog.statements import script_of
from pipeloom.importing.bingdog.variables import NAME, TaskVariables, TextPart, values_of
from pipeloom.importing.chain import Chain, Constant, Held, NotCarried, Value, computed, expression, joined, setting

A_DAY = 86_400


@dataclass
class WorkflowTask:
    id: str
    written: dict[str, Any]
    chain: Chain
    variables: TaskVariables
    wanted: dict[str, str]
    """The kind of each variable that nothing sets."""
    shared: dict[str, dict[str, Any]]
    """The files that tasks above it hold open, with the settings to write to them."""

    def has(self, key: str) -> bool:
        return self.written.get(key) not in (None, "", [], {})

    def text(self, key: str, default: str | None = None) -> str:
        if not self.has(key) and default is None:
            raise NotCarried(f'It lacks "{key}". Mend it, and import the workflow again.')
        return as_text(self.written[key]) if self.has(key) else default or ""

    def variable(self, key: str, kind: str = "any") -> Value:
        if (name := self.text(key)) not in self.variables.own:
            self.wanted.setdefault(name, kind)
        return self.variables.own.get(name, Held("unset"))

    @property
    def bean(self) -> Value | None:
        return self.variable("bean") if self.has("bean") else None

    def pieces(self, key: str) -> list[TextPart]:
        pieces = self.variables.pieces(self.text(key), self.bean)
        unset = (name for piece in pieces if isinstance(piece, str) for name in NAME.findall(piece))
        if names := ", ".join(f"${name}" for name in dict.fromkeys(unset)):
            fate = "for the shell" if key == "statement" else "as it is"
            self.chain.draft.changed("", f"{self.id}: nothing has set {names} by then, so that is left {fate}.")
        return pieces

    def path(self, key: str) -> Any:
        values = values_of(self.pieces(key))
        if isinstance(text := joined(values), str):
            return self.chain.draft.address(text)
        if key == "source_file":
            raise NotCarried(
                "The path of its file comes from data, which may name only URLs. Use List Files, or an input."
            )
        place = next(place for place, value in enumerate(values) if isinstance(value, Held))
        folder, slash, name = joined(values[:place]).rpartition("/")
        self.chain.draft.changed(
            "", f"{self.id}: a value in a path becomes part of one file name, and names no folder."
        )
        start = self.chain.draft.address(folder + slash or ".").rstrip("/")
        return joined([Constant(f"{start}/{name}".removeprefix("./")), *values[place:]])

    def store(self, value: Value) -> None:
        if self.has("content"):
            self.variables.own[self.text("content")] = value
        if self.has("container"):
            self.variables.container[self.text("container")] = value

    def new_field(self) -> str:
        return self.chain.new_field(self.text("content", self.text("container", "text")))

    def add(self, type: str, settings: dict[str, Any], draw: Callable[..., str] | None = None) -> None:
        (draw or self.chain.add)(type, settings, name=self.id, label=self.id.replace("_", " ").capitalize())

    def outside(self, *, reads_item: bool) -> None:
        """Call it before drawing a node that may see what earlier ones wrote."""
        self.chain.wait(passing=reads_item or bool(self.variables.live()))

    def read(self) -> Held:
        path = self.path("source_file")
        self.outside(reads_item=False)
        keeps = bool(self.variables.live())
        return self.chain.load("read_lines", {"source": path, "whole": True}, "text", self.id, keeps_item=keeps)

    def filled(self, text: Held) -> Held:
        """The text, with the variables in it replaced."""
        bean = self.bean
        if isinstance(bean, Held) and self.variables.entries(bean) is None:
            self.chain.draft.lost("", f"{self.id}: its bean's keys are known only in a run, so they are not replaced.")
        pairs = [(name, value) for name, value in self.variables.in_order(bean) if value != text]
        if not pairs or text.field in self.chain.program.finished:
            return text
        rules = [{"find": f"${name}", "with": joined([value])} for name, value in pairs]
        to = self.chain.new_field("filled")
        self.chain.add("replace_text", {"field": text.field, "rules": rules, "to": to}, label="Fill in variables")
        return Held(to, "text")

    def writing(self) -> dict[str, Any]:
        mode = self.text("write_mode", "a")
        if mode[0] not in "aw":
            raise NotCarried(
                f'Its write_mode is "{mode}", but a file can only be replaced or added to. Use Write File.'
            )
        path, encoding = self.path("dist_file"), self.text("encoding", "utf-8")
        return {"path": path, "format": "text", "append": mode[0] == "a", "exact": True, "encoding": encoding}

    def write(self, settings: dict[str, Any], text: Any) -> None:
        self.outside(reads_item=True)
        self.add("write_file", {**settings, "text": text})
        self.chain.wrote()


def shell(task: WorkflowTask) -> None:
    script, values = script_of(task.pieces("statement"))
    draft, is_stored = task.chain.draft, task.has("content") or task.has("container")
    if values:
        draft.changed(
            "", f"{task.id}: each variable reaches the shell as one word, and is not read as part of the command."
        )
    if draft.origin != draft.folder:
        values.append(Constant(draft.address(".") or "."))
        script = f'cd -- "${{{len(values)}}}" || exit; {script}'
    arguments = ["--", *(joined([value]) for value in values)] if values else []
    settings = {"command": ["sh", "-c", "exec 2>&1; " * is_stored + script, *arguments], "timeout": A_DAY}
    task.outside(reads_item=False)
    if is_stored:
        settings["to"] = to = task.new_field()
        task.store(Held(to, "text"))
    task.chain.program.fields.add("stdout")
    task.add("shell", settings, task.chain.begin)


def copy_file(task: WorkflowTask) -> None:
    settings = task.writing()
    task.write(settings, setting(task.filled(task.read())))


def read_file(task: WorkflowTask) -> None:
    task.store(task.filled(task.read()))


def write_file(task: WorkflowTask) -> None:
    settings, text = task.writing(), task.variable("content")
    values = (
        [task.filled(text)]
        if isinstance(text, Held)
        else values_of(task.variables.pieces(as_text(text.value), task.bean))
    )
    task.write(task.shared.get(repr(settings["path"]), settings), joined(values))


def replace_content(task: WorkflowTask) -> None:
    text, to = joined(values_of(task.pieces("text"))), task.new_field()
    if isinstance(text, str):  # so that it can still name a file
        task.store(Constant(text))
        return
    task.chain.put({to: text}, task.id.replace("_", " ").capitalize())
    if not NAME.search(text["template"]):
        task.chain.program.finished.add(to)
    task.store(Held(to, "text"))


def parse_json(task: WorkflowTask) -> None:
    text, to = joined(values_of(task.pieces("text"))), task.new_field()
    task.add("parse_json", {"text": text, "to": to})
    task.store(Held(to))


def remove(task: WorkflowTask) -> None:
    task.variable("content")
    task.variables.own.pop(task.text("content"), None)


def unpack(task: WorkflowTask) -> None:
    if (key := task.text("container")) not in task.variables.container:
        raise NotCarried(f'No task before it puts "{key}" into the container. Use an Input.')
    task.variables.own[task.text("content")] = task.variables.container[key]


def map_fields(task: WorkflowTask) -> None:
    record, name, variables = task.variable("data_object"), task.text("content"), task.variables
    if not isinstance(mapping := task.written.get("mapping"), dict) or not mapping:
        raise NotCarried('Its "mapping" must be an object. Mend it, and import the workflow again.')
    fields: dict[str, Any] = {}
    target = variables.own.get(name, Constant({}))
    if not isinstance(target, Held):
        old = target.value if isinstance(target.value, dict) else {}
        variables.own[name] = target = Held(task.chain.new_field(name))
        variables.maps[target.field] = {key: Constant(value) for key, value in old.items()}
        fields |= {target.field: setting(Constant(old))} if old else {}
    for key, source in mapping.items():
        if "." in key or not key.strip():
            raise NotCarried(f'The name "{key}" would be read as a path. Use Set Fields, with another name.')
        fields[f"{target.field}.{key}"] = computed(_part(record, as_text(source)))
        variables.maps.get(target.field, {})[key] = Held(_part(target, key, is_key=True))
    task.chain.put(fields, task.id.replace("_", " ").capitalize())


def _part(record: Value, source: str, *, is_key: bool = False) -> str:
    whole = expression(record)
    if source.isascii() and source.isdecimal() and len(source) < 10 and not is_key:
        is_row = isinstance(record, Held) and record.kind == "row"
        return f"{whole}.column_{int(source) + 1}" if is_row else f"{whole}[{int(source)}]"
    is_word = source.isascii() and source.isidentifier()
    return f"{whole}.{source}" if is_word else f"{whole}[{expression(Constant(source))}]"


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

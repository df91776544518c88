"""Prepares a node's settings: checks them against their shapes, fills in wires, and compiles templates."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct, structs

from pipeloom.engine.addresses import Named, is_url
from pipeloom.engine.checking.values import (
    PASSWORD_ADVICE,
    TEMPLATE_ADVICE,
    convert,
    holds_password,
    looks_like_template,
    refuse_lost_backslash,
)
from pipeloom.engine.declaring.shapes import PerItem, Role, Shape, Use
from pipeloom.engine.errors import PipeloomError, Problem, did_you_mean
from pipeloom.engine.fields import ABSENT, as_text, shorten
from pipeloom.engine.items import Item
from pipeloom.engine.templates.escaping import LOOKS_LIKE_HTML, LOOKS_LIKE_JSON, in_html, in_json, in_path, in_url
from pipeloom.engine.templates.template import Template, Variables, as_data, compile_template, template_in


class Late(NamedTuple):
    """A value that is only known for a given item."""

    get: Callable[[Item], Any]


UNKNOWN = Late(lambda _: None)
"""Before a run: what a wire or an input will give. Also stands for a value that failed its check."""


class Preparer(Struct):
    """Walks one node's settings, before a run (no `variables`) and again at its start."""

    folder: Path
    wired: Mapping[str, Any] = {}
    variables: Variables | None = None
    per_item: bool = False
    """Whether every setting may read the item, and not only those declared `PerItem`."""
    sub_flow: Callable[[str, Any], Any] = lambda path, raw: raw
    written: bool = True
    problems: list[Problem] = []
    uses: list[Use] = []
    reached: set[str] = set()
    """The wired paths that turned out to exist."""

    def parts(self, shape: Shape, raw: Mapping[str, Any], path: str = "") -> dict[str, Any]:
        """Each part of a record, as a constant or a `Late`."""
        for name in raw:
            if name not in shape.parts:
                self._problem(path.rstrip("."), f'unknown setting "{name}".{did_you_mean(name, shape.parts)}')
        return {name: self._prepare(part, raw.get(name, ABSENT), path + name) for name, part in shape.parts.items()}

    def raise_errors(self) -> None:
        for problem in self.problems:
            if problem.severity == "error":
                raise PipeloomError(problem.message, problem.setting)

    def _problem(self, path: str, message: str) -> Late:
        self.problems.append(Problem(message, setting=path))
        return UNKNOWN

    def _prepare(self, shape: Shape, raw: Any, path: str) -> Any:
        try:
            value = self._value(shape, raw, path)
        except PipeloomError as error:
            return self._problem(".".join(filter(None, (path, error.setting))), str(error))
        if not shape.per_item or value is UNKNOWN or (value is None and shape.optional):
            return value
        return PerItem(value.get) if isinstance(value, Late) else PerItem.fixed(value)

    def _value(self, shape: Shape, raw: Any, path: str) -> Any:
        text = template_in(raw) if self.written else None
        if (text is not None or path in self.wired) and (shape.about.fixed or shape.kind == "flow"):
            self.reached.add(path)
            raise PipeloomError("takes neither a wire nor a template")
        if path in self.wired:
            self.reached.add(path)
            self.uses.append(Use(path, shape, UNKNOWN))
            return self._arriving(shape, self.wired[path], path)
        typed = raw if text is None and shape.kind != "list" else text
        if self.written and isinstance(typed, str):
            refuse_lost_backslash(shape, typed)
            if holds_password(shape, path, typed):
                self.problems.append(Problem(PASSWORD_ADVICE, setting=path, severity="warning"))
            if text is None and looks_like_template(shape, typed):
                self.problems.append(Problem(TEMPLATE_ADVICE, setting=path, severity="warning"))
        if text is not None:
            return self._template(shape, compile_template(text), path)
        if raw is ABSENT or (raw is None and not shape.optional and shape.kind != "any" and self.written):
            if shape.required and not self._is_wired_within(path):
                raise PipeloomError("must be set")
            raw = {"list": []}.get(shape.kind, {}) if shape.required else shape.default
        if raw is None and shape.optional and not self._is_wired_within(path):
            return None
        if shape.kind == "flow":
            return self.sub_flow(path, raw)
        if shape.about.holds == "json" and shape.per_item and self.written:
            return self._json(raw, path)
        if shape.kind == "list":
            return self._list(shape, raw, path)
        if shape.kind in ("record", "mapping"):
            return self._keyed(shape, {} if raw is None else raw, path)
        value = convert(shape, raw, self.folder, written=self.written)
        if shape.role:
            self.uses.append(Use(path, shape, value))
        return value

    def _json(self, raw: Any, path: str) -> Any:
        """JSON that is made for each item may hold templates at any depth."""
        if (text := template_in(raw)) is not None:
            return self._template(Shape("any", per_item=True), compile_template(text), path)
        if isinstance(raw, Mapping):
            return _assemble({key: self._json(part, f"{path}.{key}") for key, part in raw.items()}, dict)
        if isinstance(raw, list | tuple):
            rows = {index: self._json(part, f"{path}.{index}") for index, part in enumerate(raw)}
            return _assemble(rows, lambda parts: list(parts.values()))
        return raw

    def _is_wired_within(self, path: str) -> bool:
        return any(wired.startswith(f"{path}.") for wired in self.wired)

    def _list(self, shape: Shape, raw: Any, path: str) -> Any:
        assert shape.element
        rows = list(raw) if isinstance(raw, list | tuple) else [] if raw is None else [raw]
        while f"{path}.{len(rows)}" in self.wired:
            rows.append(None)
        if len(rows) < (shape.about.minimum or 0):
            raise PipeloomError(f"needs at least {shape.about.minimum:g}")
        values = {index: self._prepare(shape.element, row, f"{path}.{index}") for index, row in enumerate(rows)}
        return _assemble(values, lambda parts: list(parts.values()))

    def _keyed(self, shape: Shape, raw: Any, path: str) -> Any:
        if shape.record and isinstance(raw, shape.record):
            return raw
        if not isinstance(raw, Mapping):
            keys = f" with {', '.join(shape.parts)}" if shape.parts else ""
            raise PipeloomError(f"must be an object{keys}, not {shorten(raw)}")
        if shape.element:
            wired = (each.removeprefix(f"{path}.") for each in self.wired if each.startswith(f"{path}."))
            raw = dict.fromkeys(wired) | dict(raw)
            return _assemble({key: self._prepare(shape.element, raw[key], f"{path}.{key}") for key in raw}, dict)
        make = shape.record
        assert make
        uses_before = len(self.uses)
        record = _assemble(self.parts(shape, raw, f"{path}."), lambda parts: make(*parts.values()))
        if getattr(record, "may_be_missing", False):  # as in a rule that asks whether its field exists
            self.uses[uses_before:] = [use._replace(may_be_missing=True) for use in self.uses[uses_before:]]
        for problem in getattr(record, "check", tuple)():
            if self.variables is None or not problem.unfinished:  # in a run, it may be an input that was left empty
                self.problems.append(replace(problem, setting=f"{path}.{problem.setting}".rstrip(".")))
        return record

    def _template(self, shape: Shape, template: Template, path: str) -> Any:
        self.uses.append(Use(path, shape, template))
        if template.per_item and not (self.per_item or shape.per_item):
            raise PipeloomError("this template reads an item's fields, but here there is no item to read")
        variables = self.variables or defaultdict(dict)
        if self.variables and not (shape.element or shape).role:
            variables = as_data(variables)
        render = _renderer(shape, template, variables)
        if template.per_item:
            return self._arriving(shape, Late(render), path)
        return UNKNOWN if self.variables is None else self._arriving(shape, render({}), path)

    def _arriving(self, shape: Shape, value: Any, path: str) -> Any:
        """Check a value from a wire or a template. It is data: nothing in it is read as a template."""
        folder, shape = self.folder, structs.replace(shape, per_item=False)

        is_any_text = shape.kind == "text" and not shape.role

        def check(arrived: Any) -> Any:
            if is_any_text and type(arrived) is str:
                return arrived
            if shape.kind in ("list", "record", "mapping"):
                preparer = Preparer(folder, written=False)
                checked = preparer._prepare(shape, arrived, path)
                preparer.raise_errors()
                return checked
            try:
                return convert(shape, arrived, folder, written=False)
            except PipeloomError as error:
                raise PipeloomError(str(error), path) from None

        if value is UNKNOWN:
            return value
        if isinstance(value, Late):
            get = value.get
            return value if shape.kind == "any" else Late(lambda item: check(get(item)))
        try:
            return check(value)
        except PipeloomError as error:
            return self._problem(error.setting, str(error))


def _assemble(parts: dict[Any, Any], make: Callable[[dict[Any, Any]], Any]) -> Any:
    """Make a whole of its parts now, or for each item if a part is late."""
    if any(part is UNKNOWN for part in parts.values()):
        return UNKNOWN
    settle = settling(parts)
    return Late(lambda item: make(settle(item))) if settle else make(parts)


def settling(parts: dict[Any, Any]) -> Callable[[Item], dict[Any, Any]] | None:
    """A function that gives the parts as they are for one item; None if they are the same for all."""
    late = [(key, part.get) for key, part in parts.items() if isinstance(part, Late)]

    def settle(item: Item) -> dict[Any, Any]:
        settled = parts.copy()
        for key, get in late:
            settled[key] = get(item)
        return settled

    return settle if late else None


def per_item(parts: dict[Any, Any]) -> Callable[[Item], dict[Any, Any]]:
    """As `settling`, for a caller that treats constant parts no differently."""
    return settling(parts) or (lambda _: parts)


def _renderer(shape: Shape, template: Template, variables: Variables) -> Callable[[Item], Any]:
    if shape.role is Role.DATABASE and not _reads_data(template, variables):
        is_server = "://" in template.literal_text and not template.text.startswith("sqlite")
        render = template.renderer(variables, in_url if is_server else in_path)
        return lambda item: Named(as_text(render(item)))
    if template.is_one_placeholder or shape.role is Role.CODE:
        return template.renderer(variables)
    if shape.about.holds == "json" and LOOKS_LIKE_JSON.search(template.literal_text):
        as_json = template.renderer(variables, in_json)
        return as_json if shape.kind == "text" else lambda item: _parsed(as_json(item))
    if shape.role not in (Role.SOURCE, Role.DESTINATION, Role.ENDPOINT):
        return template.renderer(variables, in_html if LOOKS_LIKE_HTML.search(template.literal_text) else None)
    as_url, as_path = template.renderer(variables, in_url), template.renderer(variables, in_path)
    if shape.role is Role.ENDPOINT:
        return as_url
    if shape.role is Role.DESTINATION:
        return lambda item: Named(as_path(item))
    if _reads_data(template, variables):
        return as_url  # never a path
    return lambda item: url if is_url(url := as_url(item)) else Named(as_path(item))


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise PipeloomError(f"the template does not give valid JSON: {error.msg} at line {error.lineno}") from None


def _reads_data(template: Template, variables: Variables) -> bool:
    """Whether it reads an item or a visitor's text."""
    return template.per_item or any(type(variables["inputs"].get(name)) is str for name in template.keys["inputs"])

"""Templates in Jinja syntax. Plain placeholders compile to field look-ups, which are twenty times faster."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any

from pipeloom.engine.addresses import unmarked
from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.fields import Field, as_text
from pipeloom.engine.items import Item
from pipeloom.engine.templates.budget import SMALL, on_budget, printed, within_limit

Variables = Mapping[str, Mapping[str, Any]]
"""What a template sees beside the item: `inputs`, `secrets` and `now`."""

Escape = Callable[[Any, str, str], str]
"""Turns a placeholder's value into text, given the value, the template's text before it, and the placeholder."""

PLACEHOLDER = re.compile(r"\{\{(.*?)\}\}", re.DOTALL)
PATH = re.compile(r"""(?:this\[["']([^"'\\]+)["']\]|([^\W\d][\w:]*(?:\.[\w:]+)*))""")
NOT_FIELDS = frozenset({"this", "true", "false", "none", "True", "False", "None"})
PER_RUN = ("inputs", "secrets", "now")
FEW = 8
"""A text with up to this many plain placeholders is measured once it is built, which is faster than a budget."""
WHOLE_INPUTS = re.compile(r"\binputs\b(?!\.\w+\b(?!\s*\())")


class Template:
    """`fields` and `keys` (by variable) name what it reads; `per_item` says whether it reads the item at all."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.fields: list[Field] = []
        self.names: set[str] = set()
        """The variables of its expressions and statements."""
        self.keys: dict[str, set[str]] = {variable: set() for variable in PER_RUN}
        self.per_item = False
        self.reads_any_input = False
        """Whether it may read inputs that it does not name, as `inputs | first` does."""
        self._computes = False
        self._pieces = PLACEHOLDER.split(text)
        self._literals = self._pieces[::2]
        self._sources = [source.strip() for source in self._pieces[1::2]]
        self._whole = any(mark in text for mark in ("{%", "{#", "{{-", "-}}", "}}}")) or "{{" in "".join(self._literals)
        if not self._whole:
            try:
                self._readers = [self._reader(source) for source in self._sources]
            except PipeloomError:  # perhaps only because "}}" stood inside a string
                self._whole = True
        if self._whole:
            self._note_names(text)

    @property
    def is_one_placeholder(self) -> bool:
        return not self._whole and self._literals == ["", ""]

    @property
    def has_statements(self) -> bool:
        return self._whole

    @property
    def literal_text(self) -> str:
        return "".join(self._literals)

    def renderer(self, variables: Variables, escape: Escape | None = None) -> Callable[[Item], Any]:
        """A function from item to text; or to the value itself, if the template is one placeholder."""
        if self._whole:
            from pipeloom.engine.templates.sandbox import compile_template

            render = compile_template(self.text, escape)
            return on_budget(lambda item: render({**item, "this": item, **variables}))
        readers = [reader(variables) for reader in self._readers]
        if self.is_one_placeholder:
            return on_budget(readers[0]) if self._computes else readers[0]
        if is_metered := self._computes or len(readers) > FEW:
            readers = list(map(_printing, readers))
        pattern = "%s".join(literal.replace("%", "%%") for literal in self._literals)
        places = [
            (read, "_".join(self._literals[: index + 1]), self._sources[index])
            for index, read in enumerate(readers if escape else ())
        ]

        def filled(item: Item) -> str:
            texts = []
            if escape:
                for read, before, source in places:
                    texts.append(escape(read(item), before, source))
            else:
                for read in readers:
                    texts.append(as_text(read(item)))
            text = pattern % tuple(texts)
            return text if len(text) < SMALL else within_limit(text)

        return on_budget(filled) if is_metered else filled

    def _reader(self, source: str) -> Callable[[Variables], Callable[[Item], Any]]:
        match = PATH.fullmatch(source)
        head, _, rest = source.partition(".")
        if match and head in PER_RUN and rest and "." not in rest:
            self.keys[head].add(rest)
            return lambda variables: lambda _: variables[head].get(rest)
        if match and head not in NOT_FIELDS and head not in PER_RUN:
            field = Field(match[1] or match[2])
            self.fields.append(field)
            self.per_item = True
            return lambda _: field.get
        from pipeloom.engine.templates.sandbox import compile_expression

        self._note_names(f"{{{{ {source} }}}}")
        evaluate, self._computes = compile_expression(source), True

        def reader(variables: Variables) -> Callable[[Item], Any]:
            # Which file an expression would choose cannot be told before a run, so it chooses none.
            plain = as_data(variables)
            return lambda item: evaluate({**item, "this": item, **plain})

        return reader

    def _note_names(self, text: str) -> None:
        from pipeloom.engine.templates.sandbox import names_in

        names = list(names_in(text))
        self.reads_any_input |= ("inputs", "") in names and bool(WHOLE_INPUTS.search(text))
        for variable, key in names:
            if variable not in PER_RUN:
                self.per_item = True
                self.names |= {variable} - NOT_FIELDS
            elif key:
                self.keys[variable].add(key)


compile_template = lru_cache(maxsize=4096)(Template)


def _printing(read: Callable[[Item], Any]) -> Callable[[Item], Any]:
    return lambda item: printed(read(item))


def as_data(variables: Variables) -> Variables:
    """The same, but no input counts as a path that the flow or its user named."""
    return {**variables, "inputs": {name: unmarked(value) for name, value in variables.get("inputs", {}).items()}}


def now_variable(now: datetime) -> dict[str, Any]:
    """The start of the run, in local time."""
    return {"date": now.date().isoformat(), "time": now, "year": now.year, "month": now.month, "day": now.day}


def template_in(raw: Any) -> str | None:
    """The text of a setting that is written as {"template": "..."}."""
    if type(raw) is dict and len(raw) == 1 and isinstance(text := raw.get("template"), str):
        return text
    return None

"""Finds a field that items have in another case, and notices one that no item has: both would give wrong results."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import chain

from pipeloom.engine.checking.step import Step
from pipeloom.engine.declaring.shapes import Role
from pipeloom.engine.errors import Problem, Severity, did_you_mean, nearest
from pipeloom.engine.fields import Field, paths_in
from pipeloom.engine.flow.model import MAIN
from pipeloom.engine.items import Item, inherit, origin_of
from pipeloom.engine.templates.template import Template

ITEMS_SAMPLED = 200
FALLBACK = re.compile(r"\b(?:default|defined|if|or)\b|\|\s*d\b")
"""A template with one of these words may well expect a field to be missing."""


class FieldWatch:
    """The fields that one node reads and no item has had so far. In a sub-flow, one watch spans all its runs."""

    def __init__(self, step: Step, steps: Mapping[str, Step], report: Callable[[Problem], None]) -> None:
        written = {use.value for use in step.uses if use.shape.role is Role.ANY_FIELD and isinstance(use.value, Field)}
        unseen: dict[Field, str] = {}
        self._read: set[str] = set()
        self._optional: set[str] = set()
        made: dict[str, str] = {}
        for use in step.uses:
            record, names = use.path.rpartition(".")[0], list[str]()
            if isinstance(use.value, Template):
                names = [*use.value.fields, *sorted(use.value.names)]
                unseen |= dict.fromkeys(map(Field, names), use.path)
                self._optional |= use.value.names if FALLBACK.search(use.value.text) else set()
            elif use.shape.role is Role.FIELD and isinstance(use.value, Field):
                unseen |= {} if use.may_be_missing else {use.value: use.path}
                names = [use.value]
            elif use.shape.role is Role.ANY_FIELD and isinstance(use.value, Field):
                made.setdefault(use.value, record)
            # What an earlier rule of the node has set is not looked for in the item.
            self._read.update(name.partition(".")[0] for name in names if made.get(name, record) == record)
        self._unseen = {field: path for field, path in unseen.items() if field not in written}
        self._present: dict[str, None] = {}
        self._renamed: set[str] = set()
        self._is_mixed = bool(self._read) and _has_several_sources(step, steps)
        self._other_names: Mapping[str, str] = {}
        self._count = 0
        self._report = report

    def _respelt(self, items: Iterator[Item]) -> Iterator[Item]:
        """Renames `Qty` if the node reads `qty`. The items of one source are watched only until they have all names."""
        read, told = self._read, self._renamed
        unseen = set(read)
        for item in items:
            if (origin := origin_of(item)) and origin.source:  # a writer relies on the names that its reader gave
                yield item
                return
            for name in () if item.keys() >= read else read - item.keys():
                alike = [key for key in item if str(key).lower() == name.lower()]
                if len(alike) == 1 and alike[0] not in read:
                    item = inherit({name if key == alike[0] else key: value for key, value in item.items()}, item)
                    if name not in told:
                        told.add(name)
                        self._report(Problem(f'renamed the field "{alike[0]}" to "{name}"', severity="note"))
            yield item
            if not (self._is_mixed or told):
                unseen.difference_update(item)
                if not unseen:
                    return

    def watch(self, items: Iterator[Item], conclude: bool) -> Iterator[Item]:
        """The items. Once every field has been seen, the watching costs nothing more."""
        items = chain(self._respelt(items), items) if self._read else items
        return chain(self._until_all_seen(items, conclude), items) if self._unseen else items

    def _until_all_seen(self, items: Iterator[Item], conclude: bool) -> Iterator[Item]:
        unseen = self._unseen
        for item in items:
            self._count += 1
            for field in list(unseen):
                if field.is_in(item):
                    unseen.pop(field, None)
            if unseen and self._count <= ITEMS_SAMPLED:
                self._present.update(dict.fromkeys(paths_in(item)))
                self._other_names = getattr((origin := origin_of(item)) and origin.source, "fields_by_name", {})
            yield item
            if not unseen:
                return
        if conclude:
            self.conclude()

    def conclude(self) -> None:
        present = list(self._present)
        for field, path in list(self._unseen.items()) if self._count else ():
            # A feed may simply lack an optional field today, so only what looks like a slip of the hand stops the run.
            is_slip, is_optional = _is_slip(field, nearest(field, present)), field in self._optional
            if is_optional and not is_slip:
                continue
            severity: Severity = "error" if is_slip and not is_optional else "warning"
            meant = self._other_names.get(field, field)
            hint = did_you_mean(meant, [name for name in present if name.count(".") <= field.count(".")])
            self._report(Problem(f'no item has the field "{field}".{hint}', setting=path, severity=severity))


def correction_in(problem: Problem) -> tuple[str, str] | None:
    """The field that a `FieldWatch` missed and the one that it suggested, if that is what the problem tells."""
    found = re.fullmatch(r'no item has the field "(.+)"\. Did you mean "(.+)"\?', problem.message)
    return (found[1], found[2]) if found else None


def _has_several_sources(step: Step, steps: Mapping[str, Step]) -> bool:
    while len(wires := step.feeds.get(MAIN, [])) == 1:
        step = steps[wires[0].source]
        if step.sub_plans or (step.type.kind == "source" and step.gets_items):
            return True
    return bool(wires)


def _is_slip(typed: str, known: str | None) -> bool:
    """Whether two names differ only by case and punctuation, by one letter, or by two swapped ones."""
    if known is None:
        return False
    a, b = ("".join(filter(str.isalnum, name.casefold())) for name in (typed, known))
    while a and b and a[0] == b[0]:
        a, b = a[1:], b[1:]
    while a and b and a[-1] == b[-1]:
        a, b = a[:-1], b[:-1]
    if not a + b:
        return True
    return len(known) > 3 and (a + b).isalpha() and (max(len(a), len(b)) == 1 or (len(a) == 2 and a == b[::-1]))

"""Notices a field that no item has, which would otherwise give a wrong result in silence."""

from collections.abc import Callable, Iterator
from itertools import chain

from pipeloom.engine.checking.step import Step
from pipeloom.engine.declaring.shapes import Role
from pipeloom.engine.errors import Problem, Severity, did_you_mean, nearest
from pipeloom.engine.fields import Field, paths_in
from pipeloom.engine.items import Item
from pipeloom.engine.templates.template import Template

ITEMS_SAMPLED = 200


class FieldWatch:
    """The fields that one node reads and no item has had so far. In a sub-flow, one watch spans all its runs."""

    def __init__(self, step: Step, report: Callable[[Problem], None]) -> None:
        written = {use.value for use in step.uses if use.shape.role is Role.ANY_FIELD and isinstance(use.value, Field)}
        unseen: dict[Field, str] = {}
        for use in step.uses:
            if isinstance(use.value, Template):
                unseen |= dict.fromkeys(use.value.fields, use.path)
            elif use.shape.role is Role.FIELD and isinstance(use.value, Field):
                unseen[use.value] = use.path
        self._unseen = {field: path for field, path in unseen.items() if field not in written}
        self._present: dict[str, None] = {}
        self._count = 0
        self._report = report

    def watch(self, items: Iterator[Item], conclude: bool) -> Iterator[Item]:
        """The same items. Once every field has been seen, the watching costs nothing more."""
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
            yield item
            if not unseen:
                return
        if conclude:
            self.conclude()

    def conclude(self) -> None:
        present = list(self._present)
        for field, path in list(self._unseen.items()) if self._count else ():
            # A feed may simply lack an optional field today, so only what looks like a slip of the hand stops the run.
            severity: Severity = "error" if _is_slip(field, nearest(field, present)) else "warning"
            hint = did_you_mean(field, [name for name in present if name.count(".") <= field.count(".")])
            self._report(Problem(f'no item has the field "{field}".{hint}', setting=path, severity=severity))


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

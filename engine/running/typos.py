"""Notices a field that no item has, which would otherwise give a wrong result in silence."""

from collections.abc import Callable, Iterator
from itertools import chain

from pipeloom.engine.checking.step import Step
from pipeloom.engine.declaring.shapes import Role
from pipeloom.engine.errors import Problem, did_you_mean, nearest
from pipeloom.engine.fields import Field, paths_in
from pipeloom.engine.items import Item
from pipeloom.engine.templates import Template

ITEMS_SAMPLED = 200


def watch_fields(items: Iterator[Item], step: Step, report: Callable[[Problem], None]) -> Iterator[Item]:
    """The same items. Once every field has been seen, the watching costs nothing more."""
    written = {use.value for use in step.uses if use.shape.role is Role.ANY_FIELD and isinstance(use.value, Field)}
    unseen: dict[Field, str] = {}
    for use in step.uses:
        if isinstance(use.value, Template):
            unseen |= dict.fromkeys(use.value.fields, use.path)
        elif use.shape.role is Role.FIELD and isinstance(use.value, Field) and use.value not in written:
            unseen[use.value] = use.path
    unseen = {field: path for field, path in unseen.items() if field not in written}
    return chain(_until_all_seen(items, unseen, report), items) if unseen else items


def _until_all_seen(
    items: Iterator[Item], unseen: dict[Field, str], report: Callable[[Problem], None]
) -> Iterator[Item]:
    present: dict[str, None] = {}
    count = 0
    for count, item in enumerate(items, 1):
        unseen = {field: path for field, path in unseen.items() if not field.is_in(item)}
        if unseen and count <= ITEMS_SAMPLED:
            present |= dict.fromkeys(paths_in(item))
        yield item
        if not unseen:
            return
    for field, path in unseen.items() if count else ():
        # A feed may simply lack an optional field today, so only what looks like a slip of the hand stops the run.
        severity = "error" if _is_slip(field, nearest(field, present)) else "warning"
        hint = did_you_mean(field, [name for name in present if name.count(".") <= field.count(".")])
        report(Problem(f'no item has the field "{field}".{hint}', setting=path, severity=severity))  # type: ignore[arg-type]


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

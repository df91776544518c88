"""The node that matches the items of two streams."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import chain
from typing import Annotated, Literal

from pipeloom.engine import (
    ARRANGE,
    AnyField,
    Context,
    Field,
    Item,
    PipeloomError,
    Setting,
    Stream,
    did_you_mean,
    inherit,
    node,
    paths_in,
    shorten,
)
from pipeloom.nodes.machinery.values.keys import key_of


@node.stream(
    group=ARRANGE,
    summary=lambda settings: f"{settings['kind']}, on {', '.join(settings['fields']) or 'shared fields'}",
    icon="combine",
    keywords="lookup vlookup match inner left anti except",
)
def join(
    items: Stream,
    other: Stream,
    *,
    fields: Annotated[
        Sequence[Field], Setting("Items match if these agree; with none, the fields that both streams start with")
    ] = (),
    other_fields: Annotated[Sequence[AnyField], Setting("Their names in the other stream, if different")] = (),
    kind: Annotated[
        Literal["inner", "left", "anti"],
        Setting(
            "Which items to keep",
            label="Keep",
            words={"inner": "those with a match", "left": "all", "anti": "those without a match"},
        ),
    ] = "inner",
    ignore_case: Annotated[bool, Setting("Match capitals and small letters alike")] = False,
    to: Annotated[AnyField | None, Setting("Put the match in this one field", label="Store in", advanced=True)] = None,
    ctx: Context,
) -> Stream:
    """Add to each item the fields of the item in `other` that matches it, once for each match.

    The number 2.5 matches "2.5" and "2.50", and "5" matches "5.0", but texts such as "1.1" and "1.10", or "7" and
    "007", differ. Spaces around a text are ignored, and an empty key matches nothing. A field that both items have
    arrives as `other_NAME`. Only `other` is held in memory, so wire the smaller stream there. If nothing matches at
    all, a warning shows a key from each side.

    >>> prices = n.items([{"sku": "T1", "price": 4}])
    >>> list(n.items([{"sku": "T1"}, {"sku": "X9"}]) | n.join(other=prices, fields=["sku"], kind="left"))
    [{'sku': 'T1', 'price': 4}, {'sku': 'X9'}]
    """
    if not (fields := fields or other_fields):
        fields, items, other = _shared_fields(iter(items), iter(other))
    other_fields = other_fields or fields
    if len(other_fields) != len(fields):
        raise PipeloomError(f"names {len(other_fields)} fields, but `fields` names {len(fields)}", "other_fields")
    key, other_key = (key_of(names, ignore_case, joining=True) for names in (fields, other_fields))
    # By hash, since 2.5 equals both "2.5" and "2.50", which differ, and a dict would find only one of them.
    candidates: dict[int, list[tuple[Hashable, Item]]] = {}
    ours = theirs = ""
    for match in _having(other, other_fields):
        if (mark := other_key(match)) is not None:
            theirs = theirs or _spelled(other_fields, match)
            candidates.setdefault(hash(mark), []).append((mark, {} if kind == "anti" else match))
    keys, has_matched = set(fields) & set(other_fields), False
    for item in items:
        mark, is_alone = key(item), True
        for other_mark, match in candidates.get(hash(mark), ()):
            if other_mark == mark:
                has_matched, is_alone = True, False
                if kind == "anti":
                    break
                yield inherit(to.set(item, dict(match)) if to else _merged(item, match, keys), item)
        if not ours and mark is not None:
            ours = _spelled(fields, item)
        if is_alone and kind != "inner":
            yield item
    if ours and theirs and not has_matched:
        ctx.warn(f"no item has a match. One has {ours}, and one in the other stream has {theirs}")


def _spelled(fields: Sequence[Field], item: Item) -> str:
    return ", ".join(f"{field} = {shorten(field.get(item))}" for field in fields)


def _shared_fields(items: Iterator[Item], other: Iterator[Item]) -> tuple[list[Field], Stream, Stream]:
    first, second = next(items, None), next(other, None)
    names = [name for name in first or second or () if second is None or name in second]
    if not names and (first or second):
        raise PipeloomError("the two streams share no field. Name the fields to match.", "fields")
    items, other = (rest if head is None else chain([head], rest) for head, rest in ((first, items), (second, other)))
    return [*map(Field, names or [""])], items, other


def _having(other: Stream, fields: Sequence[Field]) -> Iterator[Item]:
    """The same items. The engine watches for mistyped fields on the main input only."""
    item = None
    for item in other:
        fields = fields and [field for field in fields if not field.is_in(item)]
        yield item
    if fields and item is not None:
        hint = did_you_mean(fields[0], paths_in(item))
        raise PipeloomError(f'no item of the other stream has the field "{fields[0]}".{hint}', "other_fields")


def _merged(item: Item, match: Item, keys: set[Field]) -> Item:
    merged = dict(item)
    for name, value in match.items():
        if name not in keys:
            while name in merged:
                name = f"other_{name}"
            merged[name] = value
    return merged

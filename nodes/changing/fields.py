"""Nodes that change an item's fields."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Annotated, Any, Literal

from pipeloom.engine import (
    ABSENT,
    CHANGE,
    AnyField,
    Field,
    Item,
    PerItem,
    Problem,
    Setting,
    as_text,
    find,
    node,
    shorten,
)
from pipeloom.nodes.machinery.values.comparing import is_blank
from pipeloom.nodes.machinery.values.patterns import Find, IsRegex
from pipeloom.nodes.machinery.values.replacing import FirstOnly, IgnoreCase, TextReplacement


@dataclass(frozen=True)
class Renaming:
    field: Annotated[Field, Setting("The field to rename")]
    to: Annotated[AnyField, Setting("Its new name", label="New name")]
    copy: Annotated[bool, Setting("Copy the field rather than move it", label="Keep the old field too")] = False


@node.each(
    group=CHANGE,
    summary=lambda settings: ", ".join(f"{rule['field']} → {rule['to']}" for rule in settings["rules"]),
    icon="rename",
    keywords="move copy map column",
)
def rename(*, rules: Annotated[list[Renaming], Setting("The fields to rename", minimum=1)]) -> Callable[[Item], Item]:
    """Rename or copy fields. Every rule reads the item as it came in, so two fields can swap names.

    >>> list(n.items([{"name": "Ada", "n": 1}]) | n.rename(rules=[{"field": "name", "to": "title"}]))
    [{'title': 'Ada', 'n': 1}]
    """
    names = {str(rule.field): str(rule.to) for rule in rules}
    in_place = len(names) == len(set(names.values())) == len(rules)
    in_place &= not any(rule.copy or "." in rule.field or "." in rule.to for rule in rules)
    overwritten = set(names.values()) - names.keys() if in_place else set()
    chained = not names.keys().isdisjoint(names.values())

    def renamed(item: Item) -> Item:
        if in_place and item.keys().isdisjoint(overwritten) and (not chained or item.keys() >= names.keys()):
            return {(names[name] if name in names else name): value for name, value in item.items()}  # noqa: SIM401
        return _renamed(item, rules)

    return renamed


def _renamed(item: Item, rules: list[Renaming]) -> Item:
    found, moved = [], []
    in_lists: dict[Field, list[Renaming]] = {}
    for rule in rules:
        if "." in rule.to and (shared := rule.field.list_shared_with(rule.to, item)):
            in_lists.setdefault(shared[0], []).append(Renaming(shared[1], shared[2], rule.copy))
        elif (value := find(item, rule.field)) is not ABSENT:
            found.append((rule, value))
            if not rule.copy:
                moved.append(rule.field)
    for elements, inner_rules in in_lists.items():
        item = elements.set_each(item, partial(_renamed, rules=inner_rules))
    for field in _last_first(tuple(moved)) if len(moved) > 1 else moved:
        item = field.drop(item)
    filled = set()
    for rule, value in found:  # of two fields that get one name, an empty one does not wipe out the other
        if not (rule.to in filled and is_blank(value)):
            item = rule.to.set(item, value)
            filled.add(rule.to)
    return item


@lru_cache(maxsize=256)
def _last_first(fields: tuple[Field, ...]) -> list[Field]:
    """The order in which to drop them: without `tags.0`, another element would be `tags.1`."""
    return sorted(fields, key=lambda field: [-int(step) for step in re.findall(r"\.-?(\d{1,9})\b", field)])


@dataclass(frozen=True)
class Replacement:
    field: Annotated[Field, Setting("The field to change")]
    find: Find
    with_: Annotated[PerItem[str], Setting("What to put there", label="Replace with")] = PerItem.fixed("")  # noqa: RUF009
    regex: IsRegex = False
    ignore_case: IgnoreCase = False
    first_only: FirstOnly = False

    def check(self) -> Iterator[Problem]:
        return self._with("" if self.with_.varies else self.with_.get({})).check()

    def replacer(self) -> Callable[[Item], Item]:
        field, get = self.field, self.field.get
        fixed = None if self.with_.varies else self._with(self.with_.get({})).replace

        def replaced(item: Item) -> Item:
            old = get(item)
            replace = fixed or self._with(self.with_.get(item)).replacing(as_data=True)
            new = replace(old) if type(old) is str else _within(old, replace)
            return item if new == old else field.set(item, new)

        return replaced

    def _with(self, new: str) -> TextReplacement:
        return TextReplacement(self.find, new, self.regex, self.ignore_case, self.first_only)


def _within(value: Any, replace: Callable[[str], str]) -> Any:
    if isinstance(value, list):
        return [_within(part, replace) for part in value]
    if isinstance(value, dict):
        return {key: _within(part, replace) for key, part in value.items()}
    return value if value is None or (new := replace(text := as_text(value))) == text else new


def _replace_summary(settings: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{rule['field']}: {shorten(rule['find'], 20)} → {shorten(rule.get('with'), 20)}" for rule in settings["rules"]
    )


@node.each(group=CHANGE, summary=_replace_summary, icon="replace", keywords="regex substitute find")
def replace(
    *, rules: Annotated[list[Replacement], Setting("Applied one after another", minimum=1)]
) -> Callable[[Item], Item]:
    r"""Replace text in fields, at every match.

    With `regex`, the replacement may name groups as `$1`, `${1}` or `\1`, unless it is a template.

    >>> rule = {"field": "name", "find": r"(\w+), (\w+)", "with": "$2 $1", "regex": True}
    >>> list(n.items([{"name": "blue, sky"}]) | n.replace(rules=[rule]))
    [{'name': 'sky blue'}]
    """
    return _in_turn([rule.replacer() for rule in rules])


@dataclass(frozen=True)
class Assignment:
    name: Annotated[AnyField, Setting("The field to set")]
    value: Annotated[PerItem[Any], Setting("Its value")] = PerItem.fixed("")  # noqa: RUF009

    def setter(self) -> Callable[[Item], Item]:
        put, value = self.name.set, self.value.get
        return lambda item: put(item, value(item))


@node.each(
    group=CHANGE,
    summary=lambda settings: ", ".join(f"{each['name']} = {as_text(each.get('value'))}" for each in settings["fields"]),
    keywords="add assign template column",
)
def set_fields(
    *, fields: Annotated[list[Assignment], Setting("Set one after another", minimum=1)]
) -> Callable[[Item], Item]:
    """Set fields to fixed values, or to templates over the item.

    >>> label = {"name": "label", "value": {"template": "{{ name }} ({{ n }})"}}
    >>> list(n.items([{"name": "Ada", "n": 1}]) | n.set_fields(fields=[label]))
    [{'name': 'Ada', 'n': 1, 'label': 'Ada (1)'}]
    """
    return _in_turn([assignment.setter() for assignment in fields])


def _in_turn(changes: list[Callable[[Item], Item]]) -> Callable[[Item], Item]:
    def changed(item: Item) -> Item:
        for change in changes:
            item = change(item)
        return item

    return changes[0] if len(changes) == 1 else changed


@node.each(
    group=CHANGE,
    summary=lambda settings: f"{settings['mode']} {', '.join(settings['fields'])}",
    icon="columns-3",
    keywords="keep drop remove delete pick project reorder columns",
)
def select_fields(
    *,
    fields: Annotated[list[Field], Setting("The fields to keep or drop", minimum=1)],
    mode: Annotated[Literal["keep", "drop"], Setting("Keep only these, in this order, or drop them")] = "keep",
) -> Callable[[Item], Item]:
    """Keep only some fields, or drop some.

    >>> list(n.items([{"a": 1, "b": 2, "c": 3}]) | n.select_fields(fields=["c", "a"]))
    [{'c': 3, 'a': 1}]
    """
    if mode == "drop":
        return _in_turn([field.drop for field in _last_first(tuple(fields))])
    names = [str(field) for field in fields]
    if not any("." in name for name in names):
        return lambda item: {name: item[name] for name in names if name in item}
    return lambda item: _only(item, names)


def _only(holder: Any, paths: list[str]) -> Any:
    """What the paths lead to, in the shape that it had."""
    if "" in paths:
        return holder
    if isinstance(holder, list):
        steps = [path.partition(".") for path in paths]
        named = ["".join(step) for step in steps if not step[0].lstrip("-").isdecimal()]
        kept = []
        for index, part in enumerate(holder):
            own = [rest for head, _, rest in steps if head in (str(index), str(index - len(holder)))]
            if own or (named and isinstance(part, dict)):
                kept.append(_only(part, own + named))
        return kept
    if not isinstance(holder, dict):  # a date, of which parts are named
        return {path: value for path in paths if (value := find(holder, path)) is not ABSENT}
    within: dict[str, list[str]] = {}
    for path in paths:
        if find(holder, path) is not ABSENT:
            key = max((key for key in holder if f"{path}.".startswith(f"{key}.")), key=len)
            within.setdefault(key, []).append(path[len(key) + 1 :])
    return {key: _only(holder[key], rests) for key, rests in within.items()}

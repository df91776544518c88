"""Holds one rendering to its limits of time and size, which Jinja's sandbox leaves to its user."""

from collections.abc import Callable, Mapping, MappingView, Set
from contextvars import ContextVar
from sys import getrefcount
from time import thread_time
from types import MethodType
from typing import Any, TypeVar

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.limits import MEGABYTE, Limit

T = TypeVar("T")
TEMPLATE_SECONDS = Limit("TEMPLATE_SECONDS", 5)
TEMPLATE_MEGABYTES = Limit("TEMPLATE_MEGABYTES", 50)
TOO_LONG = "the template builds over {} MB of text: shorten it"
TOO_LARGE = "a number in the template is too large"
PART = 32
"""The bytes that a number, or a place in a list, is taken to need."""
SMALL = 20_000
"""Reading the limits takes longer than most renderings do, so it is put off until this many bytes are at stake."""
LONGEST_NUMBER = 1024
"""In bits, as for a float."""


class Budget:
    spent = 0
    next_review = SMALL
    deadline = 0.0

    def __init__(self) -> None:
        self.held: dict[int, tuple[Any, int, bool]] = {}
        """By id: a value that was built, its cost, and whether that includes its parts."""

    def review(self, wanted: int = 0) -> None:
        most = TEMPLATE_MEGABYTES.value * MEGABYTE
        if self.spent + wanted > most:
            # What only this record still holds is given back, or adding to a text in a loop would count every stage.
            for key in reversed(list(self.held)):
                if getrefcount(self.held[key][0]) == 2:
                    self.spent -= self.held.pop(key)[1]
            if self.spent + wanted > most:
                raise TEMPLATE_MEGABYTES.refusal(TOO_LONG)
        self.next_review = self.spent + SMALL
        tick()


_budget: ContextVar[Budget] = ContextVar("budget")


def on_budget(render: Callable[[Any], T]) -> Callable[[Any], T]:
    """Gives each call its own time and room."""

    def rendered(item: Any) -> T:
        token = _budget.set(Budget())
        try:
            return render(item)
        finally:
            _budget.reset(token)

    return rendered


def tick() -> None:
    budget, now = _budget.get(), thread_time()
    if not budget.deadline:
        budget.deadline = now + TEMPLATE_SECONDS.value
    elif now > budget.deadline:
        raise TEMPLATE_SECONDS.refusal("the template took over {} s on one item: simplify it")


def reserve(size: int) -> None:
    """Refuses to go on unless there is room for so many bytes."""
    if size > SMALL:
        _budget.get().review(size)


def spend(size: int) -> None:
    budget = _budget.get()
    budget.spent += size
    if budget.spent > budget.next_review:
        budget.review()


def printed(value: T) -> T:
    spend((value.__sizeof__() if type(value) is str else size_of(value)) - PART)
    return value


def built(value: T, size: int = 0, with_parts: bool = True) -> T:
    """Counts a new value for as long as it is in use. It is measured unless its `size` is given."""
    if isinstance(value, int) and value.bit_length() > LONGEST_NUMBER:
        raise PipeloomError(TOO_LARGE)
    size, budget = size or (value.__sizeof__() if type(value) is str else size_of(value)), _budget.get()
    if size > 4 * PART:
        if id(value) in budget.held:
            return value
        budget.held[id(value)] = value, size, with_parts
    budget.spent += size
    if budget.spent > budget.next_review:
        budget.review()
    return value


def size_of(value: Any) -> int:
    """In bytes. A part counts each time that it occurs, as it would if the value were printed or compared."""
    if isinstance(value, (str, bytes)):
        return value.__sizeof__()
    if value is None or isinstance(value, (int, float)):
        return PART
    if not isinstance(value, (list, tuple, dict, range, MappingView, Set, Mapping)):
        return size_of(value.__self__) if isinstance(value, MethodType) else PART
    if (known := _budget.get().held.get(id(value))) and known[2]:
        return known[1]
    if len(value) > 100:
        tick()
    size = PART
    for part in (*value, *value.values()) if type(value) is not list and isinstance(value, (dict, Mapping)) else value:  # type: ignore[union-attr]
        size += part.__sizeof__() if type(part) is str else size_of(part)
    return size


def within_limit(text: str) -> str:
    if len(text) > TEMPLATE_MEGABYTES.value * MEGABYTE:
        raise TEMPLATE_MEGABYTES.refusal(TOO_LONG)
    return text

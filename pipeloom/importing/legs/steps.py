"""Reads the steps of a job."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pipeloom.engine import PipeloomError
from pipeloom.importing.original import parse_json
from pipeloom.importing.values import Constant

SEGMENT = re.compile(r"\$\{(.*?)\}(?=/|\Z)|[^/]+", re.DOTALL)


@dataclass(frozen=True)
class JobStep:
    action: str
    """Empty if the step is malformed."""
    arguments: tuple[str | Constant, ...] = ()
    """Names, and inline JSON."""
    values: dict[str, Any] = field(default_factory=dict)
    yields: str = ""
    transform: Any = None
    written: Any = None

    @cached_property
    def mentions(self) -> frozenset[str]:
        """Every name that it or its inner steps may read, and some that they do not."""
        given = [each.value if isinstance(each, Constant) else self.values.get(each) for each in self.arguments]
        inner = set(_names([*(each for each in given if not isinstance(each, str)), self.transform]))
        if self.action == "MAP_PAR" and len(given) == 3 and isinstance(given[1], str) and not self.transform:
            inner.discard(given[1])
        return frozenset(inner.union(each for each in self.arguments if isinstance(each, str)))


def _names(part: Any) -> Iterator[str]:
    """Those in lists of keys and of steps."""
    if isinstance(part, str):
        yield part
    elif isinstance(part, list):
        for each in part:
            yield from _names(each)
    elif isinstance(part, JobStep | dict):
        yield from steps_in(part)[0].mentions


def steps_in(written: Any) -> list[JobStep]:
    return [
        each if isinstance(each, JobStep) else _step(each)
        for each in (written if isinstance(written, list) else [written])
    ]


def _step(written: Any) -> JobStep:
    malformed = JobStep("", written=written)
    if not isinstance(written, dict):
        return malformed
    action, values, yields = written.get("action"), written.get("values") or {}, written.get("yields") or ""
    if not (isinstance(action, str) and isinstance(values, dict) and isinstance(yields, str)):
        return malformed
    try:
        parts: list[str | Constant] = [
            each[0] if each[1] is None else Constant(parse_json(each[1])) for each in SEGMENT.finditer(action.strip())
        ]
    except PipeloomError:
        return malformed
    if len(parts) > 1 and isinstance(parts[0], str) and "." in parts[0]:
        del parts[0]
    if not (parts and isinstance(parts[0], str)):
        return malformed
    return JobStep(parts[0], tuple(parts[1:]), values, yields, written.get("transform"), written)

"""A run's result, written in each served format on demand, and kept in the store for whichever machine serves it."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache, cached_property, partial
from hashlib import sha256
from io import BytesIO
from itertools import islice
from threading import Lock, Semaphore
from typing import Any

from msgspec.structs import astuple

from pipeloom.engine.about import About
from pipeloom.engine.addresses import holds_credential
from pipeloom.engine.declaring.node_type import May
from pipeloom.engine.errors import PipeloomError, Problem, RunFailed, problem_of
from pipeloom.engine.items import Item, Origin, with_origin
from pipeloom.engine.limits import Limit
from pipeloom.engine.running.run import Run
from pipeloom.engine.state.encoding import decode, encode
from pipeloom.engine.state.tables import Tables, one
from pipeloom.nodes.machinery.feeds.memory import entry_of
from pipeloom.nodes.machinery.streams.keeping import restored, stored
from pipeloom.nodes.machinery.writing.formats import Format, write
from pipeloom.service.backlog import with_backlog

FORMATS: tuple[Format, ...] = ("html", "rss", "atom", "json", "csv", "jsonfeed")
SERVE_ITEMS = Limit("SERVE_ITEMS", 50_000)
MADE, ITEMS, BACKLOG = b"made", b"items", b"backlog"
KEYS = (MADE, ITEMS, *(format.encode() for format in FORMATS))


class Unservable(RunFailed):
    """The flow did its work, but its result cannot be held for readers."""


@dataclass(frozen=True)
class Body:
    data: bytes

    @cached_property
    def digest(self) -> str:
        """Of what a reader gets, so that a change in a source that does not show is none."""
        return sha256(self.data).hexdigest()[:32]


@dataclass(frozen=True, eq=False)
class Result:
    """All of it is bytes, which can be measured and stored."""

    made: datetime
    packed: bytes
    """The items and their heading. Empty if every format was written at once."""
    bodies: dict[Format, Body] = field(default_factory=dict)
    _writing: Lock = field(default_factory=Lock)

    @property
    def size(self) -> int:
        return len(self.packed) + sum(len(body.data) for body in self.bodies.copy().values())

    def body(self, format: Format, turns: Semaphore) -> Body:
        """Written for the first who asks. `turns` bounds how many results are unpacked at a time."""
        with self._writing, turns:
            if format not in self.bodies:
                content = decode(self.packed)
                self.bodies[format] = body_of(format, _unpacked(content), About(*content["about"]))
        return self.bodies[format]


def body_of(format: Format, items: Iterable[Item], about: About) -> Body:
    try:
        write(format, items, out := BytesIO(), about)
    except PipeloomError as error:
        raise RunFailed(Problem(f"cannot write the result as {format}: {error}")) from None
    return Body(out.getvalue())


def _most_items() -> int:
    return int(min(SERVE_ITEMS.value, sys.maxsize - 1))


def _taken(items: Iterable[Item]) -> list[Item]:
    taken = list(islice(items, _most_items() + 1))
    if len(taken) > _most_items():
        refusal = SERVE_ITEMS.refusal("the result has over {} items, too many to serve: add a Limit")
        raise Unservable(problem_of(refusal))
    return taken


def result_of(run: Run, items: Iterable[Item]) -> Result:
    taken = _taken(items)
    if packed := _packed(run, taken):
        return Result(datetime.now(UTC), packed)
    return Result(datetime.now(UTC), b"", {format: body_of(format, taken, run.about) for format in FORMATS})


def _packed(run: Run, items: Sequence[Item]) -> bytes:
    """Empty if they cannot be stored as they are: code may put any object in an item, and a feed that an item came
    from may hold a secret, which its writer has to see in order to leave it out."""
    entries = {place: entry for place, item in enumerate(items) if (entry := entry_of(item))}
    steps = (step for plan in run.plan.nested() for step in plan.steps.values())
    uses_secrets = any(secret for step in steps for secret in step.template_keys("secrets"))
    addresses = {entry.source.address for entry in entries.values()}
    if not any(uses_secrets or holds_credential(address) for address in addresses):
        fresh = [place for place, entry in entries.items() if not entry.source.is_earlier]
        with suppress(PipeloomError, ValueError, RecursionError):
            return encode(stored(items, redact=str) | {"about": astuple(run.about), "fresh": fresh})
    return b""


def _unpacked(content: dict[str, Any]) -> Iterator[Item]:
    """A feed takes its channel from a source of the run itself, and not from one that Keep Last brought back."""
    fresh = set(content["fresh"])
    as_fresh = cache(partial(replace, is_earlier=False, stored_mark=""))
    for place, item in enumerate(restored(content)):
        if place in fresh and (entry := entry_of(item)):
            yield with_origin(item, Origin(entry._replace(source=as_fresh(entry.source))))
        else:
            yield item


def keep(tables: Tables, flow_key: str, result: Result, backlog: bytes = b"") -> None:
    entries = {MADE: result.made.isoformat().encode(), BACKLOG: backlog}
    if result.packed:
        entries[ITEMS] = result.packed
    else:
        entries |= {format.encode(): body.data for format, body in result.bodies.items()}
    tables.put(_table(flow_key), entries, remove=[key for key in KEYS if key not in entries])


def kept(tables: Tables, flow_key: str, known: Result | None = None) -> Result | None:
    """What `keep` stored. While that is the `known` result, it is not read again."""
    if known and one(tables, _table(flow_key), MADE) == known.made.isoformat().encode():
        return known
    entries = tables.get(_table(flow_key), KEYS)
    if MADE not in entries:
        return None
    bodies = {format: Body(entries[format.encode()]) for format in FORMATS if format.encode() in entries}
    return Result(datetime.fromisoformat(entries[MADE].decode()), entries.get(ITEMS, b""), bodies)


def _table(flow_key: str) -> str:
    return f"result {flow_key}"


def run_and_keep(run: Run, tables: Tables, flow_key: str) -> None:
    """Run to the end, and store the result like a file: if the run succeeds, and before items count as delivered."""
    with run as items:
        try:
            keeping = _keeping(run, _taken(items), tables, flow_key)
        except Unservable as error:
            # A large job that writes or sends has done its work even if nobody can read its result here.
            if not any(step.may & May.EFFECTS for step in run.plan.to_run()):
                raise
            tables.put(_table(flow_key), {}, remove=KEYS)
            run.warn(str(error))
        else:
            run.on_success(keeping)


def _keeping(run: Run, items: list[Item], tables: Tables, flow_key: str) -> "_Keeping":
    backlog = b""
    if run.plan.gives_only_new:
        earlier = one(tables, _table(flow_key), BACKLOG)
        try:
            items, backlog = with_backlog(run, items, earlier, _most_items())
        except PipeloomError as error:
            raise Unservable(Problem(f"cannot keep the result for its readers: {error}")) from None
    return _Keeping(tables, flow_key, result_of(run, items), backlog)


@dataclass(eq=False)
class _Keeping:
    tables: Tables
    flow_key: str
    result: Result
    backlog: bytes
    label: str = "the served result"

    def commit(self) -> None:
        keep(self.tables, self.flow_key, self.result, self.backlog)

    def abort(self) -> None:
        """Nothing was stored yet."""

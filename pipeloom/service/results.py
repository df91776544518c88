"""A run's result in every served format, and keeping it in the store for whichever machine serves it."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from io import BytesIO
from itertools import islice

from pipeloom.engine.about import About
from pipeloom.engine.declaring.node_type import May
from pipeloom.engine.errors import PipeloomError, Problem, RunFailed, problem_of
from pipeloom.engine.items import Item
from pipeloom.engine.limits import Limit
from pipeloom.engine.running.run import Run
from pipeloom.engine.state.tables import Tables, one
from pipeloom.nodes.machinery.writing.formats import Format, write

FORMATS: tuple[Format, ...] = ("html", "rss", "atom", "json", "csv", "jsonfeed")
SERVE_ITEMS = Limit("SERVE_ITEMS", 50_000)
STAMP = b"stamp"


class TooLarge(RunFailed):
    def __init__(self) -> None:
        refusal = SERVE_ITEMS.refusal("the result has over {} items, too many to serve: add a Limit")
        super().__init__(problem_of(refusal))


@dataclass(frozen=True)
class Result:
    bodies: Mapping[str, bytes]
    made: datetime
    digest: str

    @property
    def size(self) -> int:
        return sum(map(len, self.bodies.values()))

    @property
    def stamp(self) -> bytes:
        return f"{self.made.isoformat()} {self.digest}".encode()


def result_of(items: Iterable[Item], about: About) -> Result:
    """Written at once, as items may hold any object, and bytes can be measured and stored."""
    most = int(min(SERVE_ITEMS.value, sys.maxsize - 1))
    taken = list(islice(items, most + 1))
    if len(taken) > most:
        raise TooLarge
    bodies: dict[str, bytes] = {}
    digest = sha256()
    for format in FORMATS:
        try:
            write(format, taken, out := BytesIO(), about)
        except PipeloomError as error:
            raise RunFailed(Problem(f"cannot write the result as {format}: {error}")) from None
        bodies[format] = out.getvalue()
        digest.update(bodies[format])
    return Result(bodies, datetime.now(UTC), digest.hexdigest()[:32])


def keep(tables: Tables, flow_key: str, result: Result) -> None:
    entries = {format.encode(): body for format, body in result.bodies.items()}
    tables.put(f"result {flow_key}", entries | {STAMP: result.stamp})


def kept(tables: Tables, flow_key: str, known: Result | None = None) -> Result | None:
    """What `keep` stored. While that is the `known` result, it is not read again."""
    table = f"result {flow_key}"
    if known and one(tables, table, STAMP) == known.stamp:
        return known
    entries = tables.get(table, [STAMP, *(format.encode() for format in FORMATS)])
    if STAMP not in entries:
        return None
    made, digest = entries.pop(STAMP).decode().split()
    return Result({format.decode(): body for format, body in entries.items()}, datetime.fromisoformat(made), digest)


def run_and_keep(run: Run, tables: Tables, flow_key: str) -> None:
    """Run to the end, and store the result like a file: if the run succeeds, and before items count as delivered."""
    with run as items:
        try:
            result = result_of(items, run.about)
        except TooLarge as error:
            # A large job that writes or sends has done its work even if nobody can read its result here.
            if not any(step.may & May.EFFECTS for step in run.plan.to_run()):
                raise
            tables.drop(f"result {flow_key}")
            run.warn(str(error))
        else:
            run.on_success(_Keeping(tables, flow_key, result))


@dataclass(eq=False)
class _Keeping:
    tables: Tables
    flow_key: str
    result: Result
    label: str = "the served result"

    def commit(self) -> None:
        keep(self.tables, self.flow_key, self.result)

    def abort(self) -> None:
        """Nothing was stored yet."""

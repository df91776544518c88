"""What a GET gets: a recent result, from one run however many ask, or else the last good one."""

import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from pipeloom.engine.errors import Cancelled, InvalidFlow, PipeloomError, Problem, problem_of
from pipeloom.engine.running.attendance import figures_of
from pipeloom.engine.running.run import Run
from pipeloom.engine.state.history import Outcome, PastRun
from pipeloom.engine.state.inputs import with_defaults
from pipeloom.nodes.machinery.writing.formats import Format
from pipeloom.service.results import Body, Result, keep, kept, result_of
from pipeloom.service.serving.catalogue import Catalogue, Served

RUNS_AT_ONCE, RUNS_WAITING, READERS_WAITING = 8, 64, 96
CACHED_QUERIES = 1000
REMEMBERED_QUERIES, REMEMBERED_ITEMS = 100, 50_000
"""How many sets of inputs get first-seen dates and kept items for each flow, and how many items each set."""
PATIENCE = 5
"""Seconds from a run's start for which a reader waits, if there is an older result to give."""
RETRY_SECONDS = 10


class Busy(Exception):
    """Too many runs or readers are waiting."""


class Offer(NamedTuple):
    """What there is for a reader."""

    result: Result | None
    is_stale: bool = False
    """Whether a later run failed or is late."""
    complaint: str = ""
    """What is wrong with the visitor's inputs."""


@dataclass(slots=True)
class _Slot:
    """What is known for one version of a flow and one set of inputs. It is due for a run when it `expires`."""

    version: int | None
    offer: Offer
    expires: float = float("inf")
    started: float = 0
    running: threading.Event | None = None
    """Is set when the run ends."""


class ResultCache:
    def __init__(
        self,
        catalogue: Catalogue,
        report: Callable[[Served, Problem], None],
        *,
        max_age: float,
        run_seconds: float,
        cache_bytes: float,
    ) -> None:
        self._store, self._report = catalogue.store, report
        self._max_age, self._run_seconds, self._cache_bytes = max_age, run_seconds, cache_bytes
        self._slots: OrderedDict[tuple[str, str], _Slot] = OrderedDict()
        self._lock = threading.Lock()
        self._turns, self._writing_turns = threading.Semaphore(RUNS_AT_ONCE), threading.Semaphore(RUNS_AT_ONCE)
        self._runs = self._readers = 0
        self.last_runs: dict[str, PastRun] = {}
        """By the flow's key. Readers' runs are too many for the history."""

    def kept(self, served: Served) -> Offer:
        """The last result that was kept for the flow, without running it."""
        key = served.key, "kept"
        with self._lock:
            if slot := self._slots.get(key):
                self._slots.move_to_end(key)
        result = known = slot.offer.result if slot else None
        try:
            result = kept(self._store.tables, served.key, known)
        except PipeloomError:
            if not known:
                raise
        if result is not known:
            with self._lock:
                self._slots[key] = _Slot(served.version, Offer(result))
                self._trim()
        return Offer(result, bool(served.obstacle))

    def read(self, served: Served, inputs: Mapping[str, Any]) -> Offer:
        key = served.key, repr(sorted(inputs.items()))
        with self._lock:
            now, older = time.monotonic(), None
            if slot := self._slots.get(key):
                self._slots.move_to_end(key)
                older = slot.offer.result
                if slot.version != served.version or now >= slot.expires:
                    slot = None
                elif not slot.running:
                    return slot.offer
            if self._readers >= READERS_WAITING or (not slot and self._runs >= RUNS_WAITING):
                if older:
                    return Offer(older, True)
                raise Busy
            if not slot:
                slot = _Slot(served.version, Offer(older, True), started=now, running=threading.Event())
                threading.Thread(target=self._refresh, args=(served, inputs, slot), daemon=True).start()
                self._slots[key] = slot
                self._runs += 1
            ended = slot.running
            self._readers += 1
        assert ended
        ended.wait(slot.started + PATIENCE + (0 if older else self._run_seconds) - now)
        with self._lock:
            self._readers -= 1
        return slot.offer

    def body(self, result: Result, format: Format) -> Body:
        """The result in a format. Whoever waits for it to be written counts as a waiting reader."""
        if body := result.bodies.get(format):
            return body
        with self._lock:
            if self._readers >= READERS_WAITING:
                raise Busy
            self._readers += 1
        try:
            return result.body(format, self._writing_turns)
        finally:
            with self._lock:
                self._readers -= 1
                self._trim()

    def expire(self, served: Served) -> None:
        """Have the next reader run the flow, as something happened that may change its result."""
        with self._lock:
            for (key, _), slot in self._slots.items():
                if key == served.key:
                    slot.version = None

    def _refresh(self, served: Served, inputs: Mapping[str, Any], slot: _Slot) -> None:
        offer = slot.offer
        try:
            with self._turns:
                offer = self._run(served, inputs) or offer
            with suppress(PipeloomError):  # a store that cannot be used is no reason to withhold a result
                if not inputs and not offer.result:
                    offer = offer._replace(result=kept(self._store.tables, served.key))
                elif not inputs and offer.result and not offer.is_stale:
                    keep(self._store.tables, served.key, offer.result)
        finally:
            with self._lock:
                ended, slot.running, slot.offer = slot.running, None, offer
                slot.expires = time.monotonic() + min(self._max_age, RETRY_SECONDS if offer.is_stale else 1e9)
                self._runs -= 1
                self._trim()
            assert ended
            ended.set()

    def _run(self, served: Served, inputs: Mapping[str, Any]) -> Offer | None:
        """None if it fails."""
        record, problems = PastRun(served.title), list[Problem]()
        offer, figures = None, dict[str, Any]()
        try:
            run = Run(
                served.flow,
                inputs=inputs,
                visitor=True,
                dry_run=True,
                served=not inputs or self._has_room(served, inputs),
                store=self._store,
                on_problem=lambda problem: self._report(served, problem),
            )
        except InvalidFlow as error:
            if complaint := complaint_about(served, error):
                return Offer(None, complaint=complaint)
            problems += error.problems
        except Exception as error:
            problems.append(problem_of(error))
        else:
            offer = self._finish(run, problems)
            figures = figures_of(run.stats, run.plan.result)
        for problem in problems:
            self._report(served, problem)
        outcome: Outcome = "failed" if not offer else "partial" if run.partial else "done"
        self.last_runs[served.key] = record.finished(outcome, problems + (run.problems if figures else []), **figures)
        return offer

    def _finish(self, run: Run, problems: list[Problem]) -> Offer | None:
        alarm = threading.Timer(self._run_seconds, run.cancel)
        alarm.daemon = True
        alarm.start()
        try:
            with run as items:
                result = result_of(run, items)
            return Offer(result)
        except Cancelled:
            advice = "raise --run-seconds, or make the flow quicker"
            problems.append(Problem(f"the run was stopped after {self._run_seconds:g} seconds: {advice}"))
        except Exception as error:
            problems.append(problem_of(error))
        finally:
            alarm.cancel()
        return None

    def _has_room(self, served: Served, inputs: Mapping[str, Any]) -> bool:
        """Each set of inputs has state of its own, and visitors can make up any number."""
        state = self._store.state_of(served.flow, with_defaults(served.inputs, inputs))
        sizes = Counter[str]()
        for memory in state.memories():
            sizes[memory.inputs] += memory.entries
        return sizes[state.inputs] < REMEMBERED_ITEMS if state.inputs in sizes else len(sizes) < REMEMBERED_QUERIES

    def _trim(self) -> None:
        """Forget what was asked for longest ago. The latest result stays, whatever its size."""
        sizes = {key: slot.offer.result.size if slot.offer.result else 0 for key, slot in self._slots.items()}
        excess = sum(sizes.values()) - self._cache_bytes
        for key in list(sizes)[:-1]:
            if excess <= 0 and len(self._slots) <= CACHED_QUERIES:
                break
            if not self._slots[key].running:
                del self._slots[key]
                excess -= sizes[key]


def complaint_about(served: Served, error: InvalidFlow) -> str:
    """The part of an error that is about the inputs, and so may be shown to whoever gave them."""
    ids = {step.id for step in served.inputs.values()}
    return "; ".join(each.message.partition(" (on the command line")[0] for each in error.problems if each.node in ids)

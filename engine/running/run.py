"""One run of a flow, from its checks to its commit."""

import threading
from collections.abc import AsyncIterator, Callable, Collection, Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from functools import cache
from types import TracebackType
from typing import Any, BinaryIO, NamedTuple

from msgspec.structs import replace

from pipeloom.engine.about import About
from pipeloom.engine.addresses import Given, marked
from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.checking.settings import settling
from pipeloom.engine.declaring.node_type import May
from pipeloom.engine.errors import Cancelled, InvalidFlow, PipeloomError, Problem
from pipeloom.engine.flow.file import name_of
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.items import Item, Stream
from pipeloom.engine.running.attendance import recorded, taking_turns, turns_of
from pipeloom.engine.running.execution import Execution
from pipeloom.engine.running.runtime import Pending, Runtime
from pipeloom.engine.running.topology import Topology
from pipeloom.engine.running.watching import Stats, Watcher
from pipeloom.engine.services.store import Store
from pipeloom.engine.state.history import PastRun
from pipeloom.engine.state.inputs import spelt, with_defaults
from pipeloom.engine.state.state import State
from pipeloom.engine.state.unsaved import CHANGED, starts_afresh
from pipeloom.engine.trust.consent import permit_for
from pipeloom.engine.trust.needs import needs_of
from pipeloom.engine.trust.permit import Permit

WORKERS = 64


def log_problem(problem: Problem) -> None:
    import logging

    levels = {"error": logging.ERROR, "note": logging.INFO}
    logging.getLogger("pipeloom").log(levels.get(problem.severity, logging.WARNING), "%s", problem)


class Ticket(NamedTuple):
    """What a run from the queue takes over from the place where it was submitted."""

    job: str
    path: str
    flow_key: str
    inputs: Mapping[str, Any]
    """As they were typed, which is what the state goes by."""
    hosts: frozenset[str] = frozenset()


class Run:
    """Making one checks the flow, its inputs and its trust, and raises InvalidFlow or TrustNeeded. Nothing has run yet.

    A flow built in Python is trusted; one from a file needs `trust=True` or `pipeloom trust`.

    Iterate it for the items. Or write `with run as items:` to do more with them before the run's files and state are
    committed, which happens only if the block ends without an error. A failing node raises RunFailed.
    """

    def __init__(
        self,
        flow: Flow,
        *,
        inputs: Mapping[str, Any] | None = None,
        items: Stream | None = None,
        node: str | None = None,
        trust: bool = False,
        visitor: bool = False,
        workers: int = WORKERS,
        dry_run: bool = False,
        preview: bool = False,
        refetch: bool = False,
        live: Collection[str] = (),
        served: bool = False,
        timed: bool = False,
        store: Store | None = None,
        ticket: Ticket | None = None,
        watchers: Sequence[Watcher] = (),
        on_problem: Callable[[Problem], None] = log_problem,
    ) -> None:
        """
        `items` go to the flow's open inputs, and `node` chooses the result. With `visitor`, the inputs are a stranger's
        text, so they open no file and name no private host. A `preview` is a dry run of every node that can run, from
        stored replies unless `refetch`; it gives no items, but tells its `watchers`. The `live` nodes act even in a dry
        run. A dry run that is `served` still adds to what a feed keeps. A `store` that is given stays open. A `timed`
        run measures the seconds in its `stats`.
        """
        self.plan = plan = make_plan(flow, node, takes_items=items is not None)
        outputs = [step for step in plan.to_run() if step.type.role == "output"]
        if not preview:
            plan.raise_errors()
            if len(outputs) > 1 and not plan.result:
                choices = ", ".join(step.id for step in outputs)
                raise InvalidFlow(Problem(f"the flow has several outputs: choose one with --node ({choices})"))
        given = {name: value if visitor else marked(value, Given) for name, value in (inputs or {}).items()}
        self._cancelled, self._around = threading.Event(), ExitStack()
        is_known = bool(flow.id or flow.path or ticket)
        self._is_recorded = (is_known or store is not None) and not (dry_run or preview)
        # Runs that are handed different items do different work, unless they share what they remember.
        clashing = May.REMEMBER | (May.EFFECTS if is_known and items is None else May.NOTHING)
        acts = not (dry_run or preview) or bool(live)
        self._takes_turns = acts and any(step.may & clashing for step in plan.to_run())
        self._is_known, self._ticket = is_known, ticket
        store = store or self._around.enter_context(closing(Store()))

        keeps = not (dry_run or preview) or served

        def state() -> State:
            typed = ticket.inputs if ticket else inputs or {}
            own = with_defaults(plan.inputs, typed)
            found = State(store.tables, lambda: ticket.flow_key, own) if ticket else store.state_of(flow, own)
            found.given, found.may_store = spelt(plan.inputs, typed), keeps or bool(live)
            return found

        try:
            permit = permit_for(store, flow, needs_of(plan, everything=preview), given, trust or flow.built_in_python)
            self._runtime = runtime = Runtime(
                store,
                cache(state),
                replace(permit, hosts=permit.hosts | ticket.hosts) if ticket else permit,
                self._cancelled,
                on_problem,
                workers=workers,
                dry_run=dry_run or preview,
                preview=preview,
                live=live,
                refetch=refetch,
                keeps=keeps,
            )
            topology = Topology(plan, everything=preview, watched=bool(watchers))
            self._execution = Execution(runtime, topology, given, items or (), watchers=watchers, timed=timed)
            self._execution.read_inputs()
        except BaseException:
            self._around.close()
            raise
        runtime.about = About(name=name_of(flow))
        self._output = next((step.id for step in outputs if step.id == plan.result or len(outputs) == 1), None)
        self._items = self._execution.items()

    @property
    def stats(self) -> dict[str, Stats]:
        return {id: task.stats for id, task in self._execution.tasks.items()}

    @property
    def problems(self) -> list[Problem]:
        """What was reported so far; of very many, the first thousand."""
        return list(self._runtime.problems)

    @property
    def partial(self) -> bool:
        """Whether some source or item failed."""
        return self._runtime.partial

    @property
    def committed(self) -> list[str]:
        """What has taken effect. After a failure: what was finished before an `after` wire."""
        return self._runtime.committed

    @property
    def about(self) -> About:
        """The result's heading. Known once the run has started."""
        return self._runtime.about

    @property
    def permit(self) -> Permit:
        return self._runtime.permit

    def wants_all(self, node: str) -> bool:
        """Whether no node further on may leave some of this one's items unread."""
        return self._execution.topology.wants_all(self.plan.steps[node])

    def settings_of(self, node: str, item: Item) -> Mapping[str, Any]:
        """After the run: a node's settings as they were for an item. Of one that could not run, those known."""
        if node not in self._execution.tasks:
            return self.plan.steps[node].settings
        settings = self._execution.tasks[node].settings()
        return settle(item) if (settle := settling(settings)) else settings

    def cancel(self) -> None:
        """Stop the run from any thread: the one that iterates gets Cancelled."""
        self._cancelled.set()

    def warn(self, message: str) -> None:
        self._runtime.report(Problem(message, severity="warning"))

    def redact(self, text: str) -> str:
        """The text without any secret that the run has used."""
        return self._runtime.secrets.redact(text)

    def on_success(self, pending: Pending) -> None:
        """Have a change of the caller's committed together with the flow's own."""
        self._runtime.defer("", pending)

    def create(self, path: str) -> AbstractContextManager[BinaryIO]:
        """Write a file for the caller that is committed together with the flow's own."""
        staged = self._runtime.files.create(path)
        self.on_success(staged)
        return staged.writing()

    def __enter__(self) -> Iterator[Item]:
        runtime = self._runtime
        with self._around as around, ExitStack() as on_failure:
            on_failure.callback(runtime.close)
            if self._is_recorded:
                around.enter_context(self._recorded())
            for problem in self.plan.problems:
                runtime.report(problem)
            if self._takes_turns:
                around.enter_context(taking_turns(runtime, turns_of(runtime, self.plan)))
            is_unsaved_state = self._execution.topology.remembers and not (self._is_known or runtime.preview)
            if is_unsaved_state and starts_afresh(runtime.store.tables, self.plan):
                self.warn(CHANGED)
            if self.plan.has_effects and not runtime.dry_run and self._execution.topology.is_a_look_inside:
                self.warn("--node leaves out a node that delivers the new items, so they will be written or sent again")
            runtime.about = self._execution.heading(self._output, runtime.about)
            on_failure.pop_all()
            self._around = around.pop_all()
        self._around.push(self._finish)
        return self._items

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._around.__exit__(kind, error, traceback)

    def _recorded(self) -> AbstractContextManager[None]:
        runtime, ticket = self._runtime, self._ticket
        path = ticket.path if ticket else str(self.plan.flow.path or "")
        run = PastRun(runtime.about.name or self.plan.flow.id or "unsaved", path, ticket.job if ticket else "")
        key = (lambda: runtime.state().flow) if self._is_known else lambda: "unsaved"
        return recorded(runtime, key, run, self.stats, self.plan.result)

    def _finish(self, kind: type[BaseException] | None, error: object, traceback: object) -> None:
        succeeded = False
        try:
            if kind is None:
                for _ in self._items:
                    pass
                if self._cancelled.is_set():
                    raise Cancelled
                self._runtime.commit()
                succeeded = True
        finally:
            self._cancelled.set()
            with closing(self._runtime):
                self._items.close()
                if self._execution.ledger and not self._execution.topology.is_a_look_inside:
                    self._execution.ledger.settle(succeeded)
                self._store_state(succeeded)

    def _store_state(self, succeeded: bool) -> None:
        try:
            for ending in self._runtime.endings:
                ending(succeeded)
        except PipeloomError as error:
            if not (succeeded and self.committed):
                raise
            # To fail now would say that no file was replaced.
            message = f"{str(error).rstrip('.')}. The result is written, but its items will come again"
            self._runtime.report(Problem(message, severity="partial"), is_late=True)

    def __iter__(self) -> Generator[Item, None, None]:
        with self as items:
            yield from items

    async def __aiter__(self) -> AsyncIterator[Item]:
        """The items, with the run on a thread of its own. Leaving the loop or cancelling its task stops the run."""
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        items, driver = self.__iter__(), ThreadPoolExecutor(1, "pipeloom-driver")
        try:
            while (item := await asyncio.wrap_future(driver.submit(next, items, None))) is not None:
                yield item
        finally:
            self.cancel()
            driver.submit(items.close)
            driver.shutdown(wait=False)

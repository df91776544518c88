"""The services that a node is handed, limited to what it declared."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from functools import cached_property
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

from pipeloom.engine.about import About
from pipeloom.engine.addresses import host_of, is_url, shown
from pipeloom.engine.checking.plan import Plan
from pipeloom.engine.checking.step import Step
from pipeloom.engine.declaring.node_type import May
from pipeloom.engine.declaring.shapes import SubFlow, Use
from pipeloom.engine.errors import Cancelled, PipeloomError, Problem, Severity, TrustNeeded
from pipeloom.engine.items import Item, Stream
from pipeloom.engine.running.attendance import taking_turns
from pipeloom.engine.running.delivery import Claim
from pipeloom.engine.running.runtime import Pending
from pipeloom.engine.running.topology import output_served
from pipeloom.engine.services.document import Document
from pipeloom.engine.services.http.request import PLAIN_GET, Request
from pipeloom.engine.state.seen import SeenSet
from pipeloom.engine.state.state import SHARED, State
from pipeloom.engine.trust.permit import HOW_TO_TRUST

if TYPE_CHECKING:
    from pipeloom.engine.running.execution import Execution

T = TypeVar("T")
R = TypeVar("R")


class Context:
    """A node's function gets one by naming a keyword parameter `ctx`. Any thread may use it."""

    def __init__(self, execution: Execution, step: Step) -> None:
        self._execution = execution
        self._runtime = execution.runtime
        self._step = step
        self._made: dict[Hashable, Any] = {}
        self._making = RLock()
        self.node = execution.prefix + step.id
        """The node's id, after those of the nodes that run its sub-flow: `loop/fetch`."""

    @property
    def gets_items(self) -> bool:
        """Whether a stream is wired in, even an empty one."""
        return self._step.gets_items

    @property
    def uses(self) -> list[Use]:
        """Where its settings come from."""
        return self._step.uses

    @property
    def folder(self) -> Path:
        return self._execution.plan.flow.folder

    @property
    def about(self) -> About:
        return self._runtime.about

    @property
    def inputs(self) -> Mapping[str, Any]:
        """The inputs as they were given to this flow."""
        return self._execution.given

    @property
    def dry_run(self) -> bool:
        """Whether the node must leave the world as it is. The engine does not even call one that declares effects."""
        return self._runtime.dry_run and self.node.partition("/")[0] not in self._runtime.live

    @property
    def preview(self) -> bool:
        return self._runtime.preview

    @property
    def keeps(self) -> bool:
        """Whether a node may store what uses nothing up. A dry run may not, unless it serves a reader."""
        return self._runtime.keeps

    @property
    def is_paced(self) -> bool:
        """Whether its items arrive with waits between, so that it must not read ahead."""
        return self._execution.topology.is_paced(self._step)

    @property
    def state(self) -> State:
        """What this flow, with these inputs, remembers between runs."""
        return self._runtime.state()

    def note(self, message: str, routine: bool = False) -> None:
        self._runtime.report(Problem(message, self.node, severity="note", routine=routine))

    def warn(self, message: str, setting: str = "") -> None:
        self._report(message, setting, "warning")

    def partial(self, message: str, setting: str = "") -> None:
        """Say that something was lost. The run goes on, and ends as partial."""
        self._report(message, setting, "partial")

    def redact(self, text: str) -> str:
        """The text without any secret: for an address that goes into an item."""
        return self._runtime.secrets.redact(text)

    def require_trust(self, action: str) -> None:
        """Refuse something that only shows during the run, unless the flow is trusted."""
        if not self._runtime.permit.trusted:
            raise TrustNeeded(f"{action} needs trust. {HOW_TO_TRUST}")

    def seen(self, shared_as: str = "") -> SeenSet:
        """The node's own set, or the one that flows share under a name, which is then this run's until it ends."""
        runtime = self._runtime
        if shared_as and runtime.turns:
            self.shared(SHARED + shared_as, lambda: taking_turns(runtime, [SHARED + shared_as]))
        # Each run fills one output, so one set for them all would leave the others empty.
        output = output_served(self._execution.outermost, self.node.partition("/")[0])
        return self.state.seen(f"{self.node}/{output}" if output else self.node, shared_as)

    def shared(self, key: Hashable, make: Callable[[], AbstractContextManager[T]]) -> T:
        """One object for all who ask by this key, in sub-flows too. It is closed when the run ends, however it ends."""
        return self._runtime.shared(key, make)

    def check_read(self, path: str) -> None:
        """Refuse a file or folder that the flow may not read, for a node that looks at one without opening it."""
        self._require(May.READ)
        self._runtime.permit.check_read(path)

    def load(
        self,
        address: str,
        parse: Callable[[Document], T],
        request: Request = PLAIN_GET,
        *,
        fallback: bool = False,
        reuse: bool = False,
    ) -> T:
        """Read and parse a URL, a path or "-".

        With `fallback`, a failure gives the last copy that `parse` accepted, and makes the run partial. With `reuse`,
        a stored copy is taken without asking the server.
        """
        self._require(May.FETCH if is_url(address) else May.READ)
        on_stale = self.partial if fallback else None

        def parse_and_tell(document: Document) -> T:
            result = parse(document)
            for note in document.notes:
                self.note(f"{shown(address)}: {note}")
            return result

        def load() -> T:
            return self._runtime.sources.load(address, parse_and_tell, request, on_stale, reuse=reuse)

        return self._runtime.pool.call(load) if is_url(address) else load()

    def parsing(self, work: Callable[[], T]) -> T:
        """Do work that builds a document's tree, and waits for nothing, on the one thread kept for that.

        A tree is many times its document's size, and each thread that has held one keeps that memory. Threads that walk
        trees at once also mostly fight over the interpreter lock.
        """
        return self._runtime.parser.call(work)

    def check_private(self, host: str) -> None:
        """Refuse a private host that the flow may not reach, for a node that makes its own connections."""
        self._require(May.FETCH | May.SEND)
        self._runtime.permit.check_private(host)

    def open(self, address: str, request: Request = PLAIN_GET) -> AbstractContextManager[BinaryIO]:
        """A URL, a path or "-" as a stream, for sources too large to hold."""
        self._require(May.FETCH if is_url(address) else May.READ)
        return self._runtime.sources.open(address, request)

    def send(self, url: str, request: Request) -> Document:
        """Make a request that is never answered from the cache."""
        self._require(May.FETCH | May.SEND if request.method in ("GET", "HEAD") else May.SEND)
        return self._runtime.pool.call(lambda: self._runtime.http.send(url, request))

    @contextmanager
    def create(
        self, path: str, append: bool = False, heading: Callable[[BinaryIO], int] | None = None
    ) -> Iterator[BinaryIO]:
        """Write a file aside. It takes the place of `path` when the run succeeds.

        `heading` measures the bytes at its start that must not be repeated if another run begins the file meanwhile."""
        self._require(May.WRITE)
        staged = self._runtime.files.create(path, append)
        staged.heading = heading
        self.on_success(staged)
        with staged.writing() as stream:
            yield stream

    def on_success(self, pending: Pending) -> None:
        """Have a change committed when the run succeeds or an `after` wire waits for it, and aborted otherwise."""
        self._runtime.defer(self.node, pending, f"{self._execution.scope}{self._step.id}/")

    @cached_property
    def claim(self) -> Callable[[], Claim]:
        """Makes one to attach to an item before giving that, and to ask `at_end`. Not for a dry run."""
        self._require(May.CLAIM)
        assert self._execution.ledger
        return self._execution.ledger.claim

    @property
    def follows_claims(self) -> bool:
        """Whether a node of this flow, such as Only New, wants to know what becomes of its items."""
        return self._execution.ledger is not None

    def put_back(self, item: Item) -> None:
        """A stream node took this item but was cut off, and did not mean to drop it: after Only New it comes again."""
        if self._execution.ledger:
            self._execution.ledger.put_back(self._step.id, item)

    def at_end(self, store: Callable[[bool], object]) -> None:
        """Call this after the run's files are written or given up, with whether it succeeded. Never in a dry run."""
        self._require(May.REMEMBER)
        if not self.dry_run:
            self._runtime.endings.append(store)

    def map(self, function: Callable[[T], R], values: Iterable[T], url: Callable[[T], str] = str) -> Iterator[R]:
        """Apply a slow function on the pool, lazily and in order. `url` tells which address a value will fetch."""
        pool = self._runtime.pool
        calls = pool.ahead(
            function, values, lambda value: host_of(url(value)), self._execution.topology.wants_all(self._step)
        )
        return (pool.result(call) for _, call in calls)

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gave when this node first asked for `key` in this run: for a node that is called per item."""
        with self._making:
            if key not in self._made:
                self._made[key] = make()
            return self._made[key]  # type: ignore[no-any-return]

    def sleep(self, seconds: float = 0) -> None:
        """Wait, and end the node if the run is stopped. Long work calls it with no time now and then."""
        if self._runtime.cancelled.wait(seconds):
            raise Cancelled

    def run_flow(self, flow: SubFlow, items: Stream = (), inputs: Mapping[str, Any] | None = None) -> Iterator[Item]:
        """Run a sub-flow on some items, as part of this run."""
        assert isinstance(flow, Plan)
        return self._execution.run_inner(self._step, flow, items, inputs or {})

    def queue(self, flow: SubFlow | None, item: Item, inputs: Mapping[str, Any], **terms: Any) -> str:
        """Have a worker run a sub-flow on an item, with this run's trust. `terms` are fields of the `Job`.

        With no sub-flow, it is the flow that is being run. Gives the job's id."""
        from pipeloom.engine.queueing.handing import Hand

        self._require(May.QUEUE)
        outer = self._execution.plan.flow if flow else None
        flow = flow or self._execution.outermost
        assert isinstance(flow, Plan)
        hand = self.shared((self.node, flow), lambda: closing(Hand(self._runtime, flow, outer, self.node)))
        return hand.queue(item, inputs, **terms)

    def _report(self, message: str, setting: str, severity: Severity) -> None:
        self._runtime.report(Problem(message, self.node, setting, severity=severity))

    def _require(self, ability: May) -> None:
        if not self._step.may & ability:
            raise PipeloomError(f"the node type {self._step.type.name} does not declare may=May.{ability.name}")

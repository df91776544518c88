"""Telling a flow's owner when its unattended runs start to fail, and when they work again."""

from collections.abc import Sequence

from pipeloom.engine.errors import PipeloomError, Problem, explain
from pipeloom.engine.flow.file import name_of
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.flow.schedule import SECRET
from pipeloom.engine.services.secrets import Secrets
from pipeloom.engine.services.store import Store
from pipeloom.engine.state.history import PastRun
from pipeloom.engine.state.tables import one
from pipeloom.engine.trust.consent import granted, unmet
from pipeloom.engine.trust.needs import needs_to_notify

HEALTH = "health"
FAILING = b"failing"
PARTIAL_RUNS = 3
"""So many in a row count as failing: a dead feed gives its last good copy, and so never fails a run outright."""


def note_outcome(store: Store, flow: Flow, run: PastRun, trusted: bool = False) -> None:
    """Send a message if this run changes how the flow stands. One that cannot be sent is tried after the next run."""
    if not flow.notify or run.outcome in ("running", "stopped"):
        return
    if not trusted and unmet(needs_to_notify(flow), granted(store, flow)):
        return
    key = store.key_of(flow).encode()
    before = one(store.tables, HEALTH, key)
    after = _health_after(run, before)
    # Of several servers, only the one that makes the change tells of it.
    is_changed = before != after and store.tables.swap(HEALTH, key, before, after)
    if not is_changed or FAILING not in (before, after):
        return
    try:
        if after:
            _send(flow.notify, f"{name_of(flow)} is failing", _causes(run.problems))
        else:
            _send(flow.notify, f"{name_of(flow)} works again", "Its latest run succeeded.")
    except PipeloomError:
        store.tables.swap(HEALTH, key, after, before)
        raise


def _health_after(run: PastRun, before: bytes | None) -> bytes | None:
    """None while all is well, FAILING, or how many partial runs there have been in a row."""
    if run.outcome == "done":
        return None
    if run.outcome != "partial" or before == FAILING:
        return FAILING
    count = int(before or 0) + 1
    return str(count).encode() if count < PARTIAL_RUNS else FAILING


def _causes(problems: Sequence[Problem]) -> str:
    causes = [str(problem) for problem in problems if problem.severity in ("error", "partial")]
    return "\n".join(causes[:5]) or "Its run was killed."


def _send(address: str, title: str, body: str) -> None:
    from pipeloom.nodes.machinery.messages.channel import send_message

    secrets = Secrets()
    try:
        send_message(SECRET.sub(lambda match: secrets.get(match[1]), address), title, body)
    except PipeloomError as error:
        raise PipeloomError(f"notify: {secrets.redact(explain(error))}") from None

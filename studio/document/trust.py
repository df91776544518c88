"""Whether an open flow is its user's own, or a stranger's that waits for consent."""

from contextlib import closing
from dataclasses import replace

from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.services.store import Store
from pipeloom.engine.trust.consent import grant, granted, unmet
from pipeloom.engine.trust.needs import Need, needs_of


class Trust:
    def __init__(self, flow: Flow, *, own: bool) -> None:
        self._own = own
        with closing(Store()) as store:
            self._grants = None if own else granted(store, flow)
        self._opened_with = set() if own else set(_all_needs(flow))
        self._asking = bool(unmet(self._opened_with, self._grants))

    def awaited(self, flow: Flow) -> list[Need]:
        """What the user has yet to agree to. Editing a stranger's command does not make it the user's own."""
        return unmet(_all_needs(flow), self._grants) if self._asking else []

    def covers(self, flow: Flow) -> bool:
        """Whether the flow runs as trusted. If not, it runs with just what the store grants it."""
        if self._own:
            return True
        return not self._asking and not self._opened_with.issuperset(_all_needs(flow))

    def accept(self, flow: Flow) -> None:
        self._own, self._asking = True, False
        self._grant(flow)

    def record(self, before: Flow, saved: Flow) -> None:
        """Let a flow that was just saved do headless what it may do here."""
        if self.awaited(before):
            return
        if self.covers(before) or self._grants is not None or unmet(_all_needs(saved), None):
            self.accept(saved)

    def _grant(self, flow: Flow) -> None:
        plan = make_plan(flow)
        with closing(Store()) as store:
            grant(store, flow, [*needs_of(plan), *needs_of(plan, everything=True), *_all_needs(flow)])


def _all_needs(flow: Flow) -> list[Need]:
    """Those of disabled nodes too, or switching one on would pass for the user's own edit."""
    enabled = replace(flow, nodes={id: replace(node, disabled=False) for id, node in flow.nodes.items()})
    return needs_of(make_plan(enabled), everything=True)

"""Whether an open flow is its user's own, or a stranger's that waits for consent."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from pipeloom.engine.checking.plan import Plan, make_plan
from pipeloom.engine.checking.step import Step
from pipeloom.engine.flow.file import dump_flow
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.services.store import Store
from pipeloom.engine.trust.consent import grant, granted, unmet
from pipeloom.engine.trust.needs import Need, needs_of
from pipeloom.studio.document.edits import all_enabled

_saved_here: dict[Path, str] = {}
"""Each file as the user last saved it in the studio, so that another program's change to a sub-flow shows."""


class Trust:
    def __init__(self, flow: Flow, *, own: bool) -> None:
        self._is_trusted = own
        with closing(Store()) as store:
            self._grants = None if own else granted(store, flow)
        self._is_self_made = own or _authorship(flow).fingerprint in (self._grants or ())
        self._opened_with = set() if own else set(_all_needs(flow))
        self._asking = bool(unmet(self._opened_with, self._grants))
        self._pasted: set[str] = set()
        self._agreed = set() if self._asking else self._opened_with
        self._known_files = dict(_sub_flow_files(flow))

    @property
    def pasted(self) -> frozenset[str]:
        """The nodes that came from elsewhere and have had no consent, even those that an undo took away."""
        return frozenset(self._pasted)

    def distrust(self, ids: Iterable[str]) -> None:
        """Call it before the edit that brings these nodes in."""
        self._pasted.update(ids)

    def awaited(self, flow: Flow) -> list[Need]:
        """What the user has yet to agree to. Editing a stranger's command does not make it the user's own."""
        if self._asking:
            return unmet(_all_needs(flow), self._grants)
        if not (pasted := self._foreign_needs(flow)):
            return []
        # A run that is trusted for the user's own nodes would let a pasted address turn out to be private.
        needs_trust = unmet(set(_all_needs(flow)).difference(pasted), self._grants)
        return pasted if needs_trust else unmet(pasted, self._grants)

    def covers(self, flow: Flow) -> bool:
        """Whether the flow runs as trusted. If not, it runs with just what the store grants it."""
        if self._foreign_needs(flow):
            return False
        if self._is_trusted:
            return True
        return not self._asking and not self._opened_with.issuperset(_all_needs(flow))

    def is_self_made(self, flow: Flow) -> bool:
        """Whether the user made every node here. One that was agreed to is still a stranger's, as a file may be."""
        if not (self._is_self_made and self._pasted.isdisjoint(flow.nodes)):
            return False
        return not any(_sub_flow_files(flow))

    def disown(self) -> None:
        self._is_self_made = False

    def accept(self, flow: Flow) -> None:
        self.disown()
        self._is_trusted, self._asking = True, False
        self._pasted -= flow.nodes.keys()
        self._known_files |= _sub_flow_files(flow)
        self._grant(flow)

    def record(self, before: Flow, saved: Flow) -> None:
        """Let a flow that was just saved do headless what it may do here."""
        if self.awaited(before) or self._foreign_needs(before):
            return
        if self.covers(before) or self._grants is not None or unmet(_all_needs(saved), None):
            self._is_trusted, self._asking = True, False
            self._grant(saved)
        _saved_here.update([_version(saved)])

    def _foreign_needs(self, flow: Flow) -> list[Need]:
        """Those of nodes from the clipboard, and the new ones that a sub-flow's file from elsewhere brings about."""
        plan = make_plan(all_enabled(flow))
        changed = [id for id, step in plan.steps.items() if not all(map(self._is_known, _files_in([step], flow.path)))]
        if not changed and self._pasted.isdisjoint(flow.nodes):
            return []
        affected = plan.flow.downstream(*changed)
        return [
            need
            for need in dict.fromkeys((*needs_of(plan, everything=True), *_idle_needs(plan)))
            if (id := need.node.partition("/")[0]) in self._pasted or (id in affected and need not in self._agreed)
        ]

    def _is_known(self, version: tuple[Path, str]) -> bool:
        return version in self._known_files.items() or version in _saved_here.items()

    def _grant(self, flow: Flow) -> None:
        plan, self._agreed = make_plan(flow), set(_all_needs(flow))
        needs = [*needs_of(plan), *needs_of(plan, everything=True), *self._agreed]
        if self.is_self_made(flow):
            needs.append(_authorship(flow))
        with closing(Store()) as store:
            grant(store, flow, needs)


def _authorship(flow: Flow) -> Need:
    """Stored with the grants of a flow that the user made. It lapses when anything else changes the file's logic."""
    return Need("leak", "the addresses of its items' pictures", "", basis=_logic_of(flow))


def _sub_flow_files(flow: Flow) -> Iterator[tuple[Path, str]]:
    return _files_in(make_plan(all_enabled(flow)).steps.values(), flow.path)


def _files_in(steps: Iterable[Step], outer: Path | None) -> Iterator[tuple[Path, str]]:
    """The sub-flows that have files of their own, however deep."""
    for step in steps:
        for plan in step.sub_plans.values():
            if plan.flow.path != outer:
                yield _version(plan.flow)
            yield from _files_in(plan.steps.values(), plan.flow.path)


def _version(flow: Flow) -> tuple[Path, str]:
    assert flow.path
    return flow.path.resolve(), _logic_of(flow)


def _logic_of(flow: Flow) -> str:
    return dump_flow(replace(flow, layout={}))


def _idle_needs(plan: Plan, prefix: str = "") -> Iterator[Need]:
    """Those of sub-flows' nodes that no run reaches, but the preview in the sub-flow's own tab does."""
    for id, step in plan.steps.items():
        for sub_plan in step.sub_plans.values():
            whole, inside = make_plan(all_enabled(sub_plan.flow), takes_items=True), f"{prefix}{id}/"
            idle = (
                need for need in needs_of(whole, everything=True) if need.node.partition("/")[0] not in sub_plan.needed
            )
            yield from (replace(need, node=inside + need.node) for need in idle)
            yield from _idle_needs(sub_plan, inside)


def _all_needs(flow: Flow) -> list[Need]:
    """Those of disabled nodes too, or switching one on would pass for the user's own edit."""
    return needs_of(make_plan(all_enabled(flow)), everything=True)

"""The flows under the served paths, as their files stand now."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from pipeloom.engine.checking.plan import Plan, make_plan
from pipeloom.engine.checking.step import Step
from pipeloom.engine.errors import InvalidFlow, explain
from pipeloom.engine.flow.file import SUFFIX, load_flow, name_of
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.services.stamps import Stamp, stamp_of
from pipeloom.engine.services.store import Store
from pipeloom.engine.trust.consent import granted, lend, unmet
from pipeloom.engine.trust.needs import WORDING, Need, needs_of
from pipeloom.service.scheduling import timing_of


@dataclass(frozen=True, eq=False)
class Served:
    """One version of a flow file."""

    name: str
    """Its name in addresses."""
    flow: Flow
    stamps: dict[Path, Stamp]
    """Of its file and its sub-flows' files."""
    key: str = ""
    """Names it in the store."""
    obstacle: Literal["", "broken", "untrusted"] = ""
    reasons: Sequence[str] = ()
    inputs: dict[str, Step] = field(default_factory=dict)
    acts: bool = False
    """Whether a run writes, sends or uses up new items, which a reader must not cause."""
    takes_items: bool = False
    needs_items: bool = False
    timing: Flow = field(default_factory=Flow)
    """Its schedule, and the zone in which that is read."""

    @property
    def title(self) -> str:
        return name_of(self.flow)

    @property
    def trouble(self) -> str:
        reasons = "; ".join(self.reasons)
        return f"needs trust ({reasons}): agree with `pipeloom trust`" if self.obstacle == "untrusted" else reasons

    @cached_property
    def version(self) -> int:
        return hash(tuple(self.stamps.items()))

    @property
    def is_current(self) -> bool:
        return all(stamp_of(path) == stamp for path, stamp in self.stamps.items())


class Catalogue:
    def __init__(self, paths: Sequence[Path], store: Store, trusted: bool) -> None:
        """`trusted` agrees to all that the flows do as they stand now."""
        self.store = store
        self._paths = [path.absolute() for path in paths]
        self._by_path: dict[Path, Served] = {}
        self._by_name: dict[str, Served] = {}
        self._grants: dict[Path, object] = {}
        self._lock = threading.Lock()
        for path in self._files() if trusted else ():
            with suppress(Exception):  # the scan tells what is wrong with it
                plan = plan_to_serve(load_flow(path))
                lend(store, plan.flow, needs_of(plan, everything=True))

    def find(self, name: str) -> Served | None:
        served = self._by_name.get(name)
        if not served or served.obstacle or not served.is_current:
            self.scan()
        return self._by_name.get(name)

    def scan(self) -> list[Served]:
        """Every flow, by name. Only what has changed is read again."""
        with self._lock:
            self._by_path = {path: self._current(path) for path in dict.fromkeys(self._files())}
            names: dict[str, Served] = {}
            found = []
            for served in self._by_path.values():
                if (first := names.setdefault(served.name, served)) is not served:
                    reason = f"{first.flow.path} has the same name: rename one of the files"
                    served = replace(served, key="", obstacle="broken", reasons=[reason])
                found.append(served)
            self._by_name = names
        return sorted(found, key=lambda served: served.name.casefold())

    def _files(self) -> Iterator[Path]:
        for path in self._paths:
            with suppress(OSError):
                if path.is_dir():
                    # Editors keep their locks and drafts in hidden files.
                    yield from sorted(file for file in path.glob(f"[!.]*{SUFFIX}") if file.is_file())
                elif path.is_file():
                    yield path

    def _current(self, path: Path) -> Served:
        old = self._by_path.get(path)
        grants = granted(self.store, Flow(path=path))
        # What a broken flow lacks may be a file that is not among its stamps.
        if old and old.is_current and old.obstacle != "broken" and self._grants[path] == grants:
            return old
        self._grants[path] = grants
        served = Served(name_of(Flow(path=path)), Flow(path=path), {path: stamp_of(path)}, old.key if old else "")
        try:
            return self._checked(served, load_flow(path), grants)
        except Exception as error:  # one file must not take the others down
            reasons = list(map(str, error.problems)) if isinstance(error, InvalidFlow) else [explain(error)]
            return replace(served, obstacle="broken", reasons=reasons)

    def _checked(self, served: Served, flow: Flow, grants: frozenset[str] | None) -> Served:
        plan, errors_without_items = plan_to_serve(flow), make_plan(flow).errors
        steps = plan.to_run()
        served = replace(
            served,
            flow=flow,
            key=self.store.key_of(flow),
            stamps={path: stamp_of(path) for each in plan.nested() if (path := each.flow.path)} | served.stamps,
            inputs={name: step for name, step in plan.inputs.items() if step in steps},
            acts=plan.acts,
            takes_items=any(step.takes_outer_items for step in steps),
            needs_items=bool(errors_without_items),
            timing=timing_of(self.store, flow),
        )
        reasons = list(map(str, plan.errors))
        if plan.has_several_outputs:
            reasons.append("the flow has several outputs, and an address can show only one: disable the others")
        if flow.schedule and not reasons:
            reasons = list(map(str, errors_without_items))
        if reasons:
            return replace(served, obstacle="broken", reasons=reasons)
        if wanted := unmet(needs_of(plan), grants):
            return replace(served, obstacle="untrusted", reasons=list(dict.fromkeys(map(_gist, wanted))))
        return served


def plan_to_serve(flow: Flow) -> Plan:
    """A node whose input is open is no error here, as a POST may feed it."""
    plan = make_plan(flow)
    return make_plan(flow, takes_items=True) if plan.errors else plan


def _gist(need: Need) -> str:
    """Without the code or the destination, which may hold a password."""
    return f"{need.node}: {WORDING[need.kind].format('…')}"

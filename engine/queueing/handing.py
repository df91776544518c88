"""Hands runs of a sub-flow from a running flow to the queue."""

from collections.abc import Iterable, Mapping
from typing import Any

from pipeloom.engine.checking.plan import Plan
from pipeloom.engine.flow.file import name_of
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.items import Item
from pipeloom.engine.queueing.job import Job, named_among
from pipeloom.engine.queueing.labels import tidy_labels
from pipeloom.engine.queueing.packing import pack
from pipeloom.engine.queueing.queue import Queue
from pipeloom.engine.running.runtime import Runtime


class Hand:
    def __init__(self, runtime: Runtime, plan: Plan, outer: Flow | None, node: str) -> None:
        """`outer` is the flow that holds the node, or None if `plan` is the run's own."""
        self._permit, self._queue, self._packed = runtime.permit, Queue(runtime.store.tables), pack(plan)
        self._takes_items = any(step.takes_outer_items for step in plan.to_run())
        flow = plan.flow
        if outer is None:
            self._name, self._key = runtime.about.name, runtime.state().key
        elif flow.path != outer.path:
            self._name, self._key = name_of(flow), runtime.store.key_of(flow)
        else:  # written inside the node, so it has no identity of its own
            self._name = flow.name or f"{runtime.about.name}/{node}".lstrip("/")
            self._key = f"{runtime.state().key} queued {node}/"

    def queue(self, item: Item, inputs: Mapping[str, Any], labels: Iterable[str] = (), **terms: Any) -> str:
        job = Job(
            self._name,
            self._packed,
            self._key,
            inputs,
            named_among(inputs),
            items=[item] if self._takes_items else None,
            trusted=self._permit.trusted,
            hosts=sorted(self._permit.hosts),
            labels=tidy_labels(labels),
            **terms,
        )
        self._queue.put(job)
        return job.id

    def close(self) -> None:
        self._queue.close()

"""Nodes that take a stretch of the stream, or turn it round."""

from collections import deque
from itertools import islice
from time import monotonic
from typing import Annotated

from pipeloom.engine import ARRANGE, Context, Setting, Spool, Stream, node


@node.stream(
    group=ARRANGE, summary="last {count}", icon="arrow-down-to-line", keywords="last end bottom", keeps_items=True
)
def tail(items: Stream, *, count: Annotated[int, Setting("How many items to keep", minimum=0)] = 10) -> Stream:
    """Keep the last items.

    >>> list(n.number_range(end=5) | n.tail(count=2))
    [{'number': 4}, {'number': 5}]
    """
    return deque(items, count)


@node.stream(group=ARRANGE, summary="the first {count}", icon="skip-forward", keywords="offset start slice truncate")
def skip(items: Stream, *, count: Annotated[int, Setting("How many items to leave out", minimum=0)] = 1) -> Stream:
    """Leave out the first items.

    >>> list(n.number_range(end=9) | n.skip(count=2) | n.limit(count=2))
    [{'number': 3}, {'number': 4}]
    """
    return islice(items, count, None)


@node.stream(
    group=ARRANGE, summary="last item first", icon="arrow-down-up", keywords="backwards flip order", keeps_items=True
)
def reverse(items: Stream) -> Stream:
    """Give the items in the opposite order. A long stream waits on disk.

    >>> list(n.number_range(end=2) | n.reverse())
    [{'number': 2}, {'number': 1}]
    """
    waiting = Spool()
    for item in items:
        waiting.add(item)
    return reversed(waiting)


@node.stream(group=ARRANGE, summary="{seconds} s", icon="timer", keywords="timeout time limit deadline duration")
def stop_after(
    items: Stream, *, seconds: Annotated[float, Setting("How long to pass items on", minimum=0)] = 60, ctx: Context
) -> Stream:
    """Pass items on for a time. The first item that comes too late ends the stream, and the rest are not read.

    >>> list(n.number_range(end=None) | n.stop_after(seconds=0))
    []
    """
    deadline = monotonic() + seconds
    for item in items:
        if monotonic() >= deadline:
            ctx.put_back(item)
            ctx.note(f"stopped after {seconds:g} s")
            return
        yield item

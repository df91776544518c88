"""Named locks that all users of a store share, and that a killed holder does not keep."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.state.tables import Tables, one

LOCKS = "locks"


@contextmanager
def holding(tables: Tables, name: str, wait: Callable[[], bool] = lambda: False, presence: str = "") -> Iterator[bool]:
    """Gives whether the lock was had. While another has it, `wait` pauses and says whether to try again.

    It is kept as long as `presence` is present; by default, one of its own."""
    key = name.encode()
    with nullcontext(presence) if presence else tables.presence() as token:
        mine = token.encode()
        while True:
            holder = one(tables, LOCKS, key)
            if holder and tables.is_present(holder.decode()):
                if not wait():
                    yield False
                    return
            elif tables.swap(LOCKS, key, holder, mine):
                break
        try:
            yield True
        finally:
            # Under its own token it comes free anyway. Another's may stay present, so its owner has to know.
            with nullcontext() if presence else suppress(PipeloomError):
                tables.swap(LOCKS, key, mine, None)


def is_held(tables: Tables, name: str) -> bool:
    holder = one(tables, LOCKS, name.encode())
    return bool(holder and tables.is_present(holder.decode()))

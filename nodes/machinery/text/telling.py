"""How a reader tells the user what it decided, and where it failed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pipeloom.engine import PipeloomError, shown

Tell = Callable[[str], None]
"""Hears what a reader decided by itself, so that the user can overrule it."""


@contextmanager
def naming(address: str) -> Iterator[None]:
    """Puts the source's address before the message of any error in reading it."""
    try:
        yield
    except PipeloomError as error:
        raise PipeloomError(f"{shown(address)}: {error}", error.setting) from None

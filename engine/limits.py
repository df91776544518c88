"""A limit that no node's setting governs. The variable PIPELOOM_ and its name changes it."""

import os

from msgspec import Struct

from pipeloom.engine.errors import PipeloomError

MEGABYTE = 1_000_000


class Limit(Struct, frozen=True):
    name: str
    default: float

    @property
    def variable(self) -> str:
        return f"PIPELOOM_{self.name}"

    @property
    def value(self) -> float:
        given = os.environ.get(self.variable) or self.default
        try:
            if (number := float(given)) >= 0:
                return number
        except ValueError:
            pass
        raise PipeloomError(f'{self.variable} must be a number of 0 or more, not "{given}"')

    def refusal(self, fault: str, setting: str = "") -> PipeloomError:
        """`fault` ends in advice, and has {} where the limit's value goes."""
        return PipeloomError(f"{f'{self.value:,.12g}'.join(fault.rsplit('{}', 1))}, or raise {self.variable}", setting)

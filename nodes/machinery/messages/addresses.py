"""Checks on where things are sent, and how such an address is shown. It stays light, as every check imports it."""

import re
from collections.abc import Iterator, Sequence

from pipeloom.engine import UNKNOWN, Problem, Role, Template, Use

PLACEHOLDER = re.compile(r"\{\{.*?\}\}")
HOST = re.compile(r"(?:[\w-]+\.[\w.-]+|localhost)(?::\d+)?")


def service_of(address: str) -> str:
    """The service and, where it cannot be a token, its host."""
    scheme, found, rest = address.strip().partition("://")
    if not found:
        return address if PLACEHOLDER.fullmatch(address) or address[:1] in "‹…" else "…"
    host = re.split(r"[/?#]", rest)[0].rpartition("@")[2]
    return f"{scheme}://{host if HOST.fullmatch(host) else '…'}"


def named_by_flow(uses: Sequence[Use]) -> Iterator[Problem]:
    """Apprise makes its own connections, so nothing later could keep fetched text from choosing the host."""
    for path, shape, value, _ in uses:
        if shape.role is Role.ENDPOINT and (
            value is UNKNOWN or (isinstance(value, Template) and "inputs" in _code_in(value))
        ):
            yield Problem("must be written in the flow or be a secret, not come from a wire or an input", setting=path)


def _code_in(template: Template) -> list[str]:
    """The variables that it may read. `keys` would miss one that is read whole, as in `inputs | first`."""
    return re.findall(r"(?<![\w.])\w+", " ".join(re.findall(r"(?s)\{[{%].*[%}]\}", template.text)))

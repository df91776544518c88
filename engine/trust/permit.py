"""What one run is allowed, asked by the services at the moment they act."""

from pathlib import Path

from msgspec import Struct

from pipeloom.engine.addresses import Given
from pipeloom.engine.errors import PipeloomError, TrustNeeded

HOW_TO_TRUST = "Run it with --trust, or trust it for good with `pipeloom trust`."


class Permit(Struct, frozen=True):
    trusted: bool
    folder: Path
    hosts: frozenset[str] = frozenset()
    """The hosts that may turn out to be private: those the user gave, and those a trusted flow names."""
    secret_hosts: set[str] = set()
    """Those of the secrets that are URLs, which the user also gave. They are known once a node uses them."""

    def check_read(self, address: str) -> None:
        if self.trusted or address == "-" or isinstance(address, Given) or is_within(address, self.folder):
            return
        raise TrustNeeded(f"{address} is outside the flow's folder, so reading it needs trust. {HOW_TO_TRUST}")

    def check_private(self, host: str) -> None:
        if host in self.hosts or host in self.secret_hosts:
            return
        if self.trusted:
            raise PipeloomError(f"{host} is a private address that the flow does not name, so it is not contacted")
        raise TrustNeeded(f"{host} is a private address, so reaching it needs trust. {HOW_TO_TRUST}")


def is_within(path: str, folder: Path) -> bool:
    return Path(path).resolve().is_relative_to(folder.resolve())

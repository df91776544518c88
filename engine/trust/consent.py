"""Lasting trust: kept in the store, against a flow's path and its exact needs."""

from collections.abc import Iterable, Mapping
from typing import Any

from pipeloom.engine.addresses import Given, host_of
from pipeloom.engine.errors import TrustNeeded
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.services.store import Store
from pipeloom.engine.trust.needs import Need
from pipeloom.engine.trust.permit import HOW_TO_TRUST, Permit


def granted(store: Store, flow: Flow) -> frozenset[str] | None:
    """The fingerprints of what the user agreed to; None if the flow was never trusted."""
    return store.grants(str(flow.path.resolve())) if flow.path else None


def grant(store: Store, flow: Flow, needs: Iterable[Need]) -> None:
    if flow.path:
        store.grant(str(flow.path.resolve()), frozenset(need.fingerprint for need in needs))


def lend(store: Store, flow: Flow, needs: Iterable[Need]) -> None:
    """As `grant`, but only until the store is closed: `--trust` for a command that reads the file again and again."""
    if flow.path:
        store.lend(str(flow.path.resolve()), frozenset(need.fingerprint for need in needs))


def revoke(store: Store, flow: Flow) -> None:
    if flow.path:
        store.revoke(str(flow.path.resolve()))


def unmet(needs: Iterable[Need], grants: frozenset[str] | None) -> list[Need]:
    return [need for need in needs if not need.is_free and not (grants and need.fingerprint in grants)]


def listed(needs: Iterable[Need]) -> str:
    return "\n".join(f"  - {text}".replace("\n", "\n      ") for text in dict.fromkeys(map(str, needs)))


def permit_for(store: Store, flow: Flow, needs: list[Need], inputs: Mapping[str, Any], trusted: bool) -> Permit:
    """What a run may do. Raises TrustNeeded, before anything runs, if the flow would do more."""
    grants = None if trusted else granted(store, flow)
    if not trusted and (missing := unmet(needs, grants)):
        raise TrustNeeded(f"This flow needs your trust to:\n{listed(missing)}\n{HOW_TO_TRUST}")
    hosts = {
        need.detail
        for need in needs
        if need.kind in ("fetch", "private") and (trusted or (grants and need.fingerprint in grants))
    }
    for value in inputs.values():
        for text in value if isinstance(value, list) else [value]:
            if isinstance(text, Given):
                hosts.add(host_of(text) or host_of(f"http://{text}"))
    return Permit(trusted or grants is not None, flow.folder, frozenset(hosts))

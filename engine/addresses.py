"""Addresses (URLs and paths), and whether the flow or mere data named them."""

from urllib.parse import urlsplit


class Named(str):
    """An address that the flow or its user named, as opposed to text found in data.

    Only such an address is ever opened as a local path. Every string operation gives plain text back, so the
    privilege cannot leak into an address that was put together from data.
    """

    __slots__ = ()


def is_url(address: str) -> bool:
    return address[:8].lower().startswith(("http://", "https://"))


def host_of(address: str) -> str:
    """The host of a URL; empty for anything else."""
    try:
        return (urlsplit(address).hostname or "") if is_url(address) else ""
    except ValueError:
        return ""

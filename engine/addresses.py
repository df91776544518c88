"""Addresses (URLs and paths), and whether the flow or mere data named them."""

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

FARTHEST_UP = 2
"""A file more folders away than this is unlikely to travel with the flow, so its path becomes absolute."""

CREDENTIAL = re.compile(
    r"""://[^:/@]*:[^/?#@]+@
    | ://[^:/@\[\s]*:(?!\d*[/?#])[^@\s]{1,200}@
    | [?&](?:pass(?:word)?|token|secret|(?:api_?)?key)=[^&]
    | ^(?:tgram|discord|slack|pover|pbul|msteams|gchat)://[^/]
    | ://(?:hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)[^/]""",
    re.VERBOSE | re.IGNORECASE,
)


class Named(str):
    """An address that the flow or its user named, as opposed to text found in data.

    Only such an address is ever opened as a local path. Every string operation gives plain text back, so the
    privilege cannot leak into an address that was put together from data.
    """

    __slots__ = ()


class Given(Named):
    """An address that the user gave as an input. Even an untrusted flow may read it."""

    __slots__ = ()


def marked(value: Any, kind: type[Named]) -> Any:
    """A value with its text, or each text in its list, marked as named."""
    if isinstance(value, list):
        return [marked(part, kind) for part in value]
    return kind(value) if isinstance(value, str | os.PathLike) else value


def unmarked(value: Any) -> Any:
    """A value on its way into items, where its text counts as data."""
    if type(value) is list:
        return [unmarked(part) for part in value]
    return str(value) if isinstance(value, Named) else value


def listed_in(text: str) -> list[str]:
    """The parts of a list as people type it, each marked as the whole is."""
    return [type(text)(part.strip()) for part in text.replace("\n", ",").split(",") if part.strip()]


def is_url(address: str) -> bool:
    return address[:8].lower().startswith(("http://", "https://"))


@lru_cache(maxsize=4096)
def host_of(address: str) -> str:
    """The host of a URL; empty for anything else."""
    try:
        return (urlsplit(address).hostname or "") if is_url(address) else ""
    except ValueError:
        return ""


def holds_credential(address: str) -> bool:
    """Whether a password or token is written out in it, as far as its form tells. A placeholder is none."""
    return bool(CREDENTIAL.search(re.sub(r"\{\{.*?\}\}", "", address)))


def without_passwords(text: str) -> str:
    """Text to show, with stars for the password of each URL in it. A placeholder stays."""
    return re.sub(r"(://[^\s:/?#\\{]*:)[^\s/?#\\{]+@", r"\1***@", text) if "@" in text else text


def is_same_site(address: str, other: str) -> bool:
    """Whether a login meant for one URL may go to the other: the same host and port, and no step down from https."""
    if not (is_url(address) and is_url(other)):
        return False
    from requests import Session

    try:
        return not Session.should_strip_auth(None, address, other)  # type: ignore[no-untyped-call, arg-type]
    except ValueError:
        return False


@lru_cache(maxsize=1024)
def is_private(host: str) -> bool:
    """Whether a host's very name says that it is on this machine or its network."""
    from ipaddress import ip_address

    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".localhost", ".local", ".lan", ".internal", ".home.arpa"))


def system_proxy(site: str) -> str:
    """The proxy that the environment or the system sets for a scheme and host; empty if there is none."""
    from urllib.request import getproxies

    from requests.utils import select_proxy, should_bypass_proxies

    proxy = select_proxy(site, getproxies())
    if not proxy or should_bypass_proxies(site, None):
        return ""
    return proxy if "://" in proxy else f"http://{proxy}"


def locate_database(address: Named, folder: Path) -> Named:
    """A server's URL as it is; an SQLite file, however it is spelled, as an absolute path."""
    return locate(type(address)(re.sub(r"(?i)^\s*sqlite[\w+]*:///", "", address)), folder)


def locate(address: Named, folder: Path) -> Named:
    """A named address as services take it: a URL, "-", or an absolute path."""
    text = address.strip()
    if text[:5].lower() == "file:":
        from urllib.request import url2pathname

        text = url2pathname(text[5:].removeprefix("//localhost").removeprefix("//"))
    if text and text != "-" and "://" not in text:
        path = folder / os.path.expanduser(text)
        typed_from_here = isinstance(address, Given) and not path.exists() and os.path.exists(text)
        text = os.path.abspath(text if typed_from_here else path)
    return type(address)(text)


def path_from(folder: Path | None, target: Path) -> str:
    """How a flow in this folder names the file."""
    for up, parent in enumerate([folder, *folder.parents][: FARTHEST_UP + 1] if folder else ()):
        if target.is_relative_to(parent) and parent != parent.parent:
            return "../" * up + target.relative_to(parent).as_posix()
    return target.as_posix()


def shown(address: str) -> str:
    """An address as messages give it: on one line, of a readable length, and without user and password."""
    # The second form is a password typed with a bare "/", "?" or "#" in it.
    text = re.sub(r"^(\w+://)(?:[^/?#]*@|[^/:\[]*:(?!\d*(?:[/?#]|$))[^@]*@)", r"\1", address.strip())
    if len(text) > 500:
        # Cut at a place that cannot be the middle of a secret, whose first half nothing would know to hide.
        text = re.split(r"(?<![:/])[/?#\s]", text, maxsplit=1)[0][:500] + "…"
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)

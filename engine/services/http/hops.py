"""The request as it goes to each address on its way: what it carries, and what a redirect may take along.

This module loads requests, so it is imported on first use.
"""

import re
from base64 import b64encode
from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from urllib.parse import unquote_to_bytes, urljoin, urlsplit

from requests import PreparedRequest
from requests.structures import CaseInsensitiveDict

from pipeloom.engine.addresses import host_of, is_same_site, is_url, shown
from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.services.http.failure import Failure
from pipeloom.engine.services.http.request import Request

TOKEN = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
SCRIPT_RESULTS = "script.googleusercontent.com"
"""Where Google Apps Script sends a caller, by a 302, once the script has run."""
VALIDATORS = ("if-none-match", "if-modified-since")
# A header block copied from a browser has these, and they would describe a message other than ours.
OURS_TO_SET = ("accept-encoding", "content-length", "transfer-encoding")


@dataclass(frozen=True)
class Hop:
    url: str
    """Normalised, and without user and password."""
    method: str
    body: bytes | None
    public_headers: Mapping[str, str]
    own_headers: Mapping[str, str]
    """Credentials and the flow's headers: for the site that the flow addressed, and no other."""

    def prepared(self) -> PreparedRequest:
        request = PreparedRequest()
        request.method, request.url, request.body = self.method, self.url, self.body
        request.headers = CaseInsensitiveDict({**self.public_headers, **self.own_headers})
        request.prepare_content_length(self.body or None)  # it gives b"" no length, and then sends that in chunks
        return request

    def redirected(self, status: int, location: str, allowed: Container[int]) -> "Hop":
        """`allowed` are the statuses by which, as the flow says, this server means that it took the data."""
        try:
            # http.client reads headers as Latin-1, and servers write UTF-8.
            target = urljoin(self.url, location.encode("latin-1").decode(errors="replace").strip())
        except ValueError:
            target = ""
        if not is_url(target):
            raise Failure("it redirects to something that is not a web address")
        url, _ = _split_login(target)
        hop = replace(self, url=url, own_headers=self.own_headers if is_same_site(self.url, url) else {})
        if self.method in ("GET", "HEAD") and self.body is None:
            return hop
        is_respelt = url != self.url and _page_of(url) == _page_of(self.url)
        if is_respelt or status in (307, 308):
            if not is_same_site(self.url, url):
                raise Failure(
                    f"it redirects to {host_of(url)}, and data is not sent on to another site; use that address"
                )
            return hop
        if status == 303 or status in allowed or host_of(url) == SCRIPT_RESULTS:
            return replace(hop, method="GET", body=None)
        # Servers answer so both after they took the data and in place of taking it.
        raise PipeloomError(
            f"the server answered {status} and points to {shown(url.partition('?')[0])}, so the data may not have been "
            f"taken. If the address has moved, use the new one. If this is how the server says yes, send by HTTP "
            f"Request with {status} in `allow_statuses`"
        )


def _page_of(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.path.rstrip("/").lower(), parts.query


def first_hop(url: str, request: Request, extra_headers: Mapping[str, str]) -> Hop:
    if not is_url(url):
        raise Failure("this is not a web address; it must start with http:// or https://")
    if not TOKEN.fullmatch(request.method):
        raise PipeloomError(f"{request.method!r} is not an HTTP method")
    url, login = _split_login(url)
    options = request.options
    if options.user or options.password:
        login = f"{options.user}:{options.password}".encode()
    accept = request.accept if "*/*" in request.accept else f"{request.accept}, */*;q=0.1"
    public = _checked({"User-Agent": "Pipeloom", "Accept": accept, "Content-Type": request.content_type})
    public["Accept-Encoding"] = "gzip"
    own = {"Authorization": f"Basic {b64encode(login).decode()}"} if login else {}
    for name, value in _checked({**options.headers, **extra_headers}).items():
        if name.lower() not in OURS_TO_SET:
            (public if name.lower() in (*VALIDATORS, "user-agent") else own)[name] = value
    return Hop(url, request.method.upper(), request.body, public, own)


def _checked(headers: Mapping[str, str]) -> dict[str, str]:
    encoded = {}
    for name, value in headers.items():
        if not TOKEN.fullmatch(name.strip()):
            raise PipeloomError(f"{name!r} cannot be the name of a header: use letters, digits and hyphens")
        if CONTROL.search(value):
            raise PipeloomError(f'the header "{name}" holds a line break or control character, so nothing was sent')
        if value:
            # http.client writes Latin-1. The flow's text goes as UTF-8, and a validator in the bytes that it came in.
            charset = "latin-1" if name.lower() in VALIDATORS else "utf-8"
            encoded[name.strip()] = value.strip().encode(charset, "replace").decode("latin-1")
    return encoded


def _split_login(url: str) -> tuple[str, bytes]:
    """The URL as it will be requested, and the `user:password` that was in it."""
    request = PreparedRequest()
    try:
        request.prepare_url(url, None)
        parts = urlsplit(request.url or "")
        (parts.hostname or "").encode("idna")
    except ValueError:
        raise Failure("the address is not a valid URL") from None
    login, _, place = parts.netloc.rpartition("@")
    if login and ":" not in login:
        login += ":"
    return parts._replace(netloc=place, fragment="").geturl(), unquote_to_bytes(login)

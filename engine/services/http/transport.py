"""One request from start to end: its route, its retries and its redirects.

This module loads requests, so it is imported on first use.
"""

import threading
import zlib
from collections import Counter
from collections.abc import Mapping
from contextlib import closing, suppress
from functools import cache, partial
from http.client import HTTPException
from urllib.parse import urlsplit
from urllib.request import getproxies

from requests import Response
from requests.cookies import RequestsCookieJar
from urllib3.exceptions import HTTPError

from pipeloom.engine.addresses import host_of, is_private, system_proxy
from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.services.document import Document
from pipeloom.engine.services.http.connections import ATTEMPT, Adapter, Attempt, any_private, resolve
from pipeloom.engine.services.http.deadline import Deadline, Watchdog
from pipeloom.engine.services.http.failure import Failure
from pipeloom.engine.services.http.hops import VALIDATORS, Hop, first_hop
from pipeloom.engine.services.http.hosts import Host
from pipeloom.engine.services.http.replies import bad_status, broken, pause_asked, read_body
from pipeloom.engine.services.http.request import HttpOptions, Request
from pipeloom.engine.services.turning_away import is_sender_turned_away
from pipeloom.engine.trust.permit import Permit

MAX_REDIRECTS = 20
FIRST_BACKOFF = 0.25
REPEATABLE = frozenset({"GET", "HEAD", "OPTIONS", "PUT", "DELETE"})


class Transport:
    """Drives requests' adapter itself, as a Session reads a redirect's body without limit and pools all cookies."""

    def __init__(self, permit: Permit, cancelled: threading.Event, per_host: int) -> None:
        self._permit = permit
        self._cancelled = cancelled
        self._per_host = per_host
        self._adapter = Adapter(per_host)
        self._watchdog = Watchdog()
        self._hosts: dict[str, Host] = {}
        self._private: set[str] = set()
        self._has_system_proxy = bool(getproxies())
        self._system_proxy = cache(system_proxy)

    def close(self) -> None:
        self._adapter.close()

    def send(self, url: str, request: Request, extra_headers: Mapping[str, str]) -> Document:
        hop = first_hop(url, request, extra_headers)
        deadline = Deadline(request.timeout, self._cancelled)
        # Some sites set a cookie and redirect to the same page. Cookies last no longer than that.
        cookies = RequestsCookieJar()
        visits: Counter[str] = Counter()
        while visits[hop.url] < 3 and visits.total() <= MAX_REDIRECTS:
            visits[hop.url] += 1
            response, body = self._persist(hop, request, cookies, deadline)
            if not response.is_redirect:
                was_sent_on = visits.total() > 1 and request.method.upper() not in ("GET", "HEAD")
                if was_sent_on and is_sender_turned_away(list(visits), body):
                    raise PipeloomError("the server redirects to a login or error page, so nothing was delivered")
                headers = dict(response.headers.lower_items())
                private = frozenset(self._private.intersection(map(host_of, [*visits, request.options.proxy])))
                return Document(hop.url, body, headers.get("content-type", ""), headers, response.status_code, private)
            cookies.update(response.cookies)
            hop = hop.redirected(response.status_code, response.headers["location"], request.allow_statuses)
        raise Failure("it redirects in a loop" if visits[hop.url] else f"it redirects more than {MAX_REDIRECTS} times")

    def _persist(
        self, hop: Hop, request: Request, cookies: RequestsCookieJar, deadline: Deadline
    ) -> tuple[Response, bytes]:
        name = host_of(hop.url)
        host = self._hosts.get(name) or self._hosts.setdefault(name, Host(self._per_host))
        retries = 0
        while True:
            backoff = FIRST_BACKOFF * 2**retries
            reply = None
            if request.gap:
                host.keep_gap(request.gap, deadline)
            try:
                with host.turn(deadline), self._watchdog.watching(deadline):
                    reply = self._attempt(hop, request, cookies, deadline, host)
                if reply[0].status_code in request.allow_statuses and reply[0].status_code >= 400:
                    raise bad_status(reply[0].status_code)  # to be tried again like any other
                return reply
            except Failure as failure:
                safe = failure.harmless or hop.method in REPEATABLE
                if not (failure.passing and safe and retries < request.options.retries and backoff < deadline.left()):
                    if reply:
                        return reply
                    raise
            deadline.sleep(backoff)
            retries += 1

    def _attempt(
        self, hop: Hop, asked: Request, cookies: RequestsCookieJar, deadline: Deadline, host: Host
    ) -> tuple[Response, bytes]:
        options = asked.options
        proxy = self._proxy_for(hop.url, options, deadline)
        # The system's proxy is the user's own choice, wherever it is.
        on_private = (lambda _: None) if proxy and not options.proxy else self._admit_private
        attempt = Attempt(deadline, on_private, partial(host.sit_out_pause, deadline))
        ATTEMPT.set(attempt)
        request = hop.prepared()
        if cookies:
            request.prepare_cookies(cookies)
        try:
            proxies = {"all": proxy} if proxy else None
            with closing(self._adapter.send(request, timeout=deadline.left(), proxies=proxies)) as response:
                status = response.status_code
                unchanged = status == 304 and any(name in request.headers for name in VALIDATORS)
                if not (200 <= status < 300 or unchanged or response.is_redirect):
                    host.pause(pause_asked(response))
                    if status not in asked.allow_statuses:
                        raise bad_status(status)
                body = b"" if response.is_redirect else read_body(response, options.max_megabytes, deadline)
        except (OSError, UnicodeError, HTTPError, HTTPException, zlib.error) as error:
            raise broken(error, attempt.sent) from error
        finally:
            deadline.left()  # a connection that we cut looks like a hang-up, or even like the end of the body
        return response, body

    def _admit_private(self, host: str) -> None:
        self._permit.check_private(host)
        self._private.add(host)

    def _proxy_for(self, url: str, options: HttpOptions, deadline: Deadline) -> str:
        proxy = options.proxy
        if not proxy and self._has_system_proxy:
            proxy = self._system_proxy("{}://{}".format(*urlsplit(url)))
        if not proxy:
            return ""
        if not host_of(proxy):
            raise Failure("the proxy must be an http:// or https:// address, such as http://proxy.example:3128")
        # The proxy makes the connection, so the target is judged by its name and by what that means here.
        target = host_of(url)
        private = is_private(target)
        with suppress(OSError):  # behind a proxy, outside names often do not resolve
            private = private or any_private(resolve(target, None, deadline))
        if private:
            self._admit_private(target)
        return proxy

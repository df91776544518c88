"""The WSGI application: what each request is answered with."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from http import HTTPStatus
from typing import NamedTuple, cast
from urllib.parse import parse_qs
from wsgiref.types import StartResponse, WSGIEnvironment
from zlib import crc32

from pipeloom.engine.about import About
from pipeloom.engine.errors import Cancelled, InvalidFlow, PipeloomError, Problem, explain
from pipeloom.engine.items import Item
from pipeloom.engine.state.history import PastRun, past_runs
from pipeloom.nodes.machinery.text.json_reading import as_items, json_value
from pipeloom.nodes.machinery.text.json_writing import encode
from pipeloom.nodes.machinery.writing.formats import Format, media_type
from pipeloom.nodes.machinery.writing.page import POLICY
from pipeloom.service.results import FORMATS, body_of
from pipeloom.service.serving.access import TOKEN_PARAMETER, Access, is_same, post_token
from pipeloom.service.serving.caching import RETRY_SECONDS, Busy, Offer, ResultCache, complaint_about
from pipeloom.service.serving.catalogue import Catalogue, Served
from pipeloom.service.serving.inputs import inputs_in
from pipeloom.service.serving.launching import Launcher
from pipeloom.service.serving.pages import flow_page, status_page

SAFETY_HEADERS = (
    # A browser runs the scripts in an XML document too, and a feed passes its source's elements on.
    ("Content-Security-Policy", f"{POLICY}; frame-ancestors 'none'"),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "no-referrer"),
)
UNCACHED = ("Cache-Control", "no-store")
RETRY = ("Retry-After", str(RETRY_SECONDS))
OBSTACLES = {"broken": "This flow has an error.", "untrusted": "This flow needs its owner's trust."}


class _Response(NamedTuple):
    status: int
    body: bytes
    media_type: str
    headers: tuple[tuple[str, str], ...] = (UNCACHED,)


def _refusal(status: int, text: str, *headers: tuple[str, str]) -> _Response:
    return _Response(status, f"{text}\n".encode(errors="replace"), "text/plain; charset=utf-8", (UNCACHED, *headers))


NEEDS_TOKEN = _refusal(
    401, f"Give the token as ?{TOKEN_PARAMETER}=... or in an Authorization header.", ("WWW-Authenticate", "Bearer")
)
NOT_FOUND = _refusal(404, "No flow is served at this address.")
BUSY = _refusal(503, "The server is busy. Try again shortly.", RETRY)


class Site:
    def __init__(
        self,
        catalogue: Catalogue,
        cache: ResultCache,
        launcher: Launcher,
        access: Access,
        max_age: float,
        report: Callable[[Problem], None],
    ) -> None:
        self._catalogue, self._cache, self._launcher, self._access = catalogue, cache, launcher, access
        self._tables, self._report = catalogue.store.tables, report
        self._freshness = f"private, max-age={int(max_age)}"

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        try:
            response = self._answer(environ)
        except Busy:
            response = BUSY
        except Exception as error:
            self._report(Problem(f"cannot answer a request: {explain(error)}"))
            response = _refusal(500, "The server failed. Its log has the reason.")
        headers = [*SAFETY_HEADERS, *response.headers]
        if response.status != 304:
            headers += [("Content-Type", response.media_type), ("Content-Length", str(len(response.body)))]
        start_response(f"{response.status} {HTTPStatus(response.status).phrase}", headers)
        return [] if environ["REQUEST_METHOD"] == "HEAD" else [response.body]

    def _answer(self, environ: WSGIEnvironment) -> _Response:
        if not self._access.accepts_host(environ.get("HTTP_HOST", "")):
            return _refusal(403, "Without a token, this server answers only to localhost and loopback addresses.")
        method, path = environ["REQUEST_METHOD"], _text(environ["PATH_INFO"]).removeprefix("/")
        if method not in ("GET", "HEAD", "POST"):
            return _refusal(405, "Use GET, HEAD or POST.", ("Allow", "GET, HEAD, POST"))
        query = parse_qs(_text(environ["QUERY_STRING"]), keep_blank_values=True)
        scheme, _, bearer = _text(environ.get("HTTP_AUTHORIZATION", "")).partition(" ")
        token = query.pop(TOKEN_PARAMETER, [bearer.strip() if scheme.lower() == "bearer" else ""])[-1]
        name, _, format = path.rpartition(".")
        if format not in FORMATS:
            name, format = path, "html"
        if method == "POST":
            return self._post(self._catalogue.find(name), token, query, environ["wsgi.input"].read())
        if not self._access.may_read(token, name or None):
            return NEEDS_TOKEN
        if not path:
            flows = [(served, self._last_run(served)) for served in self._catalogue.scan()]
            return _Response(200, status_page(flows, self._access), media_type("html"))
        if not (served := self._catalogue.find(name)):
            return NOT_FOUND
        response = self._get(served, cast(Format, format), query)
        tag = dict(response.headers).get("ETag")
        held = {each.strip().removeprefix("W/") for each in environ.get("HTTP_IF_NONE_MATCH", "").split(",")}
        return response._replace(status=304, body=b"") if tag and held & {tag, "*"} else response

    def _get(self, served: Served, format: Format, query: Mapping[str, list[str]]) -> _Response:
        inputs = inputs_in(query, served)
        if served.obstacle:
            # While a file is being mended, its readers keep what they had. Other queries than the plain one have none.
            is_plain = not inputs and (served.flow.nodes or not query)
            is_spared = served.obstacle == "broken" and served.key and is_plain
            offer = self._cache.kept(served) if is_spared else Offer(None)
            lack = _refusal(503, OBSTACLES[served.obstacle], RETRY)
        elif served.needs_items and not served.acts:
            return _refusal(405, "This flow takes its items from a POST.", ("Allow", "POST"))
        elif served.acts:
            if inputs:
                return _refusal(400, "This flow is not run for its readers, so it takes no inputs here.")
            offer = self._cache.kept(served)
            lack = _refusal(503, "This flow is not run for its readers, and has no scheduled result yet.", RETRY)
        else:
            offer = self._cache.read(served, inputs)
            lack = _refusal(502, "The flow failed, and has no earlier result.", RETRY)
            lack = _refusal(400, offer.complaint) if offer.complaint else lack
        result, token = offer.result, self._access.reading_token(served.name)
        if not result:
            if format != "html" or served.obstacle:
                return lack
            empty = body_of("html", (), About(name=served.title))
            page = flow_page(empty.data, served, inputs, token, lack.body.decode())
            return lack._replace(body=page, media_type=media_type("html"))
        written = self._cache.body(result, format)
        body, tag, freshness = written.data, written.digest, self._freshness
        if format == "html":
            made = f"{result.made.astimezone():%Y-%m-%d %H:%M %Z}"
            notice = f"The flow could not be brought up to date. This is from {made}." if offer.is_stale else ""
            body = flow_page(body, served, inputs, token, notice)
            tag, freshness = f"{tag}-{crc32(body):x}", "private, no-cache"
        stale = (("Pipeloom-Stale-Since", result.made.isoformat(timespec="seconds")),) if offer.is_stale else ()
        return _Response(200, body, media_type(format), (("ETag", f'"{tag}"'), ("Cache-Control", freshness), *stale))

    def _post(self, served: Served | None, token: str, query: Mapping[str, list[str]], body: bytes) -> _Response:
        if not served:
            return NEEDS_TOKEN if self._access.token else NOT_FOUND
        if not (served.key and is_same(token, post_token(self._tables, served.key))):
            return NEEDS_TOKEN
        if served.obstacle:
            return _refusal(503, OBSTACLES[served.obstacle], RETRY)
        try:
            items = _items_in(body) if served.takes_items else None
        except (PipeloomError, ValueError, RecursionError) as error:
            return _refusal(400, f"The body must be JSON in UTF-8: {error}")
        try:
            run = self._launcher.run_for_post(served, inputs_in(query, served), items)
        except (PipeloomError, Cancelled) as error:
            if isinstance(error, InvalidFlow) and (complaint := complaint_about(served, error)):
                return _refusal(400, complaint)
            return _refusal(500, "The flow failed. The status page has the reason.")
        self._cache.expire(served)
        count = run.stats[run.plan.result].given if run.plan.result else 0
        summary = {"outcome": "partial" if run.partial else "done", "received": len(items or ()), "items": count}
        return _Response(200, encode(summary) + b"\n", media_type("json"))

    def _last_run(self, served: Served) -> PastRun | None:
        runs = [self._cache.last_runs.get(served.key)]
        with suppress(PipeloomError):
            runs += past_runs(self._tables, served.key, 1) if served.key else []
        return max(filter(None, runs), key=lambda run: run.started, default=None)


def _text(wsgi_text: str) -> str:
    return wsgi_text.encode("latin-1").decode(errors="replace")


def _items_in(body: bytes) -> list[Item]:
    value = json_value(body.decode("utf-8-sig")) if body.strip() else []
    return list(as_items(value if type(value) is list else [value]))

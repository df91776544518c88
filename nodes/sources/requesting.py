"""The node that makes any HTTP request."""

import codecs
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal
from urllib.parse import quote, urlencode

from pipeloom.engine import (
    NO_VALUES,
    PLAIN_HTTP,
    SOURCES,
    Context,
    Document,
    Endpoint,
    Http,
    Item,
    May,
    PipeloomError,
    Problem,
    Request,
    Setting,
    Stream,
    Timeout,
    as_text,
    node,
    template_in,
)

Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"]
TEXT_TYPE = re.compile(r"^text/|[/+](?:json|xml|javascript)\b|charset=")
SNIFFED = 1024
FORM_TAKEN = 302
"""How most sites answer a form that went well."""


def _may(settings: Mapping[str, Any]) -> May:
    only_reads = as_text(settings.get("method") or "GET").strip().upper() in ("GET", "HEAD")
    return May.SECRETS | (May.FETCH if only_reads else May.SEND)


def _body_problems(settings: Mapping[str, Any]) -> Iterator[Problem]:
    bodies = [name for name in ("body", "form", "json") if settings.get(name)]
    if len(bodies) > 1:
        yield Problem(f"a request has one body, but `{bodies[0]}` is set too", setting=bodies[1])
    elif bodies and settings.get("method") in ("GET", "HEAD"):
        yield Problem(f"is not sent with {settings['method']}. Choose POST, or use `query`", setting=bodies[0])


def _check(settings: Mapping[str, Any]) -> Iterator[Problem]:
    yield from _body_problems(settings)
    if _holds_template(settings.get("json")):
        yield Problem("has a template inside a nested value. Make that whole value one template", setting="json")


def _holds_template(value: Any) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any(template_in(part) is not None or _holds_template(part) for part in parts)


def _has_body(settings: Mapping[str, Any]) -> bool:
    return settings["method"] not in ("GET", "HEAD")


@node.source(
    group=SOURCES,
    summary="{method} {url}",
    icon="arrow-left-right",
    keywords="api rest get post put delete curl form webservice",
    may=_may,
    check=_check,
)
def http_request(
    *,
    url: Annotated[Endpoint, Setting("Where the request goes", label="URL", example="https://api.example/search")],
    method: Annotated[Method, Setting("Any but GET and HEAD sends data, so needs trust", fixed=True)] = "GET",
    query: Annotated[Mapping[str, Any], Setting("Parameters to add to the URL; a list repeats one")] = NO_VALUES,
    headers: Annotated[Mapping[str, str], Setting("Request headers, by name")] = NO_VALUES,
    body: Annotated[str, Setting("Text or JSON to send", only_if=_has_body, multiline=True, holds="json")] = "",
    form: Annotated[Mapping[str, Any], Setting("Values to send as a form", only_if=_has_body)] = NO_VALUES,
    json: Annotated[
        Mapping[str, Any], Setting("Values to send as a JSON object", only_if=_has_body, label="JSON")
    ] = NO_VALUES,
    allow_statuses: Annotated[
        Sequence[int], Setting("Statuses that count as success, such as 404, or 302 after a POST", advanced=True)
    ] = (),
    timeout: Timeout = 30.0,
    http: Http = PLAIN_HTTP,
    ctx: Context,
) -> Stream:
    """Make an HTTP request: one item with the reply's `url`, `status`, `headers`, `body` and, if it is JSON, `json`.

    A reply that is not text, such as a picture, has `base64` in place of `body`. With items wired in it makes a request
    for each. A preview or a dry run makes only GET and HEAD requests.

    >>> search = n.http_request("https://api.example/search", method="POST", json={"words": "tide tables"})
    >>> list(pipeloom.run(search, dry_run=True))
    []
    """
    for problem in _body_problems({"method": method, "body": body, "form": form, "json": json}):  # from templates
        raise PipeloomError(problem.message, problem.setting)
    content_type, data = _payload(body, form, json)
    options = replace(http, headers={**http.headers, **headers})
    if parameters := _encoded(query):
        url = url.partition("#")[0]
        url += ("" if url.endswith(("?", "&")) else "&" if "?" in url else "?") + parameters
    allowed = frozenset([*allow_statuses, FORM_TAKEN] if form else allow_statuses)
    reply = ctx.send(url, Request(method, data or None, timeout, "*/*", content_type, options, allowed))
    item: Item = {
        "url": ctx.redact(reply.address),
        "status": reply.status,
        "headers": {name: ctx.redact(value) for name, value in reply.headers.items()},
    }
    return [item | _content(reply)]


def _content(reply: Document) -> Item:
    from base64 import b64encode

    import msgspec

    from pipeloom.nodes.machinery.text.decoding import page_source

    if not _is_text(reply):
        return {"base64": b64encode(reply.body).decode()}
    text = page_source(reply)
    try:
        return {"body": text, "json": msgspec.json.decode(text)}
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return {"body": text}


def _is_text(reply: Document) -> bool:
    """Servers call text a download and pictures text, so the bytes have their say too."""
    kind = reply.content_type.lower()
    if reply.body.startswith((codecs.BOM_LE, codecs.BOM_BE)) or "utf-16" in kind:
        return True
    if b"\0" in reply.body[:SNIFFED] or reply.body.startswith(b"%PDF-"):
        return False
    try:
        reply.body.decode()
    except UnicodeDecodeError:
        return bool(TEXT_TYPE.search(kind))
    return True


def _payload(body: str, form: Mapping[str, Any], json: Mapping[str, Any]) -> tuple[str, bytes]:
    """The content type, which a header of the flow's overrules, and the bytes."""
    from pipeloom.nodes.machinery.text.json_writing import content_type_for, encode

    if json:
        return "application/json", encode(json)
    if form:
        return "application/x-www-form-urlencoded", _encoded(form).encode()
    return content_type_for(body) if body else "", body.encode(errors="replace")


def _encoded(values: Mapping[str, Any]) -> str:
    lists = {name: value if isinstance(value, list) else [value] for name, value in values.items()}
    pairs = [(name, as_text(each)) for name, parts in lists.items() for each in parts if each is not None]
    return urlencode(pairs, quote_via=quote, errors="replace")

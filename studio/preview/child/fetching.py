"""Pictures and pages for the window, fetched in the child under the flow's own permit."""

import re
from base64 import b64decode
from collections.abc import Callable, Iterator
from contextlib import closing
from hashlib import sha256
from html import unescape
from threading import Event
from typing import Any, TypeVar
from urllib.parse import unquote_to_bytes

from pipeloom.engine.addresses import is_url
from pipeloom.engine.checking.plan import Plan
from pipeloom.engine.declaring.node_type import May
from pipeloom.engine.declaring.shapes import Role
from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.fields import as_text, find
from pipeloom.engine.items import Item
from pipeloom.engine.services.document import Document
from pipeloom.engine.services.files import Files
from pipeloom.engine.services.http.client import HttpClient
from pipeloom.engine.services.http.request import HttpOptions, Request
from pipeloom.engine.services.sources import Sources
from pipeloom.engine.services.store import Store
from pipeloom.nodes.machinery.pages.settings import ACCEPT_PAGE
from pipeloom.nodes.machinery.text.markup import absolute
from pipeloom.studio.preview.child.job import Job

T = TypeVar("T")
PICTURE_MEGABYTES = 5
PICTURE = Request(timeout=10, accept="image/*", options=HttpOptions(retries=0, max_megabytes=PICTURE_MEGABYTES))
PICTURE_FIELDS = ("image", "thumbnail", "picture", "media:thumbnail", "media:group.media:thumbnail", "itunes:image")
MEDIA_FIELDS = ("enclosures", "media:content")
IMG = re.compile(r"""<img\s[^<>]{0,500}?(?<![\w-])src=["']([^"']+)""", re.IGNORECASE)
HTML_SEARCHED = 20_000


def _addresses(item: Item) -> Iterator[str]:
    for name in (*PICTURE_FIELDS, *MEDIA_FIELDS):
        value = find(item, name)
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, str) and name in PICTURE_FIELDS:
                yield each
            elif isinstance(each, dict):
                kind = as_text(each.get("type") or each.get("medium"))
                if name in PICTURE_FIELDS or kind.startswith("image"):
                    yield as_text(each.get("url") or each.get("href"))
    for name in ("summary", "content", "html"):
        if isinstance(html := item.get(name), str) and (found := IMG.search(html, 0, HTML_SEARCHED)):
            yield unescape(found[1])


def picture_key(job: Job, item: Item) -> bytes:
    """What the window asks for the item's picture by; empty if it has none."""
    for written in _addresses(item):
        address = absolute(written, as_text(item.get("link") or item.get("url"))) or ""
        if address.startswith("data:image/") or (
            is_url(address) and job.remembered(_may_fetch, lambda: _may_fetch(job))
        ):
            key = sha256(address.encode(errors="replace")).digest()
            job.pictures[key] = address
            return key
    return b""


def _may_fetch(job: Job) -> bool:
    """Without trust, a flow must not get a file's content into a request by way of a picture's address."""
    return job.run.permit.trusted or not (job.start.items or _reads_files(job.run.plan))


def _reads_files(plan: Plan) -> bool:
    for step in plan.steps.values():
        sources = [use.value for use in step.uses if use.shape.role in (Role.SOURCE, Role.DATABASE)]
        is_web = sources and all(isinstance(each, str) and is_url(each) for each in sources)
        if step.type.abilities(step.node.settings) & May.READ and not is_web:
            return True
        if any(map(_reads_files, step.sub_plans.values())):
            return True
    return False


def picture(job: Job, key: bytes) -> bytes:
    address = job.pictures[key]
    if is_url(address):
        return _load(job, address, PICTURE, lambda document: document.body)
    kind, _, data = address.partition(",")
    if len(data) > PICTURE_MEGABYTES * 1_000_000:
        raise PipeloomError("The picture is too large.")
    return b64decode(unquote_to_bytes(data)) if kind.endswith(";base64") else unquote_to_bytes(data)


def source_page(job: Job, node: str) -> tuple[str, str]:
    """The address and HTML that a node's `source` loads; of a node that runs for each item, for the first."""
    from pipeloom.nodes.machinery.text.decoding import page_source

    arrivals = job.lineage(node).arrivals
    settings: Any = job.run.settings_of(node, arrivals[0] if arrivals else {})
    if not isinstance(source := settings.get("source"), str) or not source.strip():
        raise PipeloomError("Fill in the page's address first.")
    request = Request(
        timeout=settings.get("timeout", 30), accept=ACCEPT_PAGE, options=settings.get("http") or HttpOptions()
    )
    return _load(job, source, request, lambda document: (str(document.address), page_source(document)))


def _load(job: Job, address: str, request: Request, parse: Callable[[Document], T]) -> T:
    permit = job.run.permit
    with closing(Store()) as store, closing(HttpClient(permit, Event())) as http:
        return Sources(http, Files(permit), store, prefer_cache=True).load(address, parse, request)

"""Finds an item's picture and fetches it, if the flow itself may make such a request."""

import re
from base64 import b64decode
from collections.abc import Iterator
from hashlib import sha256
from urllib.parse import unquote_to_bytes

from pipeloom.engine.addresses import is_url
from pipeloom.engine.checking.step import Step
from pipeloom.engine.declaring.library import library
from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.fields import as_text, find
from pipeloom.engine.flow.model import MAIN, Node, Wire
from pipeloom.engine.items import Item
from pipeloom.engine.limits import MEGABYTE
from pipeloom.engine.services.http.request import HttpOptions, Request
from pipeloom.engine.trust.needs import Survey
from pipeloom.nodes.machinery.text.markup import absolute, unescape
from pipeloom.studio.preview.child.fetching import load
from pipeloom.studio.preview.child.job import ChildJob

PICTURE_MEGABYTES = 5
PICTURE = Request(timeout=10, accept="image/*", options=HttpOptions(retries=0, max_megabytes=PICTURE_MEGABYTES))
PICTURE_FIELDS = ("image", "thumbnail", "picture", "media:thumbnail", "media:group.media:thumbnail", "itunes:image")
MEDIA_FIELDS = ("enclosures", "media:content")
IMG = re.compile(r"""<img\s[^<>]{0,500}?(?<![\w-])src=["']([^"']+)""", re.IGNORECASE)
HTML_SEARCHED = 20_000
FOLLOWER = Node("full_text")
"""A node that does what showing pictures does: it fetches an address that each item holds."""
WHOLE_FIELD = re.compile(r"\{\{\s*\w+\s*\}\}")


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


def picture_key(job: ChildJob, node: str, item: Item) -> bytes:
    """What the window asks for the picture of a node's item by; empty if it has none."""
    for written in _addresses(item):
        address = absolute(written, as_text(item.get("link") or item.get("url"))) or ""
        if address.startswith("data:image/") or (is_url(address) and may_fetch_pictures(job, node)):
            key = sha256(address.encode(errors="replace")).digest()
            job.pictures[key] = address
            return key
    return b""


def may_fetch_pictures(job: ChildJob, node: str) -> bool:
    """Whether no stranger can have put a file's content into the addresses that the node's items hold."""
    handed_privately = bool(job.start.handed and job.start.handed.is_private)
    if job.start.is_self_made and not handed_privately:
        return True
    return bool(job.remembered((_is_agreed, node), lambda: _is_agreed(job, node, handed_privately)))


def _is_agreed(job: ChildJob, node: str, handed_privately: bool) -> bool:
    """Whether a `FOLLOWER` after the node would need no further consent to put a file's content into requests.

    That the run is trusted is not enough: its user agreed to a list of needs, and pictures are not on it.
    """
    plan, follower_type = job.run.plan, library.type_of(FOLLOWER)
    assert follower_type
    upstream = plan.upstream(node)
    steps = [step for id, step in plan.steps.items() if id in upstream]
    steps.append(Step("", FOLLOWER, follower_type, feeds={MAIN: [Wire(node, "")]}))
    survey = Survey(plan, plan.flow.folder, {}, fed_from_file=handed_privately)
    leaks = [need for need in survey.needs(steps) if need.kind == "leak"]
    wanted, agreed = {need for need in leaks if not need.node}, {need for need in leaks if need.node}
    # Requests to "{{ url }}" can go wherever the items say, as those for pictures do.
    return wanted <= agreed or any(WHOLE_FIELD.fullmatch(need.detail) for need in agreed)


def picture(job: ChildJob, key: bytes) -> bytes:
    address = job.pictures[key]
    if is_url(address):
        return load(job, address, PICTURE, lambda document: document.body)
    kind, _, data = address.partition(",")
    if len(data) > PICTURE_MEGABYTES * MEGABYTE:
        raise PipeloomError("The picture is too large.")
    return b64decode(unquote_to_bytes(data)) if kind.endswith(";base64") else unquote_to_bytes(data)

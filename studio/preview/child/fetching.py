"""Fetching for the window, in the child and under the flow's own permit."""

from collections.abc import Callable
from contextlib import closing
from threading import Event
from typing import Any, TypeVar

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.services.document import Document
from pipeloom.engine.services.files import Files
from pipeloom.engine.services.http.client import HttpClient
from pipeloom.engine.services.http.request import HttpOptions, Request
from pipeloom.engine.services.sources import Sources
from pipeloom.engine.services.store import Store
from pipeloom.nodes.machinery.pages.settings import ACCEPT_PAGE
from pipeloom.studio.preview.child.job import ChildJob

T = TypeVar("T")


def source_page(job: ChildJob, node: str) -> tuple[str, str]:
    """The address and HTML that a node's `source` loads; of a node that runs for each item, for the first."""
    from pipeloom.nodes.machinery.text.decoding import page_source

    arrivals = job.lineage(node).arrivals
    settings: Any = job.run.settings_of(node, arrivals[0] if arrivals else {})
    if not isinstance(source := settings.get("source"), str) or not source.strip():
        raise PipeloomError("Fill in the page's address first.")
    request = Request(
        timeout=settings.get("timeout", 30), accept=ACCEPT_PAGE, options=settings.get("http") or HttpOptions()
    )
    return load(job, source, request, lambda document: (str(document.address), page_source(document)))


def load(job: ChildJob, address: str, request: Request, parse: Callable[[Document], T]) -> T:
    permit = job.run.permit
    with closing(Store()) as store, closing(HttpClient(permit, Event())) as http:
        return Sources(http, Files(permit), store, prefer_cache=True).load(address, parse, request)

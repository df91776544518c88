"""Tells from a file's or a URL's content which node reads it. No Qt, as it waits for the network."""

import re
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path, PurePosixPath
from threading import Event
from urllib.parse import urlsplit

from pipeloom.engine.addresses import host_of, is_url
from pipeloom.engine.errors import PipeloomError, explain
from pipeloom.engine.services.document import Document
from pipeloom.engine.services.http.client import HttpClient
from pipeloom.engine.services.http.request import Request
from pipeloom.engine.trust.permit import Permit

A_FLOW = "a flow"
"""In place of a node type: the file is to be opened or imported, not read."""
SAMPLE = 256 * 1024
PATIENCE = 10
BY_SUFFIX = {
    **dict.fromkeys((".csv", ".tsv", ".xlsx", ".xls", ".ods"), "read_table"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "fetch_json"),
    ".opml": "read_opml",
    ".txt": "read_lines",
}
PROLOGUE = re.compile(r"(?:\s+|<\?.*?\?>|<!--.*?-->|<!doctype(?!\s+html)[^>\[]*(?:\[.*?\])?\s*>|)*+", re.I | re.S)
ROOT = re.compile(r"<(?:[\w.-]+:)?(!doctype|[\w.-]+)", re.IGNORECASE)
PAGE_ROOTS = ("!doctype", "html", "head", "body", "meta", "title", "link", "script", "style", "div", "p", "h1", "ul")
JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:[\[{"\]]|-?[\d.]+\s*(?:,|\]\s*$)))')


def reader_for(address: str) -> str:
    """A node type's name, or A_FLOW. Raises PipeloomError if no node reads it."""
    from pipeloom.importing import format_name

    if is_url(address):
        suffix = PurePosixPath(urlsplit(address).path).suffix.lower() if host_of(address) else ""
        try:
            with closing(HttpClient(Permit(True, Path(), frozenset({host_of(address)})), Event())) as http:
                document = http.send(address, Request(timeout=PATIENCE))
        except PipeloomError:  # the node will say what is wrong, and may work later or with a login
            return BY_SUFFIX.get(suffix, "fetch_feed")
        reader = _by_content(document, suffix)
        return "fetch_json" if reader == A_FLOW else reader
    path = Path(address)
    try:
        if path.is_dir():
            return "list_files"
        if not path.is_file():
            raise PipeloomError("there is no such file")
        if format_name(path) not in ("", "OPML"):  # a list of feeds is as likely meant as a source
            return A_FLOW
        with path.open("rb") as file:
            return _by_content(Document(address, file.read(SAMPLE)), path.suffix.lower())
    except OSError as error:
        raise PipeloomError(explain(error)) from None


def _by_content(document: Document, suffix: str) -> str:
    from pipeloom.nodes.machinery.feeds.discovery import find_feeds
    from pipeloom.nodes.machinery.tables.reading import WORKBOOK_MARKS

    start = document.body[:SAMPLE]
    if start.startswith(WORKBOOK_MARKS) and (
        BY_SUFFIX.get(suffix) == "read_table" or re.search(rb"xl/|spreadsheet", start)
    ):
        return "read_table"
    text = Document("", start, document.content_type).text()
    if text.startswith("%PDF-") or re.search("[\0-\x08]", text[:4096]):
        raise PipeloomError("it is not a feed, a table, JSON, XML, a page or text")
    if JSON.match(text):
        if re.match(r'\s*\{\s*"pipeloom"\s*:', text):
            return A_FLOW
        return "fetch_feed" if re.search(r'"version"\s*:\s*"https?:[\\/]+jsonfeed\.org', text) else "fetch_json"
    root = ROOT.match(text, prologue.end() if (prologue := PROLOGUE.match(text)) else 0)
    match root and root[1].lower():
        case None:
            return "read_table" if BY_SUFFIX.get(suffix) == "read_table" or _is_table(text) else "read_lines"
        case "rss" | "feed" | "rdf":
            return "fetch_feed"
        case "opml":
            return "read_opml"
        case "table":
            return "read_table"
        case name if name in PAGE_ROOTS:
            return "fetch_feed" if find_feeds(document) else "page_to_feed"
    return "read_xml"


def _is_table(text: str) -> bool:
    """Most rows have as many cells. Prose has commas too, but with a space after them and a stop at the end."""
    from pipeloom.nodes.machinery.tables.delimited import split_lines

    lines = [line for line in text.splitlines(keepends=True)[:50] if line.strip()]
    if len(lines) > 1 and not all(", " in line and line.rstrip().endswith((".", "!", "?")) for line in lines):
        with suppress(PipeloomError):
            widths = Counter(map(len, split_lines(lines)[1]))
            return any(width > 1 and rows > widths.total() * 0.6 for width, rows in widths.items())
    return False

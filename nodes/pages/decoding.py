"""Turns HTML or XML into text, in the encoding that it declares or else the one that its bytes show."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding, read_bom

from pipeloom.engine import Document, PipeloomError
from pipeloom.nodes.tables.decoding import Tell, decoded, peek


def may_be_page(document: Document) -> bool:
    """By its type or, as some servers mislabel pages, by how it starts."""
    return (
        "html" in document.content_type.lower()
        or b"<html" in document.body[:1000].lower()
        or (
            not document.content_type
            and document.body.lstrip()[:5].startswith(b"<")
            and b"<?xml" not in document.body[:100]
        )
    )


def page_source(document: Document) -> str:
    body = document.body
    if not (http_content_type_encoding(document.content_type) or html_body_declared_encoding(body)):
        with suppress(PipeloomError):  # a browser shows a page with a stray byte, and so do we
            return "".join(decoded([body], "", lambda _: None))
    return document.text()


def decoded_markup(chunks: Iterable[bytes], encoding: str, tell: Tell) -> Iterator[str]:
    start, chunks = peek(chunks, 4096)
    declared = None if read_bom(start)[0] else html_body_declared_encoding(start)
    # Editors leave "utf-8" or "utf-16" standing whatever they save as, and the bytes show those well enough.
    return decoded(chunks, encoding or (declared if declared and not declared.startswith("utf") else ""), tell)

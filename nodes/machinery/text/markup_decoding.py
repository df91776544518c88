"""Turns HTML or XML into text, in the encoding that it declares or else the one that its bytes show."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import suppress

from pipeloom.engine import Document, PipeloomError
from pipeloom.nodes.machinery.text.decoding import Tell, charset_in, decoded, peek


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
    """The text of a page or a feed."""
    return text_and_utf8(document)[0]


def text_and_utf8(document: Document) -> tuple[str, bytes]:
    """The source as text, and as a parser takes it. Nearly all are in UTF-8 already, and then need no copy."""
    body = document.body.removeprefix(BOM_UTF8)
    if b"\0" not in body and b"\x1b" not in body:  # UTF-16 and ISO 2022 can pass for UTF-8
        with suppress(UnicodeDecodeError):
            return body.decode(), body
    text = _in_other_encoding(document)
    return text, text.encode(errors="replace")


def _in_other_encoding(document: Document) -> str:
    """As in a browser, a stray byte does not keep the rest from being read."""
    with suppress(PipeloomError):
        return "".join(decoded_markup([document.body], "", lambda _: None, document.content_type))
    return document.text()


def declared_in(start: bytes) -> str:
    """The encoding that markup names. The space is for w3lib, which crashes on bytes that end in "<meta"."""
    from w3lib.encoding import html_body_declared_encoding

    return html_body_declared_encoding(start + b" ") or ""


def decoded_markup(chunks: Iterable[bytes], encoding: str, tell: Tell, content_type: str = "") -> Iterator[str]:
    start, chunks = peek(chunks, 4096)
    declared = charset_in(content_type) or declared_in(start)
    return decoded(chunks, encoding, tell, declared)

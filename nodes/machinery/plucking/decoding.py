"""Gives the scanner UTF-8, leaving alone the bytes that already are: decoding costs more than scanning."""

from collections.abc import Iterable, Iterator
from itertools import chain

from w3lib.encoding import http_content_type_encoding, read_bom

from pipeloom.engine import PipeloomError
from pipeloom.nodes.machinery.text.decoding import Tell, decoded, peek
from pipeloom.nodes.machinery.text.encoding import codec_named
from pipeloom.nodes.machinery.text.markup_decoding import declared_in

START = 4096


def as_utf8(chunks: Iterable[bytes], tell: Tell, encoding: str = "", content_type: str = "") -> Iterator[bytes]:
    """With no `encoding`, it is that of the byte order mark, the Content-Type, the page, or else the bytes."""
    if not encoding:
        start, chunks = peek(chunks, START)
        start = start[:START]
        if _is_wide(start):
            return _transcoded(chunks, "", tell)
        encoding = read_bom(start)[0] or http_content_type_encoding(content_type) or _declared(start)
    if not encoding:
        return _undeclared(iter(chunks), tell)
    return iter(chunks) if codec_named(encoding).name == "utf-8" else _transcoded(chunks, encoding, tell)


def _is_wide(start: bytes) -> bool:
    """Whether every other byte is mostly zero, as in UTF-16 and UTF-32, where stray zeros fall anywhere."""
    return b"\0" in start and 5 * abs(start[::2].count(0) - start[1::2].count(0)) > len(start) + 5


def _declared(start: bytes) -> str:
    declared = declared_in(start)
    return "" if declared.startswith(("utf-16", "utf-32")) else declared  # or it could not have been read as ASCII


def _undeclared(chunks: Iterator[bytes], tell: Tell) -> Iterator[bytes]:
    for chunk in chunks:
        if chunk.isascii():
            yield chunk
            continue
        try:
            yield from _transcoded(peek(chain([chunk], chunks), START)[1], "", tell)
        except PipeloomError:
            message = "this is not all text in one encoding. Name one; utf-8 allows any bytes outside the captures"
            raise PipeloomError(message, "encoding") from None


def _transcoded(chunks: Iterable[bytes], encoding: str, tell: Tell) -> Iterator[bytes]:
    return (text.encode(errors="replace") for text in decoded(chunks, encoding, tell))

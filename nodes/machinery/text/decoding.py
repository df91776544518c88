"""Turns bytes into text, whole or piece by piece."""

import codecs
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import StringIO
from itertools import chain

from pipeloom.engine import Document, PipeloomError
from pipeloom.nodes.machinery.text import charsets
from pipeloom.nodes.machinery.text.chunks import peek
from pipeloom.nodes.machinery.text.encoding import codec_named
from pipeloom.nodes.machinery.text.telling import Tell

SAMPLE = 200_000


def text_lines(chunks: Iterable[bytes], encoding: str, tell: Tell, content_type: str = "") -> Iterator[str]:
    """The lines, each with its end, be that LF, CRLF or CR. With no `encoding` it is found from the bytes."""
    blocks = _whole_lines(decoded(chunks, encoding, tell, charsets.declared_encoding(content_type)))
    # Files that were joined have a byte order mark where each began.
    unmarked = (block.removeprefix("\ufeff").replace("\n\ufeff", "\n") for block in blocks)
    return chain.from_iterable(StringIO(block, newline="") for block in unmarked)


def _whole_lines(texts: Iterable[str]) -> Iterator[str]:
    held: list[str] = []
    for text in texts:
        end = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1  # a final CR may be half of a CRLF
        if end:
            yield "".join([*held, text[:end]])
            held.clear()
        held.append(text[end:])
    yield "".join(held)


def decoded(chunks: Iterable[bytes], encoding: str, tell: Tell, declared: str = "") -> Iterator[str]:
    """The text in pieces, without a byte order mark. Bytes that do not fit the encoding are an error."""
    start, rest = peek(chunks, 2)
    if charsets.may_be_wide(start):
        start, rest = peek(rest, charsets.START)
    line, at_start = 1, True
    if not (encoding := encoding or charsets.wide_encoding(start)):
        if charsets.is_binary(start):
            raise PipeloomError(charsets.NOT_TEXT, "encoding")
        for chunk in rest:  # ASCII says nothing about the encoding, so the choice waits for the first bytes that do
            if not charsets.is_ascii(chunk):
                sample, rest = peek(chain([chunk], rest), 1 if charsets.is_utf8(chunk) else SAMPLE)
                encoding = charsets.evident_encoding(sample, declared) or charsets.guessed_encoding(sample, tell)
                break
            line, at_start = line + chunk.count(b"\n"), False
            yield chunk.decode("ascii")
    decode = codec_named(encoding or "utf-8").incrementaldecoder().decode
    try:
        for chunk in rest:
            text = decode(chunk)
            yield text.removeprefix("\ufeff") if at_start else text
            line, at_start = line + text.count("\n"), at_start and not text
        yield decode(b"", True)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].count(b"\n")
        message = f"line {line} is not in {encoding}. Name the right encoding or, if the file mixes two, save it in one"
        raise PipeloomError(message, "encoding") from None


def decoded_markup(chunks: Iterable[bytes], encoding: str, tell: Tell, content_type: str = "") -> Iterator[str]:
    """As `decoded`, for HTML and XML, which may name their own encoding."""
    start, chunks = peek(chunks, charsets.START)
    return decoded(chunks, encoding, tell, charsets.declared_encoding(content_type, start))


def as_utf8(chunks: Iterable[bytes], tell: Tell, encoding: str = "", content_type: str = "") -> Iterator[bytes]:
    """For a search of the bytes, which is quicker than decoding them. What is said to be UTF-8 passes unchecked."""
    start, chunks = peek(chunks, charsets.START)
    encoding = encoding or charsets.wide_encoding(start)
    declared = "utf-8" if start.startswith(codecs.BOM_UTF8) else charsets.declared_encoding(content_type, start)
    is_said_to_be = codec_named(encoding).name == "utf-8" if encoding else declared == "utf-8"
    for chunk in chunks:
        if is_said_to_be or (not encoding and charsets.is_ascii(chunk)):
            yield chunk
            continue
        try:
            for text in decoded(chain([chunk], chunks), encoding, tell, declared):
                yield text.encode(errors="replace")
        except PipeloomError:
            message = "its encoding is unclear or mixed. Name one; utf-8 allows any bytes outside the captures"
            raise PipeloomError(message, "encoding") from None


def page_source(document: Document) -> str:
    """The text of a page or a feed. As in a browser, a stray byte does not keep the rest from being read."""
    return text_and_utf8(document)[0]


def text_and_utf8(document: Document) -> tuple[str, bytes]:
    """The source as text, and as a parser takes it. Nearly all are in UTF-8 already, and then need no copy."""
    body = document.body.removeprefix(codecs.BOM_UTF8)
    if not (wide := charsets.wide_encoding(body)) and not charsets.is_iso_2022(body):
        with suppress(UnicodeDecodeError):
            return body.decode(), body
    if wide:
        text = body.decode(wide, "replace")
    else:
        from w3lib.encoding import to_unicode

        evident = charsets.evident_encoding(body, charsets.declared_encoding(document.content_type, body))
        text = to_unicode(body, evident or charsets.guessed_encoding(body, document.notes.append, must_be_sure=False))
    return text, text.encode(errors="replace")

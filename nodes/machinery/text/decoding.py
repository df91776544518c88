"""Turns bytes into text: w3lib says what a browser would read, and chardet finds UTF-16."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import StringIO
from itertools import chain, islice
from typing import IO
from unicodedata import category

from pipeloom.engine import Document, PipeloomError, shorten, shown
from pipeloom.nodes.machinery.text.encoding import codec_named

CHUNK = 1 << 16
SAMPLE = 200_000
START, SIGNATURE = 4096, 32
MARKS = (codecs.BOM_LE, codecs.BOM_BE, codecs.BOM_UTF32_BE)
USUAL = "windows-1252"
FEWEST_SIGNS, FIRST_LETTER = 3, 0xC0
ASCII = bytes(range(128))
NOT_TEXT = "this is not a text file. If it is one, name its encoding"
CONTROLS = re.compile(rb"[\x01-\x08\x0e-\x1a]")

Tell = Callable[[str], None]
"""Hears what a reader decided by itself, so that the user can overrule it."""


@contextmanager
def naming(address: str) -> Iterator[None]:
    """Puts the source's address before the message of any error in reading it."""
    try:
        yield
    except PipeloomError as error:
        raise PipeloomError(f"{shown(address)}: {error}", error.setting) from None


def chunks_of(stream: IO[bytes]) -> Iterator[bytes]:
    """A stream's bytes as soon as there are any, so that a slow pipe is not held up."""
    return iter(partial(getattr(stream, "read1", stream.read), CHUNK), b"")


def peek(chunks: Iterable[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    """At least the first `size` bytes, if there are as many, and all the chunks again."""
    rest, head = iter(chunks), bytearray()
    while len(head) < size and (chunk := next(rest, None)) is not None:
        head += chunk
    start = bytes(head)
    return start, chain([start], rest)


def content_type_of(stream: IO[bytes]) -> str:
    """What the server called it, if the stream is a reply."""
    return getattr(stream, "content_type", "")


def text_lines(chunks: Iterable[bytes], encoding: str, tell: Tell, content_type: str = "") -> Iterator[str]:
    """The lines, each with its end, be that LF, CRLF or CR. With no `encoding` it is found from the bytes."""
    blocks = _whole_lines(decoded(chunks, encoding, tell, _charset(content_type)))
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
    if _may_be_wide(start):
        start, rest = peek(rest, START)
    line, at_start = 1, True
    if not (encoding := encoding or _wide(start)):
        if is_binary(start):
            raise PipeloomError(NOT_TEXT, "encoding")
        for chunk in rest:  # ASCII says nothing about the encoding, so the choice waits for the first bytes that do
            if not _is_ascii(chunk):
                sample, rest = peek(chain([chunk], rest), 1 if _is_utf8(chunk) else SAMPLE)
                encoding = _evident(sample, declared) or _guessed(sample, tell)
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
    start, chunks = peek(chunks, START)
    return decoded(chunks, encoding, tell, _charset(content_type, start))


def as_utf8(chunks: Iterable[bytes], tell: Tell, encoding: str = "", content_type: str = "") -> Iterator[bytes]:
    """For a search of the bytes, which is quicker than decoding them. What is said to be UTF-8 passes unchecked."""
    start, chunks = peek(chunks, START)
    encoding = encoding or _wide(start)
    declared = "utf-8" if start.startswith(codecs.BOM_UTF8) else _charset(content_type, start)
    is_said_to_be = codec_named(encoding).name == "utf-8" if encoding else declared == "utf-8"
    for chunk in chunks:
        if is_said_to_be or (not encoding and _is_ascii(chunk)):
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
    if not (wide := _wide(body)) and not _is_japanese(body):
        with suppress(UnicodeDecodeError):
            return body.decode(), body
    if wide:
        text = body.decode(wide, "replace")
    else:
        from w3lib.encoding import to_unicode

        evident = _evident(body, _charset(document.content_type, body))
        text = to_unicode(body, evident or _guessed(body, document.notes.append, must_be_sure=False))
    return text, text.encode(errors="replace")


def _charset(content_type: str, markup: bytes = b"") -> str:
    """What the server or else the markup declares. The space is for w3lib, which crashes on a final "<meta"."""
    if not (content_type or markup):
        return ""
    from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding

    return http_content_type_encoding(content_type) or html_body_declared_encoding(markup[:START] + b" ") or ""


def _is_ascii(chunk: bytes) -> bool:
    return chunk.isascii() and not _is_japanese(chunk)


def _is_japanese(data: bytes) -> bool:
    """Whether it is in ISO 2022, whose bytes all pass for ASCII. A single byte is far quicker to look for."""
    return b"\x1b" in data and b"\x1b$B" in data


def _may_be_wide(start: bytes) -> bool:
    return b"\0" in start[:START] or start.startswith(MARKS)


def _wide(start: bytes) -> str:
    """UTF-16 or UTF-32, if it is one of them. Their zero bytes would pass for ASCII."""
    if not _may_be_wide(start):
        return ""
    from chardet import detect

    found = (detect(start, max_bytes=START)["encoding"] or "").lower()
    if not found.startswith(("utf-16", "utf-32")):
        return ""
    # Nearly any pair of bytes is some letter, so short binary data passes with chardet. Only a mark vouches for these.
    odd = (each for each in start[:START].decode(found, "ignore") if category(each) in ("Cc", "Cn", "Co"))
    return found if start.startswith(MARKS) or all(map(str.isspace, odd)) else ""


def is_binary(start: bytes) -> bool:
    """Text may have a stray zero byte, and markup any rubbish, but an archive or a picture begins with several."""
    has_signature = b"\0" in start[:START] and CONTROLS.search(start, 0, SIGNATURE) and b"<" not in start[:4]
    return bool(has_signature) or start.startswith(b"%PDF-")


def _is_utf8(sample: bytes) -> bool:
    """Also with a stray byte, for which a guess would choose another encoding and so garble all the rest."""
    beyond_ascii = len(sample.translate(None, ASCII))
    strays = len(sample) - len(sample.decode(errors="ignore").encode())
    return beyond_ascii > 0 and beyond_ascii >= 3 * strays


def _evident(sample: bytes, declared: str) -> str:
    """A declaration is often left standing when a file is saved anew, so only the bytes can vouch for Unicode."""
    if sample.isascii():
        return "iso-2022-jp"
    return "utf-8" if _is_utf8(sample) else "" if declared.startswith("utf") else declared


def _guessed(sample: bytes, tell: Tell, must_be_sure: bool = True) -> str:
    """What a browser would choose. One or two signs, as in a column of prices, are no ground for a rare encoding."""
    from w3lib.encoding import html_encoding

    if must_be_sure and b"\0" in sample:
        raise PipeloomError(NOT_TEXT, "encoding")
    guess = html_encoding(None, sample.replace(b"<", b" ")).replace("cp125", "windows-125")
    foreign = set(sample.translate(None, ASCII))
    cells = b" ".join(islice((cell for cell in re.split(rb"[,;\t\r\n<>]", sample) if not cell.isascii()), 3))
    usual, guessed = (shorten(cells.decode(each, "replace")) for each in (USUAL, guess))
    advice = "set `encoding` if that is wrong" if must_be_sure else "it names no encoding that fits"
    if len(foreign) >= FEWEST_SIGNS:
        tell(f"read as {guess} ({guessed}); {advice}")
        return guess
    readings = f"{USUAL} ({usual}) or {guess} ({guessed})"
    if must_be_sure and usual != guessed and max(foreign) >= FIRST_LETTER:
        raise PipeloomError(f"the text could be {readings}. Name its encoding, or save it as UTF-8", "encoding")
    tell(f"read as {USUAL} ({usual}), but so few accents fit other encodings too; {advice}")
    return USUAL

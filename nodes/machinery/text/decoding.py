"""Turns a binary stream into text as it arrives."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from io import StringIO
from itertools import chain
from typing import IO

from pipeloom.engine import PipeloomError, shorten, shown
from pipeloom.nodes.machinery.text.encoding import codec_named

CHUNK = 1 << 16
SAMPLE = 200_000
USUAL = "windows-1252"
AS_LIKELY, UNLIKELY = 0.8, 0.35
"""Shares of the best encoding's score, above which the usual one is chosen and below which it is ruled out."""
FEWEST_SIGNS = 5
"""So many bytes beyond ASCII are needed to choose any other encoding."""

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


def charset_in(content_type: str) -> str:
    if not content_type:
        return ""
    from w3lib.encoding import http_content_type_encoding

    return http_content_type_encoding(content_type) or ""


def text_lines(chunks: Iterable[bytes], encoding: str, tell: Tell, content_type: str = "") -> Iterator[str]:
    """The lines, each with its end, be that LF, CRLF or CR. With no `encoding` it is found from the bytes."""
    blocks = _whole_lines(decoded(chunks, encoding, tell, charset_in(content_type)))
    return chain.from_iterable(StringIO(block, newline="") for block in blocks)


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
    """The text in pieces, without a byte order mark. Bytes that do not fit the encoding are an error.

    `declared` is what the file or its server says. It is often left standing, so it gives way to Unicode.
    """
    rest = iter(chunks)
    line, at_start = 1, True
    if not encoding:
        # ASCII says nothing about the encoding, so the choice waits for the first bytes that do.
        for chunk in rest:
            if not chunk.isascii() or _is_wide(chunk) or b"\x1b$B" in chunk:
                encoding, rest = _detect(chain([chunk], rest), tell, declared)
                break
            line, at_start = line + chunk.count(b"\n"), at_start and not chunk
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


def _detect(chunks: Iterator[bytes], tell: Tell, declared: str) -> tuple[str, Iterator[bytes]]:
    first, chunks = peek(chunks, 1)
    if _is_utf8(first, declared):
        return "utf-8", chunks
    sample, chunks = peek(chunks, SAMPLE)
    if len(sample) > len(first) and _is_utf8(sample, declared):
        return "utf-8", chunks
    if declared and not declared.startswith("utf") and not _is_wide(sample):
        return declared, chunks
    return _likeliest(sample, tell), chunks


def _likeliest(sample: bytes, tell: Tell) -> str:
    from chardet import EncodingEra, detect_all

    # A table is mostly ASCII, which drowns the few cells that tell; and those seldom suffice to prove a rare encoding.
    cells = list(dict.fromkeys(cell for cell in re.split(rb"[,;\t\r\n<>]", sample) if not cell.isascii()))
    evidence = sample if _is_wide(sample) or not cells else b"\n".join(cells)
    era = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO if 0 < len(cells) < 20 else EncodingEra.ALL
    found = detect_all(evidence, ignore_threshold=True, encoding_era=era, prefer_superset=True)
    scores = {each["encoding"].lower(): each["confidence"] for each in reversed(found) if each["encoding"]}
    if not (best := (found[0]["encoding"] or "").lower()):
        raise PipeloomError("this is not a text file. If it is one, name its encoding", "encoding")
    if best.startswith("utf"):
        return best

    def example(encoding: str) -> str:
        return shorten(b" ".join(cells[:3]).decode(encoding, "replace") or "…")

    share, signs = scores.get(USUAL, -1) / (scores[best] or 1), sum(byte > 127 for byte in evidence)
    if share >= AS_LIKELY or evidence.decode(USUAL, "replace") == evidence.decode(best, "replace"):
        best = USUAL
    elif share >= UNLIKELY or 0 < signs < FEWEST_SIGNS:
        readings = " or ".join(f"{each} ({example(each)})" for each in (USUAL, best))
        raise PipeloomError(f"the text could be {readings}. Name its encoding, or save it as UTF-8", "encoding")
    tell(f"read as {best}, which gives {example(best)}; set `encoding` if that is wrong")
    return best


def _is_wide(sample: bytes) -> bool:
    """Whether there are as many zero bytes as in UTF-16, rather than the odd one that an export leaves."""
    return 20 * sample.count(0) > len(sample)


def _is_utf8(sample: bytes, declared: str) -> bool:
    """Also true of UTF-8 with a stray byte, which must be refused rather than read as something else throughout."""
    text = codecs.utf_8_decode(sample, "replace")[0]
    strays = text.count("\ufffd") - sample.count("\ufffd".encode())
    letters = len(text) - len(text.encode("ascii", "ignore")) - strays
    return letters > (strays / 2 if declared == "utf-8" else 2 * strays) and not _is_wide(sample)

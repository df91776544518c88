"""Turns a binary stream into text as it arrives."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from io import StringIO
from itertools import chain
from typing import IO

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.fields import shorten
from pipeloom.engine.services.http import shown
from pipeloom.nodes.writing.encoding import codec_named

CHUNK = 1 << 16
SAMPLE = 200_000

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


def text_lines(chunks: Iterable[bytes], encoding: str, tell: Tell) -> Iterator[str]:
    """The lines, each with its end, be that LF, CRLF or CR. With no `encoding` it is found from the bytes."""
    return chain.from_iterable(StringIO(block, newline="") for block in _whole_lines(decoded(chunks, encoding, tell)))


def _whole_lines(texts: Iterable[str]) -> Iterator[str]:
    held: list[str] = []
    for text in texts:
        end = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1  # a final CR may be half of a CRLF
        if end:
            yield "".join([*held, text[:end]])
            held.clear()
        held.append(text[end:])
    yield "".join(held)


def decoded(chunks: Iterable[bytes], encoding: str, tell: Tell) -> Iterator[str]:
    """The text in pieces, without a byte order mark. Bytes that do not fit the encoding are an error."""
    rest = iter(chunks)
    line, at_start = 1, True
    if not encoding:
        # ASCII says nothing about the encoding, so the choice waits for the first bytes that do.
        for chunk in rest:
            if not chunk.isascii() or _is_wide(chunk) or b"\x1b$B" in chunk:
                encoding, rest = _detect(chain([chunk], rest), tell)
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


def _detect(chunks: Iterator[bytes], tell: Tell) -> tuple[str, Iterator[bytes]]:
    sample, chunks = peek(chunks, 1)
    if not _is_utf8(sample):
        sample, chunks = peek(chunks, SAMPLE)
    if _is_utf8(sample):
        return "utf-8", chunks
    import chardet

    # A table is mostly ASCII, which drowns the few cells that tell; and those seldom suffice to prove a rare encoding.
    cells = list(dict.fromkeys(cell for cell in re.split(rb"[,;\t\r\n]", sample) if not cell.isascii()))
    evidence = sample if _is_wide(sample) or not cells else b"\n".join(cells)
    era = chardet.EncodingEra.MODERN_WEB if 0 < len(cells) < 20 else chardet.EncodingEra.ALL
    encoding = chardet.detect(evidence, encoding_era=era, prefer_superset=True)["encoding"]
    if not encoding:
        raise PipeloomError("this is not a text file. If it is one, name its encoding", "encoding")
    if not encoding.lower().startswith("utf"):
        example = shorten(b" ".join(cells[:3]).decode(encoding, "replace") or "…")
        tell(f"read as {encoding}, which gives {example}; set `encoding` if that is wrong")
    return encoding, chunks


def _is_wide(sample: bytes) -> bool:
    """Whether there are as many zero bytes as in UTF-16, rather than the odd one that an export leaves."""
    return 20 * sample.count(0) > len(sample)


def _is_utf8(sample: bytes) -> bool:
    """Also true of UTF-8 with a stray byte, which must be refused rather than read as something else throughout."""
    text = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(sample)
    valid = text.encode(errors="ignore").decode()
    strays, letters = len(text) - len(valid), len(valid) - len(valid.encode("ascii", "ignore"))
    return letters > 2 * strays and not _is_wide(sample)

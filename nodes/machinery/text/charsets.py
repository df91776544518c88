"""Chooses the encoding of bytes: w3lib says what a browser would read, and chardet finds UTF-16.

Neither will do alone. w3lib believes a wrong declaration and reads a column of £ prices as Polish, and chardet misreads
about one in four short tables in windows-1252.
"""

import codecs
import re
from itertools import islice
from unicodedata import category

from pipeloom.engine import PipeloomError, shorten
from pipeloom.nodes.machinery.text.telling import Tell

START, SIGNATURE = 4096, 32
MARKS = (codecs.BOM_LE, codecs.BOM_BE, codecs.BOM_UTF32_BE)
USUAL = "windows-1252"
FEWEST_SIGNS, FIRST_LETTER = 3, 0xC0
ASCII = bytes(range(128))
NOT_TEXT = "this is not a text file. If it is one, name its encoding"
CONTROLS = re.compile(rb"[\x01-\x08\x0e-\x1a]")


def declared_encoding(content_type: str, markup: bytes = b"") -> str:
    """What the server or else the markup declares. The space is for w3lib, which crashes on a final "<meta"."""
    if not (content_type or markup):
        return ""
    from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding

    return http_content_type_encoding(content_type) or html_body_declared_encoding(markup[:START] + b" ") or ""


def is_ascii(chunk: bytes) -> bool:
    return chunk.isascii() and not is_iso_2022(chunk)


def is_iso_2022(data: bytes) -> bool:
    """Whether it is in ISO 2022, whose bytes all pass for ASCII. A single byte is far quicker to look for."""
    return b"\x1b" in data and b"\x1b$B" in data


def may_be_wide(start: bytes) -> bool:
    return b"\0" in start[:START] or start.startswith(MARKS)


def wide_encoding(start: bytes) -> str:
    """UTF-16 or UTF-32, if it is one of them. Their zero bytes would pass for ASCII."""
    if not may_be_wide(start):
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


def is_utf8(sample: bytes) -> bool:
    """Also with a stray byte, for which a guess would choose another encoding and so garble all the rest."""
    beyond_ascii = len(sample.translate(None, ASCII))
    strays = len(sample) - len(sample.decode(errors="ignore").encode())
    return beyond_ascii > 0 and beyond_ascii >= 3 * strays


def evident_encoding(sample: bytes, declared: str) -> str:
    """A declaration is often left standing when a file is saved anew, so only the bytes can vouch for Unicode."""
    if sample.isascii():
        return "iso-2022-jp"
    return "utf-8" if is_utf8(sample) else "" if declared.startswith("utf") else declared


def guessed_encoding(sample: bytes, tell: Tell, must_be_sure: bool = True) -> str:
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

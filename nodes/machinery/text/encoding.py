"""Writes text to a binary stream in a chosen encoding."""

import codecs
import re
from collections.abc import Callable
from typing import IO

from pipeloom.engine import PipeloomError

HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


def whole_characters(text: str) -> str:
    """Marks the halves of surrogate pairs, which cut-off JSON leaves behind and no encoding can hold."""
    return HALF_A_CHARACTER.sub("\ufffd", text)


def codec_named(encoding: str) -> codecs.CodecInfo:
    try:
        "a".encode(encoding)  # `lookup` alone also accepts codecs that are not for text, such as zip
    except (LookupError, ValueError):
        message = f'there is no encoding "{encoding}". Usual ones are utf-8, utf-8-sig, utf-16 and windows-1252'
        raise PipeloomError(message, "encoding") from None
    return codecs.lookup(encoding)


def text_writer(out: IO[bytes], encoding: str = "utf-8", *, continuing: bool = False) -> Callable[[str], None]:
    """A function that writes text. A character that the encoding lacks is an error, never a question mark.

    `continuing` says that text comes before it, so that there is no second byte order mark.
    """
    encoder = codec_named(encoding).incrementalencoder()
    if continuing:
        encoder.encode("")
    encode = encoder.encode

    def write(text: str) -> None:
        try:
            out.write(encode(text))
        except UnicodeEncodeError as error:
            if (whole := whole_characters(text)) != text:
                return write(whole)
            lacking = error.object[error.start]
            raise PipeloomError(f'{encoding} has no "{lacking}". Use utf-8, which has them all', "encoding") from None

    return write


def mark_of(start: bytes, encoding: str) -> str:
    """The byte order mark that a file starts with, unless its encoding writes one anyway."""
    mark = "\ufeff".encode(encoding, "ignore")
    return "\ufeff" if mark and start.startswith(mark) and not "".encode(encoding) else ""

"""Unpacks a source that is itself a gzip file, such as sitemap.xml.gz."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from io import BytesIO

from pipeloom.engine import MEGABYTE, Document, PipeloomError
from pipeloom.nodes.machinery.text.chunks import chunks_of, peek
from pipeloom.nodes.machinery.text.telling import naming

GZIP_MARK = b"\x1f\x8b"


def unpacked(chunks: Iterable[bytes], megabytes: float) -> Iterator[bytes]:
    """What the bytes hold if they are gzip, up to `megabytes` of it; otherwise the bytes themselves."""
    start, chunks = peek(chunks, len(GZIP_MARK))
    return _unzipped(b"".join(chunks), megabytes) if start.startswith(GZIP_MARK) else chunks


def unpacked_document(document: Document, megabytes: float) -> Document:
    if not document.body.startswith(GZIP_MARK):
        return document
    with naming(document.address):
        return replace(document, body=b"".join(_unzipped(document.body, megabytes)))


def _unzipped(data: bytes, megabytes: float) -> Iterator[bytes]:
    import gzip
    import zlib

    room = megabytes * MEGABYTE
    try:
        for chunk in chunks_of(gzip.open(BytesIO(data))):  # type: ignore[arg-type]  # noqa: SIM115
            room -= len(chunk)
            if room < 0:
                raise PipeloomError(f"this unpacks to more than {megabytes:g} MB; raise max_megabytes to accept it")
            yield chunk
    except (OSError, EOFError, zlib.error):
        raise PipeloomError("this is a gzip file that is damaged or cut short") from None

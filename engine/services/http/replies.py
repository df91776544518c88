"""Reading a server's reply within the size limit, and putting its failures into words.

This module loads requests, so it is imported on first use.
"""

import socket
import ssl
import zlib
from collections.abc import Iterable, Iterator
from http.client import HTTPException, IncompleteRead

from requests import Response
from urllib3.exceptions import DecodeError, InvalidHeader, ProtocolError, ProxyError
from urllib3.util import Retry

from pipeloom.engine.services.http.deadline import Deadline
from pipeloom.engine.services.http.failure import Failure, status_in_words

CHUNK = 256 * 1024
PASSING_STATUSES = frozenset({408, 429, 500, 502, 503, 504})
CUT_SHORT = "the reply was cut short"


def read_body(response: Response, megabytes: float, deadline: Deadline) -> bytes:
    room = megabytes * 1_000_000
    too_large = f"the reply is larger than {megabytes:g} MB; raise max_megabytes to accept it"
    if (response.raw.length_remaining or 0) > room:
        raise Failure(too_large)
    packing = response.headers.get("content-encoding", "").strip().lower()
    if (
        packing in ("br", "zstd")
        and packing not in response.raw.CONTENT_DECODERS
        and response.raw.length_remaining != 0
    ):
        raise Failure(f"the reply is compressed with {packing}, which was not asked for and cannot be read")
    # urllib3 takes half a gzip stream for a whole one, so that encoding is not left to it.
    gzipped = packing in ("gzip", "x-gzip")
    chunks = response.raw.stream(CHUNK, decode_content=not gzipped)
    parts = []
    for part in _unzip(chunks) if gzipped else chunks:
        deadline.left()
        room -= len(part)
        if room < 0:
            raise Failure(too_large)
        parts.append(part)
    # http.client takes a hang-up among the headers for their end, and so for an empty page.
    unframed = response.raw.length_remaining is None and not response.raw.chunked
    if unframed and not parts and response.request.method == "GET":
        raise Failure(CUT_SHORT, passing=True)
    return b"".join(parts)


def _unzip(chunks: Iterable[bytes]) -> Iterator[bytes]:
    member = None
    for data in chunks:
        while data:
            if member is None or member.eof:
                if member and data[0] != 0x1F:
                    break  # some servers add a line break or a comment after the stream
                member = zlib.decompressobj(zlib.MAX_WBITS | 16)
            yield member.decompress(data, 4 * CHUNK)
            data = member.unused_data if member.eof else member.unconsumed_tail
    if member and not member.eof:
        raise Failure(CUT_SHORT, passing=True)


def pause_asked(response: Response) -> float:
    asked = response.headers.get("retry-after", "0").strip()
    try:
        return float(asked) if asked.replace(".", "", 1).isdecimal() else Retry().parse_retry_after(asked)
    except (InvalidHeader, ValueError):
        return 0


def bad_status(status: int) -> Failure:
    return Failure(status_in_words(status), passing=status in PASSING_STATUSES, harmless=status == 429, status=status)


def broken(error: BaseException, sent: bool) -> Failure:
    """The cause at the bottom of the exceptions that requests and urllib3 wrap around each other."""
    chain = [error]
    while (inner := chain[-1].__cause__ or chain[-1].__context__) and inner not in chain:
        chain.append(inner)
    cause, passing = next(filter(None, map(_words_for, reversed(chain))), ("the connection failed", True))
    if any(isinstance(link, ProxyError) for link in chain):
        cause = f"at the proxy, {cause}"
    return Failure(cause, passing, harmless=not sent)


def _words_for(error: BaseException) -> tuple[str, bool] | None:
    match error:
        case socket.gaierror() if error.errno != socket.EAI_NONAME:
            return "the host's name could not be looked up", error.errno == socket.EAI_AGAIN
        case ssl.SSLCertVerificationError():
            return f"the server's certificate is not valid ({error.verify_message})", False
        case ssl.SSLError():
            return f"the secure connection failed ({error.reason})", isinstance(error, ssl.SSLEOFError)
        case ConnectionRefusedError():
            return "the connection was refused", True
        case ConnectionError():
            return "the server broke off the connection", True
        case IncompleteRead():
            return CUT_SHORT, True
        case HTTPException() | InvalidHeader():
            return "the reply is not valid HTTP", False
        case zlib.error() | DecodeError():
            return "the reply's compression is damaged", False
        case socket.gaierror():
            return "there is no host of that name", False
        case ProtocolError():
            return CUT_SHORT, True
        case OSError(strerror=str(words)):
            return words.lower(), True
        case OSError() if str(error).startswith("Tunnel connection failed"):
            return f"the tunnel was refused with status {str(error).split()[3]}", False
    return None

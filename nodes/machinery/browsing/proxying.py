"""Carries one of a page's connections through the system's HTTP or HTTPS proxy."""

import asyncio
import re
from base64 import b64encode
from urllib.parse import unquote, urlsplit

TLS = b"\x16"
END_OF_HEAD = b"\r\n\r\n"
KEEP_ALIVE = b"\r\nConnection: keep-alive"
Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


async def connect_through(proxy: str, place: str, start: bytes) -> Streams:
    """A connection to a host and port, on which `start` is sent: a request's head, or the first byte of TLS."""
    parts = urlsplit(proxy)
    if parts.scheme not in ("http", "https"):
        raise ValueError("it must be an http:// or https:// address")
    is_secure = parts.scheme == "https"
    login = b""
    if parts.username:
        user_and_password = unquote(f"{parts.username}:{parts.password or ''}")
        login = b"\r\nProxy-Authorization: Basic " + b64encode(user_and_password.encode())
    reader, writer = await asyncio.open_connection(
        parts.hostname, parts.port or (443 if is_secure else 80), ssl=is_secure
    )
    try:
        if KEEP_ALIVE in start:
            # Many proxies give no tunnel for plain HTTP. They want each request's whole URL, so each gets a connection.
            start = start.replace(b" /", f" http://{place}/".encode(), 1)
            start = start.replace(KEEP_ALIVE, b"\r\nConnection: close" + login, 1)
        else:
            writer.write(f"CONNECT {place} HTTP/1.1\r\nHost: {place}".encode() + login + END_OF_HEAD)
            status = (await reader.readuntil(END_OF_HEAD)).splitlines()[0].decode(errors="replace")
            if not re.match(r"HTTP/\S+ 2", status):
                raise ConnectionError(f"it answered {status}")
    except BaseException:
        writer.close()
        raise
    writer.write(start)
    return reader, writer

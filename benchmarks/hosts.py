"""Serves documents from many loopback hosts, each reply as late as a real server's."""

import asyncio
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

HOSTS = 50
DELAY = 0.05
ETAG = '"unchanged"'


@contextmanager
def serving(bodies: list[bytes], media_type: str) -> Iterator[list[str]]:
    """Give a URL for each body. One event loop answers all, to leave the cores to the program being timed."""

    def reply(request: bytes) -> bytes:
        if f"if-none-match: {ETAG}".encode() in request.lower():
            return b"HTTP/1.1 304 Not Modified\r\n\r\n"
        body = bodies[int(request.split()[1][1:])]
        headers = f"Content-Type: {media_type}\r\nContent-Length: {len(body)}\r\nETag: {ETAG}"
        return f"HTTP/1.1 200 OK\r\n{headers}\r\n\r\n".encode() + body

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                request = await reader.readuntil(b"\r\n\r\n")
                await asyncio.sleep(DELAY)
                writer.write(reply(request))
                await writer.drain()

    async def serve() -> None:
        servers = [await asyncio.start_server(answer, sock=listener) for listener in listeners]
        await asyncio.to_thread(finished.wait)
        for server in servers:
            server.close()

    listeners = [socket.create_server((f"127.0.0.{number + 1}", 0)) for number in range(HOSTS)]
    origins = ["http://{}:{}".format(*listener.getsockname()) for listener in listeners]
    finished = threading.Event()
    thread = threading.Thread(target=asyncio.run, args=[serve()])
    thread.start()
    try:
        yield [f"{origins[number % HOSTS]}/{number}" for number in range(len(bodies))]
    finally:
        finished.set()
        thread.join()

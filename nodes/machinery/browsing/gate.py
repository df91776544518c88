"""The SOCKS proxy through which a page makes every connection, so that it reaches only what the flow may.

Intercepting requests in the browser would miss redirects and workers, and could not tell what a name resolves to.
"""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress

from pipeloom.engine import PipeloomError, is_private

NO_LOGIN, CONNECTED = b"\x05\x00", b"\x05\x00\x00\x01" + bytes(6)
CONNECT_BY_NAME = b"\x05\x01\x00\x03"
CONNECT_SECONDS = 5


class Gate:
    def __init__(self, check_private: Callable[[str], None]) -> None:
        self._check_private = check_private
        self._serving: set[asyncio.Task[None]] = set()
        self.refusals: list[PipeloomError] = []

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[str]:
        """Gives the proxy's URL."""
        server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        try:
            yield f"socks5://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        finally:
            server.close()
            for task in self._serving:
                task.cancel()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._serve(reader, writer))
        self._serving.add(task)
        task.add_done_callback(self._serving.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError, UnicodeError):
            await reader.readexactly((await reader.readexactly(2))[1])
            writer.write(NO_LOGIN)
            head = await reader.readexactly(5)
            if not head.startswith(CONNECT_BY_NAME):  # Chromium sends even a numeric address as a name
                return
            host = (await reader.readexactly(head[4])).decode().strip("[]")
            far_reader, far_writer = await self._connect(host, int.from_bytes(await reader.readexactly(2)))
            with closing(far_writer):
                writer.write(CONNECTED)
                await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))

    async def _connect(self, host: str, port: int) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        addresses = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
        if any(is_private(str(address[0])) for *_, address in addresses):
            try:
                self._check_private(host)
            except PipeloomError as refusal:
                self.refusals.append(refusal)
                raise PermissionError from None
        # The addresses that were checked are the ones connected to: a second look-up could give others.
        for *_, address in addresses:
            with suppress(OSError):
                return await asyncio.wait_for(asyncio.open_connection(str(address[0]), port), CONNECT_SECONDS)
        raise ConnectionError


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()

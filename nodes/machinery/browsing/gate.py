"""The SOCKS proxy through which a page makes every connection, so that it reaches only what the flow may.

Intercepting requests in the browser would miss redirects and workers, and could not tell what a name resolves to.
"""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress

from pipeloom.engine import PipeloomError, Unreachable, is_private, system_proxy
from pipeloom.nodes.machinery.browsing.proxying import END_OF_HEAD, TLS, Streams, connect_through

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
        with closing(writer), suppress(OSError, EOFError, UnicodeError, asyncio.LimitOverrunError):
            await reader.readexactly((await reader.readexactly(2))[1])
            writer.write(NO_LOGIN)
            head = await reader.readexactly(5)
            if not head.startswith(CONNECT_BY_NAME):  # Chromium sends even a numeric address as a name
                return
            host = (await reader.readexactly(head[4])).decode().strip("[]")
            port = int.from_bytes(await reader.readexactly(2))
            addresses = await self._admitted(host)
            writer.write(CONNECTED)
            # Only the first byte tells whether this is HTTPS, and so which of the system's proxies applies.
            start = await reader.readexactly(1)
            place = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
            if proxy := await asyncio.to_thread(system_proxy, f"{'https' if start == TLS else 'http'}://{place}"):
                start += b"" if start == TLS else await reader.readuntil(END_OF_HEAD)
                far_reader, far_writer = await self._through(proxy, place, start)
            else:
                far_reader, far_writer = await _connect(addresses, port)
                far_writer.write(start)
            with closing(far_writer):
                await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))

    async def _admitted(self, host: str) -> list[str]:
        """The addresses that were checked, which are the ones to connect to: a second look-up could give others."""
        addresses = []
        with suppress(OSError):  # behind a proxy, outside names often do not resolve
            found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
            addresses = [str(address[0]) for *_, address in found]
        if any(map(is_private, [host, *addresses])):
            try:
                self._check_private(host)
            except PipeloomError as refusal:
                self.refusals.append(refusal)
                raise PermissionError from None
        return addresses

    async def _through(self, proxy: str, place: str, start: bytes) -> Streams:
        try:
            return await asyncio.wait_for(connect_through(proxy, place, start), CONNECT_SECONDS)
        except (OSError, EOFError, ValueError) as error:
            cause = str(error) or "it timed out"
            self.refusals.append(Unreachable(f"the system's proxy gave no connection to {place}: {cause}"))
            raise ConnectionError from None


async def _connect(addresses: list[str], port: int) -> Streams:
    for address in addresses:
        with suppress(OSError):
            return await asyncio.wait_for(asyncio.open_connection(address, port), CONNECT_SECONDS)
    raise ConnectionError


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()

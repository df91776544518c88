"""Reads a cached feed of 50 items from `pipeloom serve` with 50 loopback clients. Run it where Pipeloom is."""

import asyncio
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

TARGET, CLIENTS, SECONDS, ITEMS = 1000, 50, 5, 50


def write_flow(folder: Path) -> None:
    text = "The ferry leaves at dawn, and the tide turns at noon. " * 8
    items = [{"title": f"Story {n}", "link": f"https://news.example/{n}", "summary": text} for n in range(ITEMS)]
    nodes = {"news": {"type": "items", "settings": {"items": items}}, "out": {"type": "output"}}
    (folder / "news.flow.json").write_text(json.dumps({"pipeloom": 1, "nodes": nodes, "wires": [["news", "out"]]}))


async def read_on(port: int, feed: bytes, until: float, keep_alive: bool) -> list[float]:
    """One client's waits. Any reply but the whole feed is an error."""
    request = (
        f"GET /news.rss HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: {'keep-alive' if keep_alive else 'close'}\r\n\r\n"
    )
    waits: list[float] = []
    while (start := time.perf_counter()) < until:
        if not (waits and keep_alive):
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(request.encode())
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(re.findall(rb"Content-Length: (\d+)", head)[0]))
        if not head.startswith(b"HTTP/1.1 200") or body != feed:
            raise RuntimeError(f"A wrong reply: {head!r}")
        if not keep_alive:
            writer.close()
        waits.append(time.perf_counter() - start)
    writer.close()
    return waits


async def rate(port: int, feed: bytes, keep_alive: bool) -> float:
    start = time.perf_counter()
    clients = await asyncio.gather(*(read_on(port, feed, start + SECONDS, keep_alive) for _ in range(CLIENTS)))
    waits = [wait for client in clients for wait in client]
    per_second, marks = len(waits) / (time.perf_counter() - start), quantiles(waits, n=100)
    print(
        f"{'kept' if keep_alive else 'new'} connections: {per_second:,.0f} requests a second, no error; "
        f"median {marks[49] * 1000:.0f} ms, 99th percentile {marks[98] * 1000:.0f} ms"
    )
    return per_second


def main() -> None:
    with TemporaryDirectory() as folder:
        write_flow(Path(folder))
        command = [sys.executable, "-m", "pipeloom", "serve", folder, "--port", "0", "--log-level", "warning"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"PIPELOOM_HOME": folder}) as server:
            try:
                url = server.stdout.readline().decode().strip()
                feed = build_opener(ProxyHandler({})).open(f"{url}news.rss").read()
                if feed.count(b"<item>") != ITEMS:
                    sys.exit("The feed is not whole.")
                print(f"{CLIENTS} clients, a feed of {len(feed):,} bytes")
                slowest = min(asyncio.run(rate(urlsplit(url).port, feed, keep_alive)) for keep_alive in (True, False))
            finally:
                server.terminate()
    if slowest < TARGET:
        sys.exit(f"That is below the target of {TARGET:,} a second.")


if __name__ == "__main__":
    main()

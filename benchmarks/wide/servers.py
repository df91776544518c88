"""A web site and a mail server on loopback, in a process whose time is not counted."""

import asyncio
import json
import multiprocessing
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection

from benchmarks.wide.sample import stories
from tests.loopback import Request, Site

PARAGRAPHS = "".join(f"<p>{story['title']}, as the harbour desk has said of it before.</p>" for story in stories(30))


def _page(request: Request) -> None:
    """Page n links to pages 2n and 2n + 1."""
    number = int(request.path.partition("=")[2])
    links = "".join(f'<a href="/page?n={2 * number + side}">More</a>' for side in (0, 1))
    body = f"<html><title>Page {number}</title><body><nav>{links}</nav><article>{PARAGRAPHS}</article></body></html>"
    request.reply(body, headers={"Content-Type": "text/html; charset=utf-8"})


def _serve(parent: Connection) -> None:
    from aiosmtpd.handlers import Sink
    from aiosmtpd.smtp import SMTP

    site = Site()
    site.route("/page", _page)
    site.route("/api", lambda it: it.reply(json.dumps({"path": it.path}), headers={"Content-Type": "application/json"}))
    threading.Thread(target=site.serve_forever, daemon=True).start()
    loop = asyncio.new_event_loop()
    mail = loop.run_until_complete(loop.create_server(lambda: SMTP(Sink(), hostname="localhost"), "127.0.0.1", 0))
    parent.send((site.url, mail.sockets[0].getsockname()[1]))
    loop.run_forever()


@contextmanager
def servers() -> Iterator[tuple[str, int]]:
    """Gives the site's URL and the mail server's port."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=_serve, args=[theirs], daemon=True)
    process.start()
    theirs.close()
    try:
        yield ours.recv()
    finally:
        process.terminate()
        process.join()

"""A real HTTP server on loopback, whose pages a test sets."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes
    time: float
    handler: BaseHTTPRequestHandler

    def reply(self, body=b"", status=200, headers=None):
        body = body.encode() if isinstance(body, str) else body
        self.handler.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.handler.send_header(name, str(value))
        self.handler.end_headers()
        self.handler.wfile.write(body)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:  # the client was killed as it sent
            return
        request = Request(self.command, self.path, self.headers, body, time.monotonic(), self)
        site = self.server
        site.requests.append(request)
        route = site.routes.get(self.path) or site.routes.get(self.path.partition("?")[0])
        route(request) if route else request.reply("not found", 404)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = answer

    def handle(self):
        with suppress(OSError):  # clients hang up on purpose
            super().handle()

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    """`page` and `route` add an address and give its URL; `requests` lists what arrived."""

    request_queue_size = 256

    def __init__(self, host="127.0.0.1"):
        super().__init__((host, 0), Handler)
        self.url = f"http://{host}:{self.server_port}"
        self.routes = {}
        self.requests = []
        self.closing = threading.Event()

    def route(self, path, answer):
        self.routes[path] = answer
        return self.url + path

    def page(self, path, body, status=200, headers=None):
        return self.route(path, lambda request: request.reply(body, status, headers))

    def silence(self, path):
        """An address that never answers."""
        return self.route(path, lambda _: self.closing.wait())

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

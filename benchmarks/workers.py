"""Times one worker and three on jobs that wait for a slow source. Run it where Pipeloom is.

It uses the SQLite queue, or the Redis whose URL it is given. The workers' start is part of the time.
"""

import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from tempfile import TemporaryDirectory

from pipeloom import nodes as n
from pipeloom.service.submitting import submit

JOBS, DELAY = 60, 0.5
TARGET = 2.5
answered: list[str] = []


class Slow(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        time.sleep(DELAY)
        answered.append(self.path)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'[{"title": "Tide"}]')

    def log_message(self, *_: object) -> None:
        pass


def seconds_with(workers: int, site: str, queue: str) -> float:
    answered.clear()
    with TemporaryDirectory() as home:
        os.environ["PIPELOOM_HOME"] = home
        for number in range(JOBS):
            submit(n.fetch_json(f"{site}/{number}"), {}, queue, labels=["benchmark"])
        options = ["--queue", queue, "--label", "benchmark", "--trust", "--until-empty", "--log-level", "warning"]
        start = time.perf_counter()
        for process in [
            subprocess.Popen([sys.executable, "-m", "pipeloom", "worker", *options]) for _ in range(workers)
        ]:
            process.wait()
        seconds = time.perf_counter() - start
    if sorted(answered) != sorted(f"/{number}" for number in range(JOBS)):
        sys.exit(f"{JOBS} jobs made {len(answered)} requests.")
    return seconds


def main(queue: str = "") -> None:
    with ThreadingHTTPServer(("127.0.0.1", 0), Slow) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        one, three = (seconds_with(workers, f"http://127.0.0.1:{server.server_port}", queue) for workers in (1, 3))
        server.shutdown()
    print(f"{JOBS} jobs of {DELAY} s: one worker {one:.1f} s, three {three:.1f} s: {one / three:.2f}x as fast")
    if one / three < TARGET:
        sys.exit(f"That is below the target of {TARGET}x.")


if __name__ == "__main__":
    main(*sys.argv[1:])

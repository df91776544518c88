"""Runs a program, and sees to it that nothing of it outlives its time or the run."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from tempfile import TemporaryFile
from time import monotonic

from pipeloom.engine import MEGABYTE, SECRET_PREFIX, Context, Document, Limit, PipeloomError, shorten
from pipeloom.nodes.machinery.text.decoding import page_source

COMMAND_MEGABYTES = Limit("COMMAND_MEGABYTES", 100)
POLL_SECONDS = 0.05
ERROR_SHOWN = 2000
Process = subprocess.Popen[bytes]


def output_of(command: Sequence[str], stdin: str, timeout: float, ctx: Context) -> str:
    """What it printed, less the last line break."""
    programs = ctx.shared("commands", lambda: closing(_Programs()))
    ctx.sleep()
    with programs.start(lambda: _start(command, stdin, ctx)) as process:
        try:
            output, errors = _wait(process, timeout, ctx)
        except BaseException:
            _kill(process)
            raise
        finally:
            programs.running.discard(process)
    ctx.sleep()
    said = ctx.redact(errors.decode(errors="replace")).strip()[-ERROR_SHOWN:]
    if code := process.returncode:
        ending = f"ended with exit code {code}" if code > 0 else f"was killed by signal {-code}"
        raise PipeloomError(f"{command[0]} {ending}" + (f": {said}" if said else ""))
    if said:
        ctx.note(said)
    try:
        text = output.decode()
    except UnicodeDecodeError:
        text = page_source(Document("", output))
    return text.removesuffix("\n").removesuffix("\r")


class _Programs:
    """Those of one run, killed at its end: a worker thread may get no time to kill its own before Pipeloom exits."""

    def __init__(self) -> None:
        self.running: set[Process] = set()
        # No signal interrupts this thread and `close` waits for it, so none is started without being listed.
        self._starter = ThreadPoolExecutor(1, "pipeloom-commands")
        self._starter.submit(lambda: None).result()  # `close` would not wait for a thread that was still starting

    def start(self, make: Callable[[], Process]) -> Process:
        def listed() -> Process:
            self.running.add(process := make())
            return process

        return self._starter.submit(listed).result()

    def close(self) -> None:
        self._starter.shutdown()
        for process in self.running.copy():
            _kill(process)


def _start(command: Sequence[str], stdin: str, ctx: Context) -> Process:
    # It gets only the secrets that the flow names, since those are what the user agreed to.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(SECRET_PREFIX)}
    with TemporaryFile() as given:
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        try:
            return subprocess.Popen(
                command,
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=ctx.folder,
                env=environment,
                start_new_session=True,
            )
        except FileNotFoundError:
            hint = " Give each argument as its own part of the list." * (" " in command[0])
            raise PipeloomError(f"there is no program {shorten(command[0])}.{hint}", "command") from None
        except ValueError:
            raise PipeloomError("an argument holds a null character: pass it by `stdin`", "command") from None


def _wait(process: Process, timeout: float, ctx: Context) -> tuple[bytes, bytes]:
    end = monotonic() + timeout
    while True:
        try:
            return process.communicate(timeout=POLL_SECONDS)
        except subprocess.TimeoutExpired as waiting:
            size = len(waiting.stdout or b"") + len(waiting.stderr or b"")
        ctx.sleep()
        if size > COMMAND_MEGABYTES.value * MEGABYTE:
            raise COMMAND_MEGABYTES.refusal("printed more than {} MB: have it write a file instead")
        if monotonic() > end:
            raise PipeloomError(f"was stopped after {timeout:g} s. Raise `timeout` if it needs longer.")


def _kill(process: Process) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        else:
            os.killpg(process.pid, signal.SIGKILL)

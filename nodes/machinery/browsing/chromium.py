"""Finds, starts and closes the one Chromium of a run."""

import asyncio
import os
import shutil
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import wait
from contextlib import suppress
from typing import TypeVar

from playwright.async_api import Browser, Error, async_playwright

from pipeloom.engine import Context, PipeloomError

T = TypeVar("T")
PAGES_AT_ONCE = 4
CLOSING_SECONDS = 0.5
PROGRAMS = (
    *("chromium", "chromium-browser", "google-chrome", "microsoft-edge"),
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)
# The gate resolves names for pages. The browser itself can resolve none, and sends nothing around the gate.
FLAGS = (
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    *("--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-gpu", "--no-first-run", "--no-proxy-server"),
    # It would tell Google of each form that it sees. Turning the feature off would replace Playwright's own list.
    "--autofill-server-url=chrome://version/",
)


def find_program() -> str:
    chosen = os.environ.get("PIPELOOM_BROWSER")
    if program := next(filter(None, map(shutil.which, [chosen] if chosen else PROGRAMS)), None):
        return program
    raise PipeloomError(
        f"found no browser{f' at {chosen}' if chosen else ''}. Install Chromium (on Debian: apt install chromium), "
        "Chrome or Edge, or set PIPELOOM_BROWSER to the program's path"
    )


class Chromium:
    """Playwright is bound to one thread, so it has its own. Its async side is used, as only that can be interrupted."""

    def __init__(self) -> None:
        self._program = find_program()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="pipeloom-browser", daemon=True)
        self._thread.start()
        self._room = asyncio.Semaphore(PAGES_AT_ONCE)
        self._driver = asyncio.run_coroutine_threadsafe(async_playwright().start(), self._loop)
        self._launch = asyncio.run_coroutine_threadsafe(self._launched(), self._loop)

    def do(self, ctx: Context, work: Callable[[Browser], Awaitable[T]]) -> T:
        """For any thread. The work is given up when the run stops."""

        async def in_turn() -> T:
            async with self._room:
                return await work(await asyncio.shield(asyncio.wrap_future(self._launch)))

        job = asyncio.run_coroutine_threadsafe(in_turn(), self._loop)
        try:
            while not wait([job], 0.1).done:
                ctx.sleep()
            return job.result()
        finally:
            job.cancel()

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._closed(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _launched(self) -> Browser:
        playwright = await asyncio.shield(asyncio.wrap_future(self._driver))
        # Playwright turns the sandbox off unless asked, and Chromium cannot have one as root.
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        try:
            # What Ctrl-C ends is for the program to say: a worker first finishes its job.
            return await playwright.chromium.launch(
                executable_path=self._program, args=FLAGS, chromium_sandbox=not is_root, handle_sigint=False
            )
        except Error as error:
            raise PipeloomError(f"{self._program} did not start: {cause(error)}") from None

    async def _closed(self) -> None:
        """Giving up a launch asks Chromium to close too. As it stops, the driver kills one that was asked before."""
        with suppress(Exception):  # Playwright tells by a bare Exception that its driver has gone
            if not self._launch.cancel():
                await asyncio.wait_for(self._launch.result().close(), CLOSING_SECONDS)
        with suppress(Exception):
            playwright = await asyncio.wrap_future(self._driver)
            await asyncio.sleep(0.01)  # for word of a launch given up to go out first
            await playwright.stop()
        rest = asyncio.all_tasks() - {asyncio.current_task()}
        for task in rest:
            task.cancel()
        await asyncio.gather(*rest, return_exceptions=True)


def cause(error: Error) -> str:
    """Without the name of Playwright's method and its log."""
    return error.message.partition("\n")[0].split(": ", 1)[-1]

"""Loads one page in the browser and takes the steps on it."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from playwright.async_api import Browser, Error, Frame, HttpCredentials, Locator, Page, Request, Response

from pipeloom.engine import Context, Item, PipeloomError, Unreachable, is_url, shown, status_in_words
from pipeloom.nodes.machinery.browsing.chromium import cause
from pipeloom.nodes.machinery.browsing.gate import Gate
from pipeloom.nodes.machinery.browsing.steps import MOST_ROUNDS, BrowserStep, block_ends
from pipeloom.nodes.machinery.pages.cutting import page_items
from pipeloom.nodes.machinery.pages.selectors import selector_for
from pipeloom.nodes.machinery.paging.following import without_login

QUIET_SECONDS = 0.25
LONGEST_SETTLING = 5
CUT_OFF = re.compile("ERR_(?:SOCKS|SOCKET|EMPTY_RESPONSE|CONNECTION)")
"""How it looks to Chromium when the gate gets no connection."""
IN_THIS_WINDOW = """element => {
    const opener = element.closest("a, form");
    if (opener?.target === "_blank") opener.target = "_self";
}"""


def _showing(frame: Frame, selector: str) -> Locator:
    language = "css" if not selector or selector_for(selector).is_css else "xpath"
    return frame.locator(f"{language}={selector or 'html'}").filter(visible=True)


def _login_in(url: str) -> HttpCredentials | None:
    parts = urlsplit(url)
    if parts.username is None:
        return None
    site = without_login(f"{parts.scheme}://{parts.netloc}").removesuffix(":80" if parts.scheme == "http" else ":443")
    return {"username": unquote(parts.username), "password": unquote(parts.password or ""), "origin": site}


@dataclass
class BrowserVisit:
    """Each has cookies and storage of its own."""

    ctx: Context
    url: str
    steps: Sequence[BrowserStep]
    user_agent: str
    timeout: float
    _loading: set[Request] = field(default_factory=set)
    _last_request: Request | None = None
    _status: int = 200
    """Of the page that is showing, to which a script or a step may have led."""
    _fields: Item = field(default_factory=dict)

    async def made(self, browser: Browser) -> Item:
        self._fields = {step.value or "pages": [] for step in self.steps if step.action == "read"}
        # In the address, a login would be there for the page's scripts to read, and in every link of the item.
        login, self.url = _login_in(self.url), without_login(self.url)
        gate = Gate(self.ctx.check_private)
        async with gate.opened() as proxy:
            context = await browser.new_context(
                proxy={"server": proxy, "bypass": "<-loopback>"},
                user_agent=self.user_agent or None,
                http_credentials=login,
                accept_downloads=False,
            )
            context.set_default_timeout(0)  # ours also cover a page whose script never ends
            try:
                item = await self._read(await context.new_page())
            except Unreachable:
                if gate.refusals:
                    raise gate.refusals[0] from None
                raise
            finally:
                with suppress(Error):
                    await context.close()
        for refusal in gate.refusals:
            self.ctx.warn(f"{shown(self.url)} asked for more: {refusal}")
        return item

    async def _read(self, page: Page) -> Item:
        page.on("request", self._started)
        page.on("response", self._answered)
        page.on("popup", lambda _: self.ctx.warn(f"{shown(self.url)} opened another window, which is not read"))
        page.on("requestfinished", lambda request: self._loading.discard(request))
        page.on("requestfailed", lambda request: self._loading.discard(request))
        try:
            reply = await asyncio.wait_for(page.goto(self.url, wait_until="domcontentloaded"), self.timeout)
            self._require_good_status()
            if reply and reply.headers.get("content-type", "").startswith(("application/pdf", "image/")):
                raise PipeloomError(f"{shown(self.url)}: this is a PDF or a picture, not a web page")
            await self._settle()
            frame = await self._follow(page.main_frame, 0, len(self.steps))
            html = await asyncio.wait_for(frame.content(), self.timeout)
        except TimeoutError:
            raise Unreachable(f"{shown(self.url)}: timed out, with no complete page in {self.timeout:g} s") from None
        except Error as error:
            why = "the connection failed" if CUT_OFF.search(error.message) else cause(error)
            raise Unreachable(f"{shown(self.url)}: {why}") from None
        if frame.url.startswith("chrome-error:"):
            raise Unreachable(f"{shown(self.url)}: it led to a page that could not be loaded")
        self._require_good_status()
        address = frame.url if is_url(frame.url) else page.url
        return page_items(html, self.ctx.redact(address))[0] | self._fields

    async def _follow(self, frame: Frame, place: int, stop: int) -> Frame:
        ends = block_ends(self.steps)
        while place < stop:
            step, end = self.steps[place], ends.get(place, place)
            if step.action == "while":
                frame = await self._repeat(frame, place, end)
            elif step.action == "if":
                last = ends.get(end, end)
                branch = (place + 1, end) if await self._shows(frame, step) else (end + 1, last)
                frame, end = await self._follow(frame, *branch), last
            else:
                frame = await self._attempt(frame, step, f"steps.{place}")
            place = end + 1
        return frame

    async def _repeat(self, frame: Frame, place: int, end: int) -> Frame:
        step = self.steps[place]
        for _ in range(int(step.value or MOST_ROUNDS)):
            if not await self._shows(frame, step):
                return frame
            frame = await self._follow(frame, place + 1, end)
        if not step.value and await self._shows(frame, step):
            advice = "Give the most rounds as its value."
            self.ctx.partial(f'"{step.selector}" still shows after {MOST_ROUNDS} rounds. {advice}')
        return frame

    async def _shows(self, frame: Frame, step: BrowserStep) -> bool:
        return await asyncio.wait_for(_showing(frame, step.selector.strip()).first.is_visible(), self.timeout)

    async def _attempt(self, frame: Frame, step: BrowserStep, setting: str) -> Frame:
        doing = f'{shown(self.url)}: could not {step.action.replace("_", " ")} "{step.selector}"'
        try:
            for _ in range(int(step.value or 1) if step.action == "scroll" else 1):
                frame = await asyncio.wait_for(self._take(frame, step), self.timeout)
                await self._settle()
        except TimeoutError:
            lacking = f' or has no option "{step.value}"' if step.action == "choose" else ""
            raise PipeloomError(f"{doing}: after {self.timeout:g} s it is not showing{lacking}", setting) from None
        except Error as error:
            raise PipeloomError(f"{doing}: {cause(error)}", setting) from None
        return frame

    async def _take(self, frame: Frame, step: BrowserStep) -> Frame:
        """Gives the frame that the next step works in."""
        selector = step.selector.strip() or ("iframe, frame" if step.action == "enter_frame" else "")
        shown_matches = _showing(frame, selector)
        element = shown_matches.first
        match step.action:
            case "click":
                await element.evaluate(IN_THIS_WINDOW)
                await element.click()
            case "choose":
                await element.select_option(step.value)
            case "type":
                await element.fill(step.value)
            case "press":
                await (element if selector else frame.page.keyboard).press(step.value or "Enter")
            case "wait_for":
                await element.wait_for()
            case "check":
                self._fields[step.value or "visible"] = await element.is_visible()
            case "read":
                html = await (element.evaluate("each => each.outerHTML") if selector else frame.content())
                self._fields[step.value or "pages"].append(html)
            case "scroll" if selector:
                await shown_matches.last.scroll_into_view_if_needed()
            case "scroll":
                await frame.evaluate("scrollTo(0, document.scrollingElement.scrollHeight)")
            case "leave_frame":
                return frame.parent_frame or frame
            case "enter_frame":
                if inner := await (await element.element_handle()).content_frame():
                    return inner
                raise Error("it is not a frame")
        return frame

    def _started(self, request: Request) -> None:
        self._loading.add(request)
        self._last_request = request

    def _answered(self, reply: Response) -> None:
        if reply.request.is_navigation_request() and not reply.frame.parent_frame:
            self._status = reply.status

    def _require_good_status(self) -> None:
        if self._status >= 400:
            raise Unreachable(f"{shown(self.url)}: {status_in_words(self._status)}", status=self._status)

    async def _settle(self) -> None:
        """Waits for what scripts are fetching. Some pages never stop."""
        for _ in range(round(LONGEST_SETTLING / QUIET_SECONDS)):
            before, was_quiet = self._last_request, not self._loading
            await asyncio.sleep(QUIET_SECONDS)
            if was_quiet and self._last_request is before:
                return

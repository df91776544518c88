"""Loads one page in the browser and takes the steps on it."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from playwright.async_api import Browser, Error, Frame, Page, Request

from pipeloom.engine import Context, Item, PipeloomError, Unreachable
from pipeloom.engine.addresses import is_url
from pipeloom.engine.services.http import shown
from pipeloom.engine.services.replies import bad_status
from pipeloom.nodes.browsing.chromium import cause
from pipeloom.nodes.browsing.gate import Gate
from pipeloom.nodes.browsing.steps import BrowserStep
from pipeloom.nodes.pages.cutting import page_items
from pipeloom.nodes.pages.selectors import selector_for

QUIET_SECONDS = 0.25
LONGEST_SETTLING = 5


@dataclass
class Visit:
    """Each has cookies and storage of its own."""

    ctx: Context
    url: str
    steps: Sequence[BrowserStep]
    user_agent: str
    timeout: float
    _loading: set[Request] = field(default_factory=set)
    _last_request: Request | None = None
    _checks: Item = field(default_factory=dict)

    async def made(self, browser: Browser) -> Item:
        gate = Gate(self.ctx.check_private)
        async with gate.opened() as proxy:
            context = await browser.new_context(
                proxy={"server": proxy, "bypass": "<-loopback>"},
                user_agent=self.user_agent or None,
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
        page.on("requestfinished", lambda request: self._loading.discard(request))
        page.on("requestfailed", lambda request: self._loading.discard(request))
        try:
            reply = await asyncio.wait_for(page.goto(self.url, wait_until="domcontentloaded"), self.timeout)
            if reply and reply.status >= 400:
                raise Unreachable(f"{shown(self.url)}: {bad_status(reply.status)}", status=reply.status)
            frame = page.main_frame
            await self._settle()
            for number, step in enumerate(self.steps):
                frame = await self._attempt(frame, step, f"steps.{number}")
            html = await asyncio.wait_for(frame.content(), self.timeout)
        except TimeoutError:
            raise Unreachable(f"{shown(self.url)}: timed out, with no complete page in {self.timeout:g} s") from None
        except Error as error:
            why = "the connection failed" if "ERR_SOCKS" in error.message else cause(error)
            raise Unreachable(f"{shown(self.url)}: {why}") from None
        if frame.url.startswith("chrome-error:"):
            raise Unreachable(f"{shown(self.url)}: it led to a page that could not be loaded")
        address = frame.url if is_url(frame.url) else page.url
        return page_items(html, [html], self.ctx.redact(address), "")[0] | self._checks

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
        language = "css" if not selector or selector_for(selector).is_css else "xpath"
        shown_matches = frame.locator(f"{language}={selector or 'html'}").filter(visible=True)
        element = shown_matches.first
        match step.action:
            case "click":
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
                self._checks[step.value or "visible"] = await element.is_visible()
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

    async def _settle(self) -> None:
        """Waits for what scripts are fetching. Some pages never stop."""
        for _ in range(round(LONGEST_SETTLING / QUIET_SECONDS)):
            before, was_quiet = self._last_request, not self._loading
            await asyncio.sleep(QUIET_SECONDS)
            if was_quiet and self._last_request is before:
                return

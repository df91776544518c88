"""The node that reads a page in a real browser."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from importlib.util import find_spec
from typing import Annotated, Any

from pipeloom.engine import (
    SOURCES,
    Context,
    May,
    PipeloomError,
    Setting,
    Source,
    Stream,
    install_advice,
    is_url,
    node,
    shown,
)
from pipeloom.nodes.machinery.browsing.steps import ONLY_LOOKING, BrowserStep, block_ends


def _abilities(settings: Mapping[str, Any]) -> May:
    """A page's scripts are a stranger's code, and a click or a key may send a form."""
    steps = settings.get("steps", [])
    only_looks = isinstance(steps, list | tuple) and all(
        isinstance(step, Mapping) and step.get("action") in ONLY_LOOKING for step in steps
    )
    return May.FETCH | May.SECRETS | May.CODE | (May.NOTHING if only_looks else May.SEND)


def _check(settings: Mapping[str, Any]) -> None:
    block_ends(settings.get("steps", ()))


@node.source(
    group=SOURCES,
    summary="{source}",
    icon="app-window",
    keywords="chromium chrome playwright javascript render headless click webdriver selenium login form",
    may=_abilities,
    extra="browser",
    check=_check,
)
def browser(
    *,
    source: Annotated[Source, Setting("The URL of a page", example="https://shop.example/offers")],
    steps: Annotated[Sequence[BrowserStep], Setting("What to do on the page before reading it")] = (),
    user_agent: Annotated[str, Setting("The name to give to sites, if not the browser's own", advanced=True)] = "",
    timeout: Annotated[float, Setting("Seconds for loading, and for each step", minimum=0.001, advanced=True)] = 30.0,
    ctx: Context,
) -> Stream:
    """Load a page in Chromium, let its scripts run, take some steps, and give its `url`, `title`, `html` and `text`.

    It is for pages that Fetch Page finds empty. It needs the `browser` extra, a Chromium, Chrome or Edge on this
    machine, and trust. With a step that clicks, chooses, types or presses, a preview does not run it.

    `while` repeats the steps after it, up to an `end` or the last one, for as long as its element shows: follow it with
    a click on "Load more". `if`, with an optional `else`, takes them once. `read` adds the HTML as it is then to the
    list `pages`.

    >>> steps = [{"action": "click", "selector": "button.more"}, {"action": "wait_for", "selector": ".offer"}]
    >>> (n.browser("https://shop.example/", steps=steps) | n.extract(selector=".offer")).save("offers.flow.json")
    """
    if not is_url(source):
        raise PipeloomError(f"{shown(source)} is not a URL: the browser opens only http:// and https://", "source")
    if not find_spec("playwright"):
        raise PipeloomError(f"the browser needs Playwright. {install_advice('browser')}")
    if ctx.dry_run and any(step.action not in ONLY_LOOKING for step in steps):  # they came by a wire
        ctx.note(f"would run: {shown(source)}", routine=True)
        return []
    from pipeloom.nodes.machinery.browsing.chromium import Chromium
    from pipeloom.nodes.machinery.browsing.visiting import BrowserVisit

    chromium = ctx.shared(Chromium, lambda: closing(Chromium()))
    return [chromium.do(ctx, BrowserVisit(ctx, source, steps, user_agent, timeout).made)]

"""What can be done on a page, as the Browser's settings say it. Light enough to import at start."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

from pipeloom.engine import Code, Problem, Setting
from pipeloom.nodes.pages.settings import selector_problems

Action = Literal["click", "choose", "type", "press", "wait_for", "enter_frame", "leave_frame", "scroll", "check"]
ONLY_LOOKING = ("wait_for", "enter_frame", "leave_frame", "scroll", "check")


@dataclass(frozen=True)
class BrowserStep:
    action: Annotated[Action, Setting("What to do", fixed=True, words={"choose": "choose from a list"})] = "click"
    selector: Annotated[Code, Setting("CSS or XPath for the element", example="button.more")] = ""
    value: Annotated[
        str, Setting("The option to choose, text to type, key to press, times to scroll, or field to set for a check")
    ] = ""

    def check(self) -> Iterator[Problem]:
        yield from selector_problems(self.selector, "selector")
        if not self.selector.strip() and self.action in ("click", "choose", "type", "wait_for", "check"):
            yield Problem(f"say which element to {self.action.replace('_', ' ')}", setting="selector")
        if self.action == "scroll" and self.value and not self.value.isdecimal():
            yield Problem("must be how many times to scroll, such as 3", setting="value")

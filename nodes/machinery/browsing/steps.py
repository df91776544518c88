"""What can be done on a page, as the Browser's settings say it. Light enough to import at start."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pipeloom.engine import Code, PipeloomError, Problem, Setting
from pipeloom.nodes.machinery.pages.settings import selector_problems

Action = Literal[
    "click", "choose", "type", "press", "wait_for", "enter_frame", "leave_frame", "scroll", "check", "read",
    "while", "if", "else", "end",
]  # fmt: skip
ONLY_LOOKING = ("wait_for", "enter_frame", "leave_frame", "scroll", "check", "read", "while", "if", "else", "end")
WORDS = {"choose": "choose from a list", "read": "keep the HTML", "while": "repeat while it shows", "if": "if it shows"}
MOST_ROUNDS = 100


@dataclass(frozen=True)
class BrowserStep:
    action: Annotated[Action, Setting("What to do", fixed=True, words=WORDS)] = "click"
    selector: Annotated[Code, Setting("CSS or XPath for the element", example="button.more")] = ""
    value: Annotated[
        str, Setting("The option, text or key; how often to scroll or at most repeat; or the field to set")
    ] = ""

    def check(self) -> Iterator[Problem]:
        yield from selector_problems(self.selector, "selector")
        if not self.selector.strip() and self.action in ("click", "choose", "type", "wait_for", "check"):
            yield Problem(f"say which element to {self.action.replace('_', ' ')}", setting="selector")
        if not self.selector.strip() and self.action in ("while", "if"):
            yield Problem("say which element to look for", setting="selector")
        if self.action in ("scroll", "while") and self.value and not self.value.isdecimal():
            doing = "scroll" if self.action == "scroll" else "repeat at most"
            yield Problem(f"must be how many times to {doing}, such as 3", setting="value")


def block_ends(steps: Sequence[BrowserStep]) -> dict[int, int]:
    """The place of the `else` or `end` that closes each `while`, `if` and `else`. Without one, the last step does."""
    ends: dict[int, int] = {}
    unclosed: list[int] = []
    for place, step in enumerate(steps):
        if step.action in ("else", "end"):
            if not unclosed or (step.action == "else" and steps[unclosed[-1]].action != "if"):
                opening = '"if"' if step.action == "else" else '"while" or "if"'
                raise PipeloomError(f'"{step.action}" belongs to no {opening}', f"steps.{place}")
            ends[unclosed.pop()] = place
        if step.action in ("while", "if", "else"):
            unclosed.append(place)
    return ends | dict.fromkeys(unclosed, len(steps))

"""The settings that nodes with selectors share, and their checks before a run. Light enough to import at start."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pipeloom.engine import AnyField, PipeloomError, Problem, Setting

AttributeName = Annotated[
    str, Setting("An attribute to take in place of the text; or html, or inner_html, for the markup", example="href")
]


@dataclass(frozen=True)
class FieldSelector:
    name: Annotated[AnyField, Setting("The field to set", example="title")]
    selector: Annotated[str, Setting("CSS or XPath within the match; the match itself if empty", example="h2 a")] = ""
    attribute: AttributeName = ""
    all: Annotated[bool, Setting("Give a list of all that it finds, not the first", advanced=True)] = False

    def check(self) -> Iterator[Problem]:
        return selector_problems(self.selector, "selector")


def selector_problems(text: str, setting: str) -> Iterator[Problem]:
    if text.strip():
        from pipeloom.nodes.pages.selectors import selector_for

        try:
            selector_for(text, setting)
        except PipeloomError as error:
            yield Problem(str(error), setting=setting)


def checking_selector(*names: str) -> Callable[[Mapping[str, Any]], Iterator[Problem]]:
    """A node's `check`, for settings that hold a selector or are empty."""
    return lambda settings: (problem for name in names for problem in selector_problems(settings.get(name, ""), name))

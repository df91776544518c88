"""The settings that nodes which read pages share, and their checks before a run. Light enough to import at start."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pipeloom.engine import AnyField, PipeloomError, Problem, Setting

ACCEPT_PAGE = "text/html, application/xhtml+xml, */*;q=0.8"

MaxPages = Annotated[
    int | None, Setting("Read up to this many pages; if empty, one, or all where paging is set up", minimum=1)
]
Paging = Annotated[
    Literal["next", "link_header", "page_number"],
    Setting(
        "How the next page is found",
        advanced=True,
        words={"next": "by its link", "link_header": "by the Link header", "page_number": "by page number"},
    ),
]
NextLink = Annotated[
    str,
    Setting(
        "CSS or XPath for the link to the next page; found if empty", label="Next page", advanced=True, leads_on=True
    ),
]
PageParameter = Annotated[str, Setting("The query parameter that holds the page number", advanced=True)]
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
        from pipeloom.nodes.machinery.pages.selectors import selector_for

        try:
            selector_for(text, setting)
        except PipeloomError as error:
            yield Problem(str(error), setting=setting)


def checking_selector(*names: str) -> Callable[[Mapping[str, Any]], Iterator[Problem]]:
    """A node's `check`, for settings that hold a selector or are empty."""
    return lambda settings: (problem for name in names for problem in selector_problems(settings.get(name, ""), name))

"""The node that stands where an imported file had something that no node can do."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pipeloom.engine import CONTROL, NO_VALUES, Problem, Setting, Stream, node


def _check(settings: Mapping[str, Any]) -> Iterator[Problem]:
    yield Problem(f"{settings.get('advice') or 'Replace it.'} It stands for {settings.get('was') or 'a missing step'}.")


@node.stream(
    group=CONTROL, summary="{advice}", icon="construction", keywords="import todo", stands_alone=True, check=_check
)
def placeholder(
    items: Stream = (),
    *,
    was: Annotated[str, Setting("What it stands for", label="Stands for", fixed=True)] = "",
    advice: Annotated[str, Setting("What to use instead", multiline=True, fixed=True)] = "",
    kept: Annotated[Any, Setting("The old settings", label="Old settings", multiline=True, holds="json")] = None,
    values: Annotated[Mapping[str, Any], Setting("The values that were wired into it", advanced=True)] = NO_VALUES,
) -> Stream:
    """Mark a step that an import could not carry over. The flow does not run until it is replaced or disabled.

    >>> list(n.placeholder(was="YQL", advice="Use Fetch JSON."))
    Traceback (most recent call last):
    pipeloom.engine.errors.InvalidFlow: placeholder: Use Fetch JSON. It stands for YQL.
    """
    return items

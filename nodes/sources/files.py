"""The node that lists files."""

import os
import re
from datetime import UTC, datetime
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Annotated

from pipeloom.engine import (
    SOURCES,
    Context,
    Given,
    May,
    Named,
    PipeloomError,
    Setting,
    Source,
    Stream,
    Unreachable,
    is_within,
    node,
    shown,
)

HIDDEN = (".", "~$")
"""Excel keeps a file such as ~$prices.xlsx beside a workbook that is open."""
EXTENSION = re.compile(r"(?<=\*\.)[a-zA-Z]+\Z")


@node.source(
    group=SOURCES,
    summary="{pattern}",
    icon="folder-search",
    keywords="glob folder directory wildcard",
    may=May.READ,
    lists_files=True,
)
def list_files(
    *,
    pattern: Annotated[
        Source,
        Setting(
            "A folder, or a path with * for any name and ** for any folders", holds="folder", example="reports/**/*.csv"
        ),
    ],
    optional: Annotated[bool, Setting("Finding no file is no error")] = False,
    ctx: Context,
) -> Stream:
    """List files in the order of their paths: one item each, with `path`, `name`, `size` and `modified`.

    To read them, wire it into a source with `{{ path }}` as its source. `*.csv` finds `A.CSV` too. Names that start
    with a dot or `~$` are left out unless the pattern has such a name. So is a link that leads out of both the listed
    folder and the flow's.

    >>> _ = Path("may.csv").write_text("town,sales")
    >>> [(file["name"], file["size"]) for file in n.list_files("*.csv")]
    [('may.csv', 10)]
    """
    if not isinstance(pattern, Named) or not os.path.isabs(pattern) or "\0" in pattern:
        raise PipeloomError(f'"{shown(pattern)}" must be a path that the flow or its user names', "pattern")
    named = type(pattern)
    # A folder that exists is meant literally, even with [ or * in its name.
    folder = next((each for each in (Path(pattern), *Path(pattern).parents) if os.path.exists(each)), Path(pattern))
    ctx.check_read(named(folder))

    @cache
    def may_list(place: str) -> bool:
        return named is Given or is_within(place, folder) or is_within(place, ctx.folder)

    count = 0
    for path in _matching(folder, Path(pattern).relative_to(folder).parts):
        # Consent was given to a pattern, which does not show where the links among its files lead.
        if not may_list(path if path == pattern or os.path.islink(path) else os.path.dirname(path)):
            ctx.partial(f"{path} is left out: it links outside {folder}. List the folder that it links to")
            continue
        try:
            facts = os.stat(path)
        except FileNotFoundError:  # gone since it was listed
            continue
        count += 1
        modified = datetime.fromtimestamp(facts.st_mtime, UTC)
        yield {"path": named(path), "name": os.path.basename(path), "size": facts.st_size, "modified": modified}
    if not count and not optional:
        raise Unreachable(f"no file matches {pattern}", "pattern")


def _matching(folder: Path, parts: tuple[str, ...]) -> list[str]:
    if not parts and folder.is_file():
        return [str(folder)]
    if any("**" in part and part != "**" for part in parts):
        raise PipeloomError("** stands for whole folders. Write it like **/*.csv", "pattern")
    parts = (*parts, "*") if parts[-1:] in ((), ("**",)) else parts
    with_hidden, depth = any(part.startswith(HIDDEN) for part in parts), len(folder.parts)
    paths = folder.glob(EXTENSION.sub(_in_any_case, "/".join(parts)))
    if not with_hidden:
        paths = (path for path in paths if not any(part.startswith(HIDDEN) for part in path.parts[depth:]))
    return [str(path) for path in sorted(paths, key=attrgetter("parts")) if os.path.isfile(path)]


def _in_any_case(extension: re.Match[str]) -> str:
    return "".join(f"[{letter.lower()}{letter.upper()}]" for letter in extension[0])

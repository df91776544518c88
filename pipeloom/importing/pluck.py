"""Imports a pluck configuration."""

import re

from pipeloom.importing.draft import Draft, Wired
from pipeloom.importing.original import Original


def is_pluck(original: Original) -> bool:
    return bool(re.search(r"(?im)^[ \t]*\[\[[ \t]*pluck[ \t]*\]\]", original.ascii))


def convert_pluck(original: Original, draft: Draft) -> None:
    from pipeloom.nodes.machinery.plucking.config import read_config
    from pipeloom.nodes.machinery.text.decoding import decoded

    text = "".join(decoded([original.body], "", draft.note))
    draft.description = "\n".join(line.strip() for line in re.findall(r"(?m)^#(.*)", text))
    page = draft.add("input", {"label": "File or URL to search"}, name="source")
    pluck = draft.add("pluck", {**read_config(original.body), "source": Wired(page, draft)})
    draft.wire(pluck, draft.add("output"))
    draft.note("pluck took its file or URL from the command line. Give it here, or run with -i source=...", page)

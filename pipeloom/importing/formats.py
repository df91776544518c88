"""The formats that can be imported, told apart by their content."""

import re
from collections.abc import Callable
from typing import NamedTuple

from pipeloom.engine import PipeloomError
from pipeloom.importing.bingdog.reading import is_workflow
from pipeloom.importing.bingdog.workflow import convert_workflow
from pipeloom.importing.draft import Draft
from pipeloom.importing.legs.job import convert_job, is_job
from pipeloom.importing.opml import convert_opml, is_opml
from pipeloom.importing.original import Original, parse_json
from pipeloom.importing.pipes.reading import is_pipe, is_riko
from pipeloom.importing.pipes.translating import convert_pipe
from pipeloom.importing.pluck import convert_pluck, is_pluck


class Importer(NamedTuple):
    name: str
    recognises: Callable[[Original], bool]
    """Takes any file, and never raises."""
    convert: Callable[[Original, Draft], None]
    """Draws the flow on the draft. For a broken file it raises PipeloomError, which need not name the file."""


FORMATS: tuple[Importer, ...] = (
    # The first that recognises a file gets it. A bingdog task may have any name, such as a pipe's "modules".
    Importer("bingdog", is_workflow, convert_workflow),
    Importer("riko", is_riko, convert_pipe),
    Importer("Yahoo! Pipes", is_pipe, convert_pipe),
    Importer("legs", is_job, convert_job),
    Importer("OPML", is_opml, convert_opml),
    Importer("pluck", is_pluck, convert_pluck),
)


def format_of(original: Original) -> Importer:
    if isinstance(original.json, dict) and "pipeloom" in original.json:
        raise PipeloomError("is a Pipeloom flow already: open or run it as it is")
    for format in FORMATS:
        if format.recognises(original):
            return format
    if not original.body.strip():
        raise PipeloomError("is empty")
    if original.path.suffix.lower() == ".json" or re.match(rb'\s*(\{|\[\s*[{"])', original.body):
        parse_json(original.body)
    raise PipeloomError(f"is in none of the formats that can be imported: {', '.join(each.name for each in FORMATS)}")

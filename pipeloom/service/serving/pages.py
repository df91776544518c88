"""The status page, and the form and links on a flow's page."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from pipeloom import resources
from pipeloom.engine.checking.values import as_flag
from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.flow.schedule import next_time, zone_of
from pipeloom.engine.state.history import PastRun
from pipeloom.nodes.machinery.writing.page import STYLE, with_controls
from pipeloom.service.serving.access import TOKEN_PARAMETER, Access
from pipeloom.service.serving.catalogue import Served
from pipeloom.service.serving.inputs import form_fields

LINKED = {"rss": "RSS", "atom": "Atom", "json": "JSON", "csv": "CSV"}
"""The formats that pages link to."""


def address_of(name: str, format: str, query: Mapping[str, Any], token: str) -> str:
    """Relative, so that it holds behind a proxy too."""
    parameters = urlencode({**query, **({TOKEN_PARAMETER: token} if token else {})}, doseq=True)
    return f"./{quote(name, safe='', errors='replace')}.{format}" + (f"?{parameters}" if parameters else "")


def _clock(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y, %H:%M:%S %Z}"


def _from_folder(problem: object, served: Served) -> str:
    """Paths as the flow spells them, and not where it is kept."""
    return str(problem).replace(f"{served.flow.folder}{os.sep}", "") if served.flow.folder.name else str(problem)


def _is_yes(text: str) -> bool | None:
    with suppress(PipeloomError):
        return as_flag(text) if text else None
    return None


_templates = Environment(
    loader=FileSystemLoader(Path(resources.__path__[0], "pages")),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(address_of=address_of, linked=LINKED, token_parameter=TOKEN_PARAMETER)
_templates.filters.update(clock=_clock, from_folder=_from_folder, is_yes=_is_yes)


def flow_page(page: bytes, served: Served, inputs: Mapping[str, Any], token: str, notice: str) -> bytes:
    fields = [] if served.acts else form_fields(served, inputs)
    template = _templates.get_template("controls.html")
    return with_controls(page, template.render(served=served, inputs=inputs, fields=fields, token=token, notice=notice))


def status_page(flows: Sequence[tuple[Served, PastRun | None]], access: Access) -> bytes:
    now = datetime.now(UTC)

    def due(served: Served) -> datetime:
        return next_time(served.timing, now).astimezone(zone_of(served.timing))

    page = _templates.get_template("status.html").render(flows=flows, due=due, access=access, style=STYLE)
    return page.encode(errors="replace")

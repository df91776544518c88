"""Makes an export for a target, and writes it."""

import os

from pipeloom.engine.flow.model import Flow
from pipeloom.engine.services.files import save
from pipeloom.exporting.exported import ExportedFlow, Package, Terms, refuse
from pipeloom.exporting.local import to_cron, to_systemd
from pipeloom.exporting.remote import to_docker, to_github
from pipeloom.exporting.script import to_python

TARGETS = {"python": to_python, "cron": to_cron, "systemd": to_systemd, "github": to_github, "docker": to_docker}
RUN_THE_FILE = ("cron", "systemd")
"""The others run a copy."""


def export(flow: Flow, target: str, terms: Terms) -> Package:
    """Writes nothing."""
    return TARGETS[target](ExportedFlow(flow, terms))


def in_the_way(made: Package) -> list[str]:
    """The files that writing it would change."""
    return [
        str(path)
        for path, body in made.files.items()
        if os.path.lexists(path) and not (path.is_file() and path.read_bytes() == body)
    ]


def write_export(made: Package, *, replace: bool = False) -> None:
    changed = in_the_way(made)
    if changed and not replace:
        raise refuse(f"nothing was written, as it would replace {', '.join(changed)}. Add --force, or export elsewhere")
    for path, body in made.files.items():
        if str(path) in changed or not path.exists():
            save(path, body)

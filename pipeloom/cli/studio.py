"""`pipeloom studio`: the one place that reaches up to the Qt program."""

import sys

import click

from pipeloom.api import load
from pipeloom.engine.errors import PipeloomError


@click.command("studio")
@click.argument("name", metavar="[FLOW]", type=click.Path(), required=False)
def command(name: str | None = None) -> None:
    """Open the studio, on a flow file or an example if one is named."""
    path = load(name).path if name else None
    try:
        from pipeloom.studio.app import main
    except ImportError as error:
        if isinstance(error, ModuleNotFoundError):
            advice = f'In Pipeloom\'s folder, run: {sys.executable} -m pip install ".[studio]"'
        else:
            advice = "Qt lacks a system library. On Debian or Ubuntu, `python3 scripts/start.py` installs it."
        raise PipeloomError(f"the studio cannot start ({error}). {advice}") from None
    sys.exit(main(path))

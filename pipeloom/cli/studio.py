"""`pipeloom studio`: the one place that reaches up to the Qt program."""

import sys

import click

from pipeloom.api import load
from pipeloom.cli.completing import flow_names
from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.extras import install_advice


@click.command("studio")
@click.argument("name", metavar="[FLOW]", type=click.Path(), required=False, shell_complete=flow_names)
@click.option("--add-to-menu", is_flag=True, help="Add Pipeloom to the desktop's menu of applications, and end.")
def command(name: str | None = None, add_to_menu: bool = False) -> None:
    """Open the studio, on a flow file or an example if one is named."""
    path = load(name).path if name else None
    try:
        from pipeloom.studio.app import main
        from pipeloom.studio.window import menu_entry
    except ImportError as error:
        if (error.name or "").startswith("pipeloom"):
            raise
        if isinstance(error, ModuleNotFoundError):
            advice = install_advice("studio")
        else:
            advice = "Qt lacks a system library. On Debian or Ubuntu, `python3 scripts/start.py` installs it."
        raise PipeloomError(f"the studio cannot start ({error}). {advice}") from None
    if add_to_menu:
        click.echo(f"Wrote {menu_entry.add_to_menu()}. Delete it to remove the entry.")
        return
    sys.exit(main(path))

"""The command group: finds each command only when it is asked for, and turns errors into exit codes."""

import os
import sys
from importlib import import_module
from io import TextIOWrapper
from keyword import iskeyword
from typing import Any

import click

from pipeloom.cli.reporting import FAILED, INTERRUPTED, USAGE, printable
from pipeloom.engine.errors import Cancelled, InvalidFlow, PipeloomError, TrustNeeded, did_you_mean, explain

COMMANDS = (
    "studio",
    "run",
    "check",
    "export",
    "nodes",
    "import",
    "serve",
    "token",
    "submit",
    "worker",
    "runs",
    "state",
    "trust",
    "secret",
    "pluck",
)
"""Each is the function `command` of the module of its name, with "_" after a word that Python reserves."""


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = cmd_name + "_" * iskeyword(cmd_name)
        return import_module(f"pipeloom.cli.{module}").command if cmd_name in COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] == "help" and not ctx.resilient_parsing:
            args = [*args[1:], "--help"]
        if not (args[0] in COMMANDS or args[0].startswith("-") or ctx.resilient_parsing):
            ctx.fail(f'there is no command "{args[0]}".{_advice_for(args[0])}')
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, TextIOWrapper):  # like items, whatever the system's code page
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            raise _with_advice(error) from None
        except BrokenPipeError:  # the reader, such as `head`, has had enough
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(FAILED)
        except (PipeloomError, OSError) as error:
            click.echo(f"error: {printable(explain(error))}", err=True)
            ctx.exit(USAGE if isinstance(error, InvalidFlow | TrustNeeded) else FAILED)
        except (KeyboardInterrupt, Cancelled):
            click.echo("Stopped.", err=True)
            ctx.exit(INTERRUPTED)


def _advice_for(word: str) -> str:
    from pipeloom.examples import examples

    if os.path.isfile(word) or word in examples():
        return f" Try `pipeloom run {word}` or `pipeloom studio {word}`."
    return " Try `pipeloom --version`." if word == "version" else did_you_mean(word, COMMANDS)


def _with_advice(error: click.UsageError) -> click.UsageError:
    """A stray word after a flow is most often meant as an input or as the output."""
    is_stray = (isinstance(error, click.NoSuchOption) and not error.possibilities) or "extra argument" in error.message
    names = {param.name for param in error.ctx.command.params} if error.ctx else set()
    if not (is_stray and "inputs" in names):
        return error
    advice = "Set an input with -i NAME=VALUE" + (", and name the output with -o." if "output" in names else ".")
    return click.UsageError(f"{error.format_message().rstrip('.')}. {advice}", error.ctx)


@click.group(cls=Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pipeloom", message="%(prog)s %(version)s")
@click.pass_context
def main(ctx: click.Context) -> None:
    """Mix feeds, scrape pages and reshape tables. With no command, open the studio.

    To see a flow at work, try: pipeloom run news-digest
    """
    if ctx.invoked_subcommand is None:
        ctx.invoke(import_module("pipeloom.cli.studio").command)

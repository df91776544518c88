"""What the shell offers when Tab is pressed on a flow or a node type."""

import glob

import click
from click.shell_completion import CompletionItem

from pipeloom.engine.declaring.library import library
from pipeloom.examples import examples


def flow_names(ctx: click.Context, param: click.Parameter, start: str) -> list[str] | list[CompletionItem]:
    """Shells offer either files or given words, so files join the words while an example matches."""
    if names := [name for name in examples() if name.startswith(start)]:
        return sorted({*names, *glob.glob(f"{start}*")})
    return [CompletionItem(start, type="file")]


def node_types(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    return sorted(each.name for each in library if each.name.startswith(start))

"""`pipeloom pluck`."""

import json
import re
import sys
from collections.abc import Iterable
from dataclasses import replace
from typing import IO, Any

import click

from pipeloom.cli.reporting import PARTIAL, Log
from pipeloom.engine.addresses import is_url
from pipeloom.engine.errors import InvalidFlow, PipeloomError, Problem, RunFailed
from pipeloom.engine.flow.file import flow_from_data
from pipeloom.engine.items import Stream
from pipeloom.engine.running.run import Run
from pipeloom.nodes.machinery.plucking.config import read_config
from pipeloom.nodes.machinery.plucking.query import MAX_MEGABYTES


@click.command("pluck")
@click.option("-f", "--file", type=click.Path(), help="The file to search; by default standard input.")
@click.option("-u", "--url", metavar="URL", help="The URL to search.")
@click.option("-c", "--config", type=click.File("rb"), help="A TOML file of [[pluck]] queries.")
@click.option("-a", "--activator", "activators", multiple=True, help="A text before a capture; repeat it, in order.")
@click.option("-d", "--deactivator", help="The text that ends a capture.")
@click.option("-p", "--permanent", type=int, help="How many activators stay found after a capture.")
@click.option("--finisher", help="A text that ends the search, once something is captured.")
@click.option("-l", "--limit", type=int, help="Stop after this many captures.")
@click.option("--maximum", type=int, help="Leave out captures of this many bytes or more.")
@click.option("-s", "--sanitize", is_flag=True, help="Decode entities and strip tags.")
@click.option("--alternatives", metavar="SIGN", help="A sign that stands for 'or' within the texts to find.")
@click.option("--quotes", is_flag=True, help="Either quotation mark opens a capture, and the same one closes it.")
@click.option("-t", "--text", is_flag=True, help="Print the first query's captures as text, not JSON.")
@click.option("--encoding", default="", help="The input's encoding; by default it is found.")
@click.option("--max-megabytes", default=MAX_MEGABYTES, show_default=True, help="The longest capture to keep.")
def command(
    file: str | None,
    url: str | None,
    config: IO[bytes] | None,
    text: bool,
    encoding: str,
    max_megabytes: float,
    **flags: Any,
) -> None:
    """Take the text between markers, with no flow.

    Give one query with -a and -d, or several with -c.
    """
    if file and url:
        raise click.UsageError("give -f or -u, not both")
    if url is not None and not is_url(url):
        raise click.UsageError("the URL must start with http:// or https://")
    queries = _queries(config, flags)
    if file is None and url is None and sys.stdin.isatty():
        raise click.UsageError("give -f FILE or -u URL, or pipe the text in")
    settings = {
        "source": url or ("-" if file is None else file),
        "queries": queries[:1] if text else queries,
        "gives": "items" if text else "fields",
        "encoding": encoding,
        "max_megabytes": max_megabytes,
    }
    flow = flow_from_data({"pipeloom": 1, "nodes": {"pluck": {"type": "pluck", "settings": settings}}})
    run = Run(flow, trust=True, on_problem=Log().problem)
    try:
        with run as items:
            for part in _as_text(items) if text else _as_json(items):
                sys.stdout.buffer.write(part.encode())
            sys.stdout.buffer.write(b"\n")
            sys.stdout.buffer.flush()
    except RunFailed as error:
        raise PipeloomError(str(replace(error.problem, node="", item=""))) from None
    sys.exit(PARTIAL if run.partial else 0)


def _queries(config: IO[bytes] | None, flags: dict[str, Any]) -> list[dict[str, Any]]:
    query = {name: list(value) if name == "activators" else value for name, value in flags.items() if value}
    if not config:
        if not {"activators", "deactivator"} <= set(query):
            raise click.UsageError("give -a and -d, or a file of queries with -c")
        return [query]
    if query:
        raise click.UsageError(f"with -c the file holds the queries: set `{next(iter(query))}` there")
    try:
        return list(read_config(config.read())["queries"])
    except PipeloomError as error:
        raise InvalidFlow(Problem(f"{config.name}: {error}")) from None


def _as_text(items: Stream) -> Iterable[str]:
    return ("\n\n" * bool(place) + item["text"] for place, item in enumerate(items))


def _as_json(items: Stream) -> Iterable[str]:
    """As pluck prints it, which is nothing if nothing was captured."""
    for result in items:
        if any(result.values()):
            text = json.dumps(result, ensure_ascii=False, indent=4, sort_keys=True)
            yield re.sub("[<>&\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", text)

"""`pipeloom serve`."""

import signal
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from pipeloom.api import locate
from pipeloom.cli.completing import flow_names
from pipeloom.cli.flows import queue_option
from pipeloom.cli.reporting import Log, log_options
from pipeloom.engine.errors import Problem
from pipeloom.engine.limits import MEGABYTE
from pipeloom.engine.services.store import open_store
from pipeloom.service.serving.access import TOKEN_PARAMETER, Access
from pipeloom.service.serving.catalogue import Catalogue, Served

_positive: dict[str, Any] = {
    "type": click.FloatRange(0, 1_000_000, min_open=True),
    "show_default": True,
    "metavar": "N",
}


@click.command("serve")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(), shell_complete=flow_names)
@click.option(
    "--host", metavar="HOST", default="127.0.0.1", show_default=True, help="Any but a loopback address needs a token."
)
@click.option(
    "--port", metavar="N", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 takes a free one."
)
@click.option(
    "--max-age",
    metavar="SECONDS",
    type=click.FloatRange(0, 1_000_000_000),
    default=60,
    show_default=True,
    help="How long a result is served before its flow runs again.",
)
@click.option("--token", envvar="PIPELOOM_TOKEN", default="", help="What readers must give; or set PIPELOOM_TOKEN.")
@click.option("--run-seconds", default=120, help="Stop a run for a reader after this long.", **_positive)
@click.option("--body-megabytes", default=5, help="Refuse a larger POST.", **_positive)
@click.option("--cache-megabytes", default=200, help="The memory for results.", **_positive)
@queue_option
@click.option("--trust", is_flag=True, help="Allow all that the flows do as they stand now, until the server ends.")
@log_options
def command(
    paths: tuple[str, ...],
    host: str,
    port: int,
    max_age: float,
    token: str,
    run_seconds: float,
    body_megabytes: float,
    cache_megabytes: float,
    queue: str | None,
    trust: bool,
    **logging: Any,
) -> None:
    """Serve flows as feeds and pages, and run their schedules.

    PATH is a flow file, a folder of them, or the name of an example. NAME.flow.json is at /NAME.rss, .atom, .json,
    .csv and .html. The server's address is the one line on standard output.
    """
    from pipeloom.service.serving.caching import ResultCache
    from pipeloom.service.serving.launching import Launcher
    from pipeloom.service.serving.server import address_for, listen
    from pipeloom.service.serving.site import Site

    log = Log(**logging)

    def report(served: Served, problem: Problem) -> None:
        log.problem(replace(problem, node="/".join(filter(None, (served.name, problem.node)))))

    places = [Path(path) if Path(path).is_dir() else locate(path) for path in paths]
    address = address_for(host)
    access = Access(address, token)
    with closing(open_store(queue)) as store:
        catalogue = Catalogue(places, store, trust)
        flows = catalogue.scan()
        cache = ResultCache(
            catalogue, report, max_age=max_age, run_seconds=run_seconds, cache_bytes=cache_megabytes * MEGABYTE
        )
        launcher = Launcher(catalogue, report)
        site = Site(catalogue, cache, launcher, access, max_age, log.problem)
        server, url = listen(site, address, port, int(body_megabytes * MEGABYTE))
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            click.echo(url)
            hint = f"?{TOKEN_PARAMETER}=YOUR-TOKEN" if token else ""
            log.write("info", f"Serving {len(flows)} flow{'s' * (len(flows) != 1)}. Status: {url}{hint}")
            launcher.start(log.problem)
            server.run()
        finally:
            launcher.stop()

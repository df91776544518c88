"""`pipeloom state`."""

import json
from contextlib import closing

import click

from pipeloom.cli.flows import find_flow, flow_argument, queue_option
from pipeloom.cli.reporting import columns
from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.errors import did_you_mean
from pipeloom.engine.services.store import open_store
from pipeloom.engine.state.inputs import with_defaults
from pipeloom.service.memories import WORDS, forget, shared_sets


@click.command("state")
@flow_argument
@click.option("--reset", is_flag=True, help="Forget it, so that the next run is a first run.")
@click.option("--node", metavar="ID", help="Only this node's.")
@click.option("--shared", is_flag=True, help="With --reset: also forget the sets that other flows share.")
@click.option("--json", "as_json", is_flag=True, help="Print a list of objects.")
@queue_option
def command(name: str, reset: bool, node: str | None, shared: bool, as_json: bool, queue: str | None) -> None:
    """Show what a flow remembers between runs, or forget it."""
    flow = find_flow(name)
    if node and node not in flow.nodes:
        raise click.UsageError(f'the flow has no node "{node}".{did_you_mean(node, flow.nodes)}')
    with closing(open_store(queue)) as store:
        plan = make_plan(flow)
        state = store.state_of(flow, with_defaults(plan.inputs, {}))
        found = [each for each in state.memories(shared_sets(plan)) if each.is_of(node)]
        if reset:
            left = [each for each in found if each.shared_as and not shared]
            found = [each for each in found if each not in left]
            forget(store.tables, found)
            for each in left:
                click.echo(f'The set "{each.shared_as}" stays, as other flows may use it. Add --shared.', err=True)
    rows = [
        {
            "node": each.node,
            "inputs": "any" if each.shared_as else "default" if each.inputs == state.inputs else each.inputs[:8],
            "forgot" if reset else "remembers": WORDS[each.kind],
            "count": each.entries,
            "shared_as": each.shared_as,
        }
        for each in found
        if each.kind != "values"
    ]
    if rows or as_json:
        click.echo(json.dumps(rows, indent=2) if as_json else columns(rows))
    else:
        click.echo("No items were forgotten." if reset else "The flow remembers no items.", err=True)

"""Short ways to write a flow, and to run one from the command line."""

import json
import subprocess
import sys

from pipeloom.engine.flow.file import flow_from_data


def data_of(wires=(), **nodes):
    """A flow as its file holds it. A node is its type, or (type, settings); a wire is "a b", and "a b c" is two."""
    pairs = {id: (node, {}) if isinstance(node, str) else node for id, node in nodes.items()}
    chains = [wire.split() for wire in wires]
    return {
        "pipeloom": 1,
        "nodes": {id: {"type": type, "settings": settings} for id, (type, settings) in pairs.items()},
        "wires": [chain[index : index + 2] for chain in chains for index in range(len(chain) - 1)],
    }


def flow_of(wires=(), **nodes):
    return flow_from_data(data_of(wires, **nodes))


def text_of(wires=(), **nodes):
    return json.dumps(data_of(wires, **nodes))


def template(text):
    return {"template": text}


def rss(*titles):
    entries = "".join(f"<item><title>{title}</title><link>https://a.example/{title}</link></item>" for title in titles)
    return f'<rss version="2.0"><channel><title>A</title><link>https://a.example/</link>{entries}</channel></rss>'


def command(*arguments):
    return [sys.executable, "-m", "pipeloom", *map(str, arguments)]


def pipeloom_command(*arguments, **options):
    """Run the real command; `.items` is its output read as JSON Lines."""
    done = subprocess.run(command(*arguments), capture_output=True, encoding="utf-8", **{"input": "", **options})
    assert "Traceback" not in done.stderr, done.stderr
    done.items = [json.loads(line) for line in done.stdout.splitlines()] if done.stdout.startswith('{"') else []
    return done


def value_of(flow):
    """What a flow that ends in a value node gives."""
    (item,) = flow
    return item["value"]

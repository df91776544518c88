"""A run pays only for the libraries that its flow needs."""

import json
import subprocess
import sys

import pytest

FEED = """<rss version="2.0"><channel><title>Desk</title><link>https://desk.example/</link>
<item><title>Rain</title><link>https://desk.example/rain</link><description>&lt;p&gt;Wet&lt;/p&gt;</description>
<pubDate>Mon, 02 Mar 2026 09:00:00 GMT</pubDate></item></channel></rss>"""

# Prints the loaded modules after the items.
PROGRAM = """import atexit, sys
atexit.register(lambda: print(*sys.modules))
from pipeloom.cli.main import main
main()"""

HEAVY = {"PySide6", "NodeGraphQt", "requests", "urllib3", "feedparser", "dateparser", "jinja2", "rich", "keyring"}
HEAVY |= {"python_calamine", "xlsxwriter", "regex", "jmespath", "asyncio"}


@pytest.mark.parametrize(
    ("source", "unneeded"),
    [
        ({"type": "items", "settings": {"items": [{"title": "Rain"}]}}, {"lxml", "nh3", "chardet"}),
        ({"type": "fetch_feed", "settings": {"sources": ["feed.xml"]}}, set()),
    ],
    ids=["items", "feed"],
)
def test_a_small_local_flow_loads_no_heavy_library(source, unneeded, write):
    write("feed.xml", FEED)
    nodes = {
        "source": source,
        "wanted": {"type": "filter", "settings": {"rules": [{"field": "title", "op": "contains", "value": "rain"}]}},
        "sorted": {"type": "sort", "settings": {"by": [{"field": "title"}]}},
        "out": {"type": "output"},
    }
    wires = [["source", "wanted"], ["wanted", "sorted"], ["sorted", "out"]]
    flow = write("small.flow.json", json.dumps({"pipeloom": 1, "nodes": nodes, "wires": wires}))
    item, modules = subprocess.check_output([sys.executable, "-c", PROGRAM, "run", flow], text=True).splitlines()
    assert json.loads(item)["title"] == "Rain"
    assert "pipeloom.engine" in modules.split()
    assert (HEAVY | unneeded) & set(modules.split()) == set()
    assert {"pipeloom.nodes.outputs.databases", "pipeloom.nodes.computing.money"} & set(modules.split()) == set()

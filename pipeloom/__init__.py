"""Pipeloom: flows that mix feeds, scrape pages and reshape tables."""

from pipeloom import nodes
from pipeloom.api import load, run
from pipeloom.engine import Item, Stream, node
from pipeloom.engine.errors import InvalidFlow, PipeloomError, Problem, RunFailed, TrustNeeded
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.running.run import Run
from pipeloom.functions import filter, sink, source, transformer

__all__ = [
    "Flow", "InvalidFlow", "Item", "PipeloomError", "Problem", "Run", "RunFailed", "Stream", "TrustNeeded",
    "filter", "load", "node", "nodes", "run", "sink", "source", "transformer",
]  # fmt: skip

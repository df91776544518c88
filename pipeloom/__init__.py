"""Pipeloom: flows that mix feeds, scrape pages and reshape tables."""

from pipeloom import nodes
from pipeloom.api import load, run
from pipeloom.engine import node
from pipeloom.engine.errors import InvalidFlow, PipeloomError, Problem, RunFailed, TrustNeeded
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.running.run import Run

__all__ = [
    "Flow",
    "InvalidFlow",
    "PipeloomError",
    "Problem",
    "Run",
    "RunFailed",
    "TrustNeeded",
    "load",
    "node",
    "nodes",
    "run",
]

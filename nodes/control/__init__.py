"""Nodes that shape a run: its edges, checks, sub-flows and the user's own code."""

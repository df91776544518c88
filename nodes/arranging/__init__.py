"""Nodes that choose, order and combine items."""

"""Nodes that bring items in."""

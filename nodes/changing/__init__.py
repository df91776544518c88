"""Nodes that change an item's fields and their text."""

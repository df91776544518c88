"""Nodes that write files, use databases and send items."""

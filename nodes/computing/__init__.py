"""Nodes that work out numbers, dates, places and addresses."""

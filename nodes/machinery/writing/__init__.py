"""Writes items in each output format."""

"""Reads, finds and writes RSS, Atom and JSON feeds."""

"""Reads and compares the values that items hold: dates, markup, identity and the like."""

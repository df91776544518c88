"""Reads and compares the values that items hold: dates, numbers, identity and the like."""

"""Imports Yahoo! Pipes exports, and riko's dialect of them."""

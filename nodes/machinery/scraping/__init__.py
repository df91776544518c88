"""Finds the entries of a page, and makes feed items of them."""

"""Parsing pages and XML, and picking things out of them."""

"""Reads CSV, TSV and Excel as people really save them."""

"""Pipeloom: flows that mix feeds, scrape pages and reshape tables."""

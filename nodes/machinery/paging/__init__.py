"""Follows a source from page to page."""

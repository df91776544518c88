"""Imports legs jobs."""

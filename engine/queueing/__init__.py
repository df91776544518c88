"""Runs that wait for a worker."""

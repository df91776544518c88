"""Flows that run unattended: served, scheduled and queued."""

"""Flows as feeds and pages over HTTP."""

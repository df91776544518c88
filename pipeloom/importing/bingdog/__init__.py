"""Imports bingdog workflows."""

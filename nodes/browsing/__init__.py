"""Driving Chromium."""

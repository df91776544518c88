"""Flows on disk: opening, importing, saving, watching and recovering them."""

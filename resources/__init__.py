"""Data only: icons, themes, example flows and their sample data."""

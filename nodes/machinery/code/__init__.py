"""Running what users write: Python, JavaScript and commands."""

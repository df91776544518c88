"""The strips above the canvas."""

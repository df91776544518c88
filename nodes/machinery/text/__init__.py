"""Turns bytes into text, XML and JSON and back, and makes HTML safe."""

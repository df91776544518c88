"""Draws a document as cards and wires. The only package that uses NodeGraphQt."""

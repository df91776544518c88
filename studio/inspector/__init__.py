"""The form for a node's settings, built from their shapes."""

"""The services through which a node touches the world."""

"""How one typed function becomes a node type."""

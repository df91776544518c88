"""What the nodes are built from. It declares none, and each module is imported by the nodes that need it."""

"""The ways to look at the items on one side of a node."""

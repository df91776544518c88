"""The table-driven benchmark of every node, reader and writer."""

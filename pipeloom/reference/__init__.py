"""Everything that is generated from the declarations of nodes and commands."""

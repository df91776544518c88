"""The `pipeloom` command."""

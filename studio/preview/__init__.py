"""Previews and runs in a child process, and the panel that shows their items."""

"""The main window: its commands, palette, files, and the workspace of each open flow."""

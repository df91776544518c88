"""The flow being edited: its undo history, selection, layout and trust."""

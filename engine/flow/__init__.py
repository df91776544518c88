"""The flow model, its file, and composing flows in Python."""

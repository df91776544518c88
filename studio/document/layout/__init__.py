"""Where cards, notes and frames lie."""

"""Templates in settings: compiled, sandboxed, metered and escaped."""

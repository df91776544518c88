"""What a flow would do, and whether its user agreed."""

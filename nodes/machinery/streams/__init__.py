"""Work across many items: sorting, adding up, matching and keeping them."""

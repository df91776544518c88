"""Point and click: choose the entries of a page, and their fields, without writing a selector."""

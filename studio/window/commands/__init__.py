"""The window's commands: their table, the menus made from it, and the search among them."""

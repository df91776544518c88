"""The boxes that edit one setting each, with their lists and menus."""

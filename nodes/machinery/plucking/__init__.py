"""Takes text from between literal markers, without parsing it."""

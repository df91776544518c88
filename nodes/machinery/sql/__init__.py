"""Reading and writing databases through SQLAlchemy Core."""

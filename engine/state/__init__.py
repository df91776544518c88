"""What outlasts a run, written once over tables that are kept in SQLite or in Redis."""

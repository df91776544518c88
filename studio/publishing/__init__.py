"""Taking a flow beyond the window: a live feed, a schedule, exports, and its past runs."""

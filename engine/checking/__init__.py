"""What is worked out before a run: the plan, and every problem with it."""

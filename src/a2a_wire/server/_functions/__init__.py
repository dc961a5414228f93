"""Function agents: running a function for each message, and storing its outputs as a task."""

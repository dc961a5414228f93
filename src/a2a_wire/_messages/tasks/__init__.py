"""A task as events: cutting content into them, and folding them back into the task."""

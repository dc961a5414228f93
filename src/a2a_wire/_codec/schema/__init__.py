"""What the descriptors say about each field, and what A2A adds to them."""

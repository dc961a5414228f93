"""Working with messages: building and reading them, folding events into tasks, and files."""

"""Parts, messages, artifacts and streams, as plain functions over the generated classes."""

"""The one home of each conversion that the wrapper, the shortcuts and the layers above share."""

"""The gateway: a handler that passes every call on to another agent."""

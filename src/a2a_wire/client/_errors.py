"""What can go wrong short of an answer from the agent."""


class TransportError(ConnectionError):
    """The connection failed, stalled or broke. The agent may still have received the request."""


class IncompleteStreamError(TransportError):
    """A stream stopped before its task ended or paused. `task_id` is the task to subscribe to."""

    task_id: str = ""


class UntrustedHostError(Exception):
    """A card or a redirect points where the caller has not agreed to go. Nothing was sent there."""

"""The client's own errors. One that the agent reports is a `ProtocolError` instead."""

from .._codec.protojson.problems import quote
from ..bindings.errors import InvalidAgentResponseError, ProtocolError

TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)


class TransportError(ConnectionError):
    """The connection failed, stalled or broke. The agent may still have received the request."""


class NotConnectedError(TransportError):
    """No connection was made, so the request cannot have arrived."""


class SilenceError(TransportError):
    """The agent said nothing for longer than the caller is willing to wait."""


class IncompleteStreamError(TransportError):
    """The client could not follow a task until it ended or was interrupted.

    The task may still be running. Pass `task_id` to `wait` or `subscribe_to_task` to pick it up.
    """

    def __init__(self, reason: str, task_id: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        """What happened, without the advice that `str` adds."""
        self.task_id = task_id
        """The task to wait for or subscribe to; empty if the agent had not named one."""

    def __str__(self) -> str:
        if not self.task_id:
            return self.reason
        task = quote(self.task_id)
        return f"{self.reason}; resume with wait({task}) or subscribe_to_task({task})"


class TaskTimeoutError(IncompleteStreamError, TimeoutError):
    """The task was still working when the timeout ran out.

    It has not been canceled. Pass `task_id` to `wait` or to `cancel_task`.
    """


class UntrustedHostError(Exception):
    """A card or a redirect points to another host, or out of TLS. Nothing was sent there.

    To allow it, add `host` to the client's `trust`.
    """

    def __init__(self, reason: str, host: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        """What happened, without the advice that `str` adds."""
        self.host = host
        """The entry for `trust` that would allow it."""

    def __str__(self) -> str:
        return f"{self.reason}; to send requests and credentials there, trust {quote(self.host)}"


class DeadlineError(Exception):
    """A deadline passed. Whoever set it catches this and says what it means."""


FAILURES = (ProtocolError, TransportError)


def is_transient(error: Exception) -> bool:
    """Whether a failure is of a kind that may be over in a moment."""
    if isinstance(error, ProtocolError) and not isinstance(error, InvalidAgentResponseError):
        return error.http_status in TRANSIENT_STATUSES
    return isinstance(error, TransportError)

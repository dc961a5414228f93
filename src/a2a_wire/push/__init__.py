"""Push notifications: posting a task's events to a webhook, and being that webhook."""

from ._addresses import is_allowed
from ._receiving import receive
from ._sending import PushError, send, send_async

__all__ = ["PushError", "is_allowed", "receive", "send", "send_async"]

PushError.__module__ = __name__

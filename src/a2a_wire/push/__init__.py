"""Push notifications: posting a task's events to a webhook, and being that webhook."""

from .. import _pickling
from ._addresses import is_allowed
from ._receiving import receive
from ._sending import PushError, send, send_async

__all__ = ["PushError", "is_allowed", "receive", "send", "send_async"]

_pickling.use_public_names(globals())

"""Knowing when a stream or a listing is complete."""

from typing import Any

from a2a_wire_pb import StreamResponse

from .._content.events import INTERRUPTED, TERMINAL
from .._protojson.problems import quote
from ..bindings.errors import InvalidAgentResponseError
from ._errors import IncompleteStreamError, TransportError


class StreamProgress:
    """As a context manager, raises if the stream stops before its task has ended or paused."""

    def __init__(self, params: Any) -> None:
        self._is_send = hasattr(params, "message")
        self._task_id: str = params.message.task_id if self._is_send else params.id
        self._has_events = self._may_end = self._has_ended = False

    def see(self, event: StreamResponse) -> StreamResponse:
        kind = event.WhichOneof("payload")
        if kind == "artifact_update":
            self._task_id = self._task_id or event.artifact_update.task_id
            self._may_end = self._has_ended  # a task that was paused is at work again
        elif kind == "message":
            self._may_end |= not self._has_events
        elif kind:
            payload = getattr(event, kind)
            self._task_id = payload.id if kind == "task" else payload.task_id
            self._has_ended = payload.status.state in TERMINAL
            self._may_end = self._has_ended or payload.status.state in INTERRUPTED
        self._has_events = True
        return event

    def __enter__(self) -> "StreamProgress":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if error is None and self._may_end:
            return False
        if error is not None and not (isinstance(error, TransportError) and self._has_events):
            return False
        if self._has_ended or (self._may_end and self._is_send):
            return True  # only the goodbye was lost; a subscriber, though, waits out a pause
        text = (
            "the stream stopped before its task ended"
            if self._has_events
            else "the stream was empty"
        )
        if error:
            text += f" ({error})"
        if self._task_id:
            task = quote(self._task_id)
            text += f"; resume with subscribe_to_task({task}), or get_task({task}) if it is over"
        incomplete = IncompleteStreamError(text)
        incomplete.task_id = self._task_id
        raise incomplete from error


class Pages:
    def __init__(self, params: Any) -> None:
        self._params = params
        self._tokens = {params.page_token}
        self.has_more = True

    def turn(self, page: Any) -> None:
        token = self._params.page_token = page.next_page_token
        self.has_more = bool(token)
        if token and token in self._tokens:
            raise InvalidAgentResponseError(
                "The agent repeats a page token, so the list would never end"
            )
        self._tokens.add(token)

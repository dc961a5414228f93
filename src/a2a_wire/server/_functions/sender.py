"""The sender of a message: the request that waits for its answer or its events.

The turn's writer feeds it. If another writer takes the task, as a cancel does, or the message had
been sent before, the sender reads from the store like any subscriber.
"""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import NamedTuple

from a2a_wire_pb import SendMessageResponse, StreamResponse, TaskState

from ..._messages.content.events import TERMINAL_OR_INTERRUPTED, as_stream_response
from .._call import Call
from .._store.tasks import Store

_MAX_CLOSING_BYTES = 2**20


class _InStore(NamedTuple):
    after: int  # the number of the last event that the sender has been given


class Sender:
    def __init__(self, store: Store, call: Call, is_streamed: bool) -> None:
        self.is_streamed = is_streamed
        # Protobuf is slow to make up an absent field.
        may_be_at_once = not is_streamed and call.request.HasField("configuration")
        self.wants_task_at_once = may_be_at_once and call.request.configuration.return_immediately
        self.is_waiting = True
        self.on_leaving: Callable[[], None] | None = None
        self._store, self._task_id, self._version = store, call.task_id, call.version
        self._events: deque[bytes] = deque()
        self._outcome: SendMessageResponse | Exception | _InStore | None = None
        self._has_news = asyncio.Event()

    # For the writer

    def send(self, event: bytes) -> None:
        if self.is_streamed and self.is_waiting:
            self._events.append(event)
            self._has_news.set()

    def is_answered_by(self, state: int) -> bool:
        """Whether a task in this state is the answer, though its function goes on."""
        is_over = state in TERMINAL_OR_INTERRUPTED
        return self.wants_task_at_once or (is_over and not self.is_streamed)

    def conclude(self, outcome: SendMessageResponse | Exception | _InStore) -> None:
        """Only the first outcome counts."""
        if self.is_waiting:
            self.is_waiting, self._outcome = False, outcome
            self._has_news.set()

    def read_from_store(self, after: int = 0) -> None:
        self.conclude(_InStore(after))

    # For the request

    async def answer(self) -> SendMessageResponse:
        """The task once it has ended or is interrupted, or the direct answer."""
        try:
            await self._has_news.wait()
        finally:
            self._leave()
        if isinstance(self._outcome, _InStore):
            async for _ in self._stored_events(after=None):
                pass
        return self._result()

    async def stream(self) -> AsyncGenerator[StreamResponse, None]:
        last, has_text_in_pieces = None, False
        try:
            while self._events or self.is_waiting:
                if self._events:
                    yield (last := StreamResponse.FromString(self._events.popleft()))
                    has_text_in_pieces = has_text_in_pieces or _is_piece_of_text(last)
                else:
                    self._has_news.clear()
                    await self._has_news.wait()
        finally:
            self._leave()
        if isinstance(self._outcome, _InStore):
            if last and last.status_update.status.state == TaskState.TASK_STATE_INPUT_REQUIRED:
                return  # what follows a question belongs to whoever answers it
            after = self._outcome.after if last else None
            async with aclosing(self._stored_events(after)) as rest:
                async for last in rest:
                    yield last
                    has_text_in_pieces = has_text_in_pieces or _is_piece_of_text(last)

        # Some v1.0 clients take the last event for the answer, so they need the whole task. They
        # would take a failed one for a success, though, and v0.3 clients refuse a second task.
        result = self._result()
        is_completed = result.task.status.state == TaskState.TASK_STATE_COMPLETED
        needs_closing_task = has_text_in_pieces and is_completed and self._version != "0.3"
        if not last or (needs_closing_task and result.ByteSize() <= _MAX_CLOSING_BYTES):
            yield as_stream_response(result)

    def _leave(self) -> None:
        self.is_waiting = False
        self._events.clear()
        if self.on_leaving:
            self.on_leaving()

    async def _stored_events(self, after: int | None) -> AsyncGenerator[StreamResponse, None]:
        """The task, or the events after that number, until the task ends or is interrupted.

        The task is then the outcome.
        """
        if after is None:
            record, snapshot = await self._store.load(self._task_id)
            self._outcome, after = SendMessageResponse(task=snapshot.task), record.event_count
            yield StreamResponse(task=snapshot.task)
            if self.wants_task_at_once or record.state in TERMINAL_OR_INTERRUPTED:
                return
        async with aclosing(self._store.follow(self._task_id, after)) as events:
            async for event in events:
                yield event
                if event.status_update.status.state in TERMINAL_OR_INTERRUPTED:
                    record, snapshot = await self._store.load(self._task_id)
                    if record.state in TERMINAL_OR_INTERRUPTED:  # or another turn has begun
                        self._outcome = SendMessageResponse(task=snapshot.task)
                        return

    def _result(self) -> SendMessageResponse:
        outcome, self._outcome = self._outcome, None  # the function may go on for long
        if isinstance(outcome, Exception):
            raise outcome
        assert isinstance(outcome, SendMessageResponse)
        return outcome


def _is_piece_of_text(event: StreamResponse) -> bool:
    chunk = event.artifact_update
    is_text = any(part.HasField("text") for part in chunk.artifact.parts)
    return is_text and (chunk.append or not chunk.last_chunk)

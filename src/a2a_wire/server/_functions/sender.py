"""The request that brought a message, for as long as it waits for its answer or its events.

A stream hears of a chunk at once, but of a status, and of all behind it, only when that is stored.
If another writer takes the task, as a cancel does, the sender reads the rest from the store like
any subscriber.
"""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import NamedTuple

from a2a_wire_pb import SendMessageResponse, StreamResponse, TaskState

from ..._messages.content.events import TERMINAL_OR_INTERRUPTED, as_stream_response
from .._call import Call
from .._store.tasks import Store
from .turn import TurnEvent

_MAX_CLOSING_BYTES = 2**20


class ReadOn(NamedTuple):
    """Another writer has the task, and the rest of its events are in the store."""

    task_id: str
    after: int


class Sender:
    def __init__(self, store: Store, call: Call, is_streamed: bool) -> None:
        self.is_streamed = is_streamed
        self.wants_task_at_once = not is_streamed and call.request.configuration.return_immediately
        self.is_waiting = True
        self._store = store
        self._audible: deque[bytes] = deque()
        self._held: deque[list[bytes]] = deque()  # each list waits for one write
        # Some v1.0 clients take the last event for the answer. v0.3's refuse a second task.
        self._takes_closing_task = call.version != "0.3"
        self._has_text_in_pieces = False
        self._outcome: SendMessageResponse | Exception | ReadOn | None = None
        self._news = asyncio.Event()

    # Telling it

    def add(self, event: TurnEvent, serialized: bytes) -> None:
        if self.is_streamed and self.is_waiting:
            (self._held[-1] if self._held else self._audible).append(serialized)
            self._has_text_in_pieces = self._has_text_in_pieces or _is_piece_of_text(event)
            self._news.set()

    def hold_back(self) -> None:
        """The events from here on wait for a `release`."""
        self._held.append([])

    def release(self) -> None:
        if events := self._held.popleft():
            self._audible += events
            self._news.set()

    def is_answered_by(self, state: TaskState.ValueType) -> bool:
        """Whether a task in this state is the answer, though its function goes on."""
        return self.wants_task_at_once or (
            not self.is_streamed and state in TERMINAL_OR_INTERRUPTED
        )

    def conclude(self, outcome: SendMessageResponse | Exception | ReadOn) -> None:
        if self.is_waiting:
            self.is_waiting, self._outcome = False, outcome
            self._news.set()

    # Answering the request

    async def answer(self) -> SendMessageResponse:
        """The task at its first pause or end, or the direct answer."""
        try:
            await self._news.wait()
        finally:
            self.is_waiting = False
        if isinstance(self._outcome, ReadOn):
            async for _ in self._read_on(self._outcome):
                pass
        return self._result()

    async def stream(self) -> AsyncGenerator[StreamResponse, None]:
        last = None
        try:
            while self._audible or self.is_waiting:
                if self._audible:
                    yield (last := StreamResponse.FromString(self._audible.popleft()))
                else:
                    self._news.clear()
                    await self._news.wait()
        finally:
            self.is_waiting = False
            self._audible.clear()
        if isinstance(self._outcome, ReadOn):
            if last and last.status_update.status.state == TaskState.TASK_STATE_INPUT_REQUIRED:
                return  # what follows a question belongs to whoever answers it
            async with aclosing(self._read_on(self._outcome)) as rest:
                async for event in rest:
                    if last:  # or it has yet to see the task
                        yield event
        result = self._result()
        wants_whole = self._takes_closing_task and self._has_text_in_pieces
        if not last or (wants_whole and result.ByteSize() <= _MAX_CLOSING_BYTES):
            yield as_stream_response(result)

    async def _read_on(self, place: ReadOn) -> AsyncGenerator[StreamResponse, None]:
        """The stored events, until the task is at rest. It is then the outcome."""
        async with aclosing(self._store.follow(*place)) as events:
            async for event in events:
                yield event
                if event.status_update.status.state in TERMINAL_OR_INTERRUPTED:
                    record, snapshot = await self._store.load(place.task_id)
                    if (
                        record.state in TERMINAL_OR_INTERRUPTED
                    ):  # or yet another message has set it to work
                        self._outcome = SendMessageResponse(task=snapshot.task)
                        return

    def _result(self) -> SendMessageResponse:
        outcome, self._outcome = self._outcome, None  # the function may go on for long
        if isinstance(outcome, Exception):
            raise outcome
        assert isinstance(outcome, SendMessageResponse)
        return outcome


def _is_piece_of_text(event: TurnEvent) -> bool:
    if isinstance(event, SendMessageResponse):
        return False
    chunk = event.artifact_update
    is_text = any(part.HasField("text") for part in chunk.artifact.parts)
    return is_text and (chunk.append or not chunk.last_chunk)

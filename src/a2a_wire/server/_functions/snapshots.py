"""The task that a turn's events add up to, for the store's snapshots."""

from functools import cached_property

from a2a_wire_pb import StreamResponse, Task

from ..._messages.tasks.assembler import TaskAssembler
from .turn import TurnEvent

_MIN_LOG_BYTES = 2**16  # a shorter log is quick to read, so it is not worth a new snapshot


class SnapshotBuilder:
    def __init__(self) -> None:
        self._tokens: list[str] = []  # the assembler takes these far quicker as one chunk
        self._last_token_event = b""
        self._bytes_until_snapshot = 0

    @cached_property
    def _assembler(self) -> TaskAssembler:
        return TaskAssembler()

    def add(self, event: TurnEvent, serialized: bytes, token: str) -> None:
        self._bytes_until_snapshot -= len(serialized)
        if token:
            self._tokens.append(token)
            self._last_token_event = serialized
        else:
            self._apply_tokens()
            self._assembler.apply(event)

    def snapshot(self, is_needed: bool) -> Task | None:
        """One that is not needed waits until the log outweighs the last, for a linear cost."""
        if not is_needed and self._bytes_until_snapshot > 0:
            return None
        self._apply_tokens()
        task = self._assembler.task
        assert task is not None
        self._bytes_until_snapshot = task.ByteSize() + _MIN_LOG_BYTES
        return task

    def _apply_tokens(self) -> None:
        if self._tokens:
            event = StreamResponse.FromString(self._last_token_event)
            event.artifact_update.artifact.parts[0].text = "".join(self._tokens)
            self._assembler.apply(event)
            self._tokens = []

"""Answering a v0.3 caller, whose stream must say `final: true` in its last event and no other.

When a terminal or interrupted status comes, we cannot yet know whether it is the last event: work
goes on after the user has authorized it, and in v1.0 the whole task may follow a terminal status.
So we hold that status back until the next event, the end of the stream, or half a second.

- If an event follows an interrupted status, the status was not final. Both are sent, in order.
- If an event follows a terminal status, it is sent before the status. Of a whole task we send only
  the artifacts that the caller lacks, since v0.3 clients refuse a second task. Once the terminal
  status has been sent, later events are dropped.
- If the stream ends with its task terminal or interrupted, and no event has been final, the last
  status is sent again as a final one.
- If the stream ends while its task is working, no event is final. Otherwise the caller would take
  half an answer for a whole one.
"""

import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import a2a_wire_pb as pb

from .._codec.protojson.problems import EncodeError, paths_of
from .._messages.content.events import is_interrupted, is_terminal, payload_of
from ..bindings import Request, errors, jsonrpc
from ._exchange import Exchange
from ._service import CallerLeftError

_HOLD_SECONDS = 0.5


def write_v03(write: Callable[[Request, Any], bytes], request: Request, result: Any) -> bytes:
    try:
        return write(request, result)
    except EncodeError as error:
        raise errors.VersionNotSupportedError(
            f"A2A 0.3 cannot express the answer's {paths_of(error.problems)}; call with version 1.0"
        ) from error


class V03Stream:
    """Enter it with `async with`, and `send` it each event."""

    def __init__(self, exchange: Exchange, request: Request) -> None:
        self._exchange, self._request = exchange, request
        self._final_frame = b""  # the task's last status, as a final one
        self._held_frame = b""
        self._timer: asyncio.Task[None] | None = None
        self._may_be_final = self._has_ended = False
        self._sizes: Counter[str] = Counter()  # of each artifact, as the caller has it

    async def send(self, event: Any) -> None:
        payload = payload_of(event)
        if not self._has_ended:
            await self._release()
            await self._send_before_end(event, payload)
        elif self._held_frame:
            self._stop_timer()
            for late in (
                self._missing_artifacts(payload) if isinstance(payload, pb.Task) else [payload]
            ):
                if not isinstance(late, pb.TaskStatusUpdateEvent):
                    await self._write(late, late)
            self._hold(self._final_frame)

    async def _send_before_end(self, event: Any, payload: Any) -> None:
        if isinstance(payload, (pb.Task, pb.TaskStatusUpdateEvent)):
            self._final_frame = self._frame(_as_update(payload), final=True)
            self._may_be_final = is_terminal(payload) or is_interrupted(payload)
        elif isinstance(payload, pb.Message):  # some agents answer so, and leave the task as it is
            self._may_be_final = bool(self._final_frame)
        if self._may_be_final and isinstance(payload, pb.TaskStatusUpdateEvent):
            self._has_ended = is_terminal(payload)
            self._hold(self._final_frame if self._has_ended else self._frame(event))
        else:
            await self._write(event, payload)

    async def _write(self, event: Any, payload: Any) -> None:
        if isinstance(payload, pb.Task):
            for artifact in payload.artifacts:
                self._sizes[artifact.artifact_id] = _size_of(artifact)
        elif isinstance(payload, pb.TaskArtifactUpdateEvent):
            name = payload.artifact.artifact_id
            self._sizes[name] = self._sizes[name] * payload.append + _size_of(payload.artifact)
        await self._exchange.write(self._frame(event))

    def _missing_artifacts(self, task: pb.Task) -> list[pb.TaskArtifactUpdateEvent]:
        return [
            pb.TaskArtifactUpdateEvent(
                task_id=task.id, context_id=task.context_id, artifact=artifact, last_chunk=True
            )
            for artifact in task.artifacts
            if self._sizes.get(artifact.artifact_id) != _size_of(artifact)
        ]

    async def __aenter__(self) -> "V03Stream":
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        self._stop_timer()
        is_refusal = isinstance(error, errors.ProtocolError)
        if error is None and self._may_be_final and not self._has_ended:
            self._held_frame = self._final_frame
        if error is None or is_refusal:
            await self._release()
        return is_refusal and self._has_ended  # not even an error follows the final event

    def _frame(self, event: Any, final: bool = False) -> bytes:
        return write_v03(partial(jsonrpc.write_event, final=final), self._request, event)

    def _hold(self, frame: bytes) -> None:
        self._held_frame, self._timer = frame, asyncio.create_task(self._release_soon())

    def _stop_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    async def _release(self) -> None:
        self._stop_timer()
        if frame := self._held_frame:
            self._held_frame = b""
            await self._exchange.write(frame)

    async def _release_soon(self) -> None:
        await asyncio.sleep(_HOLD_SECONDS)
        self._timer = None  # a write that has begun is not cancelled, and later ones wait for it
        with suppress(CallerLeftError):
            await self._release()


def _as_update(holder: pb.Task | pb.TaskStatusUpdateEvent) -> pb.TaskStatusUpdateEvent:
    if isinstance(holder, pb.TaskStatusUpdateEvent):
        return holder
    return pb.TaskStatusUpdateEvent(
        task_id=holder.id, context_id=holder.context_id, status=holder.status
    )


def _size_of(artifact: pb.Artifact) -> int:
    """A size that does not depend on how the text and bytes are split into parts."""
    return sum(
        len(part.text) + len(part.raw) + (part.WhichOneof("content") not in ("text", "raw"))
        for part in artifact.parts
    )

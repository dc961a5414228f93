"""Cutting content into artifact events."""

from __future__ import annotations

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypedDict, overload

from a2a_wire_pb import TaskArtifactUpdateEvent

from .._protojson.data import BigInts
from .messages import new_artifact

if TYPE_CHECKING:
    from typing_extensions import Required, Unpack

Piece = str | bytes | bytearray | memoryview


class ChunkOptions(TypedDict, total=False):
    task_id: Required[str]
    context_id: Required[str]
    artifact_id: str
    name: str
    description: str
    media_type: str
    filename: str
    metadata: Any
    big_ints: BigInts
    chunk_size: int


@overload
def artifact_chunks(
    source: Piece | Iterable[Piece], **options: Unpack[ChunkOptions]
) -> Iterator[TaskArtifactUpdateEvent]: ...
@overload
def artifact_chunks(
    source: AsyncIterable[Piece], **options: Unpack[ChunkOptions]
) -> AsyncIterator[TaskArtifactUpdateEvent]: ...
def artifact_chunks(source: Any, **options: Unpack[ChunkOptions]) -> Any:
    """The events that stream text, bytes, or a sync or async iterable of either as one artifact.

    Needs `task_id` and `context_id`. The first event carries `name`, `description` and `metadata`,
    and its part `media_type` and `filename`. A piece longer than `chunk_size` (65,536 characters or
    bytes) is split. Each piece waits for the next, which decides its `last_chunk`.
    """
    chunker = _Chunker(**options)
    if isinstance(source, AsyncIterable):
        return _chunk_async(source, chunker)
    return _chunk([source] if isinstance(source, Piece) else source, chunker)


def _chunk(source: Iterable[Piece], chunker: _Chunker) -> Iterator[TaskArtifactUpdateEvent]:
    try:
        for piece in source:
            yield from chunker.add(piece)
    except Exception:
        yield from chunker.waiting
        raise
    yield chunker.last()


async def _chunk_async(
    source: AsyncIterable[Piece], chunker: _Chunker
) -> AsyncIterator[TaskArtifactUpdateEvent]:
    try:
        async for piece in source:
            for event in chunker.add(piece):
                yield event
    except Exception:
        for event in chunker.waiting:
            yield event
        raise
    yield chunker.last()


class _Chunker:
    def __init__(
        self,
        *,
        task_id: str,
        context_id: str,
        media_type: str = "",
        filename: str = "",
        chunk_size: int = 65536,
        **artifact_options: Any,
    ) -> None:
        if chunk_size < 1:
            raise ValueError("chunk_size must be at least 1")
        self.waiting: list[TaskArtifactUpdateEvent] = []  # at most one
        self._size = chunk_size
        self._is_text: bool | None = None
        artifact = new_artifact("", **artifact_options)
        artifact.parts[0].media_type, artifact.parts[0].filename = media_type, filename
        self._first = TaskArtifactUpdateEvent(
            task_id=task_id, context_id=context_id, artifact=artifact
        )
        later = TaskArtifactUpdateEvent(task_id=task_id, context_id=context_id, append=True)
        later.artifact.artifact_id = artifact.artifact_id
        self._later = later.SerializeToString()

    def add(self, piece: Piece) -> Iterator[TaskArtifactUpdateEvent]:
        is_text = isinstance(piece, str)
        if not isinstance(piece, Piece):
            raise TypeError(f"expected str or bytes, not {type(piece).__name__}")
        if self._is_text is None:
            self._is_text = is_text
        elif is_text != self._is_text:
            raise TypeError("a source gives either text or bytes, not both")
        content = piece if isinstance(piece, (str, bytes)) else bytes(piece)
        for start in range(0, len(content), self._size):
            event = self._event(content[start : start + self._size])
            ready, self.waiting = self.waiting, [event]
            yield from ready

    def last(self) -> TaskArtifactUpdateEvent:
        media_type = self._first.artifact.parts[0].media_type or "text/"
        is_text = media_type.startswith("text/") if self._is_text is None else self._is_text
        empty = "" if is_text else b""
        event = self.waiting[0] if self.waiting else self._event(empty)
        event.last_chunk = True
        return event

    def _event(self, content: str | bytes) -> TaskArtifactUpdateEvent:
        if self.waiting:
            event = TaskArtifactUpdateEvent.FromString(self._later)
            part = event.artifact.parts.add()
        else:
            event = self._first
            part = event.artifact.parts[0]
        if isinstance(content, str):
            part.text = content
        else:
            part.raw = content
        return event

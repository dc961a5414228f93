"""Cutting content into artifact events."""

from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Iterable, Iterator
from itertools import zip_longest
from typing import Any, overload

from a2a_wire_pb import Artifact, Part, StreamResponse, Task, TaskArtifactUpdateEvent

from ..._codec.schema.options import BigInts
from ..content.messages import new_artifact

Piece = str | bytes | bytearray | memoryview
"""Some of an artifact's text or bytes."""
_BYTES_PER_CHUNK = 65536


@overload
def artifact_chunks(
    source: Piece | Iterable[Piece | None],
    *,
    task_id: str,
    context_id: str,
    artifact_id: str = "",
    name: str = "",
    description: str = "",
    media_type: str = "",
    filename: str = "",
    metadata: Any = None,
    big_ints: BigInts = "refuse",
    chunk_size: int | None = None,
) -> Iterator[TaskArtifactUpdateEvent]: ...
@overload
def artifact_chunks(
    source: AsyncIterable[Piece | None],
    *,
    task_id: str,
    context_id: str,
    artifact_id: str = "",
    name: str = "",
    description: str = "",
    media_type: str = "",
    filename: str = "",
    metadata: Any = None,
    big_ints: BigInts = "refuse",
    chunk_size: int | None = None,
) -> AsyncIterator[TaskArtifactUpdateEvent]: ...
def artifact_chunks(
    source: Piece | Iterable[Piece | None] | AsyncIterable[Piece | None],
    *,
    task_id: str,
    context_id: str,
    artifact_id: str = "",
    name: str = "",
    description: str = "",
    media_type: str = "",
    filename: str = "",
    metadata: Any = None,
    big_ints: BigInts = "refuse",
    chunk_size: int | None = None,
) -> Iterator[TaskArtifactUpdateEvent] | AsyncIterator[TaskArtifactUpdateEvent]:
    """The events that stream text, bytes, or a sync or async iterable of either as one artifact.

    The first event carries `name`, `description` and `metadata`, and its part `media_type` and
    `filename`. A piece longer than `chunk_size` characters or bytes is split. By default bytes are
    split at 64 KiB, and text is not, since some clients take only its last chunk for the answer.

    Each piece of an iterable becomes an event at once, and None is skipped. We cannot know that a
    piece is the last until the iterable ends, so one more, empty event carries `last_chunk`.
    """
    if chunk_size is not None and chunk_size < 1:
        raise ValueError("chunk_size must be at least 1")
    opening = new_artifact(
        Part(media_type=media_type, filename=filename),
        artifact_id=artifact_id,
        name=name,
        description=description,
        metadata=metadata,
        big_ints=big_ints,
    )
    chunker = Chunker(task_id, context_id, opening, chunk_size)
    if isinstance(source, Piece):
        return (event.artifact_update for event in chunker.add(source, is_last=True))
    if isinstance(source, AsyncIterable):
        return _chunks_async(source, chunker)
    return _chunks(source, chunker)


class Chunker:
    """Makes the events of one artifact, each inside the `StreamResponse` that a server sends.

    `opening` is the first event's artifact. Its one part has no content yet.
    """

    def __init__(
        self, task_id: str, context_id: str, opening: Artifact, chunk_size: int | None = None
    ) -> None:
        self._chunk_size = chunk_size
        self._media_type = opening.parts[0].media_type
        self._is_text: bool | None = None
        first, later = StreamResponse(), StreamResponse()
        for event in (first.artifact_update, later.artifact_update):
            event.task_id, event.context_id = task_id, context_id
        first.artifact_update.artifact.CopyFrom(opening)
        later.artifact_update.append = True
        later.artifact_update.artifact.artifact_id = opening.artifact_id
        later.artifact_update.artifact.parts.add()
        self._first: StreamResponse | None = first
        self._later = later.SerializeToString()  # parsing this is quicker than building each event

    def add(self, piece: Piece | None, is_last: bool = False) -> Iterable[StreamResponse]:
        if piece is None:
            return []
        is_text = isinstance(piece, str)
        if not (is_text or isinstance(piece, Piece)):
            raise TypeError(f"expected str or bytes, not {type(piece).__name__}")
        if self._is_text not in (None, is_text):
            raise TypeError("a source gives either text or bytes, not both")
        self._is_text = is_text

        content = piece if isinstance(piece, (str, bytes)) else bytes(piece)
        size = self._chunk_size or (len(content) if is_text else _BYTES_PER_CHUNK)
        if len(content) <= size:
            return [self._event(content, is_last)] if content or is_last else []
        return (
            self._event(content[start : start + size], is_last and start + size >= len(content))
            for start in range(0, len(content), size)
        )

    def add_text_part(self, part: Part) -> StreamResponse:
        """The event for a text part that has a media type, a filename or metadata of its own."""
        event = self._event("", False)
        event.artifact_update.artifact.parts[0].CopyFrom(part)
        return event

    def seal(self) -> StreamResponse:
        """The event that ends the artifact: an empty piece with `last_chunk`."""
        is_text = self._is_text
        if is_text is None:
            is_text = not self._media_type or self._media_type.startswith("text/")
        return self._event("" if is_text else b"", True)

    def _event(self, content: str | bytes, is_last: bool) -> StreamResponse:
        event = StreamResponse.FromString(self._later) if self._first is None else self._first
        update = event.artifact_update
        if isinstance(content, str):
            update.artifact.parts[0].text = content
        else:
            update.artifact.parts[0].raw = content
        if is_last:
            update.last_chunk = True
        self._first = None
        return event


def _chunks(source: Iterable[Piece | None], chunker: Chunker) -> Iterator[TaskArtifactUpdateEvent]:
    for piece in source:
        for event in chunker.add(piece):
            yield event.artifact_update
    yield chunker.seal().artifact_update


async def _chunks_async(
    source: AsyncIterable[Piece | None], chunker: Chunker
) -> AsyncIterator[TaskArtifactUpdateEvent]:
    try:
        async for piece in source:
            for event in chunker.add(piece):
                yield event.artifact_update
    finally:
        if isinstance(source, AsyncGenerator):  # unlike a plain one, it does not close when dropped
            await source.aclose()
    yield chunker.seal().artifact_update


def chunks_between(before: Task, after: Task) -> list[TaskArtifactUpdateEvent] | None:
    """The events that lead from one task's artifacts to the other's, if any events can."""
    ids = [artifact.artifact_id for artifact in after.artifacts]
    known = [artifact.artifact_id for artifact in before.artifacts]
    if ids[: len(known)] != known or len(set(filter(None, ids))) < len(ids):
        return None
    chunks = []
    for old, new in zip_longest(before.artifacts, after.artifacts):
        if old != new:
            chunk = TaskArtifactUpdateEvent(task_id=after.id, context_id=after.context_id)
            added = _added_parts(old.parts[:], new.parts[:]) if old else []
            chunk.artifact.CopyFrom(new)
            if added:
                chunk.append = True
                chunk.artifact.ClearField("parts")
                chunk.artifact.parts.extend(added)
            chunks.append(chunk)
    return chunks


def _added_parts(old: list[Part], new: list[Part]) -> list[Part]:
    """What was appended, or nothing if something else has changed. Stores may join parts."""
    count = len(old)
    if new[:count] == old:
        return new[count:]
    if len(new) < count or new[: count - 1] != old[:-1]:
        return []
    was, now = old[-1], new[count - 1]
    if was.text and now.text.startswith(was.text) and now.text != was.text:
        rest = Part(text=now.text[len(was.text) :])
    elif was.raw and now.raw.startswith(was.raw) and now.raw != was.raw:
        rest = Part(raw=now.raw[len(was.raw) :], filename=now.filename)
    else:
        return []
    if now.HasField("metadata"):
        rest.metadata.CopyFrom(now.metadata)
    return [rest, *new[count:]]

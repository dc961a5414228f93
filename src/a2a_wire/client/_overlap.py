"""Leaving out the chunks that a subscription's snapshot already holds.

A server that stores a chunk and then sends it may open a subscription between the two steps:

    snapshot "one two "      chunks "two ", "three"

The events alone cannot show this, since the agent may really have said "two two". So an artifact's
first chunks are held back while they could be the snapshot's end. Mostly the next chunk rules that
out. If not, the stored task says what follows the snapshot. Where it cannot say, the chunks are
taken as new, as the specification has it, so that nothing is ever lost.
"""

from collections.abc import AsyncGenerator, Awaitable, Callable

from a2a_wire_pb import Artifact, StreamResponse, Task

from .._content.events import ENDING
from .._content.reading import pieces_by_id
from .._protojson.problems import DecodeError
from ..bindings.errors import ProtocolError
from ._errors import TransportError
from ._nested import Nested

_MAX_HELD = 16  # chunks; a server's two steps are never far apart

GetTask = Callable[[], Awaitable[Task]]


async def without_overlap(
    events: AsyncGenerator[StreamResponse, None], get_task: GetTask
) -> AsyncGenerator[StreamResponse, None]:
    """The events of a subscription, less the chunks that repeat its opening snapshot."""
    unchecked: dict[str | int, bytes] = {}  # the snapshot's artifacts that no chunk has followed
    doubt: _Doubt | None = None
    is_first = True
    async with Nested(events) as source:
        async for event in source:
            if is_first:
                is_first, unchecked = False, _contents_of(event.task)
            if not (unchecked or doubt):
                yield event
                continue

            update = event.artifact_update
            key = update.artifact.artifact_id
            if doubt and not (_is_remark(event) or (update.append and key == doubt.artifact_id)):
                for chunk in await doubt.new_chunks(get_task, must_decide=True) or ():
                    yield chunk
                doubt = None
            if (known := unchecked.pop(key, None)) and update.append:
                doubt = _Doubt(key, known)
            if doubt is None or _is_remark(event):
                yield event
                continue

            doubt.hold(event)
            is_last = update.last_chunk or len(doubt.held) == _MAX_HELD
            if (chunks := await doubt.new_chunks(get_task, must_decide=is_last)) is not None:
                doubt = None
                for chunk in chunks:
                    yield chunk
    for chunk in (doubt and await doubt.new_chunks(get_task, must_decide=True)) or ():
        yield chunk


def _contents_of(task: Task) -> dict[str | int, bytes]:
    return {key: content_of(pieces) for key, pieces in pieces_by_id(task.artifacts).items()}


def _is_remark(event: StreamResponse) -> bool:
    return event.HasField("status_update") and event.status_update.status.state not in ENDING


class _Doubt:
    """The first chunks of one artifact, while some of them may be repeats."""

    def __init__(self, artifact_id: str, known: bytes) -> None:
        self.artifact_id = artifact_id
        self.held: list[StreamResponse] = []
        self._known = known  # what the snapshot had
        self._content = b""  # of the held chunks
        self._overlaps = {0: 0}  # for each count of chunks that may be repeats, their size

    def hold(self, event: StreamResponse) -> None:
        self.held.append(event)
        content = content_of([event.artifact_update.artifact])
        self._content += content
        if content and self._known.endswith(self._content):
            self._overlaps[len(self.held)] = len(self._content)

    async def new_chunks(self, get_task: GetTask, must_decide: bool) -> list[StreamResponse] | None:
        """The held chunks that are no repeats, or None if it is too early to tell."""
        if not must_decide and self._content in self._known[:-1]:  # more repeats may follow
            return None
        if len(self._overlaps) == 1:
            return self.held
        try:
            counts = self._counts_that_fit(await get_task())
        except (ProtocolError, TransportError, DecodeError):
            return self.held
        if len(counts) > 1 and not must_decide:
            return None
        return self.held[min(counts, default=0) :]

    def _counts_that_fit(self, task: Task) -> list[int]:
        """How many chunks may be repeats, if the rest is to agree with the stored task."""
        stored = _contents_of(task).get(self.artifact_id, b"")
        may_be_behind = task.status.state not in ENDING
        wholes = {n: self._known + self._content[size:] for n, size in self._overlaps.items()}
        return [
            count
            for count, whole in wholes.items()
            if stored.startswith(whole) or (may_be_behind and whole.startswith(stored))
        ]


def content_of(pieces: list[Artifact]) -> bytes:
    parts = [part for piece in pieces for part in piece.parts]
    return b"".join([part.text.encode() or part.raw or part.url.encode() for part in parts])

"""A task's artifacts, as updates and snapshots change them.

After a resubscribe, the snapshot may lag behind what has already come:

    chunks "one ", "two "      the connection breaks      snapshot "one "

Some servers go on with "two " and "three", and others with "three" alone. So we keep our longer
artifact, and hold back the chunks that follow for as long as they repeat it. If they reach
its end, they were a replay, and the snapshot with those chunks takes its place. If they stray or
stop short, they were new, and are added to ours.

A server may also follow a snapshot that has it all with every chunk from the first. That replay
begins with a chunk that is no append, and its text is held back in the same way. It may be a true
replacement, so the task shows it at once.
"""

from collections.abc import Iterable, Iterator

from a2a_wire_pb import Artifact, Part, TaskArtifactUpdateEvent

from .._content.reading import pieces_by_id, text_of_pieces
from .._protojson.problems import quote
from .drafts import ArtifactDraft
from .transcript import Transcript

Key = str | int  # an artifact's id, or its number among those that have none


class _Entry:
    """What is stored under one id. A snapshot may have several pieces; only the last one grows."""

    __slots__ = ("began_with_append", "earlier", "is_of_earlier_turn", "is_sealed", "last")

    def __init__(self, last: bytes, earlier: tuple[bytes, ...] = ()) -> None:
        self.earlier = earlier
        self.last: bytes | ArtifactDraft = last
        self.is_sealed = self.is_of_earlier_turn = False
        self.began_with_append = True  # its first chunk had the flag, for all that we know

    @classmethod
    def of(cls, pieces: list[Artifact]) -> "_Entry":
        *earlier, last = [piece.SerializeToString() for piece in pieces]
        return cls(last, tuple(earlier))

    def open(self) -> ArtifactDraft:
        if isinstance(self.last, bytes):
            self.last, self.is_of_earlier_turn = ArtifactDraft(self.last), False
        return self.last

    def seal(self) -> None:
        self.last, self.is_sealed = self.last_piece(), True

    def last_piece(self) -> bytes:
        return self.last if isinstance(self.last, bytes) else self.last.serialize()

    def text(self) -> str:
        return text_of_pieces(self.pieces())

    def pieces(self) -> list[Artifact]:
        return [Artifact.FromString(piece) for piece in (*self.earlier, self.last_piece())]


def content_of(pieces: Iterable[Artifact]) -> bytes:
    """All that the parts hold, as bytes that are the same however it was cut into chunks."""
    return b"".join([_bytes_of(part) for piece in pieces for part in piece.parts])


def _bytes_of(part: Part) -> bytes:
    if part.WhichOneof("content") in ("text", "raw"):
        return part.text.encode() or part.raw
    return part.SerializeToString(deterministic=True)


class _Lag:
    """An artifact of which the chunks to come may repeat some, or all."""

    def __init__(self, behind: _Entry | None, length: int, is_shown: bool = False) -> None:
        self.is_shown = is_shown  # whether the task has the held chunks in place of ours
        self.behind = behind
        self.length = length  # of the content that it has, with the held chunks
        self.our_content: bytes | None = None  # read when the first chunk needs it
        self.held: list[bytes] = []


class ArtifactSet:
    """Each method that changes it returns the text that this adds to the transcript."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._entries: dict[Key, _Entry] = {}
        self._lags: dict[Key, _Lag] = {}
        self._from_snapshot: set[Key] = set()  # those that no chunk has followed yet
        self._unnamed = 0  # how many have no id
        self.with_text: set[Key] = set()

    def serialized(self) -> Iterator[bytes]:
        for key, entry in self._entries.items():
            if (lag := self._lags.get(key)) and lag.is_shown:
                entry = _replayed(key, lag)
            yield from entry.earlier
            yield entry.last_piece()

    def begin_follow_up(self) -> None:
        """What we hold is of an earlier turn, so a snapshot that changes it has replaced it."""
        for entry in self._entries.values():
            entry.is_of_earlier_turn = True

    def update(self, event: TaskArtifactUpdateEvent) -> str:
        chunk = event.artifact
        key: Key = chunk.artifact_id
        if not key:
            if not event.HasField("artifact"):
                return ""
            key = self._number_for(event)
        if key in self._from_snapshot:
            self._from_snapshot.remove(key)
            ours = self._entries.get(key)
            if ours and not (ours.is_of_earlier_turn or event.append) and chunk.parts:
                self._lags.setdefault(key, _Lag(None, 0, is_shown=True))
        if key in self._lags:
            return self._update_lagging(key, event)
        entry = self._entries.get(key)
        is_append = event.append
        if entry is None or (not is_append and chunk.parts):
            text = text_of_pieces([chunk])
            ours, entry = entry, _Entry(chunk.SerializeToString())
            self._store(key, entry, text)
            entry.began_with_append = ours.began_with_append if ours else is_append
            if ours and not ours.is_of_earlier_turn:
                text = text.removeprefix(ours.text())
        elif entry.is_sealed and is_append:
            raise ValueError(
                f"artifact {quote(chunk.artifact_id)} got an append after its last chunk"
            )
        else:
            draft = entry.last if type(entry.last) is ArtifactDraft else entry.open()
            if text := draft.merge(chunk):
                self.with_text.add(key)
        if event.last_chunk and not entry.is_sealed:
            entry.seal()
        return text if key == self._transcript.source else self._transcript.artifact_text(text, key)

    def _number_for(self, event: TaskArtifactUpdateEvent) -> int:
        """With no id, an artifact cannot replace another, but a chunk continues the last one."""
        if not self._unnamed or (event.artifact.parts and not event.append):
            self._unnamed += 1
        return self._unnamed - 1

    def _store(self, key: Key, entry: _Entry, text: str) -> None:
        self._entries[key] = entry
        if text:
            self.with_text.add(key)
        else:
            self.with_text.discard(key)

    def _update_lagging(self, key: Key, event: TaskArtifactUpdateEvent) -> str:
        lag, ours = self._lags[key], self._entries[key]
        if event.artifact.parts and not event.append:  # the replay starts from the beginning
            lag.behind, lag.length, lag.held = None, 0, []
        elif lag.behind is None and not (lag.held or ours.began_with_append):
            return self._release(key) + self.update(event)  # a replay would start as ours did
        if lag.our_content is None:
            lag.our_content = content_of(ours.pieces())

        content = content_of([event.artifact])
        expected = lag.our_content[lag.length : lag.length + len(content)]
        lag.length += len(content)
        lag.held.append(event.SerializeToString())
        has_caught_up = lag.length >= len(lag.our_content)
        is_repeat = bool(lag.our_content) and content.startswith(expected)
        if not is_repeat or (event.last_chunk and not has_caught_up):
            return self._release(key)
        if not has_caught_up:
            return ""

        rebuilt = _replayed(key, self._lags.pop(key))
        self._store(key, rebuilt, text := rebuilt.text())
        return self._transcript.artifact_text(text.removeprefix(ours.text()), key)

    def _apply_held(self, lag: _Lag) -> str:
        return "".join([self.update(TaskArtifactUpdateEvent.FromString(e)) for e in lag.held])

    def _release(self, key: Key) -> str:
        return self._apply_held(self._lags.pop(key))

    def release_all(self) -> str:
        """No more chunks will come, so those that are held back were no replay."""
        return "".join([self._release(key) for key in list(self._lags)])

    def take_snapshot(self, artifacts: Iterable[Artifact], has_ended: bool, is_stale: bool) -> str:
        may_lag = is_stale or not has_ended
        theirs = pieces_by_id(artifacts)
        if may_lag:
            self._from_snapshot.update(key for key in theirs if isinstance(key, str))
        missing = [key for key in self._entries if key not in theirs]
        has_others = any(key not in self._entries for key in theirs)
        if missing and theirs and (has_others or not may_lag):
            return self._replace_all(theirs)
        if theirs or is_stale:  # a replay starts over; a bare snapshot may only report the status
            self._lags = {}
        for key in missing:
            self._expect_replay(key, None, 0, may_lag)
        self._unnamed = max(self._unnamed, sum(isinstance(key, int) for key in theirs))
        told = [self._take(key, pieces, may_lag) for key, pieces in theirs.items()]
        return "".join(told)

    def _expect_replay(self, key: Key, behind: _Entry | None, length: int, may_lag: bool) -> None:
        ours = self._entries[key]
        ours.is_sealed = False
        if may_lag and not ours.is_of_earlier_turn and isinstance(key, str):
            self._lags.setdefault(key, _Lag(behind, length))

    def _take(self, key: Key, pieces: list[Artifact], may_lag: bool) -> str:
        ours, entry, text = self._entries.get(key), _Entry.of(pieces), text_of_pieces(pieces)
        if ours is None:
            self._store(key, entry, text)
            return self._transcript.artifact_text(text, key)

        our_pieces = ours.pieces()
        our_content, content = content_of(our_pieces), content_of(pieces)
        is_same = content == our_content
        if (
            may_lag
            and not ours.is_of_earlier_turn
            and not is_same
            and our_content.startswith(content)
        ):
            self._expect_replay(key, entry, len(content), may_lag)
            return ""
        self._store(key, entry, text)
        entry.began_with_append = ours.began_with_append
        entry.is_of_earlier_turn = ours.is_of_earlier_turn and is_same
        if is_same or not ours.is_of_earlier_turn:
            known = text_of_pieces(our_pieces)
            text = "" if known.startswith(text) else text.removeprefix(known)
        return self._transcript.artifact_text(text, key)

    def _replace_all(self, theirs: dict[Key, list[Artifact]]) -> str:
        """The snapshot has other artifacts than we do. It may hold our text under new ids."""
        earlier = {key: entry.text() for key, entry in self._entries.items()}
        earlier_turn = {key for key, entry in self._entries.items() if entry.is_of_earlier_turn}
        told = "\n".join(text for key, text in earlier.items() if text and key not in earlier_turn)
        self._entries, self._lags, self.with_text = {}, {}, set()
        self._unnamed = sum(isinstance(key, int) for key in theirs)
        texts = {key: text_of_pieces(pieces) for key, pieces in theirs.items()}
        for key, pieces in theirs.items():
            self._store(key, _Entry.of(pieces), texts[key])

        whole = "\n".join(filter(None, texts.values()))
        if told and whole.startswith(told):
            self._transcript.source = next(key for key in reversed(texts) if texts[key])
            return whole[len(told) :]
        known, new = set(earlier.values()), []
        for key, text in texts.items():
            if text not in known:
                start = "" if key in earlier_turn else earlier.get(key, "")
                new.append(self._transcript.artifact_text(text.removeprefix(start), key))
        return "".join(new)


def _replayed(key: Key, lag: _Lag) -> _Entry:
    """What the snapshot and the held chunks make of an artifact."""
    replay = ArtifactSet(Transcript())
    if lag.behind:
        replay._entries[key] = lag.behind
    replay._apply_held(lag)
    return replay._entries[key]

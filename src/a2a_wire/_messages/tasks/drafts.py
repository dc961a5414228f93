"""Messages that are still growing.

They are kept as bytes, because protobuf's C backend never frees a value that was overwritten, and a
child message keeps its whole parent alive. `part.text += chunk` would take quadratic memory.
"""

from typing import Any, Generic, TypeVar

from google.protobuf.struct_pb2 import Struct
from google.protobuf.unknown_fields import UnknownFieldSet

from a2a_wire_pb import Artifact, Message, Part, Task

M = TypeVar("M", Artifact, Task)
_EMPTY_PIECES = (Part(text=""), Part(raw=b""))  # in a chunk that only says `last_chunk`


def unknown_bytes(message: Artifact | Message | Part | Task) -> bytes:
    """The binary form of what the schema does not know, which includes what `keep_unknown` kept."""
    if not len(UnknownFieldSet(message)):
        return b""
    rest = type(message).FromString(message.SerializeToString())
    for field, _ in rest.ListFields():
        rest.ClearField(field.name)  # type: ignore[arg-type]
    return rest.SerializeToString()


class Draft(Generic[M]):
    """The latest value of each field of a task or an artifact, and of each key of its metadata."""

    def __init__(self, cls: type[M]) -> None:
        self._cls: type[M] = cls
        self.fields: dict[str, bytes] = {}
        """By name. Each is a serialized message that has only that field."""
        self.metadata: dict[str, bytes] = {}

    def set(self, name: str, value: Any) -> None:
        self.fields[name] = self._cls(**{name: value}).SerializeToString()

    def merge_metadata(self, metadata: Struct) -> None:
        for key, value in metadata.fields.items():
            self.metadata[key] = value.SerializeToString()

    def build(self) -> M:
        message = self._cls.FromString(b"".join(self.fields.values()))
        for key, value in self.metadata.items():
            message.metadata.fields[key].ParseFromString(value)
        return message


class ArtifactDraft(Draft[Artifact]):
    """An artifact that has been appended to. Only its last part can still grow."""

    def __init__(self, serialized: bytes) -> None:
        super().__init__(Artifact)
        self._extensions: dict[str, None] = {}
        self._unknown: dict[bytes, None] = {}  # of the chunks, each once, the latest last
        self._closed: list[bytes] = []  # the parts that can no longer grow
        self._last = Part()  # the last part, less its text or bytes, which are in the buffer
        self._kind: str | None = None  # "text" or "raw", while the last part can grow
        self._has_metadata = False  # of the last part; unknown fields count too
        self._buffer = bytearray()
        start = Artifact.FromString(serialized)
        self._id = start.artifact_id
        self._merge_fields(start, start.ListFields())
        for part in start.parts[:]:
            self._add(part)

    def append(self, chunk: Artifact) -> str:
        """Take in a chunk, and return its text."""
        fields, parts = chunk.ListFields(), chunk.parts[:]
        is_only_parts = len(fields) == 2 and self._id and parts and not len(UnknownFieldSet(chunk))
        if not is_only_parts:
            self._merge_fields(chunk, fields)
        if not parts:
            return ""
        first = parts[0]
        text = first.text
        if self._joins(first, text):
            self._buffer += text.encode() or first.raw
        elif not (first in _EMPTY_PIECES and (self._kind or self._closed)):
            self._add(first)
        if len(parts) == 1:
            return text
        for part in parts[1:]:
            self._add(part)
        return "".join([part.text for part in parts])

    def _merge_fields(self, chunk: Artifact, fields: Any) -> None:
        for field, value in fields:
            if field.name == "metadata":
                self.merge_metadata(value)
            elif field.name == "extensions":
                self._extensions.update(dict.fromkeys(value))
            elif field.name not in ("artifact_id", "parts"):
                self.set(field.name, value)
        if unknown := unknown_bytes(chunk):
            self._unknown.pop(unknown, None)
            self._unknown[unknown] = None

    def _joins(self, part: Part, text: str) -> bool:
        """Whether a chunk's first part continues our last one."""
        if text and len(part.ListFields()) == 1 and not len(UnknownFieldSet(part)):  # a token
            return self._kind == "text" and not self._has_metadata
        last = self._last
        if self._kind is None or part.WhichOneof("content") != self._kind:
            return False
        # Metadata describes the content beside it, and must not spread to any other.
        if part.metadata != last.metadata or unknown_bytes(part) != unknown_bytes(last):
            return False
        if self._kind == "raw" and not part.filename and (part.media_type or self._has_metadata):
            return False  # two unnamed images must stay two
        labels = [pair for pair in part.ListFields() if pair[0].name != self._kind]
        return all(value == getattr(last, field.name) for field, value in labels)

    def _add(self, part: Part) -> None:
        if self._kind:
            self._closed.append(self._last_part())
        kind = part.WhichOneof("content")
        if kind == "text" or kind == "raw":
            self._kind, self._buffer = kind, bytearray(part.text.encode() or part.raw)
            bare = Part.FromString(part.SerializeToString())
            bare.ClearField(kind)
            self._last = Part.FromString(bare.SerializeToString())  # frees the content
            self._has_metadata = bool(bare.metadata.fields or unknown_bytes(bare))
        else:
            self._kind, self._buffer = None, bytearray()
            self._closed.append(part.SerializeToString())

    def _last_part(self) -> bytes:
        buffer = self._buffer
        content = Part(text=buffer.decode()) if self._kind == "text" else Part(raw=bytes(buffer))
        return content.SerializeToString() + self._last.SerializeToString()

    def serialize(self) -> bytes:
        artifact = self.build()
        artifact.artifact_id = self._id
        artifact.extensions.extend(self._extensions)
        for part in [*self._closed, self._last_part()] if self._kind else self._closed:
            artifact.parts.add().MergeFromString(part)
        return artifact.SerializeToString() + b"".join(self._unknown)

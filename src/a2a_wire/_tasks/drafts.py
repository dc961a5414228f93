"""Artifacts and metadata that are still growing.

They are kept outside protobuf messages, because upb never frees a value that was overwritten, and
a child keeps its whole parent alive.
"""

from google.protobuf.struct_pb2 import Struct
from google.protobuf.unknown_fields import UnknownFieldSet

from a2a_wire_pb import Artifact, Message, Part

_EMPTY_PIECES = (Part(text=""), Part(raw=b""))  # what a chunk carries if it only seals
_MAX_TOKEN_BYTES = 400  # longer chunks are too few, and of too many sizes, to remember


def unknown_fields(message: Artifact | Message | Part) -> bytes:
    """The binary form of what the schema does not know, which includes what `keep_unknown` kept."""
    if not len(UnknownFieldSet(message)):
        return b""
    rest = type(message).FromString(message.SerializeToString())
    for field, _ in rest.ListFields():
        rest.ClearField(field.name)  # type: ignore[arg-type]
    return rest.SerializeToString()


class MetadataDraft:
    __slots__ = ("_values",)

    def __init__(self) -> None:
        self._values: dict[str, bytes] = {}

    def merge(self, metadata: Struct) -> None:
        for key, value in metadata.fields.items():
            self._values[key] = value.SerializeToString()

    def write_to(self, metadata: Struct) -> None:
        for key, value in self._values.items():
            metadata.fields[key].ParseFromString(value)


class ArtifactDraft:
    """An artifact that has been appended to. Only its last part can still grow."""

    def __init__(self, serialized: bytes) -> None:
        start = Artifact.FromString(serialized)
        self._name = self._description = ""
        self._extensions = dict.fromkeys(start.extensions)
        self._metadata = MetadataDraft()
        self._unknown: dict[bytes, None] = {}  # of the chunks, each once, the latest last
        self._closed: list[bytes] = []  # the parts that can no longer grow
        self._heads: dict[int, bytes] = {}  # by size: what precedes the text in a bare text chunk
        self._last = Part()  # the last part, less its text or bytes, which are in the buffer
        self._kind: str | None = None  # "text" or "raw", while the last part can grow
        self._is_marked = False  # whether it has metadata or unknown fields
        self._buffer = bytearray()
        for part in start.parts:
            self._add(part)
        start.ClearField("parts")
        start.ClearField("extensions")
        self._start = start.SerializeToString()

    def merge(self, chunk: Artifact) -> str:
        """Take in a chunk, and return its text."""
        # Tokens differ only in their text, and comparing bytes costs less than reading fields.
        wire = chunk.SerializeToString()
        head = self._heads.get(len(wire))
        if head and self._kind == "text" and not self._is_marked and wire.startswith(head):
            encoded = wire[len(head) :]
            self._buffer += encoded
            return encoded.decode()
        text = self._merge_fields(chunk)
        if text and len(wire) < _MAX_TOKEN_BYTES:
            bare = Artifact(artifact_id=chunk.artifact_id, parts=[Part(text=text)])
            if bare.SerializeToString() == wire:
                self._heads[len(wire)] = wire.removesuffix(text.encode())
        return text

    def _merge_fields(self, chunk: Artifact) -> str:
        text = ""
        for field, value in chunk.ListFields():
            name = field.name
            if name == "parts":
                first, *others = value[:]
                text = first.text
                if self._joins(first):
                    self._buffer += text.encode() if self._kind == "text" else first.raw
                elif not (first in _EMPTY_PIECES and (self._kind or self._closed)):
                    self._add(first)
                if others:
                    for part in others:
                        self._add(part)
                    text += "".join([part.text for part in others])
            elif name == "name":
                self._name = value
            elif name == "description":
                self._description = value
            elif name == "metadata":
                self._metadata.merge(value)
            elif name == "extensions":
                self._extensions.update(dict.fromkeys(value))
        if unknown := unknown_fields(chunk):
            self._unknown.pop(unknown, None)
            self._unknown[unknown] = None
        return text

    def _joins(self, part: Part) -> bool:
        """Whether a chunk's first part continues our last one."""
        last = self._last
        if self._kind is None or part.WhichOneof("content") != self._kind:
            return False
        # Metadata describes the content beside it, and must not spread to any other.
        if part.metadata != last.metadata or unknown_fields(part) != unknown_fields(last):
            return False
        if self._kind == "raw" and not part.filename and (part.media_type or self._is_marked):
            return False  # two unnamed images must stay two
        return part.filename in ("", last.filename) and part.media_type in ("", last.media_type)

    def _add(self, part: Part) -> None:
        if self._kind:
            self._closed.append(self._last_part().SerializeToString())
        kind = part.WhichOneof("content")
        if kind == "text" or kind == "raw":
            self._kind = kind
            self._buffer = bytearray(part.text.encode() if kind == "text" else part.raw)
            bare = Part.FromString(part.SerializeToString())
            bare.ClearField(kind)
            self._last = Part.FromString(bare.SerializeToString())  # frees the content
            self._is_marked = bool(bare.metadata.fields or unknown_fields(bare))
        else:
            self._kind, self._buffer = None, bytearray()
            self._closed.append(part.SerializeToString())

    def _last_part(self) -> Part:
        part = Part()
        part.CopyFrom(self._last)
        if self._kind == "text":
            part.text = self._buffer.decode()
        else:
            part.raw = bytes(self._buffer)
        return part

    def serialize(self) -> bytes:
        artifact = Artifact.FromString(self._start)
        artifact.name = self._name or artifact.name
        artifact.description = self._description or artifact.description
        artifact.extensions.extend(self._extensions)
        self._metadata.write_to(artifact.metadata)
        for part in self._closed:
            artifact.parts.add().MergeFromString(part)
        if self._kind:
            artifact.parts.append(self._last_part())
        return artifact.SerializeToString() + b"".join(self._unknown)

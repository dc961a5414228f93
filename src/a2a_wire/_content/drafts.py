"""Artifacts and metadata that are still growing.

They are kept outside protobuf messages, because upb never frees a value that was overwritten, and
a child keeps its whole parent alive.
"""

from google.protobuf.struct_pb2 import Struct

from a2a_wire_pb import Artifact, Part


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
        self._closed: list[bytes] = []
        self.is_sealed = False
        self._heads: dict[int, bytes] = {}  # by size: what precedes the text in a bare text chunk
        self._last = Part()  # the last part, less its text or bytes, which are in the buffer
        self._kind: str | None = None  # "text" or "raw", while the last part can grow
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
        if head and self._kind == "text" and wire.startswith(head):
            encoded = wire[len(head) :]
            self._buffer += encoded
            return encoded.decode()
        text = self._merge_fields(chunk)
        if text and len(wire) < 400:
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
                if not self._joins(first):
                    self._add(first)
                else:
                    self._buffer += text.encode() if self._kind == "text" else first.raw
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
        return text

    def _joins(self, part: Part) -> bool:
        fields = {field.name: value for field, value in part.ListFields()}
        if self._kind not in fields:
            return False
        if len(fields) == 1:
            return True
        if self._kind == "raw" and not part.filename:
            return False  # two unnamed images must stay two
        del fields[self._kind]
        return all(
            not value or value == getattr(self._last, name) for name, value in fields.items()
        )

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
        return artifact.SerializeToString()

"""An extension's value on a message or an artifact (4.6.2)."""

from typing import Any, TypeVar, overload

from google.protobuf.struct_pb2 import Struct

from a2a_wire_pb import Artifact, Message

from .._schema.official import as_ours
from .._schema.options import BigInts
from .free_form import as_type, fill, plain

T = TypeVar("T")


def set_extension(
    holder: Message | Artifact, uri: str, value: Any, *, big_ints: BigInts = "refuse"
) -> None:
    """Put a value under an extension's URI in `metadata`, and list the URI in `extensions`.

    The value is a protobuf message or anything else that `data_part` takes, and replaces an earlier
    one. What cannot be carried raises `EncodeError`, and leaves the holder as it was.
    """
    _require_holder(holder)
    if not uri:
        raise ValueError("an extension needs a URI")
    entry = Struct()
    fill(entry, {uri: value}, big_ints)
    holder.metadata.fields[uri].CopyFrom(entry.fields[uri])
    if uri not in holder.extensions:
        holder.extensions.append(uri)


@overload
def extension_of(holder: Message | Artifact, uri: str) -> Any: ...
@overload
def extension_of(holder: Message | Artifact, uri: str, cls: type[T]) -> T | None: ...
def extension_of(holder: Message | Artifact, uri: str, cls: Any = None) -> Any:
    """The value under an extension's URI in `metadata`, or None if there is none.

    It is plain data, or a `cls`: a protobuf message, a pydantic model or a dataclass. A value that
    does not fit raises `DecodeError`. The URI need not be in `extensions`, which some peers omit.
    """
    _require_holder(holder)
    if uri not in holder.metadata.fields:  # a bare look-up would insert the key
        return None
    value = plain(holder.metadata.fields[uri], "metadata", uri)
    return value if cls is None else as_type(value, cls, "metadata", uri)


def _require_holder(holder: object) -> None:
    if not isinstance(as_ours(holder), (Message, Artifact)):
        raise TypeError(f"expected a Message or an Artifact, not {type(holder).__name__}")

"""The gRPC binding (section 10), without importing gRPC. Its paths are in `OPERATIONS`."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from google.protobuf import json_format
from google.protobuf import message as protobuf
from google.protobuf.any_pb2 import Any as Packed
from google.protobuf.struct_pb2 import Struct
from google.rpc import code_pb2, error_details_pb2, status_pb2  # noqa: F401  (registers the details)

from .._codec.formats import base64
from .._codec.protojson.codec import to_binary, to_dict
from .._codec.protojson.problems import DecodeError, EncodeError
from .._codec.schema.options import ReadOptions, Unpack
from .._codec.schema.shapes import M
from .._messages.content.free_form import fill
from . import _error_bodies
from ._reading import Reader
from .errors import ProtocolError
from .operations import Operation, Request, as_result, look_up

__all__ = [
    "GrpcStatus",
    "read_error",
    "read_request",
    "read_response",
    "write_error",
    "write_response",
]

_DETAILS_KEY = "grpc-status-details-bin"
# A client drops trailers over 8 KiB, error and all. The message is in them twice, and encoded.
_MAX_MESSAGE_BYTES, _MAX_STATUS_BYTES = 600, 4000
_UNPACKABLE = (
    json_format.Error,
    protobuf.DecodeError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    OverflowError,
)


class GrpcStatus(NamedTuple):
    """How a failed call ends: the arguments for a servicer context's `abort`."""

    code: str
    """A name in `grpc.StatusCode`."""
    message: str
    trailing_metadata: tuple[tuple[str, bytes], ...]


def read_request(
    operation: Operation[Any, Any] | str, data: bytes, **options: Unpack[ReadOptions]
) -> Request:
    """Read and validate the request message of an operation, such as "GetTask".

    A bad one raises the `ProtocolError` to answer it with. The options are those of
    `a2a_wire.from_binary`.
    """
    called, reader = look_up(operation), Reader(options)
    reader.refuse_large_request(data)
    try:
        return Request(called.name, reader.from_binary(data, called.request_type))
    except DecodeError as error:
        raise _error_bodies.as_protocol_error(error) from None


def write_response(request: Request, result: protobuf.Message | None) -> bytes:
    """The bytes of a call's result, or of one of its events. They are not validated.

    `result` may be a task, a message or an update itself. For a delete, it may be None.
    """
    return to_binary(as_result(request, result))


def read_response(
    data: bytes, cls: type[M], *, tolerant: bool = False, **options: Unpack[ReadOptions]
) -> M:
    """Read a result or an event as `cls`. The options are those of `jsonrpc.read_response`."""
    return Reader(options, tolerant=tolerant).from_binary(data, cls)


def write_error(error: ProtocolError | DecodeError) -> GrpcStatus:
    """The status to end a call with. Details that gRPC's trailers cannot hold are left out."""
    error = _error_bodies.as_protocol_error(error)
    is_code = error.grpc_status in code_pb2.Code.keys() and error.grpc_status != "OK"  # noqa: SIM118
    code = error.grpc_status if is_code else "UNKNOWN"
    message = error.message.encode(errors="replace")[:_MAX_MESSAGE_BYTES].decode(errors="ignore")
    details = list(filter(None, map(_pack, _error_bodies.details_to_send(error))))
    if error.reason and all(detail.type_url != _error_bodies.ERROR_INFO for detail in details):
        details[:0] = filter(None, [_pack(_error_bodies.error_info(error))])
    status = status_pb2.Status(code=code_pb2.Code.Value(code), message=message)
    for detail in details:
        if status.ByteSize() + detail.ByteSize() <= _MAX_STATUS_BYTES:
            status.details.append(detail)
    return GrpcStatus(code, message, ((_DETAILS_KEY, status.SerializeToString()),))


def read_error(
    code: str, message: str, trailing_metadata: Iterable[tuple[str, Any]] = ()
) -> ProtocolError:
    """The error for a failed call. `code` is a name in `grpc.StatusCode`."""
    details, headers = [], []
    for key, value in trailing_metadata:
        if key == _DETAILS_KEY:
            with suppress(protobuf.DecodeError):
                details = [
                    _unpack(detail) for detail in status_pb2.Status.FromString(value).details
                ]
        elif not key.endswith("-bin"):
            headers.append((key, value))
    # gRPC reports an exception that escaped a handler as UNKNOWN; the JSON bindings say "internal".
    error = _error_bodies.from_status(
        "INTERNAL" if code == "UNKNOWN" and not details else code, message, details
    )
    error.headers = headers
    return error


def _pack(detail: dict[str, Any]) -> Packed | None:
    """A detail in its own binary form if we know that, and otherwise as a Struct."""
    with suppress(*_UNPACKABLE):
        if detail.keys() == {"@type", "@bytes"}:
            return Packed(type_url=detail["@type"], value=base64.decode(detail["@bytes"]))
        if "/google.rpc." in detail["@type"]:
            return json_format.ParseDict(dict(detail), Packed())  # it edits its input
    with suppress(EncodeError):
        packed, struct = Packed(), Struct()
        fill(struct, detail, "string")
        packed.Pack(struct)
        return packed
    return None


def _unpack(detail: Packed) -> dict[str, Any]:
    with suppress(*_UNPACKABLE):
        struct = Struct()
        if detail.Unpack(struct) and "@type" in struct.fields:
            return to_dict(struct)
        return dict(json_format.MessageToDict(detail))
    return {"@type": detail.type_url, "@bytes": base64.encode(detail.value)}

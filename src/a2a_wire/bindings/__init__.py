"""JSON-RPC, HTTP+JSON and gRPC as bytes in and bytes out, for any HTTP library or server."""

from .. import _pickling
from .._messages.content.events import as_stream_response
from . import errors, grpc, headers, jsonrpc, operations, rest
from ._sse import CutStreamError
from ._stream_reader import StreamReader
from .operations import OPERATIONS, Binding, Operation, Request, RequestId, Version

__all__ = [
    "OPERATIONS",
    "Binding",
    "CutStreamError",
    "Operation",
    "Request",
    "RequestId",
    "StreamReader",
    "Version",
    "as_stream_response",
    "errors",
    "grpc",
    "headers",
    "jsonrpc",
    "operations",
    "rest",
]

_pickling.use_public_names(globals())

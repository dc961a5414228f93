"""JSON-RPC, HTTP+JSON and gRPC as bytes in and bytes out, for any HTTP library or server."""

from . import errors, grpc, headers, jsonrpc, rest
from ._operations import OPERATIONS, Operation, Request

__all__ = ["OPERATIONS", "Operation", "Request", "errors", "grpc", "headers", "jsonrpc", "rest"]

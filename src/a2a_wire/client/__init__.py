"""Calling an agent. Needs the `client` extra, and the `grpc` extra for gRPC."""

from .. import _pickling
from ._clients import AsyncClient, Client, Connecting
from ._credentials import Credentials, credentials_for
from ._errors import IncompleteStreamError, TaskTimeoutError, TransportError, UntrustedHostError
from ._options import (
    CallOptions,
    ClientOptions,
    GrpcChannel,
    HttpClient,
    ListOptions,
    RawOptions,
    ResponseInfo,
    SendOptions,
    Timeout,
)

__all__ = [
    "AsyncClient",
    "CallOptions",
    "Client",
    "ClientOptions",
    "Connecting",
    "Credentials",
    "GrpcChannel",
    "HttpClient",
    "IncompleteStreamError",
    "ListOptions",
    "RawOptions",
    "ResponseInfo",
    "SendOptions",
    "TaskTimeoutError",
    "Timeout",
    "TransportError",
    "UntrustedHostError",
    "credentials_for",
]

_pickling.use_public_names(globals())

"""Calling an agent. Needs the `client` extra, and the `grpc` extra for gRPC."""

from ._async_client import AsyncClient, Connecting
from ._client import Client
from ._credentials import Credentials, credentials_for
from ._errors import IncompleteStreamError, TaskTimeoutError, TransportError, UntrustedHostError
from ._types import GrpcChannel, HttpClient, ResponseInfo, Timeout

__all__ = [
    "AsyncClient",
    "Client",
    "Connecting",
    "Credentials",
    "GrpcChannel",
    "HttpClient",
    "IncompleteStreamError",
    "ResponseInfo",
    "TaskTimeoutError",
    "Timeout",
    "TransportError",
    "UntrustedHostError",
    "credentials_for",
]

for _name in __all__:
    if _name != "Timeout":  # an alias has no module of its own
        globals()[_name].__module__ = __name__

"""Calling an agent. Needs the `client` extra, and the `grpc` extra for gRPC."""

from .._extras import needs_extra as _needs_extra

with _needs_extra("client"):
    from ._clients import AsyncClient, Client
from ._errors import IncompleteStreamError, TransportError, UntrustedHostError

__all__ = ["AsyncClient", "Client", "IncompleteStreamError", "TransportError", "UntrustedHostError"]

"""Calling an agent. Needs the `client` extra, and the `grpc` extra for gRPC."""

from ._clients import AsyncClient, Client
from ._errors import IncompleteStreamError, TransportError, UntrustedHostError

__all__ = ["AsyncClient", "Client", "IncompleteStreamError", "TransportError", "UntrustedHostError"]

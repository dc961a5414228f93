"""The types in the clients' signatures. None of them needs httpx or gRPC to be installed."""

import enum
from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol, TypeVar

from google.protobuf.message import Message

Req = TypeVar("Req", bound=Message)
Res = TypeVar("Res", bound=Message)


class _Default(enum.Enum):
    DEFAULT = enum.auto()

    def __repr__(self) -> str:
        return "DEFAULT"


DEFAULT = _Default.DEFAULT
Timeout = float | _Default | None
"""Seconds, or None for no limit. When it is left out, the client's own timeout applies."""


class ResponseInfo(NamedTuple):
    """What came with a response, beside its body."""

    headers: Mapping[str, str]
    """The HTTP headers or the gRPC metadata, found by a name in any case."""
    extensions: list[str]
    """The URIs of the extensions that the agent activated."""


class HttpClient(Protocol):
    """A client of httpx or httpx2: a blocking one for `Client`, an async one for `AsyncClient`."""

    def build_request(self, *args: Any, **kwargs: Any) -> Any: ...
    def send(self, *args: Any, **kwargs: Any) -> Any: ...


class GrpcChannel(Protocol):
    """A `grpc.Channel` for `Client`, or a `grpc.aio.Channel` for `AsyncClient`."""

    def unary_unary(self, *args: Any, **kwargs: Any) -> Any: ...
    def unary_stream(self, *args: Any, **kwargs: Any) -> Any: ...

"""The options and types in the clients' signatures. None needs httpx or gRPC to be installed."""

import enum
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from datetime import datetime
from typing import Any, NamedTuple, Protocol, TypedDict, TypeVar

from google.protobuf.message import Message

import a2a_wire_pb as pb

from .._codec.schema.options import ReadOptions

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


class CallOptions(TypedDict, total=False):
    """The keywords that every method takes."""

    headers: Mapping[str, str] | None
    """Added to the client's, and replace those of the same name. The call shares no cookies."""
    timeout: Timeout
    """Replaces the client's."""
    extensions: Iterable[str]
    """Added to the client's, and to those that `headers` name."""
    on_response: Callable[[ResponseInfo], object] | None
    """Called as each response begins."""


class SendOptions(CallOptions, total=False):
    """The keywords of a send. One that is not None replaces what a whole request says."""

    context_id: str | None
    """The conversation to continue."""
    accepted_output_modes: Iterable[str] | None
    history_length: int | None
    return_immediately: bool | None
    push_config: pb.TaskPushNotificationConfig | None
    metadata: Any
    """Of the request, and not of its message."""


class ListOptions(CallOptions, total=False):
    """The keywords of a listing, which are the fields of `ListTasksRequest`."""

    context_id: str | None
    status: pb.TaskState.ValueType | None
    status_timestamp_after: datetime | None
    history_length: int | None
    include_artifacts: bool | None
    page_size: int | None
    page_token: str | None


class RawOptions(CallOptions, total=False):
    """The keywords of `call`."""

    keep_unknown: bool
    """Switches it on for this call alone."""


class ClientOptions(ReadOptions, total=False):
    """The keywords of a client, with those of `from_json`.

    Here `strict` refuses a card or an answer that has any fault, instead of logging it.
    """

    headers: Mapping[str, str] | None
    """Sent with every request, also as gRPC metadata."""
    extensions: Iterable[str]
    """The URIs of the extensions to use."""
    trust: Iterable[str]
    """Other hosts to which a card or a redirect may lead. `http://host` allows leaving TLS."""
    timeout: Timeout
    """The seconds of silence to put up with; 600 by default, None for no limit."""
    http_client: HttpClient | None
    """Your own httpx or httpx2 client, which stays yours to close."""
    grpc_channel: GrpcChannel | None
    """Your own gRPC channel, likewise."""


class Traffic(NamedTuple):
    """A request, the start of a response, or a piece of a response's body. Nothing is masked."""

    is_sent: bool
    line: str
    headers: Mapping[str, str]
    body: bytes | Message


ANSWER_IDS: ContextVar[set[str] | None] = ContextVar("answer_ids", default=None)
"""For the server: a set that is put here gets the id of each direct answer that a client reads."""

TRAFFIC: ContextVar[Callable[[Traffic], None] | None] = ContextVar("traffic", default=None)
"""For the command: what is set here is shown all that the clients send and receive."""

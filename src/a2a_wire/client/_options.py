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
    """What `on_response` is given about each response."""

    headers: Mapping[str, str]
    """The HTTP headers or the gRPC metadata, found by a name in any case."""
    extensions: list[str]
    """The URIs of the extensions that the agent activated."""


class HttpClient(Protocol):
    """A client of httpx or httpx2: a blocking one for `Client`, an async one for `AsyncClient`."""

    def build_request(self, *args: Any, **kwargs: Any) -> Any:
        """Make a request, as `httpx.Client.build_request` does."""

    def send(self, *args: Any, **kwargs: Any) -> Any:
        """Send a request, as `httpx.Client.send` does."""


class GrpcChannel(Protocol):
    """A `grpc.Channel` for `Client`, or a `grpc.aio.Channel` for `AsyncClient`."""

    def unary_unary(self, *args: Any, **kwargs: Any) -> Any:
        """Make the callable for a method that gives one response, as grpcio's channels do."""

    def unary_stream(self, *args: Any, **kwargs: Any) -> Any:
        """Make the callable for a method that gives a stream, as grpcio's channels do."""


class CallOptions(TypedDict, total=False):
    """The keywords that every method takes."""

    headers: Mapping[str, str] | None
    """Added to the client's, and replace those of the same name. The call shares no cookies."""
    timeout: Timeout
    """Replaces the client's timeout, in seconds. None means no limit."""
    extensions: Iterable[str]
    """The URIs of extensions to use, beside the client's and those that `headers` name."""
    on_response: Callable[[ResponseInfo], object] | None
    """Called as each response begins. A method that follows a task may make several requests."""


class SendOptions(CallOptions, total=False):
    """The keywords of `send_message` and `stream_message`.

    If you pass a whole `SendMessageRequest`, those that are not None replace its fields.
    """

    context_id: str | None
    """The conversation to continue."""
    accepted_output_modes: Iterable[str] | None
    """The media types that you can take, such as "text/plain"."""
    history_length: int | None
    """The most messages of history that a returned task should have."""
    return_immediately: bool | None
    """Return the task as soon as it exists, instead of waiting for it."""
    push_config: pb.TaskPushNotificationConfig | None
    """A webhook to which the agent posts the task's updates."""
    metadata: Any
    """The request's metadata, such as a dict. The message has metadata of its own."""


class ListOptions(CallOptions, total=False):
    """The keywords of a listing, which are the fields of `ListTasksRequest`."""

    context_id: str | None
    """Only the tasks of this conversation."""
    status: pb.TaskState.ValueType | None
    """Only the tasks in this state."""
    status_timestamp_after: datetime | None
    """Only the tasks whose status is this recent. It needs a time zone."""
    history_length: int | None
    """The most messages of history that each task should have."""
    include_artifacts: bool | None
    """By default, agents leave the artifacts out."""
    page_size: int | None
    """The most tasks that one response should have."""
    page_token: str | None
    """The `next_page_token` of an earlier page."""


class RawOptions(CallOptions, total=False):
    """The keywords of `call`."""

    keep_unknown: bool
    """Keep the fields that this schema does not know, in this call alone."""


class ClientOptions(ReadOptions, total=False):
    """The keywords of a client's constructor and of `connect`, with those of `from_json`.

    Here `strict` refuses a card or an answer that has any fault, instead of logging it.
    """

    headers: Mapping[str, str] | None
    """Sent with every request, also as gRPC metadata."""
    extensions: Iterable[str]
    """The URIs of the extensions to use."""
    trust: Iterable[str]
    """Other hosts to which a card or a redirect may lead. `http://host` allows leaving TLS."""
    timeout: Timeout
    """How many seconds the agent may send nothing. 600 by default, and None for no limit."""
    http_client: HttpClient | None
    """Your own httpx or httpx2 client, which stays yours to close."""
    grpc_channel: GrpcChannel | None
    """Your own gRPC channel, which selects gRPC and stays yours to close."""


class Traffic(NamedTuple):
    """A request, the start of a response, or a piece of a response's body. Nothing is masked."""

    is_sent: bool
    line: str
    headers: Mapping[str, str]
    body: bytes | Message


TRAFFIC: ContextVar[Callable[[Traffic], None] | None] = ContextVar("traffic", default=None)
"""For the command: a function that is given all that the clients send and receive."""

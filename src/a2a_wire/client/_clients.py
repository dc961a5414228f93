"""The two clients. Each method is written once, for `AsyncClient`, and `Client` runs it to its end.

A method only builds its request. `_core.py` makes single requests, `_sending.py` sends messages,
and `_follower.py` follows their tasks.
"""

from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Mapping
from copy import deepcopy
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar, overload

import a2a_wire_pb as pb

from .._codec.schema.official import as_ours
from .._codec.schema.options import Unpack
from .._extras import needs_extra
from .._messages.content.events import is_terminal
from .._messages.content.free_form import fill
from .._messages.content.messages import strings, user_message
from ..bindings import OPERATIONS, Binding, Operation, operations
from . import _sending
from ._follower import Events, Follower, Goal
from ._generators import Nested, iterate, run
from ._options import CallOptions, ClientOptions, ListOptions, RawOptions, Req, Res, SendOptions
from ._phases import Progress
from ._repairs import Repairer

if TYPE_CHECKING:
    from ._calls import CallSettings

A = TypeVar("A", bound="AsyncClient")
C = TypeVar("C", bound="Client")
P = ParamSpec("P")
T = TypeVar("T")


class _EitherClient:
    def __init__(
        self,
        url: str,
        binding: Binding = "JSONRPC",
        *,
        version: str = "1.0",
        tenant: str = "",
        **options: Unpack[ClientOptions],
    ) -> None:
        """Call the endpoint at `url` directly, with no card. Usually `connect` is easier.

        Args:
            url: The endpoint. For gRPC, `host:port` means TLS and `http://host:port` plain text.
            binding: "JSONRPC", "HTTP+JSON" or "GRPC".
            version: "1.0", or "0.3" over JSON-RPC.
            tenant: The tenant to name in each request.
            options: See `ClientOptions`.
        """
        with needs_extra("client"):
            from ._core import Core  # httpx takes as long to import as all the rest

        self._core = Core(isinstance(self, AsyncClient), url, binding, version, tenant, options)

    @property
    def card(self) -> pb.AgentCard | None:
        """The card that `connect` found or was given, or the extended one once it is fetched."""
        return self._core.card

    @card.setter
    def card(self, card: pb.AgentCard | None) -> None:
        self._core.card = as_ours(card)

    @property
    def interface(self) -> pb.AgentInterface:
        """The interface in use, with the address that is really called."""
        return self._core.endpoints[0].interface

    def _settings(self, options: CallOptions) -> "CallSettings":
        return self._core.settings.for_call(options)

    async def _fetch(
        self, operation: Operation[Req, Res], params: Req, options: CallOptions
    ) -> Res:
        return await self._core.fetch(operation, params, self._settings(options))

    def _call(self, operation: Operation[Any, Any] | str, params: Any, options: Any) -> Any:
        if isinstance(operation, str):
            if operation not in OPERATIONS:
                names = ", ".join(OPERATIONS)
                raise ValueError(f"{operation!r} is not an operation; use one of {names}")
            operation = OPERATIONS[operation]
        keep_unknown = options.pop("keep_unknown", False)
        core, settings = self._core, self._settings(options).for_one_request(keep_unknown)
        if not operation.streams:
            return core.fetch(operation, params, settings)
        call = core.prepare(operation, deepcopy(params), settings)  # it is sent as it is now
        if operation is operations.SEND_STREAMING_MESSAGE:
            task_id = call.params.message.task_id
        elif operation is operations.SUBSCRIBE_TO_TASK:
            task_id = call.params.id
        else:  # a newer schema's, of which we cannot know when it is complete
            return core.responses(call)
        return _sending.read_stream(
            core, call, Progress(task_id, may_open_interrupted=bool(task_id))
        )


class Connecting(Generic[A]):
    """What `AsyncClient.connect` gives. Await it, or enter it with `async with`."""

    def __init__(self, client: A, discover: Callable[[], Coroutine[Any, Any, None]]) -> None:
        self._client = client
        self._discover = discover

    def __await__(self) -> Generator[Any, None, A]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> A:
        await self._discover()
        return self._client

    async def __aexit__(self, *exception: object) -> None:
        await self._client.aclose()


class AsyncClient(_EitherClient):
    """Calls one agent from async code. `Client` is the blocking one, with the same methods.

        async with AsyncClient.connect(url) as agent:
            print(answer_of(await agent.send_message("Hello")))

    Every method that calls the agent takes the keywords of `CallOptions`. An error that the agent
    reports is raised as a `ProtocolError`, and a failed connection as a `TransportError`.
    """

    @classmethod
    def connect(
        cls: type[A],
        url: str,
        binding: Binding | None = None,
        *,
        card: pb.AgentCard | None = None,
        allow_v03: bool = True,
        credentials: str | Mapping[str, str] | None = None,
        **options: Unpack[ClientOptions],
    ) -> Connecting[A]:
        """Fetch the agent's card, and use the first of its interfaces that works.

        Enter the result with `async with`, or `await` it and call `aclose` later. The arguments are
        those of `Client.connect`.
        """
        client = cls(url, "JSONRPC", version="1.0", tenant="", **options)
        return Connecting(
            client, lambda: client._core.discover(card, binding, allow_v03, credentials)
        )

    async def aclose(self) -> None:
        """Close the connections that this client opened."""
        self._is_closing = True
        if not self._borrowers:
            await self._core.transport.aclose()

    # The server borrows a client for work that may go on after its owner has closed it.
    _borrowers, _is_closing = 0, False

    def _borrow(self) -> None:
        """Put off `aclose` until `_give_back`."""
        self._borrowers += 1

    async def _give_back(self) -> None:
        self._borrowers -= 1
        if self._is_closing:
            await self.aclose()

    async def __aenter__(self: A) -> A:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def send_message(
        self, message: pb.Message | pb.SendMessageRequest | str, **options: Unpack[SendOptions]
    ) -> pb.Task | pb.Message:
        """Send a message. Return the agent's direct answer, or its task once the turn is over.

        The task has then ended or is interrupted; `answer_of` gives its text, or raises if it has
        not completed. With `return_immediately`, the task is returned as the agent first reports
        it. A string is sent as a user's text. See `SendOptions` for the other keywords.

        `timeout` limits the whole wait. A message that may have arrived is never sent again.
        """
        request = _take_send_request(message, options)
        return await _sending.send(self._core, self._settings(options), request)

    def stream_message(
        self, message: pb.Message | pb.SendMessageRequest | str, **options: Unpack[SendOptions]
    ) -> AsyncGenerator[pb.StreamResponse, None]:
        """Send a message, and yield its events until the task ends or is interrupted.

        The message is sent when you start to iterate. Pass the events to a `TaskAssembler` to get
        the text and the task. An agent that cannot stream gives whole tasks instead of updates.

        A broken stream is resumed, and `IncompleteStreamError` is raised if that fails. `timeout`
        limits silence, and not the whole stream. See `SendOptions` for the other keywords.
        """
        request = _take_send_request(message, options)
        return _sending.stream(self._core, self._settings(options), request)

    def subscribe_to_task(
        self, task_id: str, **options: Unpack[CallOptions]
    ) -> AsyncGenerator[pb.StreamResponse, None]:
        """Yield a task, and then its events until it ends or asks a new question.

        It stays through a question that was already open, through `AUTH_REQUIRED`, and through a
        broken connection. `timeout` limits the agent's silence, and not the task's. For a task that
        has already ended, most agents raise `UnsupportedOperationError`; `wait` returns it.
        """
        follower = Follower(self._core, self._settings(options), Goal.SUBSCRIBE, task_id)
        return follower.subscribe(pb.SubscribeToTaskRequest(id=task_id))

    async def wait(
        self,
        task_or_id: pb.Task | str,
        *,
        history_length: int | None = None,
        **options: Unpack[CallOptions],
    ) -> pb.Task:
        """Return a task once it has ended, or is interrupted for input or authorization.

        `timeout` limits the whole wait. Past it, `TaskTimeoutError` is raised and the task goes on.
        """
        task, settings = as_ours(task_or_id), self._settings(options)
        if isinstance(task, pb.Task) and is_terminal(task):
            return task
        task_id = task.id if isinstance(task, pb.Task) else task
        return await Follower(self._core, settings, Goal.WAIT, task_id, history_length).wait()

    async def get_task(
        self, task_id: str, *, history_length: int | None = None, **options: Unpack[CallOptions]
    ) -> pb.Task:
        """Fetch a task as it is now, with at most `history_length` messages of history."""
        request = pb.GetTaskRequest(id=task_id, history_length=history_length)
        return await self._fetch(operations.GET_TASK, request, options)

    def list_tasks(self, **options: Unpack[ListOptions]) -> AsyncGenerator[pb.Task, None]:
        """Yield every task that matches the filters of `ListOptions`, fetching pages as needed."""
        request = _take_list_request(options)
        return self._core.items(operations.LIST_TASKS, request, "tasks", self._settings(options))

    async def list_tasks_page(self, **options: Unpack[ListOptions]) -> pb.ListTasksResponse:
        """Fetch one page of the tasks that match the filters of `ListOptions`."""
        return await self._fetch(operations.LIST_TASKS, _take_list_request(options), options)

    async def cancel_task(
        self, task_id: str, *, metadata: Any = None, **options: Unpack[CallOptions]
    ) -> pb.Task:
        """Ask the agent to stop a task, and return the task as it then is.

        A task that has already ended raises `TaskNotCancelableError`.
        """
        request = pb.CancelTaskRequest(id=task_id)
        if metadata is not None:
            fill(request.metadata, metadata, "refuse")
        return await self._fetch(operations.CANCEL_TASK, request, options)

    async def create_push_config(
        self, config: pb.TaskPushNotificationConfig, **options: Unpack[CallOptions]
    ) -> pb.TaskPushNotificationConfig:
        """Add a webhook to the task that `config.task_id` names, and return it as stored."""
        return await self._fetch(operations.CREATE_PUSH_CONFIG, config, options)

    async def get_push_config(
        self, task_id: str, config_id: str, **options: Unpack[CallOptions]
    ) -> pb.TaskPushNotificationConfig:
        """Fetch one of a task's webhooks."""
        request = pb.GetTaskPushNotificationConfigRequest(task_id=task_id, id=config_id)
        return await self._fetch(operations.GET_PUSH_CONFIG, request, options)

    def list_push_configs(
        self, task_id: str, *, page_size: int = 0, **options: Unpack[CallOptions]
    ) -> AsyncGenerator[pb.TaskPushNotificationConfig, None]:
        """Yield a task's webhooks, fetching pages as needed."""
        request = pb.ListTaskPushNotificationConfigsRequest(task_id=task_id, page_size=page_size)
        settings = self._settings(options)
        return self._core.items(operations.LIST_PUSH_CONFIGS, request, "configs", settings)

    async def delete_push_config(
        self, task_id: str, config_id: str, **options: Unpack[CallOptions]
    ) -> None:
        """Remove one of a task's webhooks."""
        request = pb.DeleteTaskPushNotificationConfigRequest(task_id=task_id, id=config_id)
        await self._fetch(operations.DELETE_PUSH_CONFIG, request, options)

    async def get_extended_card(self, **options: Unpack[CallOptions]) -> pb.AgentCard:
        """Fetch the card that the agent shows to authenticated callers.

        It becomes `card`, unless the call has headers of its own, and so may be another user's.
        """
        request = pb.GetExtendedAgentCardRequest()
        card = await self._fetch(operations.GET_EXTENDED_CARD, request, options)
        if not options.get("headers"):
            self._core.card = card
        return card

    @overload
    def call(
        self,
        operation: Operation[Req, pb.StreamResponse],
        params: Req,
        **options: Unpack[RawOptions],
    ) -> AsyncGenerator[pb.StreamResponse, None]: ...
    @overload
    def call(
        self, operation: Operation[Req, Res], params: Req, **options: Unpack[RawOptions]
    ) -> Coroutine[Any, Any, Res]: ...
    @overload
    def call(self, operation: str, params: Any, **options: Unpack[RawOptions]) -> Any: ...
    def call(
        self, operation: Operation[Any, Any] | str, params: Any, **options: Unpack[RawOptions]
    ) -> Any:
        """Make one request for any operation, and give its response message as it is.

        Await the result, or iterate over it if the operation streams. Nothing waits for a task or
        resumes a stream, and no cookie from an earlier answer is sent.
        """
        return self._call(operation, params, options)


def _blocking(
    method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[Any, P], T]:
    @wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return run(method(self, *args, **kwargs))

    return call


def _iterating(
    method: Callable[Concatenate[Any, P], AsyncGenerator[T, None]],
) -> Callable[Concatenate[Any, P], Generator[T, None, None]]:
    @wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> Generator[T, None, None]:
        return iterate(method(self, *args, **kwargs))

    return call


class Client(_EitherClient):
    """Calls one agent, with the same results and errors over every binding.

        with Client.connect(url) as agent:
            print(answer_of(agent.send_message("Hello")))

    Every method that calls the agent takes the keywords of `CallOptions`. An error that the agent
    reports is raised as a `ProtocolError`, and a failed connection as a `TransportError`.
    """

    @classmethod
    def connect(
        cls: type[C],
        url: str,
        binding: Binding | None = None,
        *,
        card: pb.AgentCard | None = None,
        allow_v03: bool = True,
        credentials: str | Mapping[str, str] | None = None,
        **options: Unpack[ClientOptions],
    ) -> C:
        """Fetch the agent's card, and use the first of its interfaces that works.

        Args:
            url: The agent's base URL, or that of its card.
            binding: "JSONRPC", "HTTP+JSON" or "GRPC", in place of the card's preference.
            card: Use this card instead of fetching one.
            allow_v03: Speak v0.3 if the card offers nothing newer.
            credentials: A token or a key, sent where the card says. See `credentials_for`.
            options: `headers`, `timeout`, `trust` and the others of `ClientOptions`.
        """
        client = cls(url, "JSONRPC", version="1.0", tenant="", **options)
        run(client._core.discover(card, binding, allow_v03, credentials))
        return client

    def close(self) -> None:
        """Close the connections that this client opened."""
        run(self._core.transport.aclose())

    def __enter__(self: C) -> C:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    send_message = _blocking(AsyncClient.send_message)
    stream_message = _iterating(AsyncClient.stream_message)
    subscribe_to_task = _iterating(AsyncClient.subscribe_to_task)
    wait = _blocking(AsyncClient.wait)
    get_task = _blocking(AsyncClient.get_task)
    list_tasks = _iterating(AsyncClient.list_tasks)
    list_tasks_page = _blocking(AsyncClient.list_tasks_page)
    cancel_task = _blocking(AsyncClient.cancel_task)
    create_push_config = _blocking(AsyncClient.create_push_config)
    get_push_config = _blocking(AsyncClient.get_push_config)
    list_push_configs = _iterating(AsyncClient.list_push_configs)
    delete_push_config = _blocking(AsyncClient.delete_push_config)
    get_extended_card = _blocking(AsyncClient.get_extended_card)

    @overload
    def call(
        self,
        operation: Operation[Req, pb.StreamResponse],
        params: Req,
        **options: Unpack[RawOptions],
    ) -> Generator[pb.StreamResponse, None, None]: ...
    @overload
    def call(
        self, operation: Operation[Req, Res], params: Req, **options: Unpack[RawOptions]
    ) -> Res: ...
    @overload
    def call(self, operation: str, params: Any, **options: Unpack[RawOptions]) -> Any: ...
    def call(
        self, operation: Operation[Any, Any] | str, params: Any, **options: Unpack[RawOptions]
    ) -> Any:
        """Make one request for any operation, and give its response message as it is.

        An operation that streams gives an iterator over the raw events. Nothing waits for a task
        or resumes a stream, and no cookie from an earlier answer is sent.
        """
        result = self._call(operation, params, options)
        return iterate(result) if isinstance(result, AsyncGenerator) else run(result)


def card_as_sent(client: Client) -> bytes:
    """For the command, which shows even a card that no client could use."""
    return run(client._core.find_card())


def relay(
    agent: AsyncClient,
    operation: Operation[Any, Any],
    request: Any,
    *,
    context_id: str = "",
    **options: Unpack[CallOptions],
) -> Any:
    """For the gateway: like `call`, but it follows tasks, and makes each answer valid."""
    settings = agent._settings(options).for_one_request(keep_unknown=True)
    core, repairer = agent._core, Repairer(is_for_gateway=True, context_id=context_id)

    async def fetch() -> Any:
        return repairer.repair(await core.fetch(operation, request, settings))

    async def stream() -> Events:
        async with Nested(core.responses(core.prepare(operation, request, settings))) as events:
            async for event in events:
                yield repairer.repair(event)

    if operation is operations.SEND_STREAMING_MESSAGE:
        return _sending.stream(core, settings, request, repairer, keeps_closing_task=True)
    if operation is operations.SUBSCRIBE_TO_TASK:
        follower = Follower(core, settings, Goal.SUBSCRIBE, request.id, repairer=repairer)
        return follower.subscribe(request, refuses_ended_task=True)
    return stream() if operation.streams else fetch()


def _take_send_request(message: Any, options: SendOptions) -> pb.SendMessageRequest:
    """Build the request, and take its keywords out of `options`."""
    message, request = as_ours(message), pb.SendMessageRequest()
    if isinstance(message, pb.SendMessageRequest):
        request.CopyFrom(message)
    elif isinstance(message, (str, pb.Message)):
        request.message.CopyFrom(user_message(message) if isinstance(message, str) else message)
    else:
        raise TypeError(f"expected a string, a Message or a request, not {type(message).__name__}")
    if not options:
        return request
    configuration = request.configuration
    if (context_id := options.pop("context_id", None)) is not None:
        request.message.context_id = context_id
    if (modes := options.pop("accepted_output_modes", None)) is not None:
        configuration.accepted_output_modes[:] = strings(modes)
    if (history_length := options.pop("history_length", None)) is not None:
        configuration.history_length = history_length
    if (return_immediately := options.pop("return_immediately", None)) is not None:
        configuration.return_immediately = return_immediately
    if (push_config := options.pop("push_config", None)) is not None:
        configuration.task_push_notification_config.CopyFrom(as_ours(push_config))
    if (metadata := options.pop("metadata", None)) is not None:
        request.ClearField("metadata")
        fill(request.metadata, metadata, "refuse")
    return request


def _take_list_request(options: Any) -> pb.ListTasksRequest:
    """Build the request, and take its filters out of `options`, even those of a newer schema."""
    names = [name for name in options if name in pb.ListTasksRequest.DESCRIPTOR.fields_by_name]
    filters = {name: options.pop(name) for name in names}
    moment = filters.pop("status_timestamp_after", None)
    request = pb.ListTasksRequest(**filters)
    if moment is not None:
        if moment.utcoffset() is None:  # protobuf would take local time for UTC
            raise ValueError("status_timestamp_after needs a time zone, such as timezone.utc")
        request.status_timestamp_after.FromDatetime(moment)
    return request

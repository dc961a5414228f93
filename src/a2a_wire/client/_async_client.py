"""The async client. Its methods only name their arguments; `_agent.py` does the work."""

from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Iterable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

import a2a_wire_pb as pb

from .._protojson.data import BigInts
from .._protojson.syntax import MAX_BYTES
from ..bindings import Binding, Operation, operations
from . import _requests
from ._base_client import BaseClient
from ._nested import Nested
from ._types import DEFAULT, GrpcChannel, HttpClient, Req, Res, ResponseInfo, Timeout

if TYPE_CHECKING:
    from ._transport import Transport

C = TypeVar("C", bound="AsyncClient")


class Connecting(Generic[C]):
    """What `AsyncClient.connect` gives. Await it, or enter it with `async with`."""

    def __init__(self, client: C, discover: Callable[[], Coroutine[Any, Any, None]]) -> None:
        self._client = client
        self._discover = discover

    def __await__(self) -> Generator[Any, None, C]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> C:
        await self._discover()
        return self._client

    async def __aexit__(self, *exception: object) -> None:
        await self._client.aclose()


class AsyncClient(BaseClient):
    """`Client` for asyncio, with the same methods and options."""

    @classmethod
    def connect(
        cls: type[C],
        url: str,
        binding: Binding | None = None,
        *,
        card: pb.AgentCard | None = None,
        allow_v03: bool = True,
        credentials: str | Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
        extensions: Iterable[str] = (),
        trust: Iterable[str] = (),
        timeout: Timeout = DEFAULT,
        http_client: HttpClient | None = None,
        grpc_channel: GrpcChannel | None = None,
        validate: bool = True,
        strict: bool = False,
        big_ints: BigInts = "refuse",
        max_bytes: int = MAX_BYTES,
        keep_unknown: bool = False,
    ) -> Connecting[C]:
        """Like `Client.connect`. Use the result with `async with`, or `await` it."""
        client = cls(
            url,
            headers=headers,
            extensions=extensions,
            trust=trust,
            timeout=timeout,
            http_client=http_client,
            grpc_channel=grpc_channel,
            validate=validate,
            strict=strict,
            big_ints=big_ints,
            max_bytes=max_bytes,
            keep_unknown=keep_unknown,
        )
        return Connecting(
            client, lambda: client._session.discover(card, binding, allow_v03, credentials)
        )

    def _new_transport(
        self, http_client: HttpClient | None, grpc_channel: GrpcChannel | None
    ) -> "Transport":
        from ._async_transport import AsyncTransport

        return AsyncTransport(http_client, grpc_channel)

    async def aclose(self) -> None:
        """Close the connections that this client opened."""
        await self._session.transport.aclose()

    async def __aenter__(self: C) -> C:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def send_message(
        self,
        message: pb.Message | pb.SendMessageRequest | str,
        *,
        accepted_output_modes: Iterable[str] | None = None,
        history_length: int | None = None,
        return_immediately: bool | None = None,
        push_config: pb.TaskPushNotificationConfig | None = None,
        metadata: Any = None,
        headers: Mapping[str, str] | None = None,
        timeout: Timeout = DEFAULT,
        extensions: Iterable[str] = (),
        on_response: Callable[[ResponseInfo], object] | None = None,
    ) -> pb.Task | pb.Message:
        """Send a message, and wait until its task ends or pauses, or the agent answers directly.

        A string is sent as a user's text. With `return_immediately`, the task is returned as the
        agent first reports it.
        """
        agent = self._agent(headers, timeout, extensions, on_response)
        request = _requests.send(
            message,
            accepted_output_modes,
            history_length,
            return_immediately,
            push_config,
            metadata,
        )
        return await agent.send_message(request)

    async def stream_message(
        self,
        message: pb.Message | pb.SendMessageRequest | str,
        *,
        accepted_output_modes: Iterable[str] | None = None,
        history_length: int | None = None,
        return_immediately: bool | None = None,
        push_config: pb.TaskPushNotificationConfig | None = None,
        metadata: Any = None,
        headers: Mapping[str, str] | None = None,
        timeout: Timeout = DEFAULT,
        extensions: Iterable[str] = (),
        on_response: Callable[[ResponseInfo], object] | None = None,
    ) -> AsyncGenerator[pb.StreamResponse, None]:
        """Send a message, and yield the events as they happen. Iterating sends the message.

        A stream that breaks is resumed, and an agent that cannot stream gives whole tasks.
        """
        agent = self._agent(headers, timeout, extensions, on_response)
        request = _requests.send(
            message,
            accepted_output_modes,
            history_length,
            return_immediately,
            push_config,
            metadata,
        )
        async with Nested(agent.stream_message(request)) as events:
            async for event in events:
                yield event

    async def wait(
        self,
        task_or_id: pb.Task | str,
        *,
        history_length: int | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: Timeout = DEFAULT,
        extensions: Iterable[str] = (),
        on_response: Callable[[ResponseInfo], object] | None = None,
    ) -> pb.Task:
        """Return a task once it has ended or paused.

        Here `timeout` limits the whole wait, and then `TaskTimeoutError` is raised.
        """
        agent = self._agent(headers, timeout, extensions, on_response)
        return await agent.wait(task_or_id, history_length)

    async def get_task(
        self,
        task_id: str,
        *,
        history_length: int | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: Timeout = DEFAULT,
        extensions: Iterable[str] = (),
        on_response: Callable[[ResponseInfo], object] | None = None,
    ) -> pb.Task:
        """Fetch a task as it stands."""
        agent = self._agent(headers, timeout, extensions, on_response)
        request = pb.GetTaskRequest(id=task_id, history_length=history_length)
        return await agent.fetch(operations.GET_TASK, request)

    async def list_tasks(
        self,
        *,
        context_id: str | None = None,
        status: pb.TaskState.ValueType | None = None,
        status_timestamp_after: datetime | None = None,
        history_length: int | None = None,
        include_artifacts: bool | None = None,
        page_size: int | None = None,
        page_token: str | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: Timeout = DEFAULT,
        extensions: Iterable[str] = (),
        on_response: Callable[[ResponseInfo], object] | None = None,
    ) -> AsyncGenerator[pb.Task, None]:
        """Yield every task that matches the filters, fetching pages as needed."""
        agent = self._agent(headers, timeout, extensions, on_response)
        request = _requests.list_tasks(
            context_id,
            status,
            status_timestamp_after,
            history_length,
            include_artifacts,
            page_size,
            page_token,
        )
        async with Nested(agent.list_tasks(request)) as tasks:
            async for task in tasks:
                yield task

    async def list_tasks_page(
        self,
        *,
        context_id: str | None = None,
        status: pb.TaskState.ValueType | None = None,
        status_timestamp_after: datetime | None = None,
        history_length: int | None = None,
        include_artifacts: bool | None = None,
        page_size: int | None = None,
        page_token: str | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: Timeout = DEFAULT,
        extensions: Iterable[str] = (),
        on_response: Callable[[ResponseInfo], object] | None = None,
    ) -> pb.ListTasksResponse:
        """Fetch one page of the tasks that match the filters."""
        agent = self._agent(headers, timeout, extensions, on_response)
        request = _requests.list_tasks(
            context_id,
            status,
            status_timestamp_after,
            history_length,
            include_artifacts,
            page_size,
            page_token,
        )
        return await agent.fetch(operations.LIST_TASKS, request)

    async def cancel_task(
        self,
        task_id: str,
        *,
        metadata: Any = None,
        headers: Mapping[str, str] | None = None,
        timeout: Timeout = DEFAULT,
        extensions: Iterable[str] = (),
        on_response: Callable[[ResponseInfo], object] | None = None,
    ) -> pb.Task:
        """Ask the agent to stop a task."""
        agent = self._agent(headers, timeout, extensions, on_response)
        request = _requests.cancel(task_id, metadata)
        return await agent.fetch(operations.CANCEL_TASK, request)

    async def subscribe_to_task(
        self,
        task_id: str,
        *,
        headers: Mapping[str, str] | None = None,
        timeout: Timeout = DEFAULT,
        extensions: Iterable[str] = (),
        on_response: Callable[[ResponseInfo], object] | None = None,
    ) -> AsyncGenerator[pb.StreamResponse, None]:
        """Yield a task that has not ended, and then its events."""
        agent = self._agent(headers, timeout, extensions, on_response)
        async with Nested(agent.subscribe_to_task(task_id)) as events:
            async for event in events:
                yield event

    async def create_push_config(
        self,
        config: pb.TaskPushNotificationConfig,
        *,
        headers: Mapping[str, str] | None = None,
        timeout: Timeout = DEFAULT,
        extensions: Iterable[str] = (),
        on_response: Callable[[ResponseInfo], object] | None = None,
    ) -> pb.TaskPushNotificationConfig:
        """Add a webhook to the task that `config.task_id` names."""
        agent = self._agent(headers, timeout, extensions, on_response)
        return await agent.fetch(operations.CREATE_PUSH_CONFIG, config)

    async def get_push_config(
        self,
        task_id: str,
        config_id: str,
        *,
        headers: Mapping[str, str] | None = None,
        timeout: Timeout = DEFAULT,
        extensions: Iterable[str] = (),
        on_response: Callable[[ResponseInfo], object] | None = None,
    ) -> pb.TaskPushNotificationConfig:
        """Fetch one of a task's webhooks."""
        agent = self._agent(headers, timeout, extensions, on_response)
        request = pb.GetTaskPushNotificationConfigRequest(task_id=task_id, id=config_id)
        return await agent.fetch(operations.GET_PUSH_CONFIG, request)

    async def list_push_configs(
        self,
        task_id: str,
        *,
        page_size: int = 0,
        headers: Mapping[str, str] | None = None,
        timeout: Timeout = DEFAULT,
        extensions: Iterable[str] = (),
        on_response: Callable[[ResponseInfo], object] | None = None,
    ) -> AsyncGenerator[pb.TaskPushNotificationConfig, None]:
        """Yield a task's webhooks, fetching pages as needed."""
        agent = self._agent(headers, timeout, extensions, on_response)
        async with Nested(agent.list_push_configs(task_id, page_size)) as configs:
            async for config in configs:
                yield config

    async def delete_push_config(
        self,
        task_id: str,
        config_id: str,
        *,
        headers: Mapping[str, str] | None = None,
        timeout: Timeout = DEFAULT,
        extensions: Iterable[str] = (),
        on_response: Callable[[ResponseInfo], object] | None = None,
    ) -> None:
        """Remove one of a task's webhooks."""
        agent = self._agent(headers, timeout, extensions, on_response)
        request = pb.DeleteTaskPushNotificationConfigRequest(task_id=task_id, id=config_id)
        await agent.fetch(operations.DELETE_PUSH_CONFIG, request)

    async def get_extended_card(
        self,
        *,
        headers: Mapping[str, str] | None = None,
        timeout: Timeout = DEFAULT,
        extensions: Iterable[str] = (),
        on_response: Callable[[ResponseInfo], object] | None = None,
    ) -> pb.AgentCard:
        """Fetch the card that the agent shows to authenticated callers."""
        agent = self._agent(headers, timeout, extensions, on_response)
        request = pb.GetExtendedAgentCardRequest()
        return await agent.fetch(operations.GET_EXTENDED_CARD, request)

    @overload
    def call(
        self,
        operation: Operation[Req, pb.StreamResponse],
        params: Req,
        *,
        keep_unknown: bool = False,
        headers: Mapping[str, str] | None = None,
        timeout: Timeout = DEFAULT,
        extensions: Iterable[str] = (),
        on_response: Callable[[ResponseInfo], object] | None = None,
    ) -> AsyncGenerator[pb.StreamResponse, None]: ...

    @overload
    def call(
        self,
        operation: Operation[Req, Res],
        params: Req,
        *,
        keep_unknown: bool = False,
        headers: Mapping[str, str] | None = None,
        timeout: Timeout = DEFAULT,
        extensions: Iterable[str] = (),
        on_response: Callable[[ResponseInfo], object] | None = None,
    ) -> Coroutine[Any, Any, Res]: ...

    @overload
    def call(
        self,
        operation: str,
        params: Any,
        *,
        keep_unknown: bool = False,
        headers: Mapping[str, str] | None = None,
        timeout: Timeout = DEFAULT,
        extensions: Iterable[str] = (),
        on_response: Callable[[ResponseInfo], object] | None = None,
    ) -> Any: ...

    def call(
        self,
        operation: Operation[Any, Any] | str,
        params: Any,
        *,
        keep_unknown: bool = False,
        headers: Mapping[str, str] | None = None,
        timeout: Timeout = DEFAULT,
        extensions: Iterable[str] = (),
        on_response: Callable[[ResponseInfo], object] | None = None,
    ) -> Any:
        """Make one request for any operation, and give its response message as it is.

        Await the result, or iterate over it if the operation streams.
        This suits a gateway: nothing waits for a task or resumes a stream, no cookie from an
        earlier answer is sent, and `keep_unknown` can be switched on for this call alone.
        """
        agent = self._agent(headers, timeout, extensions, on_response).for_relay(keep_unknown)
        operation = _requests.operation(operation)
        if operation.streams:
            return agent.stream(operation, params)
        return agent.fetch(operation, params)

"""The blocking client. Its methods only name their arguments; `_agent.py` does the work."""

from collections.abc import Callable, Generator, Iterable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar, overload

import a2a_wire_pb as pb

from .._protojson.data import BigInts
from .._protojson.syntax import MAX_BYTES
from ..bindings import Binding, Operation, operations
from . import _requests
from ._base_client import BaseClient
from ._blocking import iterate, run
from ._types import DEFAULT, GrpcChannel, HttpClient, Req, Res, ResponseInfo, Timeout

if TYPE_CHECKING:
    from ._transport import Transport

C = TypeVar("C", bound="Client")


class Client(BaseClient):
    """Calls one agent, with the same results and errors over every binding.

    Every method that calls the agent takes these keywords:

    - `headers` are added to the client's, and replace those of the same name.
    - `timeout` replaces the client's.
    - `extensions` are added to the client's, and to those that `headers` name.
    - `on_response` is called with a `ResponseInfo` as each response begins.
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
    ) -> C:
        """Fetch the agent's card, and use the first of its interfaces that works.

        Args:
            url: The agent's base URL, or that of its card.
            binding: "JSONRPC", "HTTP+JSON" or "GRPC", in place of the card's preference.
            card: Use this card instead of fetching one.
            allow_v03: Speak v0.3 if the card offers nothing newer.
            credentials: A token or a key, sent where the card says. See `credentials_for`.
            headers: Sent with every request, also as gRPC metadata.
            extensions: The URIs of the extensions to use.
            trust: Other hosts to which a card or a redirect may lead. `http://host` also allows
                leaving TLS.
            timeout: The seconds of silence to put up with; 600 by default, None for no limit.
            http_client: Your own httpx or httpx2 client, which stays yours to close.
            grpc_channel: Your own gRPC channel, likewise.
            strict: Refuse a card or an answer that has any fault, instead of logging it.
            validate, big_ints, max_bytes, keep_unknown: As for `from_json`.
        """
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
        run(client._session.discover(card, binding, allow_v03, credentials))
        return client

    def _new_transport(
        self, http_client: HttpClient | None, grpc_channel: GrpcChannel | None
    ) -> "Transport":
        from ._sync_transport import SyncTransport

        return SyncTransport(http_client, grpc_channel)

    def close(self) -> None:
        """Close the connections that this client opened."""
        run(self._session.transport.aclose())

    def __enter__(self: C) -> C:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def send_message(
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
        return run(agent.send_message(request))

    def stream_message(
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
    ) -> Generator[pb.StreamResponse, None, None]:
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
        return iterate(agent.stream_message(request))

    def wait(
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
        return run(agent.wait(task_or_id, history_length))

    def get_task(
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
        return run(agent.fetch(operations.GET_TASK, request))

    def list_tasks(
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
    ) -> Generator[pb.Task, None, None]:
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
        return iterate(agent.list_tasks(request))

    def list_tasks_page(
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
        return run(agent.fetch(operations.LIST_TASKS, request))

    def cancel_task(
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
        return run(agent.fetch(operations.CANCEL_TASK, request))

    def subscribe_to_task(
        self,
        task_id: str,
        *,
        headers: Mapping[str, str] | None = None,
        timeout: Timeout = DEFAULT,
        extensions: Iterable[str] = (),
        on_response: Callable[[ResponseInfo], object] | None = None,
    ) -> Generator[pb.StreamResponse, None, None]:
        """Yield a task that has not ended, and then its events."""
        agent = self._agent(headers, timeout, extensions, on_response)
        return iterate(agent.subscribe_to_task(task_id))

    def create_push_config(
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
        return run(agent.fetch(operations.CREATE_PUSH_CONFIG, config))

    def get_push_config(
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
        return run(agent.fetch(operations.GET_PUSH_CONFIG, request))

    def list_push_configs(
        self,
        task_id: str,
        *,
        page_size: int = 0,
        headers: Mapping[str, str] | None = None,
        timeout: Timeout = DEFAULT,
        extensions: Iterable[str] = (),
        on_response: Callable[[ResponseInfo], object] | None = None,
    ) -> Generator[pb.TaskPushNotificationConfig, None, None]:
        """Yield a task's webhooks, fetching pages as needed."""
        agent = self._agent(headers, timeout, extensions, on_response)
        return iterate(agent.list_push_configs(task_id, page_size))

    def delete_push_config(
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
        run(agent.fetch(operations.DELETE_PUSH_CONFIG, request))

    def get_extended_card(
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
        return run(agent.fetch(operations.GET_EXTENDED_CARD, request))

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
    ) -> Generator[pb.StreamResponse, None, None]: ...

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
    ) -> Res: ...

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

        An operation that streams gives an iterator.
        This suits a gateway: nothing waits for a task or resumes a stream, no cookie from an
        earlier answer is sent, and `keep_unknown` can be switched on for this call alone.
        """
        agent = self._agent(headers, timeout, extensions, on_response).for_relay(keep_unknown)
        operation = _requests.operation(operation)
        if operation.streams:
            return iterate(agent.stream(operation, params))
        return run(agent.fetch(operation, params))


def card_as_sent(client: Client) -> bytes:
    """For the command, which shows even a card that no client could use."""
    from ._discovery import find_card

    session = client._session
    return run(find_card(session.transport, session.settings))[0]

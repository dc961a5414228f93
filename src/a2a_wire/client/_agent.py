"""What the methods of both clients do, as coroutines. Importing this needs httpx."""

from collections.abc import AsyncGenerator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import a2a_wire_pb as pb

from .._content.events import is_terminal
from .._protojson.codec import ReadOptions
from .._protojson.data import require_big_ints
from ..bindings import Binding, Operation, as_stream_response, operations
from ..bindings.errors import (
    InvalidAgentResponseError,
    MethodNotFoundError,
    ProtocolError,
    UnsupportedOperationError,
)
from . import _interfaces, _streams
from ._call import Call
from ._errors import IncompleteStreamError, TransportError
from ._hosts import parse_grpc_address, parse_url
from ._nested import Nested
from ._session import Session
from ._settings import CallOptions, Settings
from ._streams import Events
from ._time import deadline_in
from ._transport import Transport
from ._types import HttpClient, Req, Res, Timeout
from ._waiting import Watch

_AT_WORK = (pb.TaskState.TASK_STATE_SUBMITTED, pb.TaskState.TASK_STATE_WORKING)
_MAX_EMPTY_PAGES = 100
_NO_SUCH_ROUTE = (404, 405, 501)


def open_session(
    transport: Transport,
    url: str,
    binding: Binding,
    version: str,
    tenant: str,
    headers: Mapping[str, str] | None,
    extensions: Iterable[str],
    trust: Iterable[str],
    timeout: Timeout,
    http_client: HttpClient | None,
    reading: ReadOptions,
) -> Session:
    _interfaces.require_binding(binding)
    require_big_ints(reading["big_ints"])
    place = parse_grpc_address(url, "https") if binding == "GRPC" else parse_url(url)
    settings = Settings(place, headers, extensions, trust, timeout, http_client, reading)
    return Session(transport, settings, _interfaces.direct(place, binding, version, tenant))


class Agent:
    """A session, with the options of one method call."""

    def __init__(self, session: Session, options: CallOptions) -> None:
        self._session = session
        self._options = options

    def for_relay(self, keep_unknown: bool) -> "Agent":
        return Agent(self._session, self._options.for_relay(keep_unknown))

    async def fetch(self, operation: Operation[Req, Res], params: Req) -> Res:
        return await self._session.fetch(Call(operation, params, self._options))

    def stream(self, operation: Operation[Req, pb.StreamResponse], params: Req) -> Events:
        return _streams.read_once(self._session, Call(operation, params, self._options))

    async def send_message(self, request: pb.SendMessageRequest) -> pb.Task | pb.Message:
        deadline = deadline_in(self._options.silence)
        response = await self.fetch(operations.SEND_MESSAGE, request)
        if response.HasField("message"):
            return response.message
        if not response.HasField("task"):
            raise InvalidAgentResponseError("The answer holds neither a task nor a message")
        task = response.task
        if request.configuration.return_immediately or task.status.state not in _AT_WORK:
            return task
        with _naming_the_task(task.id):
            return await self._watch(
                task.id, _streams.history_length_of(request), deadline
            ).result()

    async def wait(self, task: pb.Task | str, history_length: int | None) -> pb.Task:
        if isinstance(task, pb.Task) and is_terminal(task):
            return task
        task_id = task.id if isinstance(task, pb.Task) else task
        deadline = deadline_in(self._options.silence)
        return await self._watch(task_id, history_length, deadline).result()

    def _watch(self, task_id: str, history_length: int | None, deadline: float | None) -> Watch:
        return Watch(self._session, task_id, history_length, self._options, deadline)

    async def stream_message(self, request: pb.SendMessageRequest) -> Events:
        session, has_events = self._session, False
        if session.can_stream:
            call = Call(operations.SEND_STREAMING_MESSAGE, request, self._options)
            try:
                async with Nested(_streams.read_and_resume(session, call)) as events:
                    async for event in events:
                        has_events = True
                        yield event
                return
            except ProtocolError as error:
                if has_events or not self._refuses_streaming(error, request):
                    raise
        async with Nested(self._send_and_poll(request)) as events:
            async for event in events:
                yield event

    def _refuses_streaming(self, error: ProtocolError, request: pb.SendMessageRequest) -> bool:
        """Whether it was streaming that the agent refused, so that a plain send is its first."""
        if isinstance(error, UnsupportedOperationError):
            # An agent whose card promises streaming means something else by "unsupported".
            return self._session.card is None and not request.message.task_id
        if type(error) is ProtocolError and self._session.endpoints[0].binding == "HTTP+JSON":
            return error.http_status in _NO_SUCH_ROUTE
        return isinstance(error, MethodNotFoundError)

    def subscribe_to_task(self, task_id: str) -> Events:
        if not self._session.can_stream:
            return self._poll(task_id, None, None)
        request = pb.SubscribeToTaskRequest(id=task_id)
        call = Call(operations.SUBSCRIBE_TO_TASK, request, self._options)
        return _streams.read_and_resume(self._session, call)

    async def _send_and_poll(self, request: pb.SendMessageRequest) -> Events:
        response = await self.fetch(operations.SEND_MESSAGE, request)
        task = response.task
        yield as_stream_response(response)
        if task.status.state in _AT_WORK:
            length = _streams.history_length_of(request)
            with _naming_the_task(task.id):
                async with Nested(self._poll(task.id, length, task)) as events:
                    async for event in events:
                        yield event

    async def _poll(self, task_id: str, history_length: int | None, last: pb.Task | None) -> Events:
        async with Nested(self._watch(task_id, history_length, None).changes(last)) as snapshots:
            async for task in snapshots:
                yield as_stream_response(task)

    def list_tasks(self, request: pb.ListTasksRequest) -> AsyncGenerator[pb.Task, None]:
        return self._items(operations.LIST_TASKS, request, "tasks")

    def list_push_configs(
        self, task_id: str, page_size: int
    ) -> AsyncGenerator[pb.TaskPushNotificationConfig, None]:
        request = pb.ListTaskPushNotificationConfigsRequest(task_id=task_id, page_size=page_size)
        return self._items(operations.LIST_PUSH_CONFIGS, request, "configs")

    async def _items(
        self, operation: Operation[Any, Any], request: Any, field: str
    ) -> AsyncGenerator[Any, None]:
        """The items of every page."""
        tokens, empty_pages = {request.page_token}, 0
        while True:
            page = await self.fetch(operation, request)
            items = getattr(page, field)
            for item in items:
                yield item
            if not (token := page.next_page_token):
                return
            empty_pages = 0 if items else empty_pages + 1
            if token in tokens:
                raise InvalidAgentResponseError(
                    "The agent repeats a page token, so the list would never end"
                )
            if empty_pages == _MAX_EMPTY_PAGES:
                raise InvalidAgentResponseError(
                    f"The agent sent {empty_pages} empty pages in a row, and promises more"
                )
            tokens.add(token)
            request.page_token = token


@contextmanager
def _naming_the_task(task_id: str) -> Iterator[None]:
    """Once the agent has taken a message, a failure must not hide which task it became."""
    try:
        yield
    except IncompleteStreamError:
        raise
    except (ProtocolError, TransportError) as error:
        reason = f"the agent took the message, but waiting for its task failed ({error})"
        raise IncompleteStreamError(reason, task_id) from error

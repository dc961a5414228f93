"""A handler that passes every call on to another agent."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import aclosing, contextmanager
from typing import Any, TypeVar

from google.protobuf import message as protobuf

import a2a_wire_pb as pb

from .._content.events import is_interrupted, is_terminal
from .._content.messages import strings
from .._content.new_card import new_card
from .._protojson.problems import DecodeError, EncodeError
from ..bindings import Operation, errors, headers, operations
from ..client import AsyncClient, ResponseInfo, TransportError, UntrustedHostError
from ._call import Call
from ._handler import Handler
from ._mending import Mender, mend_card
from ._results import copy_of, paths_of
from ._user_code import log

Res = TypeVar("Res", bound=protobuf.Message)

# They describe the caller's connection or request, and the gateway makes its own.
_NEVER_FORWARDED = {
    "a2a-version",
    "connection",
    "content-encoding",
    "content-length",
    "content-type",
    "host",
    "transfer-encoding",
}
_FIRST_PAUSE, _GROWTH, _LONGEST_PAUSE = 0.05, 1.5, 2.0  # between two polls, in seconds


class Gateway(Handler):
    """Passes every call on to another agent, whatever binding and version either side speaks.

    Args:
        agent: The agent's URL, an `AsyncClient`, or a function that connects one, such as
            `lambda: AsyncClient.connect(url, headers=...)`. The gateway connects on first use, and
            again after a failure. It closes a client that it connected.
        forward_headers: The caller's headers to pass on, such as "Authorization". By default none
            is, and the agent sees only the client's own credentials.
    """

    keep_unknown = True
    _is_gateway = True

    def __init__(
        self,
        agent: str | AsyncClient | Callable[[], Awaitable[AsyncClient]],
        *,
        forward_headers: Iterable[str] = (),
    ) -> None:
        if not (isinstance(agent, (str, AsyncClient)) or callable(agent)):
            raise TypeError(
                "expected a URL, an AsyncClient or `lambda: AsyncClient.connect(...)`, "
                f"not {type(agent).__name__}"
            )
        self._forwarded = [name.lower() for name in strings(forward_headers)]
        if refused := _NEVER_FORWARDED.intersection(self._forwarded):
            raise ValueError(f"the gateway writes {', '.join(sorted(refused))} itself")
        self._source = agent
        self._client = agent if isinstance(agent, AsyncClient) else None
        self._connecting: asyncio.Task[AsyncClient] | None = None

    async def describe(self) -> pb.AgentCard:
        """The agent's card, less what is true only of the agent's own address."""
        card = (await self._agent()).card
        if card is None:  # the client named an endpoint, so only the agent can say what it lacks
            offered = (await super().describe()).capabilities
            return new_card("Gateway", "Passes calls on to another agent", capabilities=offered)
        return self._own_card(card)

    async def aclose(self) -> None:
        if self._connecting is not None:
            client, connecting = self._client, self._connecting
            self._client = self._connecting = None
            connecting.cancel()
            if client is not None:
                await client.aclose()

    async def send_message(
        self, request: pb.SendMessageRequest, call: Call
    ) -> pb.SendMessageResponse:
        response: pb.SendMessageResponse = await self._fetch(operations.SEND_MESSAGE, request, call)
        return response

    async def stream_message(
        self, request: pb.SendMessageRequest, call: Call
    ) -> AsyncIterator[pb.StreamResponse]:
        async with aclosing(
            self._stream(operations.SEND_STREAMING_MESSAGE, request, call)
        ) as events:
            async for event in events:
                yield event

    async def subscribe_to_task(
        self, request: pb.SubscribeToTaskRequest, call: Call
    ) -> AsyncIterator[pb.StreamResponse]:
        async with aclosing(self._stream(operations.SUBSCRIBE_TO_TASK, request, call)) as events:
            async for event in events:
                yield event

    async def get_task(self, request: pb.GetTaskRequest, call: Call) -> pb.Task:
        return await self._fetch(operations.GET_TASK, request, call)

    async def list_tasks(self, request: pb.ListTasksRequest, call: Call) -> pb.ListTasksResponse:
        return await self._fetch(operations.LIST_TASKS, request, call)

    async def cancel_task(self, request: pb.CancelTaskRequest, call: Call) -> pb.Task:
        return await self._fetch(operations.CANCEL_TASK, request, call)

    async def create_push_config(
        self, request: pb.TaskPushNotificationConfig, call: Call
    ) -> pb.TaskPushNotificationConfig:
        config = await self._fetch(operations.CREATE_PUSH_CONFIG, request, call)
        config.tenant = call.tenant
        return config

    async def get_push_config(
        self, request: pb.GetTaskPushNotificationConfigRequest, call: Call
    ) -> pb.TaskPushNotificationConfig:
        config = await self._fetch(operations.GET_PUSH_CONFIG, request, call)
        config.tenant = call.tenant
        return config

    async def list_push_configs(
        self, request: pb.ListTaskPushNotificationConfigsRequest, call: Call
    ) -> pb.ListTaskPushNotificationConfigsResponse:
        page = await self._fetch(operations.LIST_PUSH_CONFIGS, request, call)
        for config in page.configs:
            config.tenant = call.tenant
        return page

    async def delete_push_config(
        self, request: pb.DeleteTaskPushNotificationConfigRequest, call: Call
    ) -> None:
        await self._fetch(operations.DELETE_PUSH_CONFIG, request, call)

    async def get_extended_card(
        self, request: pb.GetExtendedAgentCardRequest, call: Call
    ) -> pb.AgentCard:
        return self._own_card(await self._fetch(operations.GET_EXTENDED_CARD, request, call))

    async def _fetch(self, operation: Operation[Any, Res], request: Any, call: Call) -> Res:
        with _reported_to_caller():
            response: Res = await self._pass_on(await self._agent(), operation, request, call)
        Mender(call.context_id).mend(response)
        return response

    async def _stream(
        self, operation: Operation[Any, pb.StreamResponse], request: Any, call: Call
    ) -> AsyncGenerator[pb.StreamResponse, None]:
        mender = Mender(call.context_id)
        with _reported_to_caller():
            agent = await self._agent()
            is_old_agent = headers.dialect_of(agent.interface.protocol_version) == "0.3"
            if operation is operations.SUBSCRIBE_TO_TASK and is_old_agent and call.version == "1.0":
                source = self._snapshots(agent, request, call)
            else:
                source = self._pass_on(agent, operation, request, call)
            async with aclosing(source) as events:
                async for event in events:
                    mender.mend(event)
                    yield event

    async def _snapshots(
        self, agent: AsyncClient, request: pb.SubscribeToTaskRequest, call: Call
    ) -> AsyncGenerator[pb.StreamResponse, None]:
        """A v1.0 subscription to a v0.3 task: the task at each change, until it ends or pauses.

        The official v0.3 server stores each chunk once more for every subscriber, which garbles
        the task for good. A v1.0 caller cannot know that it must poll, so the gateway does.
        """
        get = pb.GetTaskRequest(id=request.id, tenant=request.tenant)
        first = last = await self._pass_on(agent, operations.GET_TASK, get, call)
        if is_terminal(first):
            raise errors.UnsupportedOperationError("The task has ended, and has no more events")
        yield pb.StreamResponse(task=first)
        pause = _FIRST_PAUSE
        while not (is_terminal(last) or _has_paused_since(first, last)):
            await asyncio.sleep(pause)
            pause = min(pause * _GROWTH, _LONGEST_PAUSE)
            task = await self._pass_on(agent, operations.GET_TASK, get, call)
            if task != last:
                last = task
                yield pb.StreamResponse(task=task)

    def _pass_on(
        self, agent: AsyncClient, operation: Operation[Any, Any], request: Any, call: Call
    ) -> Any:
        def take_extensions(response: ResponseInfo) -> None:
            call.extensions = [uri for uri in response.extensions if uri in requested]

        requested = headers.read_extensions(call.headers)
        try:
            headers.write(requested)
        except ValueError as error:
            raise errors.InvalidRequestError(str(error)) from None
        return agent.call(
            operation,
            request,
            headers={name: call.headers[name] for name in self._forwarded if name in call.headers},
            extensions=requested,
            on_response=take_extensions,
            keep_unknown=True,
        )

    async def _agent(self) -> AsyncClient:
        """The client. Calls that arrive together share one attempt to connect, and its failure."""
        if self._client is not None:
            return self._client
        if self._connecting is None or self._connecting.done():
            self._connecting = asyncio.create_task(self._connect())
        return await asyncio.shield(self._connecting)

    async def _connect(self) -> AsyncClient:
        source = self._source
        assert not isinstance(source, AsyncClient)
        try:
            if isinstance(source, str):
                self._client = await AsyncClient.connect(source, keep_unknown=True)
            else:
                self._client = await source()
        except (errors.ProtocolError, TransportError, UntrustedHostError, DecodeError) as error:
            raise _unavailable(error) from error  # none is about the caller's request
        return self._client

    def _own_card(self, card: pb.AgentCard) -> pb.AgentCard:
        card = copy_of(card)
        card.ClearField("supported_interfaces")
        card.ClearField("signatures")
        if not self._forwarded:  # a caller's credentials would never reach the agent
            card.ClearField("security_schemes")
            card.ClearField("security_requirements")
            for skill in card.skills:
                skill.ClearField("security_requirements")
        mend_card(card)
        return card


def _has_paused_since(earlier: pb.Task, task: pb.Task) -> bool:
    """The message does not count: servers move a question into the history when it is answered."""
    old, new = earlier.status, task.status
    return is_interrupted(task) and (old.state, old.timestamp) != (new.state, new.timestamp)


def _unavailable(error: Exception) -> errors.ProtocolError:
    log.warning("The agent behind the gateway failed: %s", error)
    return errors.ProtocolError(
        "The connection to the agent behind this gateway failed",
        code=503,  # once a JSON-RPC stream has begun, nothing else can say that it may be resumed
        grpc_status="UNAVAILABLE",
    )


@contextmanager
def _reported_to_caller() -> Iterator[None]:
    """Turn the client's exceptions into protocol errors that do not give the agent's address."""
    try:
        yield
    except (TransportError, UntrustedHostError) as error:
        raise _unavailable(error) from error
    except errors.InvalidAgentResponseError as error:
        if "location" not in error.headers:
            raise
        raise _unavailable(error) from error  # a redirect that cannot be followed, and its target
    except DecodeError as error:
        log.warning("The agent behind the gateway gave an invalid answer: %s", paths_of(error))
        raise errors.InvalidAgentResponseError from error
    except EncodeError as error:
        raise errors.InvalidParamsError(
            f"The agent behind this gateway cannot take the request's {paths_of(error)}"
        ) from error

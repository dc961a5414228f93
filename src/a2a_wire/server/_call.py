"""What a handler knows about the call that it answers."""

import asyncio
from collections.abc import (
    AsyncGenerator,
    Awaitable,
    Callable,
    Coroutine,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from a2a_wire_pb import Message, Role, SendMessageRequest, StreamResponse, Task

from .._codec.schema.official import as_ours
from .._messages.content.events import ANSWERED
from .._messages.content.messages import new_id
from .._telemetry import task_named_by
from ..bindings import Binding, Version
from ..bindings.headers import HeaderMap
from ..client import AsyncClient
from ._user_code import log

if TYPE_CHECKING:
    from ._functions.delegation import Delegations

_LoadContext = Callable[[], Coroutine[None, None, Sequence[tuple[Task, list[tuple[int, int]]]]]]
"""Gives the other tasks of the context, oldest first."""


class Call:
    """One call. `App` makes it; make one yourself to test a handler alone.

    Attributes:
        request: The whole request message, such as a `SendMessageRequest`.
        headers: The HTTP headers or the gRPC metadata, by name in any case.
        tenant: The tenant that the request names, or "".
        task_id: The task that the request names. A message that names none gets a fresh id.
        context_id: The context that the request names. A message that names neither a context nor
            a task gets a fresh id.
        task: The stored task that a message continues, as it was before the message, or None.
        state: An agent function's notes for its task's next turn, as a dict of JSON values. It is
            stored whenever the task is interrupted, and is never sent to anyone.
        owner: Whose call it is, or "" for nobody's. A function's task is its owner's alone.
        extensions: The activated extensions: those that the caller asks for and the card offers.
            The response lists them, so change the list before the first result or event.
        binding: How the call came.
        version: The protocol version that the caller speaks. The messages are always v1.0's.
        scope: The ASGI scope, where middleware leaves what it found, as in `scope["user"]`. Over
            gRPC it holds only "grpc_context", the servicer's context.
    """

    def __init__(
        self,
        request: Any,
        *,
        headers: Mapping[str, str] | Iterable[tuple[bytes, bytes]] = (),
        binding: Binding = "JSONRPC",
        version: Version = "1.0",
        scope: Mapping[str, Any] | None = None,
    ) -> None:
        self.request: Any = (request := as_ours(request))
        self._sent_headers = headers
        self.tenant: str = getattr(request, "tenant", "")
        self.task_id, self.context_id = _ids_of(request)
        self.task: Task | None = None
        self.state: dict[str, Any] = {}
        self._delegations: Delegations | None = None
        self._follow_ups: list[tuple[int, int]] = []
        self._load_context: tuple[_LoadContext, asyncio.AbstractEventLoop] | None = None
        self.extensions: list[str] = []
        self.binding: Binding = binding
        self.version: Version = version
        self.scope: Mapping[str, Any] = scope or {}

    async def conversation(self) -> list[Message]:
        """The context's earlier messages, oldest first, with the agent's artifacts as messages.

        A function that is not async calls `asyncio.run(call.conversation())`.
        """
        tasks = [] if self.task is None else [(self.task, self._follow_ups)]
        if self._load_context is not None:
            load_context, loop = self._load_context
            if loop is asyncio.get_running_loop():
                tasks[:0] = await load_context()
            else:
                tasks[:0] = await asyncio.wrap_future(
                    asyncio.run_coroutine_threadsafe(load_context(), loop)
                )
        return [message for each in tasks for message in _messages_of(*each)]

    def delegate(
        self, agent: AsyncClient | str, message: Message | str
    ) -> AsyncGenerator[StreamResponse, None]:
        """Stream a message to another agent, and give its events, to yield or to fold.

        The message is sent under ids of its own. It starts a new task, unless that agent asked the
        question that this turn answers, or it is a `reply` to a question from this turn. If several
        agents asked, the caller saw one question, and each of the others just gives its own again.

        The other task is cancelled if the function is stopped, or stops reading before that task
        ends or asks. Only an async agent function can delegate, and it needs the `client` extra.

        Args:
            agent: An open client, or the URL of an agent that needs no credentials.
        """
        if self._delegations is None:
            raise RuntimeError("only an agent function can delegate; a Handler uses the client")
        return self._delegations.delegate(agent, message)

    @cached_property
    def headers(self) -> Mapping[str, str]:
        return HeaderMap(self._sent_headers)

    @cached_property
    def owner(self) -> str:
        user = self.scope.get("user")
        if user is None or not getattr(user, "is_authenticated", True):
            return ""
        try:  # two people can share a display name, so only an identity will do
            return "" if user.identity is None else str(user.identity)
        except (AttributeError, NotImplementedError):
            _warn_of_no_identity(type(user).__name__)
            return ""


@cache  # so that it is said once
def _warn_of_no_identity(class_name: str) -> None:
    log.warning("A %s has no `identity`, so its calls have no owner; pass owner=", class_name)


Owner = Callable[[Call], str | Awaitable[str | None] | None]
"""Says whose call it is, or gives None or "" for nobody's. It runs on the event loop."""


def _messages_of(task: Task, follow_ups: list[tuple[int, int]]) -> Iterator[Message]:
    """For each turn: the caller's message, the artifacts, and the agent's closing words.

    `follow_ups` says how many messages and artifacts the task had before each.
    """
    artifacts_before = dict(follow_ups)  # by the message's place in the history
    turns: list[list[Message]] = []
    counts = [0]  # of the artifacts before each turn, and at the end
    for place, message in enumerate(task.history):
        # A task from another store has only its roles to go by, and its artifacts come last.
        if place and (place in artifacts_before or message.role == Role.ROLE_USER):
            counts.append(artifacts_before.get(place, counts[-1]))
        if len(turns) < len(counts):
            turns.append([])
        turns[-1].append(message)
    counts.append(len(task.artifacts))

    for number, (asked, *said) in enumerate(turns):
        yield asked
        if number == len(turns) - 1:
            if task.status.state not in ANSWERED:  # half an answer would pass for a whole one
                return
            if task.status.HasField("message"):
                said = [task.status.message]
            elif task.artifacts[counts[number] :]:
                said = []  # it was progress
        for artifact in task.artifacts[counts[number] : counts[number + 1]]:
            yield Message(
                message_id=artifact.artifact_id,
                context_id=task.context_id,
                task_id=task.id,
                role=Role.ROLE_AGENT,
                parts=artifact.parts,
            )
        yield from said[-1:]


def _ids_of(request: Any) -> tuple[str, str]:
    if not isinstance(request, SendMessageRequest):
        return task_named_by(request), getattr(request, "context_id", "")
    message = request.message
    if message.task_id:
        return message.task_id, message.context_id
    return new_id(), message.context_id or new_id()

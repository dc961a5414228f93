"""What a handler knows about the call that it answers."""

import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import cache, cached_property
from typing import Any

from a2a_wire_pb import (
    CancelTaskRequest,
    GetTaskRequest,
    SendMessageRequest,
    SubscribeToTaskRequest,
)

from ..bindings import Binding, Version
from ..bindings.headers import HeaderMap
from ._task_ids import new_ids
from ._user_code import log


class Call:
    """One call. `App` makes it; make one yourself to test a handler alone.

    Attributes:
        request: The whole request message, such as a `SendMessageRequest`.
        headers: The HTTP headers or the gRPC metadata, by name in any case.
        tenant: The tenant that the request names, or "".
        task_id: The task that the request names. A message that names none gets a fresh id.
        context_id: The context that the request names. A message that names neither a context nor
            a task gets a fresh id.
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
        self.request: Any = request
        self._sent_headers = headers
        self.tenant: str = request.tenant
        self.task_id, self.context_id = _ids_of(request)
        self.extensions: list[str] = []
        self.binding: Binding = binding
        self.version: Version = version
        self.scope: Mapping[str, Any] = scope or {}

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


Owner = Callable[[Call], str | None | Awaitable[str | None]]
"""Says whose call it is, or gives None or "" for nobody's. It runs on the event loop."""


async def identify(call: Call, owner: Owner) -> None:
    name = owner(call)
    if inspect.isawaitable(name):
        name = await name
    if not isinstance(name, str | None):
        raise TypeError(f"owner= must give a string or None, not {type(name).__name__}")
    call.owner = name or ""


def _ids_of(request: Any) -> tuple[str, str]:
    if isinstance(request, SendMessageRequest):
        message = request.message
        if message.task_id:
            return message.task_id, message.context_id
        return new_ids(message.context_id)
    if isinstance(request, (GetTaskRequest, CancelTaskRequest, SubscribeToTaskRequest)):
        return request.id, ""
    return getattr(request, "task_id", ""), getattr(request, "context_id", "")

"""The base class for agents that answer each operation themselves."""

import re
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing
from typing import Any

import a2a_wire_pb as pb

from .._messages.content.events import Event
from .._messages.tasks.assembler import TaskAssembler
from ..bindings import OPERATIONS, errors, operations
from ._call import Call
from ._user_code import outputs_of, result_of

# A method is named after its operation, in snake case. Some have the client's shorter names.
METHOD_NAMES = {
    name: re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", name).lower() for name in OPERATIONS
} | {
    operations.SEND_STREAMING_MESSAGE.name: "stream_message",
    operations.CREATE_PUSH_CONFIG.name: "create_push_config",
    operations.GET_PUSH_CONFIG.name: "get_push_config",
    operations.LIST_PUSH_CONFIGS.name: "list_push_configs",
    operations.DELETE_PUSH_CONFIG.name: "delete_push_config",
    operations.GET_EXTENDED_CARD.name: "get_extended_card",
}


class Handler:
    """The base class for an agent that keeps its own tasks. Pass an instance to `App`.

    Override the operations that the agent offers, and each of the others gives its proper error. A
    method may be async or blocking. It gets a valid request and its `Call`, and raises a
    `ProtocolError` to refuse. Show a task only to its own `call.owner` in its own `call.tenant`.

    `App` has already checked the credentials, version, tenant, extensions and capabilities against
    the card. It validates each result, and applies `historyLength` and `includeArtifacts` to a
    copy. An operation of a newer schema, such as `HoldTask`, goes to the method `hold_task`.
    """

    keep_unknown: bool = False
    """Whether requests keep the fields that this schema does not know."""
    exact_subscriptions: bool = False
    """Set this to promise that `subscribe_to_task` neither skips nor repeats anything.

    That is, it yields the whole task, and then every later event, once and in order. `App` tells
    callers so in a response header, and this library's client then follows a task live, without
    polling. A subclass that overrides `subscribe_to_task` does not inherit the promise.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        names = {"subscribe_to_task", "exact_subscriptions"}
        nearest = next(vars(each) for each in cls.__mro__ if names & vars(each).keys())
        cls.exact_subscriptions = nearest.get("exact_subscriptions", False)

    async def send_message(
        self, request: pb.SendMessageRequest, call: Call
    ) -> pb.Task | pb.Message | pb.SendMessageResponse:
        """Answer with a task or a message. By default, what `stream_message`'s events add up to."""
        if not self._overrides("stream_message"):
            raise errors.UnsupportedOperationError("This agent takes no messages")
        assembler = TaskAssembler()
        async with aclosing(outputs_of(self.stream_message, request, call)) as events:
            async for event in events:
                assembler.apply(event)
        if answer := assembler.task or assembler.message:
            return answer
        raise RuntimeError("the stream ended with no event")

    async def stream_message(
        self, request: pb.SendMessageRequest, call: Call
    ) -> AsyncIterator[Event]:
        """Yield one message, or a task and then its updates. By default, calls `send_message`."""
        yield await result_of(self.send_message, request, call)

    async def get_task(self, request: pb.GetTaskRequest, call: Call) -> pb.Task:
        """Return the task `request.id`, or raise `TaskNotFoundError`."""
        raise errors.TaskNotFoundError("This agent keeps no tasks")

    async def list_tasks(self, request: pb.ListTasksRequest, call: Call) -> pb.ListTasksResponse:
        """Return a page of the caller's tasks that pass the request's filters, newest first."""
        raise errors.UnsupportedOperationError("This agent does not list tasks")

    async def cancel_task(self, request: pb.CancelTaskRequest, call: Call) -> pb.Task:
        """Cancel the task `request.id` and return it, or raise `TaskNotCancelableError`."""
        await self._require_task(call)
        raise errors.TaskNotCancelableError("This agent does not cancel tasks")

    async def subscribe_to_task(
        self, request: pb.SubscribeToTaskRequest, call: Call
    ) -> AsyncIterator[Event]:
        """Yield the task as it is now, and then its updates until it ends."""
        await self._require_task(call)
        raise errors.UnsupportedOperationError("This agent takes no subscriptions")
        yield  # makes this a generator, as an override is

    async def create_push_config(
        self, request: pb.TaskPushNotificationConfig, call: Call
    ) -> pb.TaskPushNotificationConfig:
        """Store a webhook, and return it with an id. Overriding this offers push in the card."""
        raise errors.PushNotificationNotSupportedError

    async def get_push_config(
        self, request: pb.GetTaskPushNotificationConfigRequest, call: Call
    ) -> pb.TaskPushNotificationConfig:
        """Return one of a task's webhooks, or raise `TaskNotFoundError`."""
        raise errors.PushNotificationNotSupportedError

    async def list_push_configs(
        self, request: pb.ListTaskPushNotificationConfigsRequest, call: Call
    ) -> pb.ListTaskPushNotificationConfigsResponse:
        """Return a page of a task's webhooks."""
        raise errors.PushNotificationNotSupportedError

    async def delete_push_config(
        self, request: pb.DeleteTaskPushNotificationConfigRequest, call: Call
    ) -> None:
        """Delete one of a task's webhooks. Deleting it twice is no error."""
        raise errors.PushNotificationNotSupportedError

    async def get_extended_card(
        self, request: pb.GetExtendedAgentCardRequest, call: Call
    ) -> pb.AgentCard:
        """The card for authenticated callers. `App` completes it as it does the public one."""
        raise errors.ExtendedAgentCardNotConfiguredError

    async def describe(self) -> pb.AgentCard:
        """What the handler knows of its card: by default, the capabilities that its methods show.

        `App` asks once. It serves the answer if it was given no card, and otherwise takes from it
        the capabilities that its card leaves unset.
        """
        capabilities = pb.AgentCapabilities(
            streaming=self._overrides("stream_message") or self._overrides("subscribe_to_task"),
            push_notifications=self._overrides("create_push_config"),
            extended_agent_card=self._overrides("get_extended_card"),
        )
        return pb.AgentCard(capabilities=capabilities)

    async def startup(self) -> None:
        """Open what the handler needs. `App` calls this before any other method."""

    async def aclose(self) -> None:
        """Release what the handler holds. `App` calls this when its lifespan ends."""

    # The rest are hooks for this library's own handlers: function agents and gateways.

    _validates_results = False
    """Whether results are valid already, and streams are async generators of our own classes."""
    _card_varies = False
    """Whether the card may change, or differ between callers, so that each call must ask for it."""

    def _set_card(self, card: pb.AgentCard | None) -> None:
        """Receive the card that `App` was given, before `startup`."""

    async def _before_call(self) -> None:
        """Get ready for one call."""

    async def _describe_for(self, headers: Mapping[str, str]) -> pb.AgentCard:
        """`describe`, for the caller who sent these headers."""
        card: pb.AgentCard = await result_of(self.describe)
        return card

    async def _checked_headers(self, call: Call) -> set[str]:
        """The headers whose credentials the handler checks. A call with one needs no owner."""
        return set()

    def _overrides(self, method: str) -> bool:
        return getattr(getattr(self, method), "__func__", None) is not getattr(Handler, method)

    async def _require_task(self, call: Call) -> None:
        await result_of(self.get_task, pb.GetTaskRequest(id=call.task_id, tenant=call.tenant), call)

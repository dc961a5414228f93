"""The base class for agents that answer each operation themselves."""

from collections.abc import AsyncIterator
from contextlib import aclosing

from a2a_wire_pb import (
    AgentCapabilities,
    AgentCard,
    CancelTaskRequest,
    DeleteTaskPushNotificationConfigRequest,
    GetExtendedAgentCardRequest,
    GetTaskPushNotificationConfigRequest,
    GetTaskRequest,
    ListTaskPushNotificationConfigsRequest,
    ListTaskPushNotificationConfigsResponse,
    ListTasksRequest,
    ListTasksResponse,
    Message,
    SendMessageRequest,
    SendMessageResponse,
    SubscribeToTaskRequest,
    Task,
    TaskPushNotificationConfig,
)

from .._content.events import Event
from ..bindings import errors
from ._call import Call
from ._results import assembled, copy_of
from ._user_code import outputs_of, result_of


class Handler:
    """Override the operations that the agent offers. Each of the others gives its proper error.

    A method gets a valid request, and raises a `ProtocolError` to refuse it. `App` has checked the
    version, the tenant, the extensions and the card's capabilities, and it applies `historyLength`
    and `includeArtifacts` to a copy of the result.
    """

    keep_unknown: bool = False
    """Whether requests keep the fields that this schema does not know."""

    async def send_message(
        self, request: SendMessageRequest, call: Call
    ) -> Task | Message | SendMessageResponse:
        """By default, the task or the message that `stream_message` adds up to."""
        if not self._overrides("stream_message"):
            raise errors.UnsupportedOperationError("This agent takes no messages")
        async with aclosing(outputs_of(self.stream_message, request, call)) as events:
            # A handler may go on to change what it has yielded.
            return assembled([copy_of(event) async for event in events])

    async def stream_message(self, request: SendMessageRequest, call: Call) -> AsyncIterator[Event]:
        """Yield one message, or a task and then its updates. By default, `send_message`'s."""
        yield await result_of(self.send_message, request, call)

    async def get_task(self, request: GetTaskRequest, call: Call) -> Task:
        raise errors.TaskNotFoundError("This agent keeps no tasks")

    async def list_tasks(self, request: ListTasksRequest, call: Call) -> ListTasksResponse:
        raise errors.UnsupportedOperationError("This agent does not list tasks")

    async def cancel_task(self, request: CancelTaskRequest, call: Call) -> Task:
        await self._require_task(call)
        raise errors.TaskNotCancelableError("This agent does not cancel tasks")

    async def subscribe_to_task(
        self, request: SubscribeToTaskRequest, call: Call
    ) -> AsyncIterator[Event]:
        """Yield the task as it stands, and then its updates."""
        await self._require_task(call)
        raise errors.UnsupportedOperationError("This agent takes no subscriptions")
        yield  # makes this a generator, as an override is

    async def create_push_config(
        self, request: TaskPushNotificationConfig, call: Call
    ) -> TaskPushNotificationConfig:
        raise errors.PushNotificationNotSupportedError

    async def get_push_config(
        self, request: GetTaskPushNotificationConfigRequest, call: Call
    ) -> TaskPushNotificationConfig:
        raise errors.PushNotificationNotSupportedError

    async def list_push_configs(
        self, request: ListTaskPushNotificationConfigsRequest, call: Call
    ) -> ListTaskPushNotificationConfigsResponse:
        raise errors.PushNotificationNotSupportedError

    async def delete_push_config(
        self, request: DeleteTaskPushNotificationConfigRequest, call: Call
    ) -> None:
        raise errors.PushNotificationNotSupportedError

    async def get_extended_card(
        self, request: GetExtendedAgentCardRequest, call: Call
    ) -> AgentCard:
        """The card for authenticated callers. `App` completes it as it does the public one."""
        raise errors.ExtendedAgentCardNotConfiguredError

    async def describe(self) -> AgentCard:
        """What the handler knows of its card: by default, the capabilities that its methods show.

        `App` asks once. It serves the answer if it was given no card, and otherwise takes from it
        the capabilities that its card leaves unset.
        """
        capabilities = AgentCapabilities(
            streaming=self._overrides("stream_message") or self._overrides("subscribe_to_task"),
            push_notifications=self._overrides("create_push_config"),
            extended_agent_card=self._overrides("get_extended_card"),
        )
        return AgentCard(capabilities=capabilities)

    async def aclose(self) -> None:
        """Release what the handler holds. `App` calls this when the ASGI server shuts down."""

    def _overrides(self, method: str) -> bool:
        return getattr(getattr(self, method), "__func__", None) is not getattr(Handler, method)

    async def _require_task(self, call: Call) -> None:
        await result_of(self.get_task, GetTaskRequest(id=call.task_id, tenant=call.tenant), call)

"""The echo agent with its tasks in SQLite: listing, live subscriptions, cancellation and push.

Run: python examples/sqlite_agent.py [--db tasks.db] [--allow-webhook NETWORK] [PORT]

Each message is worked on in the background, so a task outlives the caller's connection. Whoever
wants its events, the sender included, follows it. A task is saved at every change of status before
anyone hears of that, so a restart loses no finished task; one that was at work then has failed.
The followers are in memory, so this is for one process.
"""

import argparse
import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncGenerator, Coroutine, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import uvicorn

import a2a_wire as a2a
from a2a_wire import Payload, TaskState, push
from a2a_wire.bindings import errors
from a2a_wire.server import AgentFunction, App, Call, Handler, task_events
from agent import card, echo
from sqlite_store import Store

log = logging.getLogger("sqlite_agent")

MAX_WEBHOOKS = 10  # for one task

# Followers share the events, so a slow one holds at most a copy of the task, and delays no other.
Follower = asyncio.Queue[Payload | Exception]


@dataclass
class Work:
    """The work on one message."""

    assembler: a2a.TaskAssembler  # the task, with the chunks that have come since it was saved
    worker: asyncio.Task[None] = field(init=False)
    has_paused: bool = False


def owner_of(call: Call) -> str:
    """Whose tasks a call may see. Starlette's authentication middleware sets the user."""
    return repr((call.tenant, getattr(call.scope.get("user"), "display_name", "")))


async def next_event(follower: Follower) -> Payload:
    news = await follower.get()
    if isinstance(news, Exception):
        raise news  # the app decides what the caller may learn of it
    return news


class SqliteAgent(Handler):
    def __init__(self, function: AgentFunction, path: str, allow: list[str] | None = None) -> None:
        self._function = function
        self._allow = allow or []
        self._store = Store(path)
        self._at_work: dict[str, Work] = {}
        self._followers: dict[str, set[Follower]] = defaultdict(set)
        self._last_delivery: dict[tuple[str, str], asyncio.Task[None]] = {}
        self._background: set[asyncio.Task[None]] = set()
        for owner, task in self._store.at_work():
            task.status.CopyFrom(a2a.new_status(TaskState.TASK_STATE_FAILED, "The agent restarted"))
            self._store.save(owner, task)

    async def send_message(
        self, request: a2a.SendMessageRequest, call: Call
    ) -> a2a.Task | a2a.Message:
        async with aclosing(self.stream_message(request, call)) as events:
            async for event in events:
                if isinstance(event, a2a.Message):
                    return event
                if request.configuration.return_immediately:
                    break
        return self._load(call)

    async def stream_message(
        self, request: a2a.SendMessageRequest, call: Call
    ) -> AsyncGenerator[Payload, None]:
        stored = self._load(call) if request.message.task_id else None
        if call.task_id in self._at_work and not self._at_work[call.task_id].has_paused:
            raise errors.UnsupportedOperationError("The task takes no message now")
        self._stop_work(call.task_id)
        with self._following(call.task_id) as sender:
            work = self._at_work[call.task_id] = Work(a2a.TaskAssembler(stored))
            work.worker = self._spawn(self._run(work, call, stored, sender))
            while True:
                event = await next_event(sender)
                yield event
                if a2a.is_terminal(event) or a2a.is_interrupted(event):
                    return
                if isinstance(event, a2a.Message):  # a direct answer, with no task
                    return

    async def subscribe_to_task(
        self, request: a2a.SubscribeToTaskRequest, call: Call
    ) -> AsyncGenerator[Payload, None]:
        event: Payload = self._load(call)
        if a2a.is_terminal(event):
            raise errors.UnsupportedOperationError("The task has ended")
        with self._following(call.task_id) as follower:
            yield event
            while not a2a.is_terminal(event):
                event = await next_event(follower)
                yield event

    async def get_task(self, request: a2a.GetTaskRequest, call: Call) -> a2a.Task:
        return self._load(call)

    async def list_tasks(self, request: a2a.ListTasksRequest, call: Call) -> a2a.ListTasksResponse:
        return self._store.page(owner_of(call), request)

    async def cancel_task(self, request: a2a.CancelTaskRequest, call: Call) -> a2a.Task:
        task = self._load(call)
        if a2a.is_terminal(task):
            raise errors.TaskNotCancelableError
        self._stop_work(task.id)
        status = a2a.new_status(TaskState.TASK_STATE_CANCELED)
        event = a2a.TaskStatusUpdateEvent(
            task_id=task.id, context_id=task.context_id, status=status
        )
        self._publish(call, a2a.TaskAssembler(task), event)
        return self._load(call)

    async def create_push_config(
        self, request: a2a.TaskPushNotificationConfig, call: Call
    ) -> a2a.TaskPushNotificationConfig:
        self._load(call)
        return self._add_webhook(request, call)

    async def get_push_config(
        self, request: a2a.GetTaskPushNotificationConfigRequest, call: Call
    ) -> a2a.TaskPushNotificationConfig:
        for config, _ in self._store.webhooks(self._load(call).id):
            if config.id == request.id:
                return config
        raise errors.TaskNotFoundError("The task has no such webhook")

    async def list_push_configs(
        self, request: a2a.ListTaskPushNotificationConfigsRequest, call: Call
    ) -> a2a.ListTaskPushNotificationConfigsResponse:
        configs = [config for config, _ in self._store.webhooks(self._load(call).id)]
        return a2a.ListTaskPushNotificationConfigsResponse(configs=configs)

    async def delete_push_config(
        self, request: a2a.DeleteTaskPushNotificationConfigRequest, call: Call
    ) -> None:
        self._store.remove_webhook(self._load(call).id, request.id)

    async def aclose(self) -> None:
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)
        self._store.close()

    def _load(self, call: Call) -> a2a.Task:
        stored = self._store.load(owner_of(call), call.task_id)
        work = self._at_work.get(call.task_id)
        return (work and work.assembler.task) or stored

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)
        return task

    async def _run(self, work: Work, call: Call, stored: a2a.Task | None, sender: Follower) -> None:
        settings = call.request.configuration
        needs_webhook = settings.HasField("task_push_notification_config")
        try:
            async with aclosing(task_events(self._function, call, stored)) as events:
                async for event in events:
                    if needs_webhook and isinstance(event, a2a.Task):
                        self._add_webhook(settings.task_push_notification_config, call)
                        needs_webhook = False
                    self._publish(call, work.assembler, event)
                    work.has_paused = a2a.is_interrupted(event)
        except Exception as error:
            sender.put_nowait(error)
        finally:
            if self._at_work.get(call.task_id) is work:
                del self._at_work[call.task_id]

    def _stop_work(self, task_id: str) -> None:
        if work := self._at_work.pop(task_id, None):
            work.worker.cancel()

    def _publish(self, call: Call, assembler: a2a.TaskAssembler, event: Payload) -> None:
        assembler.apply(event)
        is_chunk = isinstance(event, a2a.TaskArtifactUpdateEvent)
        task = None if is_chunk else assembler.task
        if task is not None:
            self._store.save(owner_of(call), task)
            self._notify(task)
        for follower in self._followers.get(call.task_id, ()):
            follower.put_nowait(event)

    @contextmanager
    def _following(self, task_id: str) -> Iterator[Follower]:
        follower = Follower()
        self._followers[task_id].add(follower)
        try:
            yield follower
        finally:
            self._followers[task_id].discard(follower)
            if not self._followers[task_id]:
                del self._followers[task_id]

    def _add_webhook(
        self, config: a2a.TaskPushNotificationConfig, call: Call
    ) -> a2a.TaskPushNotificationConfig:
        if len(self._store.webhooks(call.task_id)) >= MAX_WEBHOOKS:
            raise errors.InvalidParamsError(f"A task may have {MAX_WEBHOOKS} webhooks")
        config.task_id, config.id = call.task_id, config.id or str(uuid4())
        self._store.add_webhook(config, call.version)
        return config

    def _notify(self, task: a2a.Task) -> None:
        for config, _ in self._store.webhooks(task.id):
            key = (task.id, config.id)
            earlier = self._last_delivery.get(key)
            self._last_delivery[key] = self._spawn(self._deliver(key, task, earlier))

    async def _deliver(
        self, key: tuple[str, str], task: a2a.Task, earlier: asyncio.Task[None] | None
    ) -> None:
        """Post the whole task, which is harmless when it arrives twice, and keep the order."""
        try:
            if earlier:
                await earlier
            for config, version in self._store.webhooks(task.id):
                if config.id == key[1]:  # it may have been deleted meanwhile
                    await push.send_async(config, task, allow=self._allow, version=version)
        except (push.PushError, a2a.EncodeError) as error:
            log.warning("A notification for task %s was not delivered: %s", task.id, error)
        finally:
            if self._last_delivery[key] is asyncio.current_task():
                del self._last_delivery[key]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="An echo agent that keeps its tasks in SQLite.")
    parser.add_argument("--db", default="tasks.db")
    parser.add_argument("--allow-webhook", action="append", metavar="NETWORK")
    parser.add_argument("port", nargs="?", type=int, default=8000)
    arguments = parser.parse_args()
    app = App(SqliteAgent(echo, arguments.db, arguments.allow_webhook), card)
    uvicorn.run(app, host="127.0.0.1", port=arguments.port)

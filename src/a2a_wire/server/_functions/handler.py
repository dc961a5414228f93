"""An agent that is one function, with a store for its tasks."""

import asyncio
import contextvars
import inspect
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from contextlib import aclosing
from typing import TypedDict

import a2a_wire_pb as pb

from ..._codec.schema.options import Unpack
from ..._messages.content.events import TERMINAL, Event
from ...bindings import errors
from ...push._addresses import networks
from .._call import Call
from .._handler import Handler
from .._store.tasks import Store
from .._store.webhooks import Webhooks, new_webhook, remove_webhook
from .._user_code import busy_error, log
from .run import Run, owner_key
from .turn import AgentFunction

_INPUT_REQUIRED = pb.TaskState.TASK_STATE_INPUT_REQUIRED
_DAY = 24 * 3600
_TIDYING_SECONDS = 5  # for the functions that a shutdown cancels


class TaskOptions(TypedDict, total=False):
    """The keywords of `App` that only a function agent takes."""

    store: str | None
    """Such as "sqlite:///tasks.db" or "postgresql://user@host/db". By default, memory."""
    expire_after: float | None
    """Seconds from a task's last status to its deletion: by default a day in memory, else never."""
    max_running: int
    """How many functions may be at work in this process. By default 1,000."""
    max_task_bytes: int
    """A task that grows beyond this fails. By default 64 MiB."""
    max_memory_bytes: int
    """Beyond this, the memory store deletes its oldest tasks. By default 256 MiB."""
    allow_webhooks: Iterable[str]
    """Private addresses and networks that webhooks may have, such as "10.2.0.0/16"."""


class FunctionHandler(Handler):
    exact_subscriptions = True
    _validates_results = True  # so that a bad output can fail its task
    _agent_name = ""

    def __init__(self, function: AgentFunction, **options: Unpack[TaskOptions]) -> None:
        _require_agent_function(function)
        if unknown := options.keys() - TaskOptions.__annotations__.keys():
            raise TypeError(f"App has no option {min(unknown)!r}")
        self._function = function
        self._max_running = options.get("max_running", 1000)
        self._max_task_bytes = options.get("max_task_bytes", 64 * 2**20)
        max_memory_bytes = options.get("max_memory_bytes", 256 * 2**20)
        expire_after = options.get("expire_after")
        if expire_after is None and options.get("store") is None:
            expire_after = _DAY
        limits = (self._max_running, self._max_task_bytes, max_memory_bytes, expire_after)
        if not all(limit is None or limit > 0 for limit in limits):
            raise ValueError("expire_after and each max_ option must be above 0")

        self._store = Store(options.get("store"), max_memory_bytes, expire_after)
        allow = [str(network) for network in networks(options.get("allow_webhooks", ()))]
        self._webhooks = Webhooks(self._store, allow)
        self._runs: dict[Run, asyncio.Task[None]] = {}
        self._upkeep: tuple[asyncio.Task[None], asyncio.Future[None]] | None = None

    def _set_card(self, card: pb.AgentCard | None) -> None:
        self._agent_name = card.name if card else ""

    async def _before_call(self) -> None:
        await self.startup()  # a test client may have a new event loop for each call

    def _overrides(self, method: str) -> bool:
        """Push makes requests to addresses that callers choose, so the card must ask for it."""
        return method != "create_push_config" and super()._overrides(method)

    async def send_message(
        self, request: pb.SendMessageRequest, call: Call
    ) -> pb.SendMessageResponse:
        run = await self._start(call, is_streamed=False)
        try:
            return await run.sender.answer()
        finally:
            run.open_task()  # in case the caller has left

    async def stream_message(
        self, request: pb.SendMessageRequest, call: Call
    ) -> AsyncGenerator[Event, None]:
        run = await self._start(call, is_streamed=True)
        try:
            async with aclosing(run.sender.stream()) as events:
                async for event in events:
                    yield event
        finally:
            run.open_task()

    async def get_task(self, request: pb.GetTaskRequest, call: Call) -> pb.Task:
        return (await self._store.load(call.task_id, owner_key(call)))[1].task

    async def list_tasks(self, request: pb.ListTasksRequest, call: Call) -> pb.ListTasksResponse:
        return await self._store.page(owner_key(call) if call.owner else None, request)

    async def cancel_task(self, request: pb.CancelTaskRequest, call: Call) -> pb.Task:
        await self._save_runs_of(call.task_id)
        if not await self._store.cancel(call.task_id, owner_key(call)):
            raise errors.TaskNotCancelableError("The task has ended")
        return (await self._store.load(call.task_id))[1].task

    async def subscribe_to_task(
        self, request: pb.SubscribeToTaskRequest, call: Call
    ) -> AsyncGenerator[Event, None]:
        record, snapshot = await self._store.load(call.task_id, owner_key(call))
        if record.state in TERMINAL:
            raise errors.UnsupportedOperationError("The task has ended")
        yield snapshot.task
        del snapshot
        async with aclosing(self._store.follow(record.id, record.event_count)) as events:
            async for event in events:
                yield event
                is_question = event.status_update.status.state == _INPUT_REQUIRED
                if is_question and call.version == "0.3":  # where a question is a final event
                    return

    async def create_push_config(
        self, request: pb.TaskPushNotificationConfig, call: Call
    ) -> pb.TaskPushNotificationConfig:
        record = await self._store.record(call.task_id, owner_key(call))
        config, webhook = new_webhook(request, call)
        await self._webhooks.add(webhook, record.event_count)
        return config

    async def get_push_config(
        self, request: pb.GetTaskPushNotificationConfigRequest, call: Call
    ) -> pb.TaskPushNotificationConfig:
        await self._require_task(call)
        for config in await self._webhooks.of(call.task_id):
            if config.id == request.id:
                return config
        raise errors.TaskNotFoundError("The task has no such webhook")

    async def list_push_configs(
        self, request: pb.ListTaskPushNotificationConfigsRequest, call: Call
    ) -> pb.ListTaskPushNotificationConfigsResponse:
        await self._require_task(call)
        configs = await self._webhooks.of(call.task_id)
        return pb.ListTaskPushNotificationConfigsResponse(configs=configs)

    async def delete_push_config(
        self, request: pb.DeleteTaskPushNotificationConfigRequest, call: Call
    ) -> None:
        await self._require_task(call)
        await remove_webhook(self._store, call.task_id, request.id)

    async def _require_task(self, call: Call) -> None:
        await self._store.record(call.task_id, owner_key(call))

    async def _start(self, call: Call, is_streamed: bool) -> Run:
        if call.request.message.task_id:
            await self._save_runs_of(call.task_id)
        if not await self._store.make_room() or len(self._runs) >= self._max_running:
            raise busy_error()
        run = Run(self._store, call, self._max_task_bytes, is_streamed)
        self._runs[run] = asyncio.create_task(self._work(run))
        return run

    async def _work(self, run: Run) -> None:
        try:
            await run.work(self._function)
        finally:
            run.thread.when_idle(lambda: self._runs.pop(run))

    async def _save_runs_of(self, task_id: str) -> None:
        """Before a task is taken from a function of this process, keep all that it has given."""
        for run in list(self._runs):
            if run.call.task_id == task_id:
                await run.save()

    async def startup(self) -> None:
        """Open the store, unless it is open on this event loop."""
        loop, upkeep = asyncio.get_running_loop(), self._upkeep
        if upkeep is None or upkeep[0].done() or upkeep[0].get_loop() is not loop:
            opened = loop.create_future()
            # In an empty context, or it would belong to the first request's trace.
            task = contextvars.Context().run(loop.create_task, self._keep_up(opened))
            self._upkeep = upkeep = task, opened
        await asyncio.shield(upkeep[1])

    async def aclose(self) -> None:
        if self._upkeep is not None and self._upkeep[0].cancel():
            await asyncio.wait([self._upkeep[0]])

    async def _keep_up(self, opened: asyncio.Future[None]) -> None:
        """Hold the store open until this is cancelled, by `aclose` or by the event loop's end."""
        store, jobs = self._store, []
        try:
            await store.open()
            opened.set_result(None)
            for job in (*store.jobs(), self._webhooks.deliver):
                jobs.append(asyncio.create_task(_despite_errors(job)))
            await asyncio.wait(jobs)
        except Exception as error:
            opened.set_exception(error)
        finally:
            opened.cancel()
            await self._stop_runs()
            for task in jobs:
                task.cancel()
            await asyncio.gather(*jobs, return_exceptions=True)
            await store.database.close()

    async def _stop_runs(self) -> None:
        loop = asyncio.get_running_loop()
        runs = {run: task for run, task in self._runs.copy().items() if task.get_loop() is loop}
        for run in runs:
            run.abort()
        await asyncio.gather(*(run.save() for run in runs))
        if runs:
            await asyncio.wait(runs.values(), timeout=_TIDYING_SECONDS)


async def _despite_errors(job: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            return await job()
        except Exception:
            log.exception("The store's upkeep failed, and will be tried again")
        await asyncio.sleep(1)


def _require_agent_function(function: AgentFunction) -> None:
    try:
        if inspect.isclass(function):
            raise TypeError("this is a class")
        inspect.signature(function).bind("message", "call")
    except TypeError as error:
        raise TypeError(
            f"a handler is a function of (message, call), or an instance of Handler: {error}"
        ) from None

"""An agent that is one function, with a store for its tasks."""

import asyncio
import contextvars
import inspect
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Iterable
from contextlib import aclosing, closing
from functools import partial
from typing import TypedDict, TypeVar

import a2a_wire_pb as pb

from ..._codec.schema.options import Unpack
from ..._messages.content.events import TERMINAL, Event
from ...bindings import errors
from ...push._addresses import networks
from .._call import Call
from .._cards import names_a_webhook
from .._handler import Handler
from .._store.deliveries import Deliveries
from .._store.opening import database_at, open_with_tables
from .._store.records import key_of
from .._store.tasks import STOPPED, Store
from .._store.upkeep import Upkeep
from .._store.webhooks import Webhooks
from .._user_code import CallThread, busy_error, log
from .claims import Claim, claim_new_task, claim_stored_task, has_message, owner_key
from .outputs import AgentFunction
from .run import Run
from .sender import Sender

T = TypeVar("T")
_INPUT_REQUIRED = pb.TaskState.TASK_STATE_INPUT_REQUIRED
_DAY = 24 * 3600
_TIDYING_SECONDS = 5  # for the functions that a shutdown cancels
_NOT_IN_MEMORY = (
    "A message continues task %r, which is not in this process's memory. With several workers, or "
    "to outlast a restart, pass store= to App."
)


class TaskOptions(TypedDict, total=False):
    """The keywords of `App` that only a function agent takes."""

    store: str | None
    """Such as "sqlite:///tasks.db" or "postgresql://user@host/db". By default, memory."""
    expire_after: float | None
    """Seconds from a task's last status to its deletion: by default a day in memory, else never."""
    shutdown_seconds: float
    """How long running functions may go on at a shutdown: by default 20 with a store, else 0."""
    max_running: int
    """How many functions may be running in this process. By default 1,000."""
    max_task_bytes: int
    """A task that grows beyond this fails. By default 64 MiB."""
    max_memory_bytes: int
    """Beyond this, the memory store deletes its oldest tasks. By default 256 MiB."""
    allow_webhooks: Iterable[str]
    """Private addresses and networks that webhooks may have, such as "10.2.0.0/16"."""


class FunctionHandler(Handler):
    exact_subscriptions = True
    _validates_results = True  # so that a bad output can fail its task

    def __init__(
        self, function: AgentFunction, agent_name: str, /, **options: Unpack[TaskOptions]
    ) -> None:
        _require_agent_function(function)
        if unknown := options.keys() - TaskOptions.__annotations__.keys():
            raise TypeError(f"App has no option {min(unknown)!r}")
        self._function, self._agent_name = function, agent_name
        self._max_running = options.get("max_running", 1000)
        self._max_task_bytes = options.get("max_task_bytes", 64 * 2**20)
        max_memory_bytes = options.get("max_memory_bytes", 256 * 2**20)
        url, expire_after = options.get("store"), options.get("expire_after")
        self._is_in_memory = url is None
        if expire_after is None and self._is_in_memory:
            expire_after = _DAY
        # Tasks in memory end with the process, so nobody could fetch what they went on to do.
        self._shutdown_seconds = options.get("shutdown_seconds", 0 if self._is_in_memory else 20)
        limits = (self._max_running, self._max_task_bytes, max_memory_bytes, expire_after)
        if not all(limit is None or limit > 0 for limit in limits):
            raise ValueError("expire_after and each max_ option must be above 0")
        if not self._shutdown_seconds >= 0:
            raise ValueError("shutdown_seconds must be 0 or more")

        connect = partial(database_at, url, max_memory_bytes)
        self._store = Store(connect())
        self._upkeep = Upkeep(self._store, expire_after, None if self._is_in_memory else connect)
        allow = [str(network) for network in networks(options.get("allow_webhooks", ()))]
        self._webhooks = Webhooks(self._store, allow)
        self._runs: dict[asyncio.Task[None], Run | None] = {}  # None until its task is claimed
        self._keeper: tuple[asyncio.Task[None], asyncio.Future[None]] | None = None
        self._is_closing = False

    async def _before_call(self) -> None:
        await self.startup()  # a test client may have a new event loop for each call

    def _overrides(self, method: str) -> bool:
        """Push makes requests to addresses that callers choose, so the card must ask for it."""
        return method != "create_push_config" and super()._overrides(method)

    async def send_message(
        self, request: pb.SendMessageRequest, call: Call
    ) -> pb.SendMessageResponse:
        return await (await self._start(call, is_streamed=False)).answer()

    async def stream_message(
        self, request: pb.SendMessageRequest, call: Call
    ) -> AsyncGenerator[Event, None]:
        async with aclosing((await self._start(call, is_streamed=True)).stream()) as events:
            async for event in events:
                yield event

    async def get_task(self, request: pb.GetTaskRequest, call: Call) -> pb.Task:
        return (await self._store.load(call.task_id, owner_key(call)))[1].task

    async def list_tasks(self, request: pb.ListTasksRequest, call: Call) -> pb.ListTasksResponse:
        return await self._store.page(owner_key(call) if call.owner else None, request)

    async def cancel_task(self, request: pb.CancelTaskRequest, call: Call) -> pb.Task:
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
        webhook = await self._webhooks.accept(request, call)
        await self._webhooks.add(webhook, record.event_count)
        return webhook.config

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
        await self._webhooks.remove(call.task_id, request.id)

    async def _require_task(self, call: Call) -> None:
        await self._store.record(call.task_id, owner_key(call))

    async def delete_tasks(self, owner: str, tenant: str | None) -> int:
        if tenant is None:
            # The caller must choose: the same name in another tenant may be another person, whose
            # tasks must stay, or the same person, whose tasks must go.
            tenants = await self._in_open_store(self._store.tenants_of(owner))
            if any(tenants):
                raise ValueError(
                    f"nothing was deleted: {owner!r} has tasks in the tenants {tenants}, which may "
                    "be different users; call this with tenant= for each one that you mean"
                )
        return await self._in_open_store(self._store.delete_all_of(key_of(tenant or "", owner)))

    async def count_tasks(self) -> dict[pb.TaskState.ValueType, int]:
        return await self._in_open_store(self._store.count_by_state())

    async def _in_open_store(self, work: Coroutine[None, None, T]) -> T:
        """A thread's `asyncio.run` must not take the store away from the loop that serves."""
        keeper = self._keeper and self._keeper[0]
        if keeper and not keeper.done() and (loop := keeper.get_loop()).is_running():
            return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))
        with closing(work):
            await self.startup()
            return await work

    # Running the function

    async def _start(self, call: Call, is_streamed: bool) -> Sender:
        sender = Sender(self._store, call, is_streamed)
        has_room = await self._upkeep.make_room()
        if has_room and len(self._runs) < self._max_running and not self._is_closing:
            self._runs[asyncio.create_task(self._work(call, sender))] = None
            return sender
        message = call.request.message  # one that is sent again needs no room, since nothing runs
        if not (message.task_id and has_message(await self.get_task(call.request, call), message)):
            raise busy_error()
        sender.read_from_store()
        return sender

    async def _work(self, call: Call, sender: Sender) -> None:
        job = asyncio.current_task()
        assert job is not None
        thread = CallThread(max_ahead=64)  # no reader holds this function back
        try:
            if (claim := await self._claim(call)) is None:  # the message was sent before
                sender.read_from_store()
                return
            self._runs[job] = run = Run(self._store, call, claim, sender, self._max_task_bytes)
            if self._is_closing:
                run.shut_down()
            await run.work(self._function, thread, self._webhooks)
        except Exception as error:
            sender.conclude(error)
        finally:
            if sender.is_waiting:
                sender.conclude(errors.InternalError(STOPPED))
            thread.when_idle(lambda: self._runs.pop(job))

    async def _claim(self, call: Call) -> Claim | None:
        is_follow_up, webhook = bool(call.request.message.task_id), None
        if names_a_webhook(call.request):
            if is_follow_up:  # a stranger must learn nothing of the task's webhooks
                await self._require_task(call)
            config = call.request.configuration.task_push_notification_config
            webhook = await self._webhooks.accept(config, call)
        if not is_follow_up:
            return claim_new_task(call, webhook, self._max_task_bytes)
        try:
            return await claim_stored_task(self._store, call, webhook, self._max_task_bytes)
        except errors.TaskNotFoundError:
            if self._is_in_memory:
                log.warning(_NOT_IN_MEMORY, call.task_id[:100])
            raise

    # Starting and stopping

    async def startup(self) -> None:
        """Open the store, unless it is open on this event loop."""
        loop, keeper = asyncio.get_running_loop(), self._keeper
        if keeper is None or keeper[0].done() or keeper[0].get_loop() is not loop:
            self._is_closing, opened = False, loop.create_future()
            # In an empty context, or it would belong to the first request's trace.
            task = contextvars.Context().run(loop.create_task, self._keep_store_open(opened))
            self._keeper = keeper = task, opened
        await asyncio.shield(keeper[1])

    async def aclose(self) -> None:
        if self._keeper is None:
            return
        keeper, self._is_closing = self._keeper[0], True
        try:
            if jobs := self._jobs_on_this_loop():
                await asyncio.wait(jobs, timeout=self._shutdown_seconds)
        finally:
            if keeper.cancel():
                await asyncio.wait([keeper])

    async def _keep_store_open(self, opened: asyncio.Future[None]) -> None:
        """This goes on until it is cancelled, by `aclose` or by the event loop's end."""
        store, jobs = self._store, []
        deliveries = Deliveries(store, self._webhooks.allow, self._is_in_memory)
        try:
            await open_with_tables(store.database, self._agent_name)
            opened.set_result(None)
            for job in (*self._upkeep.jobs(), deliveries.run):
                jobs.append(asyncio.create_task(_despite_errors(job)))
            await asyncio.wait(jobs)
        except Exception as error:
            opened.set_exception(error)
        finally:
            opened.cancel()
            await self._shut_down_runs()
            for task in jobs:
                task.cancel()
            await asyncio.gather(*jobs, return_exceptions=True)
            if jobs:  # otherwise the store never opened
                await deliveries.close()
            await store.database.close()

    async def _shut_down_runs(self) -> None:
        jobs = self._jobs_on_this_loop()
        runs = [run for job in jobs if (run := self._runs.get(job)) and run.shut_down()]
        # Do not wait for the functions, which may be slow to tidy up.
        await asyncio.gather(*(run.writer.save(is_last=True) for run in runs))
        if jobs:
            await asyncio.wait(jobs, timeout=_TIDYING_SECONDS)

    def _jobs_on_this_loop(self) -> list[asyncio.Task[None]]:
        return [job for job in self._runs.copy() if job.get_loop() is asyncio.get_running_loop()]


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

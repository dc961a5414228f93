"""Posting each status of a task to its webhooks, in order.

Each webhook has its place in the task's log of events, so nothing is lost in a restart. A delivery
brings one webhook up to date. It first sets the webhook's `due` ahead, which keeps other workers
away. If its worker dies between a post and saving the new place, one notification is sent twice.

Webhooks that are due wait in a queue for each user. A user may start another delivery only while
four times as many places are free as that user has taken. So one user alone gets a fifth of the
places, and however many of those hang, the next user finds one at once.
"""

import asyncio
from collections import Counter, OrderedDict, defaultdict
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

from a2a_wire_pb import StreamResponse, Task, TaskPushNotificationConfig

from ... import push
from ..._codec.protojson.problems import EncodeError
from ..._messages.content.events import TERMINAL_OR_INTERRUPTED
from ...bindings import Version, errors
from .._user_code import log
from .tasks import Store
from .webhooks import ONE_WEBHOOK

_MAX_DELIVERIES = 500  # at once, for one worker
_HOLD_SECONDS = 20.0  # longer than one attempt can take
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1.0, 3600.0
_ATTEMPTS = 13  # for each notification. The pauses double, so these take about an hour
_CLOSING_SECONDS = 3.0  # how long a shutdown waits for deliveries
_HAND_OVER_SECONDS = 1.0  # and then for the database, so that other workers can take the rest
_IS_DUE = "delivered < wanted AND due <= now_ms()"
_ANONYMOUS = '%+""'  # matches key_of(tenant, "")

_Key = tuple[str, str]
"""A webhook's `task_id` and `id` in its table."""


class Deliveries:
    """Decides which webhook is next. It lasts while the store is open on one event loop."""

    def __init__(self, store: Store, allow: list[str], is_in_memory: bool) -> None:
        self._store, self._allow, self._is_in_memory = store, allow, is_in_memory
        self._due = store.webhooks_due = asyncio.Queue()
        self._waiting: defaultdict[str, OrderedDict[_Key, None]] = defaultdict(OrderedDict)
        self._running: dict[asyncio.Task[None], str] = {}  # with the user of each

    async def run(self) -> None:
        while True:
            await self._find_due(await self._due.get())

    async def _find_due(self, task_id: str | None) -> None:
        """Queue the webhooks of one task, or of all, that are owed a notification now."""
        query = f"""SELECT task_id, w.id, owner, CASE WHEN owner LIKE ? THEN config END
            FROM a2a_webhooks w JOIN a2a_tasks t ON t.id = task_id
            WHERE {_IS_DUE} {"AND task_id = ?" if task_id else "ORDER BY due"}"""
        values = [_ANONYMOUS, task_id] if task_id else [_ANONYMOUS]
        for found_task_id, key, user, config in await self._store.database.read(query, *values):
            if config is not None:  # anonymous callers are told apart by the host in the URL
                user = TaskPushNotificationConfig.FromString(config).url.split("/")[:3][-1]
            self._waiting[user][found_task_id, key] = None
        self._start_waiting()

    def _start_waiting(self) -> None:
        taken = Counter(self._running.values())
        for user, queue in list(self._waiting.items()):
            while queue and 4 * taken[user] < _MAX_DELIVERIES - len(self._running):
                key, _ = queue.popitem(last=False)
                delivery = asyncio.create_task(_Delivery(self._store, self._allow, key).run())
                delivery.add_done_callback(self._on_done)
                self._running[delivery] = user
                taken[user] += 1
            if not queue:
                del self._waiting[user]

    def _on_done(self, delivery: asyncio.Task[None]) -> None:
        del self._running[delivery]
        if not delivery.cancelled():
            self._start_waiting()

    async def close(self) -> None:
        """After `run` is cancelled, post what is still due, such as the last tasks' endings."""
        with suppress(Exception):  # what is left stays in the store, or is logged below
            await asyncio.wait_for(self._finish(), _CLOSING_SECONDS)
        self._waiting.clear()
        for delivery in self._running:
            delivery.cancel()
        with suppress(asyncio.TimeoutError):
            ended = asyncio.gather(*self._running, return_exceptions=True)
            await asyncio.wait_for(ended, _HAND_OVER_SECONDS)
        if self._is_in_memory:
            owed = "SELECT DISTINCT task_id FROM a2a_webhooks WHERE delivered < wanted"
            for (task_id,) in await self._store.database.read(owed):
                log.warning("The agent stopped with undelivered notifications for task %s", task_id)

    async def _finish(self) -> None:
        while True:
            was_idle = not self._running  # a delivery that ends may leave a newer status due
            await self._find_due(None)
            if was_idle and not self._running:
                return
            await asyncio.sleep(0.05)


class _Delivery:
    """Posts the statuses that one webhook is owed, until one must be tried again later.

    The webhook's `failures` counts its failed attempts in a row. So each whole `_ATTEMPTS` in it is
    a notification that was given up, and the rest are the attempts of the present one.
    """

    def __init__(self, store: Store, allow: list[str], key: _Key) -> None:
        self._store, self._database, self._allow = store, store.database, allow
        self._key, self._task_id = key, key[0]
        self._delivered = self._failures = 0

    async def run(self) -> None:
        set_due = f"UPDATE a2a_webhooks SET due = now_ms() + ? WHERE {ONE_WEBHOOK}"
        take = (f"{set_due} AND {_IS_DUE}", int(_HOLD_SECONDS * 1000), *self._key)
        try:
            if await self._database.write(take):
                try:
                    pause = await self._catch_up()
                except asyncio.CancelledError:  # let the next worker take over at once
                    await self._database.write((set_due, 0, *self._key))
                    raise
                # The extra milliseconds are for a timer that fires before the database's clock.
                wake, delay = self._store.webhooks_due.put_nowait, pause and pause + 0.005
                asyncio.get_running_loop().call_later(delay, wake, self._task_id)
        except errors.TaskNotFoundError:
            pass  # the task or the webhook was deleted, or another worker has taken over
        except Exception:
            log.exception("The notifications for task %s will be tried again", self._task_id)

    async def _catch_up(self) -> float:
        """Gives the seconds until the webhook may be called again."""
        query = f"""SELECT protocol_version, config, delivered, wanted, failures
            FROM a2a_webhooks WHERE {ONE_WEBHOOK}"""
        if not (rows := await self._database.read(query, *self._key)):
            raise errors.TaskNotFoundError
        version, stored, self._delivered, wanted, self._failures = rows[0]
        config = TaskPushNotificationConfig.FromString(stored)

        async with aclosing(self._statuses(wanted)) as statuses:
            async for number, event in statuses:
                error = await self._post(config, version, event)
                self._failures = self._failures + 1 if error and error.is_temporary else 0
                if error and (attempts := self._failures % _ATTEMPTS):
                    asked = min(error.retry_after or 0, _LONGEST_PAUSE_SECONDS)
                    pause = max(_FIRST_PAUSE_SECONDS * 2.0 ** (attempts - 1), asked)
                    return await self._save(number - 1, pause)
                if not error and number == wanted:
                    break
                await self._save(number, _HOLD_SECONDS)
                if error:
                    text = "A notification for task %s was not delivered: %s"
                    log.warning(text, self._task_id, error)
                if self._failures >= 2 * _ATTEMPTS:
                    return await self._skip_to_newest([later async for later, _ in statuses])
        return await self._save(wanted, 0)

    async def _skip_to_newest(self, numbers: list[int]) -> float:
        """Otherwise a dead webhook would take an hour for each status that it is owed."""
        if skipped := numbers[:-1]:
            text = "%d more notifications for task %s were dropped, since its webhook keeps failing"
            log.warning(text, len(skipped), self._task_id)
        return await self._save(max(skipped, default=self._delivered), 0)

    async def _statuses(self, until: int) -> AsyncGenerator[tuple[int, StreamResponse], None]:
        """The status updates that the webhook is owed, each with its number in the log."""
        number = self._delivered
        async with aclosing(self._store.events(self._task_id, number, until)) as events:
            async for stored in events:
                number += 1
                if (event := StreamResponse.FromString(stored)).HasField("status_update"):
                    yield number, event

    async def _save(self, delivered: int, pause: float) -> float:
        """Store the webhook's new place, and for how long no worker may take it."""
        update = f"""UPDATE a2a_webhooks SET delivered = ?, failures = ?, due = now_ms() + ?
            WHERE {ONE_WEBHOOK} AND delivered = ?"""
        values = (delivered, self._failures, int(pause * 1000), *self._key, self._delivered)
        if not await self._database.write((update, *values)):
            raise errors.TaskNotFoundError
        self._delivered = delivered
        return pause

    async def _post(
        self, config: TaskPushNotificationConfig, version: Version, event: StreamResponse
    ) -> push.PushError | None:
        """Make one attempt, and give its error if it fails."""
        update = event.status_update
        notification: Task | StreamResponse = event
        if version == "0.3":  # such a webhook reads only tasks
            notification = Task(
                id=self._task_id, context_id=update.context_id, status=update.status
            )
        if update.status.state in TERMINAL_OR_INTERRUPTED:  # send the whole task, with its answer
            _, snapshot = await self._store.load(self._task_id)
            if snapshot.task.status == update.status:
                notification = snapshot.task
        try:
            await push.send_async(
                config, notification, retries=0, allow=self._allow, version=version
            )
        except push.PushError as error:
            return error
        except EncodeError as error:
            return push.PushError(str(error))
        return None

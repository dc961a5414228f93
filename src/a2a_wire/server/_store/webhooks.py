"""A task's webhooks, and telling them of each status in order.

Each webhook has its place in the task's log of events, so nothing is lost in a restart. A worker
takes one that is behind by setting `due` ahead, which keeps the others away while it posts. A
worker that dies between posting and noting that leaves one notification to be sent twice.
"""

import asyncio
from copy import deepcopy
from typing import Any
from urllib.parse import urlsplit

from a2a_wire_pb import StreamResponse, Task, TaskPushNotificationConfig

from ... import push
from ..._codec.protojson.problems import EncodeError
from ..._extras import needs_extra
from ..._messages.content.events import TERMINAL_OR_INTERRUPTED
from ..._messages.content.messages import new_id
from ...bindings import Version, errors
from .._call import Call
from .._user_code import log
from .records import Webhook, key_of
from .tasks import Store, put_webhook

_MAX_WEBHOOKS = 10  # for one task
_MAX_CONFIG_BYTES = 2**16
_MAX_DELIVERIES = 100  # at once, for one worker
_HOLD_SECONDS = 20.0  # longer than one attempt can take
_FIRST_PAUSE_SECONDS = 1.0
_MAX_FAILURES = 12  # the pauses double, so these take about an hour
_ONE = "task_id = ? AND id = ?"


class Webhooks:
    def __init__(self, store: Store, allow: list[str]) -> None:
        self._store, self._database, self._allow = store, store.database, allow

    async def accept(self, config: TaskPushNotificationConfig, call: Call) -> Webhook:
        """Check a config for the call's task, and give it its ids. It is not stored yet."""
        with needs_extra("client"):
            import httpx  # noqa: F401
        if urlsplit(config.url.partition("/")[0]).scheme not in ("http", "https"):
            raise errors.InvalidParamsError(
                "url: a webhook's address begins with http:// or https://"
            )
        if config.ByteSize() > _MAX_CONFIG_BYTES:
            raise errors.InvalidParamsError(
                f"A webhook's config may have {_MAX_CONFIG_BYTES} bytes"
            )
        config = deepcopy(config)
        config.task_id, config.id = call.task_id, config.id or new_id()
        others = "SELECT count(*) FROM a2a_webhooks WHERE task_id = ? AND id != ?"
        ((count,),) = await self._database.read(others, config.task_id, key_of(config.id))
        if count >= _MAX_WEBHOOKS:
            raise errors.InvalidParamsError(f"A task may have {_MAX_WEBHOOKS} webhooks")
        return Webhook(config, call.version)

    async def add(self, webhook: Webhook, event_count: int) -> None:
        """Store a webhook, which is owed every status after the first `event_count` events."""
        task_id, key = webhook.config.task_id, key_of(webhook.config.id)
        # Locking the task's row puts this wholly before or after any write of a status.
        lock = "UPDATE a2a_tasks SET state = state WHERE id = ?"
        catch_up = f"""UPDATE a2a_webhooks
            SET wanted = (SELECT event_count FROM a2a_tasks WHERE id = task_id) WHERE {_ONE}"""
        await self._database.write(
            (lock, task_id), put_webhook(webhook, event_count), (catch_up, task_id, key)
        )

    async def remove(self, task_id: str, config_id: str) -> None:
        delete = f"DELETE FROM a2a_webhooks WHERE {_ONE}"
        await self._database.write((delete, task_id, key_of(config_id)))

    async def of(self, task_id: str) -> list[TaskPushNotificationConfig]:
        query = "SELECT config FROM a2a_webhooks WHERE task_id = ? ORDER BY id"
        rows = await self._database.read(query, task_id)
        return [TaskPushNotificationConfig.FromString(config) for (config,) in rows]

    async def deliver(self) -> None:
        due = self._store.webhooks_due
        query = """SELECT task_id, id, protocol_version, config, delivered, wanted, failures
            FROM a2a_webhooks WHERE delivered < wanted AND due <= now_ms() ORDER BY due LIMIT ?"""
        deliveries: set[asyncio.Task[None]] = set()
        try:
            while True:
                await due.wait()
                due.clear()
                for row in await self._database.read(query, _MAX_DELIVERIES - len(deliveries)):
                    take = f"""UPDATE a2a_webhooks SET due = now_ms() + ?
                        WHERE {_ONE} AND delivered = ? AND due <= now_ms()"""
                    hold = int(_HOLD_SECONDS * 1000)
                    if await self._database.write((take, hold, row[0], row[1], row[4])):
                        deliveries.add(delivery := asyncio.create_task(self._catch_up(row)))
                        delivery.add_done_callback(deliveries.discard)
        finally:
            for delivery in deliveries:
                delivery.cancel()
            await asyncio.gather(*deliveries, return_exceptions=True)

    async def _catch_up(self, row: Any) -> None:
        task_id, key, version, stored, delivered, wanted, failures = row
        config, number, pause = TaskPushNotificationConfig.FromString(stored), delivered, 0.0

        async def note(reached: int, seconds: float) -> bool:
            """Says whether the webhook is still there, and still ours."""
            nonlocal delivered
            earlier, delivered = delivered, reached
            update = f"""UPDATE a2a_webhooks SET delivered = ?, failures = ?, due = now_ms() + ?
                WHERE {_ONE} AND delivered = ?"""
            values = (reached, failures, int(seconds * 1000), task_id, key, earlier)
            return bool(await self._database.write((update, *values)))

        try:
            async for wire in self._store.events(task_id, delivered, wanted):
                number += 1
                event = StreamResponse.FromString(wire)
                if not event.HasField("status_update"):
                    continue
                try:
                    await self._post(config, version, event)
                    failures = 0
                except (push.PushError, EncodeError) as error:
                    if getattr(error, "is_temporary", False) and failures < _MAX_FAILURES:
                        asked = min(getattr(error, "retry_after", None) or 0, 3600)
                        pause = max(_FIRST_PAUSE_SECONDS * 2**failures, asked)
                        failures, number = failures + 1, number - 1
                        break
                    log.warning("A notification for task %s was not delivered: %s", task_id, error)
                if not await note(number, _HOLD_SECONDS):
                    return
            await note(number, pause)
            asyncio.get_running_loop().call_later(pause, self._store.webhooks_due.set)
        except Exception:
            log.exception("The notifications for task %s will be tried again", task_id)

    async def _post(
        self, config: TaskPushNotificationConfig, version: Version, event: StreamResponse
    ) -> None:
        """A task at rest goes whole, with its answer. A v0.3 webhook reads only tasks."""
        update = event.status_update
        notice: Task | StreamResponse = event
        if version == "0.3":
            notice = Task(id=update.task_id, context_id=update.context_id, status=update.status)
        if update.status.state in TERMINAL_OR_INTERRUPTED:
            _, snapshot = await self._store.load(update.task_id)
            if snapshot.task.status == update.status:
                notice = snapshot.task
        await push.send_async(config, notice, retries=0, allow=self._allow, version=version)

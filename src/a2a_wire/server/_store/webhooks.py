"""Checking and storing a task's webhooks. `deliveries.py` posts to them."""

from copy import deepcopy

from a2a_wire_pb import TaskPushNotificationConfig

from ..._messages.content.messages import new_id
from ...bindings import errors
from ...push._sending import PushError, check_config
from .._call import Call
from .records import Webhook, key_of
from .tasks import Store, put_webhook

_MAX_WEBHOOKS = 10  # for one task
_MAX_CONFIG_BYTES = 2**16
_LOOK_UP_SECONDS = 1.0  # how long a caller waits for its webhook's host to be checked
ONE_WEBHOOK = "task_id = ? AND id = ?"


class Webhooks:
    def __init__(self, store: Store, allow: list[str]) -> None:
        self._store, self._database, self.allow = store, store.database, allow

    async def accept(self, config: TaskPushNotificationConfig, call: Call) -> Webhook:
        """Check a config for the call's task, and give it its ids. It is not stored yet."""
        if config.ByteSize() > _MAX_CONFIG_BYTES:
            raise errors.InvalidParamsError(
                f"A webhook's config may have {_MAX_CONFIG_BYTES} bytes"
            )
        try:
            await check_config(config, self.allow, _LOOK_UP_SECONDS)
        except PushError as error:
            raise errors.InvalidParamsError(f"The webhook cannot be called: {error}") from None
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
            SET wanted = (SELECT event_count FROM a2a_tasks WHERE id = task_id)
            WHERE {ONE_WEBHOOK}"""
        await self._database.write(
            (lock, task_id), put_webhook(webhook, event_count), (catch_up, task_id, key)
        )
        self._store.webhooks_due.put_nowait(task_id)

    async def remove(self, task_id: str, config_id: str) -> None:
        delete = f"DELETE FROM a2a_webhooks WHERE {ONE_WEBHOOK}"
        await self._database.write((delete, task_id, key_of(config_id)))

    async def of(self, task_id: str) -> list[TaskPushNotificationConfig]:
        query = "SELECT config FROM a2a_webhooks WHERE task_id = ? ORDER BY id"
        rows = await self._database.read(query, task_id)
        return [TaskPushNotificationConfig.FromString(config) for (config,) in rows]

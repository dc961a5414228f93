"""Tasks and their webhooks in SQLite, for `sqlite_agent.py`.

Every query names an owner, so that no caller sees another's tasks. The queries are short and the
file is local, so they run on the event loop; a database across the network needs an async driver.
"""

import sqlite3
from collections.abc import Iterator

import a2a_wire as a2a
from a2a_wire.bindings import Version, errors

SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS tasks (
    id TEXT PRIMARY KEY, owner TEXT, context_id TEXT, state INTEGER, updated INTEGER, task BLOB);
CREATE INDEX IF NOT EXISTS newest_first ON tasks (owner, updated, id);
CREATE TABLE IF NOT EXISTS webhooks (
    task_id TEXT, id TEXT, version TEXT, config BLOB, PRIMARY KEY (task_id, id));
"""
MATCHING = """
FROM tasks WHERE owner = :owner AND :context IN ('', context_id) AND :state IN (0, state)
    AND updated >= :since
"""


class Store:
    def __init__(self, path: str) -> None:
        # A test client may run the app in another thread than the one that made it.
        self._db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._db.executescript(SCHEMA)

    def close(self) -> None:
        self._db.close()

    def save(self, owner: str, task: a2a.Task) -> None:
        updated = task.status.timestamp.ToMicroseconds()
        row = (task.id, owner, task.context_id, task.status.state, updated, a2a.to_binary(task))
        self._db.execute("INSERT OR REPLACE INTO tasks VALUES (?, ?, ?, ?, ?, ?)", row)

    def load(self, owner: str, task_id: str) -> a2a.Task:
        query = "SELECT task FROM tasks WHERE owner = ? AND id = ?"
        for (task,) in self._db.execute(query, (owner, task_id)):
            return a2a.Task.FromString(task)
        raise errors.TaskNotFoundError

    def at_work(self) -> Iterator[tuple[str, a2a.Task]]:
        states = (a2a.TaskState.TASK_STATE_SUBMITTED, a2a.TaskState.TASK_STATE_WORKING)
        query = "SELECT owner, task FROM tasks WHERE state IN (?, ?)"
        for owner, task in self._db.execute(query, states).fetchall():
            yield owner, a2a.Task.FromString(task)

    def page(self, owner: str, request: a2a.ListTasksRequest) -> a2a.ListTasksResponse:
        """The newest first. A page's token is the time and the id of its last task."""
        updated, _, task_id = (request.page_token or f"{10**18 - 1}:").partition(":")
        if not (updated.isdecimal() and len(updated) <= 18):
            raise errors.InvalidParamsError("pageToken: not a token that this agent gave")
        size = request.page_size or 50
        values = {
            "owner": owner,
            "context": request.context_id,
            "state": request.status,
            "since": request.status_timestamp_after.ToMicroseconds(),
            "updated": int(updated),
            "id": task_id,
            "limit": size + 1,
        }
        (total,) = self._db.execute(f"SELECT count(*) {MATCHING}", values).fetchone()
        rows = self._db.execute(
            f"SELECT updated, id, task {MATCHING} AND (updated, id) < (:updated, :id)"
            " ORDER BY updated DESC, id DESC LIMIT :limit",
            values,
        ).fetchall()
        return a2a.ListTasksResponse(
            tasks=[a2a.Task.FromString(task) for *_, task in rows[:size]],
            next_page_token="{}:{}".format(*rows[size - 1]) if len(rows) > size else "",
            page_size=size,
            total_size=total,
        )

    def add_webhook(self, config: a2a.TaskPushNotificationConfig, version: Version) -> None:
        row = (config.task_id, config.id, version, a2a.to_binary(config))
        self._db.execute("INSERT OR REPLACE INTO webhooks VALUES (?, ?, ?, ?)", row)

    def webhooks(self, task_id: str) -> list[tuple[a2a.TaskPushNotificationConfig, Version]]:
        """Each with the protocol version of the caller that set it up."""
        query = "SELECT config, version FROM webhooks WHERE task_id = ? ORDER BY rowid"
        rows = self._db.execute(query, (task_id,))
        return [(a2a.TaskPushNotificationConfig.FromString(c), version) for c, version in rows]

    def remove_webhook(self, task_id: str, config_id: str) -> None:
        self._db.execute("DELETE FROM webhooks WHERE task_id = ? AND id = ?", (task_id, config_id))

"""Bring the tasks and webhooks of 0.2.0's `examples/sqlite_agent.py` into an agent's store.

Start the agent once with store="sqlite:///tasks.db", which adds its tables to that file. Then
run: python examples/import_old_tasks.py tasks.db [NAME=OWNER ...]

That example knew its users by display name. Give each name's owner, unless the two are the same.
`=me` gives the tasks that had no user to the owner "me". The old tables are left as they are.
"""

import ast
import sqlite3
import sys
from contextlib import closing

from a2a_wire import Task, is_interrupted, is_terminal
from a2a_wire.server._store.tasks import key_of

owners = dict(pair.split("=", 1) for pair in sys.argv[2:])
with closing(sqlite3.connect(sys.argv[1])) as database, database:
    for old_owner, updated, stored in database.execute("SELECT owner, updated, task FROM tasks"):
        task = Task.FromString(stored)
        tenant, name = ast.literal_eval(old_owner)
        name = owners.get(name, name)
        owner = key_of(tenant, name)
        lease = None if is_terminal(task) or is_interrupted(task) else 0  # the agent then fails it
        names = (task.id, task.context_id.encode(), owner, key_of(owner, task.context_id))
        state = (bool(name), updated, updated, task.status.state, lease)
        database.execute(
            "INSERT OR IGNORE INTO a2a_tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, 1, 0, ?)",
            (*names, *state),
        )
        database.execute(
            "INSERT OR IGNORE INTO a2a_snapshots VALUES (?, 0, '[]', ?)", (task.id, stored)
        )
    for task_id, hook_id, version, config in database.execute("SELECT * FROM webhooks"):
        database.execute(
            "INSERT OR IGNORE INTO a2a_webhooks"
            " SELECT id, ?, ?, ?, 0, 0, 0, 0 FROM a2a_tasks WHERE id = ?",
            (key_of(hook_id), version, config, task_id),
        )

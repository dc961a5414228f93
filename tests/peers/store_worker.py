"""One worker of an agent that counts to the number it is sent: `store_worker.py STORE PORT`."""

import asyncio
import os
import sys

import uvicorn

from a2a_wire import TaskState, new_card, new_status, text_of
from a2a_wire.server import App
from a2a_wire.server._store import postgres, tasks, upkeep


async def count(message, call):
    if text_of(message) == "ask":
        yield new_status(TaskState.TASK_STATE_INPUT_REQUIRED, "How far?")
        return
    for number in range(int(text_of(message))):
        yield f"{number} "
        await asyncio.sleep(0.02)


# Shorter times, so that a test need not wait half a minute.
tasks.LEASE_SECONDS, upkeep.ROUND_SECONDS = int(os.environ.get("LEASE_SECONDS", "5")), 0.5
postgres.BEGIN = postgres.BEGIN.replace("5s", "2s")
app = App(count, new_card("Count", "Counts"), store=sys.argv[1])
uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[2]), log_level="warning")

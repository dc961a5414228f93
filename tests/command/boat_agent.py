"""A function agent that answers as `peers/official_agent.py` does."""

import asyncio
import sys

import uvicorn

import a2a_wire as a2a
from a2a_wire import TaskState
from a2a_wire.bindings import errors
from a2a_wire.server import App


async def agent(message, call):
    text = a2a.text_of(message)
    if text == "error":
        raise errors.ContentTypeNotSupportedError("only text/plain, please")
    if text == "slow":
        await asyncio.sleep(600)  # with no output before it, as when a model is called
    yield a2a.new_status(TaskState.TASK_STATE_WORKING)
    if text == "ask":
        for colour in ("red", "blue"):
            yield a2a.new_artifact(f"A {colour} boat", artifact_id=colour)
        yield a2a.new_status(TaskState.TASK_STATE_INPUT_REQUIRED, "Which boat?")
    elif text == "fail":
        yield a2a.new_status(TaskState.TASK_STATE_FAILED, "out of paint")
    elif text in ("rows", "report"):
        yield a2a.new_status(TaskState.TASK_STATE_WORKING, "Counting rows")
        yield a2a.data_part({"rows": 3}) if text == "rows" else "Three rows"
    elif text == "stream":
        for piece in ["Hel", "lo, wor", "ld\n\u2028é😀"]:
            yield piece
            await asyncio.sleep(0.1)  # so that a watcher joins in the middle
    else:
        for part in message.parts:
            yield part


app = App(agent, a2a.new_card("Ours", "A test agent"), owner=lambda call: "tester")
uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="warning")

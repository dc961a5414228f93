"""An agent that runs on 0.3.0 and later: `any_release_agent.py STORE (PORT | delete OWNER)`."""

import asyncio
import sys

import uvicorn

from a2a_wire import TaskState, agent_message, new_card, new_status, text_of
from a2a_wire.server import App


async def agent(message, call):
    text = text_of(message)
    if text == "direct":
        yield agent_message("directly")
    elif text == "recite":
        yield "|".join(text_of(each)[:20] for each in await call.conversation())
    elif text == "ask":
        yield "Boats: "
        yield new_status(TaskState.TASK_STATE_INPUT_REQUIRED, "Which?")
    else:
        yield text
        if text == "fail":
            raise RuntimeError("as asked")
        if text == "wait":
            await asyncio.Event().wait()


async def delete(owner):
    async with app.lifespan():
        await app.delete_tasks(owner=owner)


card = new_card("Boats", "Sells boats")
card.capabilities.push_notifications = True
app = App(
    agent,
    card,
    store=sys.argv[1],
    owner=lambda call: call.headers.get("x-user"),
    allow_webhooks=["127.0.0.1"],
)
if sys.argv[2] == "delete":
    asyncio.run(delete(sys.argv[3]))
else:
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[2]), log_level="warning")

"""An agent that is one function. It echoes, and asks back if told to "ask".

Run: python examples/agent.py [--store sqlite:///tasks.db] [--allow-webhook NETWORK] [PORT]
"""

import argparse
import re
from collections.abc import AsyncIterator

import uvicorn

from a2a_wire import Message, TaskState, artifact_refs, new_artifact, new_card, new_status, text_of
from a2a_wire.server import App, Call, Output


async def echo(message: Message, call: Call) -> AsyncIterator[Output]:
    if text_of(message) == "ask":
        for colour in ("red", "blue"):
            yield new_artifact(f"A {colour} boat", artifact_id=colour)
        yield new_status(TaskState.TASK_STATE_INPUT_REQUIRED, "Which boat?")
    elif refs := artifact_refs(message):
        yield new_status(TaskState.TASK_STATE_COMPLETED, f"You chose {refs[0].artifact_id}")
    else:
        for word in re.split(r"(?<= )", text_of(message)):
            yield word  # where a real agent would yield its model's tokens
        for part in message.parts:
            if not part.HasField("text"):
                yield part


card = new_card("Echo", "Sends back what it is sent.", input_modes=["*/*"], output_modes=["*/*"])
card.capabilities.push_notifications = True

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="An agent that echoes.")
    parser.add_argument("--store", metavar="URL")
    parser.add_argument("--allow-webhook", action="append", default=[], metavar="NETWORK")
    parser.add_argument("port", nargs="?", type=int, default=8000)
    options = parser.parse_args()
    app = App(
        echo,
        card,
        store=options.store,
        allow_webhooks=options.allow_webhook,
        owner=lambda call: "me",  # it listens only on this machine; a real agent authenticates
    )
    uvicorn.run(app, host="127.0.0.1", port=options.port)

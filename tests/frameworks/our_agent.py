"""A function agent with default settings, for frameworks to call. The text picks the answer."""

import harness

# isort: split
import asyncio

from starlette.applications import Starlette
from starlette.routing import Mount

import a2a_wire as a2a
from a2a_wire.server import App


async def tokens():
    for piece in harness.PIECES:
        await asyncio.sleep(0.05)  # so that a caller who polls finds the task at work
        yield piece


async def parcel(message, call):
    text = message.parts[0].text
    if call.task:
        return f"Parcel {a2a.text_of(message)} is in Oslo."
    if text == "string":
        return harness.ANSWER
    if text == "tokens":
        return tokens()
    if text == "question":
        return a2a.new_status(a2a.TaskState.TASK_STATE_INPUT_REQUIRED, "Which parcel?")
    if text == "file":
        (picture,) = (part.raw for part in message.parts if part.raw)
        return ["Here is its label.", a2a.raw_part(picture[::-1], filename="label.png")]
    return "This continues no task."


card, unstreamed = (a2a.new_card("Parcel", "Finds parcels.") for _ in range(2))
unstreamed.capabilities.streaming = False
mounts = [Mount("/unstreamed", App(parcel, unstreamed)), Mount("", App(parcel, card))]
harness.serve(Starlette(routes=mounts))

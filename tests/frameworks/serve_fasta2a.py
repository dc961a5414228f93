import harness

# isort: split
import asyncio

from fasta2a.pydantic_ai import agent_to_a2a
from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel


async def answer(messages, info):
    return ModelResponse([TextPart(harness.ANSWER)])


async def stream(messages, info):
    for piece in harness.PIECES:
        await asyncio.sleep(0.05)  # so that the task is still at work when a caller subscribes
        yield piece


agent = Agent(FunctionModel(answer, stream_function=stream))
harness.serve(agent_to_a2a(agent, url=f"http://localhost:{harness.PORT}"))

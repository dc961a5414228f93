"""An agent on a 0.3 release of the official SDK, with its card at the older path only."""

import asyncio
import sys

import uvicorn
from a2a import types
from a2a.server import tasks
from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.utils import new_agent_text_message, new_task
from a2a.utils.errors import ServerError
from counting import numbers_until


class Executor(AgentExecutor):
    async def execute(self, context, queue):
        text = context.get_user_input()
        if text == "hello":
            extensions = " ".join(sorted(context.requested_extensions))
            return await queue.enqueue_event(new_agent_text_message(f"Hello {extensions}"))
        if text == "green":
            raise ServerError(types.InvalidParamsError(message="no such boat"))
        if not context.current_task:
            await queue.enqueue_event(new_task(context.message))
        task = tasks.TaskUpdater(queue, context.task_id, context.context_id)
        if text.startswith("think "):  # reports nothing until that file exists
            async for _ in numbers_until(text.removeprefix("think ")):
                pass
        await task.start_work()
        if text == "ask":
            return await task.requires_input(new_agent_text_message("Which boat?"), final=True)
        if text == "slow":
            await asyncio.sleep(600)
        if text.startswith("numbers "):
            async for number in numbers_until(text.removeprefix("numbers ")):
                parts = [types.Part(types.TextPart(text=f"{number};"))]
                await task.add_artifact(parts, artifact_id="numbers", append=number > 0)
            return await task.complete()
        if tokens := {"count": "0123456789", "repeat": "100100001100"}.get(text):
            for number, token in enumerate(tokens):
                await asyncio.sleep(0.02)
                parts = [types.Part(types.TextPart(text=token))]
                await task.add_artifact(parts, artifact_id="digits", append=number > 0)
            return await task.complete()
        await task.add_artifact(context.message.parts)
        return await task.complete()

    async def cancel(self, context, queue):
        await tasks.TaskUpdater(queue, context.task_id, context.context_id).cancel()


port = int(sys.argv[1])
card = types.AgentCard(
    name="Old",
    description="A test agent",
    version="1",
    url=f"http://127.0.0.1:{port}/",
    capabilities=types.AgentCapabilities(streaming=True, push_notifications=True),
    supports_authenticated_extended_card=True,
    default_input_modes=["text"],
    default_output_modes=["text"],
    skills=[],
)
webhooks = tasks.InMemoryPushNotificationConfigStore()
handler = DefaultRequestHandler(Executor(), tasks.InMemoryTaskStore(), push_config_store=webhooks)
app = A2AStarletteApplication(card, handler, extended_agent_card=card)
uvicorn.run(app.build(agent_card_url="/.well-known/agent.json"), port=port, log_level="warning")

import harness

# isort: split
import asyncio
import base64

from agent_framework import Content, Message
from agent_framework.a2a import A2AAgent


async def converse(mode, texts, picture):
    async with A2AAgent(url=harness.URL) as agent:
        session = agent.create_session()
        for text in texts:
            image = [Content.from_data(picture, "image/png")] if picture else []
            message = Message("user", [text, *image])
            if mode == "streaming":
                stream = agent.run(message, session=session, stream=True)
                response = await stream.get_final_response()
            else:
                response = await agent.run(message, session=session, background=mode == "polling")
            while response.continuation_token and not response.user_input_requests:
                await asyncio.sleep(0.05)
                response = await agent.poll_task(response.continuation_token)
            contents = [content for message in response.messages for content in message.contents]
            files = [
                content.uri.partition(",")[2] for content in contents if content.type == "data"
            ]
            yield response.text, map(base64.b64decode, files)


harness.call(converse)

import harness

# isort: split
from strands.agent.a2a_agent import A2AAgent


async def converse(mode, texts, picture):
    # It has no option for this: it streams unless the card says that the agent cannot.
    agent = A2AAgent(f"{harness.URL}/unstreamed" if mode == "polling" else harness.URL)
    for text in texts:
        image = [{"image": {"format": "png", "source": {"bytes": picture}}}] if picture else []
        prompt = [{"text": text}, *image]
        if mode == "streaming":
            result = [event async for event in agent.stream_async(prompt)][-1]["result"]
        else:
            result = await agent.invoke_async(prompt)
        blocks = result.message["content"]
        files = [block["image"]["source"]["bytes"] for block in blocks if "image" in block]
        yield str(result).removesuffix("\n"), files


harness.call(converse)

import harness

# isort: split
from ag2 import Agent
from ag2.a2a import A2AConfig
from ag2.events import ImageInput


async def converse(mode, texts, picture):
    first, *answers = texts
    questions = []

    def human(request):
        questions.append(request.content)
        return answers.pop(0)

    options = {} if mode == "default" else {"streaming": mode == "streaming"}
    agent = Agent("caller", config=A2AConfig(harness.URL, **options), hitl_hook=human)
    image = [ImageInput(data=picture, media_type="image/png")] if picture else []
    reply = await agent.ask(first, *image)
    for question in questions:
        yield question, []
    yield reply.body, [file.data for file in reply.files]


harness.call(converse)

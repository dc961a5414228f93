import harness

# isort: split
from a2a.client import ClientConfig, ClientFactory
from google.adk.agents.remote_a2a_agent import RemoteA2aAgent
from google.adk.runners import InMemoryRunner
from google.genai.types import Content, FunctionResponse, Part


async def converse(mode, texts, picture):
    options = {}
    if mode != "default":
        config = ClientConfig(streaming=mode == "streaming")
        options = {"a2a_client_factory": ClientFactory(config)}
    agent = RemoteA2aAgent("parcel", f"{harness.URL}/.well-known/agent-card.json", **options)
    runner = InMemoryRunner(agent)
    session = await runner.session_service.create_session(app_name=runner.app_name, user_id="u")
    question = None  # it comes as a call of a function, and is answered as one
    for text in texts:
        parts = [Part(text=text)]
        if question:
            answer = FunctionResponse(id=question.id, name=question.name, response={"result": text})
            parts = [Part(function_response=answer)]
        if picture:
            parts.append(Part.from_bytes(data=picture, mime_type="image/png"))
        message = Content(role="user", parts=parts)
        events = runner.run_async(user_id="u", session_id=session.id, new_message=message)
        # As in its quickstart, the answer is the last final response that has content.
        finals = [event async for event in events if event.is_final_response() and event.content]
        parts = [part for event in finals[-1:] for part in event.content.parts if not part.thought]
        question = next((part.function_call for part in parts if part.function_call), None)
        said = "".join(question.args.values() if question else (part.text or "" for part in parts))
        yield said, [part.inline_data.data for part in parts if part.inline_data]
    await agent.cleanup()


harness.call(converse)

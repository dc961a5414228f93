import harness

# isort: split
from google.adk.a2a.utils.agent_to_a2a import to_a2a
from google.adk.agents import LlmAgent
from google.adk.models import BaseLlm, LlmResponse
from google.genai.types import Content, Part


class FakeModel(BaseLlm):
    async def generate_content_async(self, llm_request, stream=False):
        yield LlmResponse(content=Content(role="model", parts=[Part(text=harness.ANSWER)]))


harness.serve(to_a2a(LlmAgent(name="parcel", model=FakeModel(model="fake")), port=harness.PORT))

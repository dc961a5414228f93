import harness

# isort: split
from a2a.server import routes
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCard
from agent_framework import Agent, BaseChatClient, ChatResponse, Message
from agent_framework.a2a import A2AExecutor
from starlette.applications import Starlette


class FakeModel(BaseChatClient):
    async def _inner_get_response(self, **options):
        return ChatResponse(messages=[Message("assistant", [harness.ANSWER])])


# As in the framework's own sample, the interface has no version and the card no skills.
interface = {"url": f"http://localhost:{harness.PORT}/", "protocol_binding": "JSONRPC"}
card = AgentCard(
    name="Parcel",
    description="Finds parcels.",
    version="1",
    default_input_modes=["text"],
    default_output_modes=["text"],
    capabilities={"streaming": True},
    supported_interfaces=[interface],
)
handler = DefaultRequestHandler(A2AExecutor(Agent(FakeModel())), InMemoryTaskStore(), card)
paths = [*routes.create_agent_card_routes(card), *routes.create_jsonrpc_routes(handler, "/")]
harness.serve(Starlette(routes=paths))

import harness

# isort: split
import asyncio

from strands import Agent
from strands.models import Model
from strands.multiagent.a2a import A2AServer


class FakeModel(Model):
    def update_config(self, **config):
        pass

    def get_config(self):
        return {}

    def structured_output(self, *args, **options):
        raise NotImplementedError

    async def stream(self, *args, **options):
        yield {"messageStart": {"role": "assistant"}}
        for piece in harness.PIECES:
            await asyncio.sleep(0.05)  # so that the task is still at work when a caller waits
            yield {"contentBlockDelta": {"delta": {"text": piece}}}
        yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "end_turn"}}


def new_agent(context_id):
    return Agent(FakeModel(), name="Parcel", description="Finds parcels.", callback_handler=None)


# The host goes only into the card, as it would in a container. The server listens on loopback.
server = A2AServer(agent_factory=new_agent, host="0.0.0.0", port=harness.PORT)
harness.serve(server.to_starlette_app())

import harness

# isort: split
from ag2 import Agent
from ag2.a2a import A2AServer
from ag2.testing import TestConfig

agent = Agent("parcel", config=TestConfig(harness.ANSWER))
harness.serve(A2AServer(agent).build_jsonrpc(url=harness.URL))

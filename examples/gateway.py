"""A gateway: any binding or version in, and whatever the agent behind it speaks out.

Run: python examples/gateway.py AGENT_URL [PORT]
"""

import sys

import uvicorn

from a2a_wire.server import App, Gateway

if __name__ == "__main__":
    app = App(Gateway(sys.argv[1]))
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[2]) if len(sys.argv) > 2 else 8001)

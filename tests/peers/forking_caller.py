"""Uses each kind of client before a fork, in the child, and again in the parent.

The agents that it is given answer with a task whose id names the connection.
"""

import asyncio
import os
import sys

import httpx

from a2a_wire.client import AsyncClient, Client

url, grpc_address = sys.argv[1:]
loop = asyncio.new_event_loop()
plain, concurrent = Client(url, "HTTP+JSON"), AsyncClient(url, "HTTP+JSON")
over_grpc = Client(f"http://{grpc_address}", "GRPC")
borrowing = Client(url, "HTTP+JSON", http_client=httpx.Client())
stream = plain.stream_message("x")
next(stream)
calls = {
    "Client": lambda: plain.get_task("t").id,
    "AsyncClient": lambda: loop.run_until_complete(concurrent.get_task("t")).id,
    "gRPC": lambda: over_grpc.get_task("t").id,
    "http_client": lambda: borrowing.get_task("t").id,
}
before = {name: call() for name, call in calls.items()}

if child := os.fork():
    assert os.waitpid(child, 0)[1] == 0
    assert {name: call() for name, call in calls.items()} == before
else:
    parents_loop, loop = loop, asyncio.new_event_loop()
    for name, call in {**calls, "stream": lambda: next(stream)}.items():
        try:
            print(f"{name}: {'the same' if call() == before[name] else 'another'} connection")
        except RuntimeError as error:
            print(f"{name}: {str(error).partition(',')[0]}")
    plain.close()
    over_grpc.close()
    loop.run_until_complete(concurrent.aclose())
    sys.stdout.flush()
os._exit(0)

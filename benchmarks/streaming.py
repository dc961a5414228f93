"""Our clients and the official one consume one server's 10,000-event stream.

The server has its frames ready and sends each as an HTTP chunk of its own, so the clients set the
pace. It runs in another process: `python streaming.py PORT`.
"""

import asyncio
import json
import sys

from a2a import types
from a2a.client import ClientConfig, create_client
from a2a.helpers import new_text_message

import workloads
from a2a_wire.client import AsyncClient, Client
from support.processes import serving
from support.scripted import ScriptedServer
from timing import best_times, duration, header, ratio, row

EVENTS = 10_000


def serve(port):
    task = {"id": workloads.IDS["taskId"], "status": workloads.status()}
    chunks = [workloads.token_chunk(workloads.sentence(1)) for _ in range(EVENTS - 2)]
    end = {"statusUpdate": {**workloads.IDS, "status": workloads.status("COMPLETED")}}
    events = [json.dumps(event).encode() for event in [{"task": task}, *chunks, end]]

    def over_jsonrpc(handler):
        request_id = json.dumps(json.loads(handler.body)["id"]).encode()
        frame = b'data: {"jsonrpc": "2.0", "id": %b, "result": %b}\r\n\r\n'
        handler.stream(*(frame % (request_id, event) for event in events))

    with ScriptedServer(port=port) as server:
        server.offer((f"{server.url}/rpc", "JSONRPC"), (server.url, "HTTP+JSON"))
        server.routes["/rpc"] = over_jsonrpc
        server.routes["/message:stream"] = lambda h: h.stream(
            *(b"data: %b\r\n\r\n" % e for e in events)
        )
        asyncio.run(asyncio.Event().wait())


def _rivals(url, binding, wait):
    blocking, ours = Client.connect(url, binding), wait(AsyncClient.connect(url, binding))
    theirs = wait(create_client(url, ClientConfig(supported_protocol_bindings=[binding])))
    request = types.SendMessageRequest(message=new_text_message("go", role=types.Role.ROLE_USER))

    async def drain(events):
        assert sum([1 async for _ in events]) == EVENTS

    return (
        lambda: wait(drain(theirs.send_message(request))),
        lambda: sum(1 for _ in blocking.stream_message("go")),
        lambda: wait(drain(ours.stream_message("go"))),
    )


def compare():
    header("10,000 events", "Ours", "Official client")
    with serving(sys.executable, __file__) as server, asyncio.Runner() as runner:
        for binding in ("JSONRPC", "HTTP+JSON"):
            theirs, *ours = best_times(
                *_rivals(server.url, binding, runner.get_loop().run_until_complete)
            )
            for name, seconds in zip(("Client", "AsyncClient"), ours, strict=True):
                row(f"`{name}`, {binding}", duration(seconds), ratio(theirs / seconds))


if __name__ == "__main__":
    serve(int(sys.argv[1]))

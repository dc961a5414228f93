"""Calling an ASGI app: by hand, through httpx with no socket, or under uvicorn on loopback."""

import asyncio
import functools
import json
import socket
from contextlib import aclosing, asynccontextmanager

import httpx
import uvicorn

import a2a_wire as a2a
from a2a_wire.client import AsyncClient
from a2a_wire.server import Handler, task_events

CARD = a2a.new_card("Test", "An agent under test")
HEADERS = {"A2A-Version": "1.0", "Content-Type": "application/json"}
MESSAGE = {"messageId": "m1", "role": "ROLE_USER", "parts": [{"text": "hi"}]}
OLD_MESSAGE = {"messageId": "m1", "role": "user", "parts": [{"kind": "text", "text": "hi"}]}


def chunked(message, call):
    """An agent whose text and file each end with the empty last chunk of `artifact_chunks`."""
    ids = {"task_id": call.task_id, "context_id": call.context_id}
    yield from a2a.artifact_chunks(["a", None, "b"], **ids)
    yield from a2a.artifact_chunks([b"a", b"b"], filename="f", **ids)


class Streaming(Handler):
    """Runs a function in its caller's request and keeps no task, so the caller sets the pace."""

    def __init__(self, function):
        self._function = function

    async def stream_message(self, request, call):
        async with aclosing(task_events(self._function, call)) as events:
            async for event in events:
                yield event


def in_loop(test):
    """Run an async test."""

    @functools.wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run


def rpc(method="SendMessage", params=None, **members):
    params = {"message": MESSAGE} if params is None else params
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params, **members}


def http_to(app, headers=HEADERS):
    return httpx.AsyncClient(
        transport=httpx.ASGITransport(app), base_url="http://agent.test", headers=headers
    )


def client_of(app, binding=None, **options):
    http = http_to(app, {})
    return AsyncClient.connect("http://agent.test", binding, http_client=http, **options)


def data_lines(text):
    return [json.loads(line[6:]) for line in text.split("\n") if line.startswith("data: ")]


async def until(condition):
    """Wait for something that another task or thread is about to do."""
    for _ in range(6000):
        if condition():
            return
        await asyncio.sleep(0.005)
    raise AssertionError("it never happened")


class Caller:
    """One request, whose response is read a message at a time. The app waits until it is."""

    def __init__(self, app, body, path="/", headers=HEADERS, more_body=False):
        self.incoming, self._outgoing = asyncio.Queue(), asyncio.Queue(1)
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.incoming.put_nowait({"type": "http.request", "body": body, "more_body": more_body})
        scope = {
            "type": "http",
            "method": "POST",
            "path": path,
            "headers": [(name.lower().encode(), text.encode()) for name, text in headers.items()],
        }
        self.running = asyncio.create_task(app(scope, self.incoming.get, self._outgoing.put))

    async def next(self):
        return await asyncio.wait_for(self._outgoing.get(), 30)

    async def read_until(self, wanted):
        while wanted not in (await self.next()).get("body", b""):
            pass

    async def leave(self):
        self.incoming.put_nowait({"type": "http.disconnect"})
        await asyncio.wait_for(self.running, 30)


@asynccontextmanager
async def under_uvicorn(app, port=0):
    """Serve in this loop, and give the URL."""
    with socket.create_server(("127.0.0.1", port), backlog=2048) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
        running = asyncio.create_task(server.serve([listener]))
        await until(lambda: server.started)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            await running


@asynccontextmanager
async def connected(app, binding, **options):
    """A client of the app. gRPC needs a socket, and the other bindings get none."""
    if binding in ("JSONRPC", "HTTP+JSON"):
        yield await client_of(app, binding, **options)
    elif binding == "0.3":
        yield AsyncClient(
            "http://agent.test", version="0.3", http_client=http_to(app, {}), **options
        )
    else:
        async with (
            app.serve_grpc("127.0.0.1:0") as port,
            AsyncClient(f"http://127.0.0.1:{port}", "GRPC", **options) as client,
        ):
            yield client


BINDINGS = ["JSONRPC", "HTTP+JSON", "GRPC", "0.3"]

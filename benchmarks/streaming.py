"""Our clients and the official one call one server, over each binding.

The server has its answers ready and sends each event as an HTTP chunk or gRPC message of its own,
so it does as little as it can. It runs in another process: `python streaming.py PORT`. The times
are the calling process's CPU time, so that the server's share is left out.
"""

import asyncio
import json
import sys
import time
from functools import cache

from a2a import types
from a2a.client import ClientConfig, create_client
from a2a.helpers import new_text_message
from grpc import aio

import a2a_wire as a2a
import workloads
from a2a_wire.client import AsyncClient, Client
from support.processes import serving
from support.scripted import ScriptedServer, grpc_server
from timing import duration, header, ratio, row

STREAM_SIZES, HISTORY_SIZES = (10, 2000), (1, 200)


@cache
def _answers(is_stream, size):
    """A stream of `size` events, or one task with `size` messages: as JSON, and as binary."""
    task = {"id": workloads.IDS["taskId"], "status": workloads.status()}
    if is_stream:
        chunks = [workloads.token_chunk(workloads.sentence(1)) for _ in range(size - 2)]
        end = {"statusUpdate": {**workloads.IDS, "status": workloads.status("COMPLETED")}}
        trees = [{"task": task}, *chunks, end]
    else:
        history = [a2a.to_dict(a2a.agent_message(workloads.sentence(20))) for _ in range(size)]
        trees = [{"task": {**task, "status": workloads.status("COMPLETED"), "history": history}}]
    binary = [a2a.to_binary(a2a.from_dict(tree, a2a.StreamResponse)) for tree in trees]
    return [json.dumps(tree).encode() for tree in trees], binary


def serve(port):
    """The text of a message is the size of the answer that it gets."""

    def over_http(handler):
        request = json.loads(handler.body)
        is_stream = "stream" in request.get("method", handler.path).lower()
        size = int(request.get("params", request)["message"]["parts"][0]["text"])
        bodies = _answers(is_stream, size)[0]
        if "id" in request:
            start = b'{"jsonrpc": "2.0", "id": %b, "result": ' % json.dumps(request["id"]).encode()
            bodies = [start + body + b"}" for body in bodies]
        if is_stream:
            handler.stream(*(b"data: %b\r\n\r\n" % body for body in bodies))
        else:
            handler.reply(bodies[0], content_type="application/json")

    def size_in(request):
        return int(a2a.text_of(a2a.SendMessageRequest.FromString(request).message))

    methods = {
        "SendMessage": lambda request, _: _answers(False, size_in(request))[1][0],
        "SendStreamingMessage": lambda request, _: iter(_answers(True, size_in(request))[1]),
    }
    with grpc_server(**methods) as address, ScriptedServer(port=port) as server:
        server.offer((f"{server.url}/rpc", "JSONRPC"), (server.url, "HTTP+JSON"), (address, "GRPC"))
        server.routes.update(dict.fromkeys(["/rpc", "/message:send", "/message:stream"], over_http))
        asyncio.run(asyncio.Event().wait())


def _cpu_times(*rivals, rounds=7, seconds=0.05):
    """The best CPU time a call for each. Rivals take turns, so that drift hits them alike."""

    def once(rival):
        start, calls = time.process_time(), 0
        while (spent := time.process_time() - start) < seconds:
            rival()
            calls += 1
        return spent / calls

    return [min(column) for column in zip(*(map(once, rivals) for _ in range(rounds)), strict=True)]


async def _official(url, binding, streaming):
    config = ClientConfig(
        streaming=streaming,
        supported_protocol_bindings=[binding],
        grpc_channel_factory=aio.insecure_channel,
    )
    return await create_client(url, config)


def _cases(url, binding, wait):
    """Each case's name, and its calls through the official client, `Client` and `AsyncClient`."""
    blocking, ours = Client.connect(url, binding), wait(AsyncClient.connect(url, binding))
    sending, streaming = (wait(_official(url, binding, flag)) for flag in (False, True))

    async def drain(events, size):
        assert sum([1 async for _ in events]) == size

    def theirs(client, size):
        message = new_text_message(str(size), role=types.Role.ROLE_USER)
        return client.send_message(types.SendMessageRequest(message=message))

    for size in HISTORY_SIZES:
        yield (
            f"Send, history of {size}",
            lambda size=size: wait(drain(theirs(sending, size), 1)),
            lambda size=size: blocking.send_message(str(size)),
            lambda size=size: wait(ours.send_message(str(size))),
        )
    for size in STREAM_SIZES:
        yield (
            f"Stream, {size:,} events",
            lambda size=size: wait(drain(theirs(streaming, size), size)),
            lambda size=size: sum(1 for _ in blocking.stream_message(str(size))),
            lambda size=size: wait(drain(ours.stream_message(str(size)), size)),
        )
    blocking.close()
    for closing in (ours.aclose(), sending.close(), streaming.close()):
        wait(closing)


def _connecting(url, wait):
    async def theirs():
        await (await _official(url, "JSONRPC", True)).close()

    async def ours():
        await (await AsyncClient.connect(url)).aclose()

    return lambda: wait(theirs()), lambda: Client.connect(url).close(), lambda: wait(ours())


def _report(name, *rivals):
    theirs, *ours = _cpu_times(*rivals)
    row(name, *(cell for seconds in ours for cell in (duration(seconds), ratio(theirs / seconds))))


def compare():
    header("CPU time a call", "`Client`", "Official client", "`AsyncClient`", "Official client")
    with serving(sys.executable, __file__) as server, asyncio.Runner() as runner:
        wait = runner.get_loop().run_until_complete
        _report("Connect", *_connecting(server.url, wait))
        for binding in ("JSONRPC", "HTTP+JSON", "GRPC"):
            for name, *rivals in _cases(server.url, binding, wait):
                _report(f"{name}, {binding}", *rivals)


if __name__ == "__main__":
    serve(int(sys.argv[1]))

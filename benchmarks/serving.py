"""A function agent beside the official server, called as ASGI and under uvicorn; gateway and push.

Both agents yield as many tokens as the message asks for. The official server also stores each task,
in memory. Under uvicorn each runs in another process, `python serving.py ours|official PORT`, and
the time is that process's CPU time, so the caller's speed does not count.
"""

import asyncio
import http.client
import itertools
import json
import sys
import time
from contextlib import ExitStack, closing

import httpx
import uvicorn
from a2a import types
from a2a.helpers import new_task_from_user_message
from a2a.server import routes, tasks
from a2a.server.agent_execution import AgentExecutor
from a2a.server.context import ServerCallContext
from a2a.server.request_handlers import DefaultRequestHandler
from starlette.applications import Starlette

import a2a_wire as a2a
from a2a_wire import push
from a2a_wire.client import AsyncClient
from a2a_wire.server import App, Gateway
from support.processes import serving
from timing import best_times, duration, header, ratio, row

CARD = a2a.new_card("Tokens", "Yields tokens", url="http://127.0.0.1")
CARD.capabilities.streaming = True
HEADERS = {"a2a-version": "1.0", "content-type": "application/json"}
SCOPE = {
    "type": "http",
    "method": "POST",
    "query_string": b"",
    "headers": [(name.encode(), value.encode()) for name, value in HEADERS.items()],
}
# A name, the JSON-RPC method or the HTTP+JSON route, and how many tokens the agent yields.
CASES = [
    ("Send, JSON-RPC", "SendMessage", 1),
    ("Send, HTTP+JSON", "/message:send", 1),
    ("Send, 100 tokens", "SendMessage", 100),
    ("Stream 10 tokens", "SendStreamingMessage", 10),
    ("Stream 500 tokens, JSON-RPC", "SendStreamingMessage", 500),
    ("Stream 500 tokens, HTTP+JSON", "/message:stream", 500),
]


async def tokens(message, call):
    for _ in range(int(a2a.text_of(message))):
        yield "token "


def blocking_tokens(message, call):
    yield from itertools.repeat("token ", int(a2a.text_of(message)))


class OfficialTokens(AgentExecutor):
    async def execute(self, context, queue):
        await queue.enqueue_event(new_task_from_user_message(context.message))
        task = tasks.TaskUpdater(queue, context.task_id, context.context_id)
        for at in range(int(context.get_user_input())):
            await task.add_artifact([types.Part(text="token ")], "answer", append=at > 0)
        await task.complete()

    async def cancel(self, context, queue):
        raise NotImplementedError


def official_app():
    card = a2a.convert(CARD, types.AgentCard)
    handler = DefaultRequestHandler(OfficialTokens(), tasks.InMemoryTaskStore(), card)
    return Starlette(
        routes=[*routes.create_jsonrpc_routes(handler, "/"), *routes.create_rest_routes(handler)]
    )


def request_for(method, count):
    params = {"message": {"messageId": "m", "role": "ROLE_USER", "parts": [{"text": str(count)}]}}
    if method.startswith("/"):
        return method, json.dumps(params).encode()
    return "/", json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()


def require_whole(body, count):
    assert (body.count(b"token "), b"TASK_STATE_COMPLETED" in body) == (count, True), body[:400]


async def call_asgi(app, path, body, count):
    incoming, sent = [{"type": "http.request", "body": body}], []

    async def receive():
        return incoming.pop() if incoming else await asyncio.Future()

    async def send(message):
        sent.append(message.get("body", b""))

    await app({**SCOPE, "path": path, "raw_path": path.encode()}, receive, send)
    require_whole(b"".join(sent), count)


def times_as_asgi(loop, apps, method, count):
    """Several calls to each run of the loop, whose start would otherwise weigh on the quicker."""
    calls = max(1, 20 // count)
    request = request_for(method, count)

    async def call(app):
        for _ in range(calls):
            await call_asgi(app, *request, count)

    rivals = [lambda app=app: loop.run_until_complete(call(app)) for app in apps]
    return [seconds / calls for seconds in best_times(*rivals)]


def time_under_uvicorn(connection, method, count):
    def fetch(*request):
        connection.request(*request)
        return connection.getresponse().read()

    def mean_time(calls):
        start = float(fetch("GET", "/cpu"))
        for _ in range(calls):
            require_whole(fetch("POST", *request_for(method, count), HEADERS), count)
        return (float(fetch("GET", "/cpu")) - start) / calls

    return min(mean_time(max(2, 60 // count)) for _ in range(5))


def connect(url):
    return closing(http.client.HTTPConnection(url.removeprefix("http://")))


def report(name, ours, theirs=None):
    row(name, duration(ours), ratio(theirs / ours) if theirs else "")


def _as_asgi(loop):
    header("Called as ASGI", "Ours", "Official server")
    for name, *case in CASES:
        report(name, *times_as_asgi(loop, [App(tokens, CARD), official_app()], *case))
    for name, *case in (CASES[0], CASES[4]):
        apps = [App(blocking_tokens, CARD), official_app()]
        report(f"{name}, from a blocking function", *times_as_asgi(loop, apps, *case))


def _under_uvicorn(urls):
    header("Under uvicorn, CPU time", "Ours", "Official server")
    for name, *case in CASES:
        times = []
        for url in urls:
            with connect(url) as connection:
                times.append(time_under_uvicorn(connection, *case))
        report(name, *times)


def _gateway(loop, url):
    agent = AsyncClient(url)
    for name, *case in (CASES[0], CASES[4]):
        (seconds,) = times_as_asgi(loop, [App(Gateway(agent), CARD)], *case)
        report(f"Gateway: {name}", seconds)
    loop.run_until_complete(agent.aclose())


def _grpc(loop):
    async def stream(agent, count):
        assert sum([1 async for _ in agent.stream_message(str(count))]) > count

    listening = App(tokens, CARD).serve_grpc("127.0.0.1:0")
    port = loop.run_until_complete(listening.__aenter__())
    agent = AsyncClient(f"http://127.0.0.1:{port}", "GRPC")
    for count in (1, 500):
        (seconds,) = best_times(lambda count=count: loop.run_until_complete(stream(agent, count)))
        report(f"gRPC, with its client: stream {count}", seconds)
    loop.run_until_complete(agent.aclose())
    loop.run_until_complete(listening.__aexit__(None, None, None))


def _push(loop, url):
    config = a2a.TaskPushNotificationConfig(id="w", url=f"{url}/cpu", token="secret")
    store, official_http = tasks.InMemoryPushNotificationConfigStore(), httpx.AsyncClient()
    official_config = a2a.convert(config, types.TaskPushNotificationConfig)
    loop.run_until_complete(store.set_info("t", official_config, ServerCallContext()))
    sender = tasks.BasePushNotificationSender(official_http, store)
    for size in (1, 1000):
        history = [a2a.user_message("Hello") for _ in range(size)]
        task = a2a.Task(id="t", status={"state": "TASK_STATE_WORKING"}, history=history)
        twin = a2a.convert(task, types.Task)
        body = a2a.to_json(a2a.StreamResponse(task=task)).encode()
        ours, theirs, receiving = best_times(
            lambda t=task: loop.run_until_complete(push.send_async(config, t, allow=["127.0.0.1"])),
            lambda t=twin: loop.run_until_complete(sender.send_notification("t", t)),
            lambda b=body: push.receive(b, {"Authorization": "Bearer s"}, token="s", task_id="t"),
        )
        report(f"Push a task with a history of {size}", ours, theirs)
        report("Receive it", receiving)
    loop.run_until_complete(official_http.aclose())


def _chunks():
    for count in (10, 10_000):
        pieces = ["token "] * count
        (seconds,) = best_times(
            lambda p=pieces: list(a2a.artifact_chunks(p, task_id="t", context_id="c"))
        )
        report(f"`artifact_chunks`, {count:,} tokens", seconds)


def compare():
    with ExitStack() as stack:
        loop = stack.enter_context(asyncio.Runner()).get_loop()
        _as_asgi(loop)
        urls = [
            stack.enter_context(serving(sys.executable, __file__, whose)).url
            for whose in ("ours", "official")
        ]
        print()
        _under_uvicorn(urls)
        print()
        header("Around the server", "Ours", "Official SDK")
        _gateway(loop, urls[0])
        _grpc(loop)
        _push(loop, urls[0])
        _chunks()


def serve(whose, port):
    app = App(tokens, CARD) if whose == "ours" else official_app()

    async def with_clock(scope, receive, send):
        if scope["path"] != "/cpu":
            await app(scope, receive, send)
        else:
            await send({"type": "http.response.start", "status": 200})
            await send({"type": "http.response.body", "body": b"%f" % time.process_time()})

    uvicorn.run(with_clock, port=int(port), lifespan="off", log_level="warning")


if __name__ == "__main__":
    serve(*sys.argv[1:])

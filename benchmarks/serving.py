"""A function agent beside the official server, on the same kind of store; the gateway and push.

Both agents yield as many tokens as the message asks for, and store each task. On SQLite and
PostgreSQL the official server uses `a2a.server.cluster`, which like ours serves several workers.
The PostgreSQL rows need DATABASE_URL, which `tests/recipes/with-postgres` sets.

Under uvicorn each runs in another process, `python serving.py ours|official PORT`, and the time is
that process's CPU time, so the caller's speed does not count.
"""

import asyncio
import http.client
import itertools
import json
import os
import sys
import time
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, closing
from tempfile import TemporaryDirectory

import asyncpg
import httpx
import uvicorn
from a2a import types
from a2a.helpers import new_task_from_user_message
from a2a.server import cluster, routes, tasks
from a2a.server.agent_execution import AgentExecutor
from a2a.server.context import ServerCallContext
from a2a.server.request_handlers import DefaultRequestHandler
from sqlalchemy.ext.asyncio import create_async_engine
from starlette.applications import Starlette

import a2a_wire as a2a
from a2a_wire import push
from a2a_wire.client import AsyncClient
from a2a_wire.server import App, Gateway
from support.processes import serving
from support.stores import STORES, new_store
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
STORE_NAMES = {"memory": "Memory", "sqlite": "SQLite", "postgresql": "PostgreSQL"}
MANY_TASKS = 100_000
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


def official_app(engine=None):
    card = a2a.convert(CARD, types.AgentCard)
    store = cluster.VersionedDatabaseTaskStore(engine) if engine else tasks.InMemoryTaskStore()
    events = cluster.DatabaseTaskEventStream(engine) if engine else None
    handler = DefaultRequestHandler(OfficialTokens(), store, card, event_stream=events)
    return Starlette(
        routes=[*routes.create_jsonrpc_routes(handler, "/"), *routes.create_rest_routes(handler)]
    )


@asynccontextmanager
async def rivals_on(kind, function=tokens):
    """Our app and the official one, each on a new store of this kind."""
    with TemporaryDirectory() as one, TemporaryDirectory() as other:
        async with new_store(kind, one) as ours, new_store(kind, other) as theirs:
            driver = "+aiosqlite:" if kind == "sqlite" else "+asyncpg:"
            engine = theirs and create_async_engine(theirs.replace(":", driver, 1))
            app = App(function, CARD, store=ours)
            async with app.lifespan():
                yield app, official_app(engine)
            if engine:
                await engine.dispose()


def request_for(method, count):
    params = {"message": {"messageId": "m", "role": "ROLE_USER", "parts": [{"text": str(count)}]}}
    if method.startswith("/"):
        return method, json.dumps(params).encode()
    return "/", json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()


def require_whole(body, count):
    """Our stream has each token twice, since it ends with the whole task."""
    assert body.count(b"token ") in (count, 2 * count), body[:400]
    assert b"TASK_STATE_COMPLETED" in body, body[:400]


async def call_asgi(app, path, body):
    incoming, sent = [{"type": "http.request", "body": body}], []

    async def receive():
        return incoming.pop() if incoming else await asyncio.Future()

    async def send(message):
        sent.append(message.get("body", b""))

    await app({**SCOPE, "path": path, "raw_path": path.encode()}, receive, send)
    return b"".join(sent)


def times_as_asgi(loop, apps, method, count):
    """Several calls to each run of the loop, whose start would otherwise weigh on the quicker."""
    calls = max(1, 20 // count)
    request = request_for(method, count)

    async def call(app):
        for _ in range(calls):
            require_whole(await call_asgi(app, *request), count)

    rivals = [lambda app=app: loop.run_until_complete(call(app)) for app in apps]
    return [seconds / calls for seconds in best_times(*rivals, rounds=3 if count > 10 else 7)]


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
    def compare_on(kind, cases, label, function=tokens):
        stack = AsyncExitStack()
        apps = loop.run_until_complete(stack.enter_async_context(rivals_on(kind, function)))
        for name, *case in cases:
            report(f"{name}, {label}", *times_as_asgi(loop, apps, *case))
        loop.run_until_complete(stack.aclose())

    header("Called as ASGI", "Ours", "Official server")
    compare_on("memory", CASES, "in memory")
    compare_on("memory", (CASES[0], CASES[4]), "from a blocking function", blocking_tokens)
    for kind in STORES[1:]:
        compare_on(kind, (CASES[0], CASES[3], CASES[4]), f"on {STORE_NAMES[kind]}")


async def rpc(app, method, **params):
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    return json.loads(await call_asgi(app, "/", body.encode()))["result"]


async def _with_many_tasks(kind):
    """All of one owner, which is the worst case for listing."""

    async def send(times):
        for _ in range(times):
            answer = await call_asgi(app, *request_for("SendMessage", 1))
        return json.loads(answer)["result"]["task"]

    async def median_time(attempt):
        times = []
        for _ in range(51):
            start = time.perf_counter()
            await attempt()
            times.append(time.perf_counter() - start)
        return duration(sorted(times)[25])

    with TemporaryDirectory() as folder:
        async with new_store(kind, folder) as store:
            app = App(tokens, CARD, store=store, owner=lambda call: "me")
            async with app.lifespan():
                for count in (1000, MANY_TASKS):
                    stored = (await rpc(app, "ListTasks"))["totalSize"]
                    sends = [send((count - stored) // 8 + 1) for _ in range(8)]
                    task_id = (await asyncio.gather(*sends))[0]["id"]
                    assert (await rpc(app, "ListTasks"))["totalSize"] >= count
                    row(
                        f"{STORE_NAMES[kind]}, {count:,} tasks",
                        await median_time(lambda: send(1)),
                        await median_time(lambda id=task_id: rpc(app, "GetTask", id=id)),
                        await median_time(lambda: rpc(app, "ListTasks")),
                    )


async def _load_on_postgres(workers):
    """Each app is a worker with connections of its own, and has ten functions at work."""

    async def waiting(message, call):
        if a2a.text_of(message) == "0":
            await phase_is_over.wait()
        return "token "

    async def transactions():  # a connection's count is certain only once it has closed
        phase_is_over.clear()
        async with AsyncExitStack() as stack:
            apps = [App(waiting, CARD, store=store) for _ in range(workers)]
            for app in apps:
                await stack.enter_async_context(app.lifespan())
                for _ in range(10):
                    await rpc(app, "SendMessage", **background)
            await phase(apps)
            connections = await watcher.fetchval(f"SELECT numbackends {statistics}", database)
            phase_is_over.set()
        await asyncio.sleep(1)
        return connections, await watcher.fetchval(f"SELECT xact_commit {statistics}", database)

    async def send(apps):
        for app in itertools.islice(itertools.cycle(apps), 1000):
            require_whole(await call_asgi(app, *request_for("SendMessage", 1)), 1)

    phase_is_over = asyncio.Event()
    statistics = "FROM pg_stat_database WHERE datname = $1"
    background = {
        "message": a2a.to_dict(a2a.user_message("0")),
        "configuration": {"returnImmediately": True},
    }
    async with new_store("postgresql", None) as store:
        database = store.partition("?")[0].rpartition("/")[2]
        watcher = await asyncpg.connect(os.environ["DATABASE_URL"].replace("+psycopg", ""))
        totals = []
        for phase in (lambda _: asyncio.sleep(0),) * 2 + (lambda _: asyncio.sleep(13), send):  # noqa: B007
            connections, total = await transactions()
            totals.append(total)
        await watcher.close()
    starting, waited, sent = (later - earlier for earlier, later in itertools.pairwise(totals))
    idle, per_send = (waited - starting) / 13, (sent - starting) / 1000
    row(str(workers), str(connections), f"{idle:.1f}", f"{per_send:.2f}")


def stores():
    header("Stored tasks", "Send", "Get", "List 50")
    for kind in STORES:
        asyncio.run(_with_many_tasks(kind))
    if "postgresql" in STORES:
        print()
        header("Workers", "Connections", "Transactions a second, waiting", "Transactions a send")
        for workers in (1, 4, 16):
            asyncio.run(_load_on_postgres(workers))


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

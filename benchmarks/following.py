"""What following a task costs a subscriber, and what a burst of subscribers costs a gateway.

Each server runs in another process, `python following.py ours|official|URL PORT`, where a URL makes
it a gateway to that agent. It counts its own CPU time, and its requests and bytes less the card's.
"""

import asyncio
import json
import resource
import statistics
import sys
import threading
import time
from contextlib import ExitStack

import httpx
import uvicorn
from a2a import types
from a2a.client import ClientConfig, ClientFactory
from a2a.helpers import new_task_from_user_message
from a2a.server import routes, tasks
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from starlette.applications import Starlette

import a2a_wire as a2a
from a2a_wire.client import AsyncClient, Client
from a2a_wire.server import App, Gateway
from support.processes import serving
from timing import header, row

TOKENS, TOKEN_SECONDS = 100, 0.02
LARGE_BYTES = 5_000_000
BURSTS = (250, 1000)


async def outputs(text):
    """Each token is the time at which it was made. A large task has a large text before them."""
    if text == "quiet":
        yield "0;"
        await asyncio.sleep(3600)
    yield "x" * LARGE_BYTES * (text == "large") + "0;"
    for _ in range(TOKENS if text != "quick" else 0):
        await asyncio.sleep(TOKEN_SECONDS)
        yield f"{time.monotonic():.5f};"


async def our_agent(message, call):
    async for token in outputs(a2a.text_of(message)):
        yield token


class OfficialAgent(AgentExecutor):
    async def execute(self, context, queue):
        await queue.enqueue_event(new_task_from_user_message(context.message))
        task, append = tasks.TaskUpdater(queue, context.task_id, context.context_id), False
        async for token in outputs(context.get_user_input()):
            await task.add_artifact([types.Part(text=token)], "answer", append=append)
            append = True
        await task.complete()

    async def cancel(self, context, queue):
        await tasks.TaskUpdater(queue, context.task_id, context.context_id).cancel()


def serve(whose, port):
    card = a2a.new_card("Clock", "Yields the time", url=f"http://127.0.0.1:{port}")
    card.capabilities.streaming = True
    if whose == "official":
        card = a2a.convert(card, types.AgentCard)
        handler = DefaultRequestHandler(OfficialAgent(), tasks.InMemoryTaskStore(), card)
        all_routes = routes.create_agent_card_routes(card) + routes.create_jsonrpc_routes(
            handler, "/"
        )
        app = Starlette(routes=all_routes)
    else:
        app = App(our_agent, card) if whose == "ours" else App(Gateway(whose))
    totals = {"requests": 0, "bytes": 0}

    async def counting(scope, receive, send):
        async def count_and_send(message):
            totals["bytes"] += len(message.get("body", b""))
            await send(message)

        if scope["path"] == "/totals":
            body = json.dumps(totals | {"cpu": time.process_time()}).encode()
            await send({"type": "http.response.start", "status": 200})
            await send({"type": "http.response.body", "body": body})
        elif scope["path"] == "/.well-known/agent-card.json":
            await app(scope, receive, send)
        else:
            totals["requests"] += 1
            await app(scope, receive, count_and_send)

    uvicorn.run(counting, port=int(port), lifespan="off", log_level="warning")


async def totals_of(url):
    async with httpx.AsyncClient(timeout=600) as http:
        return (await http.get(f"{url}/totals")).json()


async def our_events(url, task_id):
    async with AsyncClient.connect(url) as agent:
        async for event in agent.subscribe_to_task(task_id):
            yield event


async def official_events(url, task_id):
    async with httpx.AsyncClient(timeout=600) as http:
        client = await ClientFactory(ClientConfig(httpx_client=http)).create_from_url(url)
        async for event in client.subscribe(types.SubscribeToTaskRequest(id=task_id)):
            yield event


async def _subscriber(url, events_of, text):
    """A new client joins a task that is at work. Tokens from before that count as no delay."""
    async with AsyncClient.connect(url) as agent:
        task = await agent.send_message(text, return_immediately=True)
    await asyncio.sleep(0.3)
    before, joined = await totals_of(url), time.monotonic()
    assembler, made, delays = a2a.TaskAssembler(), [], []
    async for event in events_of(url, task.id):
        now = time.monotonic()
        times = [float(token) for token in assembler.apply(event).lstrip("x").split(";")[:-1]]
        made += times
        delays += [now - moment for moment in times if moment > joined]
    after = await totals_of(url)
    return (
        f"{statistics.median(delays) * 1000:,.0f} ms",
        str(after["requests"] - before["requests"]),
        f"{(after['bytes'] - before['bytes']) / 1000:,.0f} kB",
        "yes" if len(made) == len(set(made)) == TOKENS + 1 else "no",
    )


async def _burst(url, count):
    """Subscribers join a quiet task at once, and stay until it is canceled."""

    async def subscribe():
        async for event in crowd.subscribe_to_task(task.id):
            if event.HasField("task"):
                joined.release()
        assert a2a.is_terminal(event)

    def time_sends(is_enough):
        """Another user's calls. In a thread, they do not queue behind the crowd's own work."""
        times = []
        while not (times and is_enough(times)):
            start = time.perf_counter()
            other.send_message("quick")
            times.append(time.perf_counter() - start)
            time.sleep(0.1)
        return times

    joined, have_joined = asyncio.Semaphore(0), threading.Event()
    with Client.connect(url) as other:
        async with AsyncClient.connect(url) as crowd:
            task = other.send_message("quiet", return_immediately=True)
            before = await totals_of(url)
            subscribers = asyncio.gather(*(subscribe() for _ in range(count)))
            sending = asyncio.create_task(
                asyncio.to_thread(time_sends, lambda _: have_joined.is_set())
            )
            for _ in range(count):
                await joined.acquire()
            have_joined.set()
            during = await sending
            after = await asyncio.to_thread(time_sends, lambda times: len(times) == 11)
            other.cancel_task(task.id)
            await subscribers
    cpu = (await totals_of(url))["cpu"] - before["cpu"]
    return f"{cpu:.2f} s", f"{max(during):.2f} s", f"{statistics.median(after) * 1000:,.0f} ms"


def compare():
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with ExitStack() as stack:

        def start(whose):
            return stack.enter_context(serving(sys.executable, __file__, whose)).url

        urls = {"Ours": start("ours"), "Official": start("official")}
        urls["Ours, behind a gateway"] = gateway = start(urls["Ours"])
        header("Server", "Client", "Task", "Median delay", "Requests", "Bytes", "Each token once")
        for server, url in urls.items():
            for text in ("small", "large"):
                for client, events_of in (("Ours", our_events), ("Official", official_events)):
                    row(server, client, text, *asyncio.run(_subscriber(url, events_of, text)))
        print()
        header("Behind the gateway", "Subscribers", "Its CPU time", "Slowest send", "Send after")
        for server, url in (("Ours", gateway), ("Official", start(urls["Official"]))):
            for count in BURSTS:
                row(server, f"{count:,}", *asyncio.run(_burst(url, count)))


if __name__ == "__main__":
    serve(*sys.argv[1:])

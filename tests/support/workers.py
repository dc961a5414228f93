"""Workers of a function agent on one store, and what their tests share."""

import asyncio
import json
import sqlite3
from contextlib import AsyncExitStack, asynccontextmanager, closing

import pytest

import a2a_wire as a2a
from a2a_wire import TaskState, new_status, text_of
from a2a_wire.bindings import operations
from a2a_wire.server import App
from support.apps import (
    connected,
    under_uvicorn,
)
from support.stores import STORES, on_server

WORKING, COMPLETED = TaskState.TASK_STATE_WORKING, TaskState.TASK_STATE_COMPLETED
FAILED, CANCELED = TaskState.TASK_STATE_FAILED, TaskState.TASK_STATE_CANCELED
INPUT_REQUIRED = TaskState.TASK_STATE_INPUT_REQUIRED
AUTH_REQUIRED = TaskState.TASK_STATE_AUTH_REQUIRED
PUSH_CARD = a2a.new_card("Test", "An agent that pushes")
PUSH_CARD.capabilities.push_notifications = True
ADA, BOB = {"headers": {"x-user": "ada"}}, {"headers": {"x-user": "bob"}}
on_databases = pytest.mark.parametrize("store", STORES[1:], indirect=True)


def new_app(function, store, **options):
    options = {"owner": lambda call: call.headers.get("x-user"), "shutdown_seconds": 0, **options}
    return App(function, PUSH_CARD, store=store, allow_webhooks=["127.0.0.1"], **options)


@asynccontextmanager
async def workers(function, store, binding="GRPC", **options):
    """A client of each. They use gRPC, since httpx reads an ASGI app's stream only at its end."""
    async with AsyncExitStack() as stack:
        clients = []
        for _ in range(2 if store else 1):
            app = new_app(function, store, **options)
            await stack.enter_async_context(app.lifespan())
            clients.append(await stack.enter_async_context(connected(app, binding)))
        yield clients[0], clients[-1]


def stream(agent, message):
    message = a2a.user_message(message) if isinstance(message, str) else message
    request = a2a.SendMessageRequest(message=message)
    return agent.call(operations.SEND_STREAMING_MESSAGE, request)


def subscription(agent, task_id, **options):
    request = a2a.SubscribeToTaskRequest(id=task_id)
    return agent.call(operations.SUBSCRIBE_TO_TASK, request, **options)


async def task_when(agent, task_id, condition=a2a.is_terminal, **options):
    while not condition(task := await agent.get_task(task_id, **options)):
        await asyncio.sleep(0.01)
    return task


def folded(events):
    assembler = a2a.TaskAssembler()
    for event in events:
        assembler.apply(event)
    return assembler.task


def texts(messages):
    return [text_of(message) for message in messages]


async def sql(store, statement):
    if store.startswith("postgresql"):
        return [tuple(row) for row in await on_server(statement, url=store)]
    path = store.removeprefix("sqlite:///")
    with closing(sqlite3.connect(path, timeout=30)) as database, database:
        return database.execute(statement).fetchall()


async def echo(message, call):
    if text_of(message) == "ask":
        yield "Boats: "
        yield new_status(INPUT_REQUIRED, "Which?")
    else:
        yield text_of(message)


class Waiting:
    """Says "first ", and then waits until it may go on."""

    def __init__(self):
        self.go_on, self.stopped = asyncio.Event(), []

    async def __call__(self, message, call):
        yield "first "
        try:
            await self.go_on.wait()
        except asyncio.CancelledError:
            self.stopped.append(call.task_id)
            raise
        yield "second"


@asynccontextmanager
async def webhook(status=lambda: 204):
    """Its config, and the notifications that it has taken."""
    taken = []

    async def app(scope, receive, send):
        if scope["type"] == "http":
            body, answer = (await receive())["body"], status()
            if answer == 204:
                taken.append(json.loads(body))
            await send({"type": "http.response.start", "status": answer})
            await send({"type": "http.response.body"})

    async with under_uvicorn(app) as url:
        yield a2a.TaskPushNotificationConfig(id="hook", url=url), taken

"""What a function agent does with its tasks: one suite for memory, SQLite and PostgreSQL.

Each test has two workers on one store, and mostly asks the one that does not run the function. With
the memory store, they are the same one.
"""

import asyncio
import json
import random
import sqlite3
import threading
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, closing, suppress
from datetime import timedelta
from types import SimpleNamespace

import pytest

import a2a_wire as a2a
from a2a_wire import TaskState, agent_message, new_status, text_of
from a2a_wire.bindings import errors, operations
from a2a_wire.server import App
from a2a_wire.server._functions import run as _run
from a2a_wire.server._functions import writer as _writer
from a2a_wire.server._store import tasks as _store
from a2a_wire.server._store import webhooks as _webhooks
from support.apps import (
    CARD,
    OLD_MESSAGE,
    Caller,
    client_of,
    connected,
    data_lines,
    http_to,
    in_loop,
    rpc,
    under_uvicorn,
    until,
)
from support.stores import STORES, new_store, on_server

WORKING, COMPLETED = TaskState.TASK_STATE_WORKING, TaskState.TASK_STATE_COMPLETED
FAILED, CANCELED = TaskState.TASK_STATE_FAILED, TaskState.TASK_STATE_CANCELED
INPUT_REQUIRED = TaskState.TASK_STATE_INPUT_REQUIRED
AUTH_REQUIRED = TaskState.TASK_STATE_AUTH_REQUIRED
PUSH_CARD = a2a.new_card("Test", "An agent that pushes")
PUSH_CARD.capabilities.push_notifications = True
ADA, BOB = {"headers": {"x-user": "ada"}}, {"headers": {"x-user": "bob"}}
on_databases = pytest.mark.parametrize("store", STORES[1:], indirect=True)


@pytest.fixture(params=STORES)
def store(request, tmp_path):
    with closing(asyncio.new_event_loop()) as loop:
        made = new_store(request.param, tmp_path)
        yield loop.run_until_complete(made.__aenter__())
        loop.run_until_complete(made.__aexit__(None, None, None))


def new_app(function, store, **options):
    options = {"owner": lambda call: call.headers.get("x-user"), **options}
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


# Getting, continuing and listing


@in_loop
async def test_a_question_is_answered_at_any_worker_and_nothing_is_lost(store):
    seen = []

    async def agent(message, call):
        seen.append(call.task)
        return echo(message, call)

    async with workers(agent, store) as (one, other):
        asked = await one.send_message("ask", context_id="mine")
        assert await other.get_task(asked.id) == asked
        with pytest.raises(errors.InvalidParamsError, match="contextId"):
            await other.send_message(a2a.user_message("x", task_id=asked.id, context_id="other"))
        done = await other.send_message(a2a.user_message("red", task_id=asked.id))
        assert await one.get_task(asked.id) == done
        with pytest.raises(errors.UnsupportedOperationError, match="ended"):
            await one.send_message(a2a.reply(asked, "blue"))
    assert (done.context_id, done.status.state, seen) == ("mine", COMPLETED, [None, asked])
    assert texts(done.history) == ["ask", "Which?", "red"]
    assert texts(done.artifacts) == ["Boats: ", "red"]


@in_loop
async def test_only_one_of_many_answers_is_taken(store):
    answers, go_on = [], asyncio.Event()

    async def agent(message, call):
        if not call.task:
            return new_status(INPUT_REQUIRED)
        answers.append(text_of(message))
        await go_on.wait()
        return text_of(message)

    async with workers(agent, store) as both:
        asked = await both[0].send_message("hi")
        sends = [
            asyncio.create_task(both[n % 2].send_message(a2a.reply(asked, str(n))))
            for n in range(8)
        ]
        await until(lambda: sum(send.done() for send in sends) == 7)
        go_on.set()
        results = await asyncio.gather(*sends, return_exceptions=True)
    (done,) = [each for each in results if not isinstance(each, errors.UnsupportedOperationError)]
    assert [text_of(done)] == answers


@in_loop
async def test_a_refused_answer_leaves_the_question_open(store):
    def agent(message, call):
        if text_of(message) == "green":
            call.task.Clear()
            raise errors.InvalidParamsError("We have no green")
        return echo(message, call)

    async with webhook() as (config, _), workers(agent, store) as (one, other):
        config.ClearField("id")
        asked = await one.send_message("ask")
        with pytest.raises(errors.InvalidParamsError, match="no green"):
            await one.send_message(a2a.reply(asked, "green"), push_config=config)
        assert await other.get_task(asked.id) == asked
        assert not [each async for each in other.list_push_configs(asked.id)]
        assert (await other.send_message(a2a.reply(asked, "red"))).status.state == COMPLETED


@in_loop
async def test_an_answer_is_kept_though_a_cancel_comes_before_the_first_output(store):
    has_begun = asyncio.Event()

    async def agent(message, call):
        if not call.task:
            return new_status(INPUT_REQUIRED, "Which?")
        has_begun.set()
        return await asyncio.Future()

    async with webhook() as (config, taken), workers(agent, store) as (one, other):
        asked = await one.send_message("A boat")
        sending = asyncio.create_task(one.send_message(a2a.reply(asked, "red"), push_config=config))
        await has_begun.wait()
        assert (await other.get_task(asked.id)).status.state == WORKING
        canceled = await other.cancel_task(asked.id)
        assert canceled.status.state == CANCELED
        assert texts(canceled.history) == ["A boat", "Which?", "red"]
        assert await sending == canceled
        await until(lambda: taken)
    assert a2a.from_dict(taken[-1]["task"], a2a.Task) == canceled


@pytest.mark.parametrize("caller", ["stays", "leaves"])
@in_loop
async def test_whoever_waits_for_an_answer_that_is_refused_gets_the_question_again(store, caller):
    has_begun, go_on = asyncio.Event(), asyncio.Event()

    async def agent(message, call):
        if not call.task:
            return new_status(INPUT_REQUIRED, "Which?")
        has_begun.set()
        await go_on.wait()
        raise errors.InvalidParamsError

    async with workers(agent, store) as (one, other):
        asked = await one.send_message("A boat")
        sending = asyncio.create_task(one.send_message(a2a.reply(asked, "green")))
        await has_begun.wait()
        if caller == "leaves":
            sending.cancel()
            await asyncio.sleep(0.2)  # for the server to notice
        waiting = asyncio.create_task(other.wait(asked.id, timeout=20))
        async with aclosing(subscription(other, asked.id)) as events:
            assert (await anext(events)).task.status.state == WORKING
            assert not waiting.done()
            go_on.set()
            assert (await anext(events)).status_update.status == asked.status
        error = errors.InvalidParamsError if caller == "stays" else asyncio.CancelledError
        with pytest.raises(error):
            await sending
        assert await waiting == asked


@in_loop
async def test_listing_pages_and_filters(store):
    async with workers(echo, store, owner=lambda call: "me") as (one, other):
        tasks = [await one.send_message(text) for text in ("a", "b" * 10**5, "ask", "c", "d")]
        listed = [task async for task in other.list_tasks(page_size=2, include_artifacts=True)]
        assert listed == tasks[::-1]
        page = await other.list_tasks_page(page_size=5)
        assert (page.total_size, page.next_page_token) == (5, "")
        assert not any(task.artifacts for task in page.tasks)
        for chosen in ({"status": INPUT_REQUIRED}, {"context_id": tasks[2].context_id}):
            assert [task.id async for task in other.list_tasks(**chosen)] == [tasks[2].id]
        last = a2a.timestamp_of(tasks[-1])
        assert (await other.list_tasks_page(status_timestamp_after=last)).total_size >= 1
        later = last + timedelta(microseconds=1)
        assert (await other.list_tasks_page(status_timestamp_after=later)).total_size == 0
        with pytest.raises(errors.InvalidParamsError, match="pageToken"):
            await other.list_tasks_page(page_token="made up")


@pytest.mark.parametrize(
    "name", ["a\x00b", "'); --?", "é😀", random.Random(0).randbytes(9000).hex()], ids=len
)
@in_loop
async def test_any_text_may_be_an_id_or_an_owner(store, name):
    async def agent(message, call):
        return new_status(INPUT_REQUIRED, str(len(await call.conversation())))

    async with workers(agent, store, "JSONRPC", owner=lambda call: name) as (one, other):
        tasks = [await one.send_message("hi", context_id=name) for _ in range(2)]
        assert texts(tasks) == ["0", "2"]
        assert (await other.list_tasks_page(context_id=name)).total_size == 2
        hook = a2a.TaskPushNotificationConfig(task_id=tasks[0].id, id=name, url="http://127.0.0.1")
        assert await one.create_push_config(hook) == await other.get_push_config(tasks[0].id, name)
        assert (await other.cancel_task(tasks[1].id)).context_id == name
        for attempt in (other.get_task, other.cancel_task):
            with pytest.raises(errors.TaskNotFoundError):
                await attempt(name)


@in_loop
async def test_fields_of_a_newer_schema_are_stored(store):
    message = {"messageId": "m", "role": "ROLE_USER", "parts": [{"text": "hi", "mood": "calm"}]}
    app = new_app(lambda message, call: message.parts, store, keep_unknown=True)
    async with app.lifespan():
        sent = (await http_to(app).post("/message:send", json={"message": message})).json()["task"]
        stored = (await http_to(app).get(f"/tasks/{sent['id']}")).json()
    assert stored["history"][0]["parts"] == stored["artifacts"][0]["parts"] == message["parts"]


# Owners


@in_loop
async def test_only_its_owner_reaches_a_task(store):
    async with workers(echo, store) as (one, other):
        task = await one.send_message("ask", **ADA)
        hook = a2a.TaskPushNotificationConfig(task_id=task.id, id="h", url="http://127.0.0.1")
        await one.create_push_config(hook, **ADA)
        for stranger in (BOB, {}):
            for attempt in [
                other.get_task(task.id, **stranger),
                other.cancel_task(task.id, **stranger),
                other.send_message(a2a.reply(task, "red"), **stranger),
                anext(subscription(other, task.id, **stranger)),
                other.create_push_config(hook, **stranger),
                other.get_push_config(task.id, "h", **stranger),
                anext(other.list_push_configs(task.id, **stranger)),
                other.delete_push_config(task.id, "h", **stranger),
            ]:
                with pytest.raises(errors.TaskNotFoundError):
                    await attempt
            for chosen in ({}, {"context_id": task.context_id}):
                assert (await other.list_tasks_page(**chosen, **stranger)).total_size == 0
        assert await other.get_task(task.id, **ADA) == task


@in_loop
async def test_tenants_are_kept_apart(store):
    async with (app := new_app(echo, store, owner=lambda call: "me")).lifespan():
        task, http = await (await client_of(app)).send_message("hi"), http_to(app)
        assert (await http.get("/other/tasks")).json()["tasks"] == []
        assert (await http.get(f"/other/tasks/{task.id}")).status_code == 404
        assert (await http.get(f"/tasks/{task.id}")).status_code == 200


@in_loop
async def test_with_no_owner_only_an_unguessable_id_reaches_anything(store):
    async def agent(message, call):
        return " ".join(texts(await call.conversation()))

    async with workers(agent, store) as (one, other):
        first = await one.send_message("a")
        assert await other.get_task(first.id) == first
        assert list((await other.list_tasks_page()).tasks) == []
        assert text_of(await other.send_message("b", context_id=first.context_id)) == "a "
        for user, recalled in [({}, ""), (ADA, "secret "), (BOB, "secret ")]:
            await one.send_message("secret", context_id="default", **user)
            assert text_of(await other.send_message("b", context_id="default", **user)) == recalled


@in_loop
async def test_the_default_owner_is_the_users_identity_and_never_a_display_name(caplog):
    agent = App(lambda message, call: call.owner or "nobody", CARD)
    for user, owner in [
        (SimpleNamespace(identity=7, display_name="Ada"), "7"),
        (SimpleNamespace(identity="", is_authenticated=False), "nobody"),
        (SimpleNamespace(display_name="Ada"), "nobody"),
    ]:

        async def app(scope, receive, send, user=user):
            await agent({**scope, "user": user}, receive, send)

        assert text_of(await (await client_of(app)).send_message("hi")) == owner
    assert "has no `identity`" in caplog.text


@pytest.mark.parametrize("is_blocking", [False, True])
@in_loop
async def test_a_conversation_has_what_was_asked_and_answered_in_order(store, is_blocking):
    outputs = {
        "tokens": [new_status(WORKING, "Thinking"), "to", "kens"],
        "direct": [agent_message("a message")],
        "ask": ["Boats: ", new_status(INPUT_REQUIRED, "Which?")],
        "red": ["a red one"],
        "fail": ["half", new_status(FAILED, "It broke")],
    }
    recalled = []

    async def agent(message, call):
        recalled[:] = await call.conversation()
        return outputs[text_of(message)]

    def blocking_agent(message, call):
        recalled[:] = asyncio.run(call.conversation())
        return outputs[text_of(message)]

    async with workers(blocking_agent if is_blocking else agent, store) as (one, other):
        context_id = (await one.send_message("direct")).context_id
        assert recalled == []
        await other.send_message("tokens", context_id=context_id)
        await one.send_message("fail", context_id=context_id)
        asked = await other.send_message("ask", context_id=context_id)
        await one.send_message(a2a.reply(asked, "red"))
        earlier = ["direct", "a message", "tokens", "tokens", "fail", "ask", "Boats: ", "Which?"]
        assert texts(recalled) == earlier
        await other.send_message("direct", context_id=context_id)
    assert texts(recalled) == [*earlier, "red", "a red one"]
    assert "".join(a2a.Role.Name(message.role)[5] for message in recalled) == "UAUAUUAAUA"


@in_loop
async def test_a_conversation_keeps_its_turns_whatever_role_the_caller_takes(store):
    async def agent(message, call):
        recalled[:] = texts(await call.conversation())
        return [text_of(message).upper(), new_status(INPUT_REQUIRED, "More?")]

    recalled = []
    async with workers(agent, store) as (one, _):
        task = await one.send_message("a")
        for text in "bc":
            await one.send_message(agent_message(text, task_id=task.id))
    assert recalled == ["a", "A", "More?", "b", "B", "More?"]


# Work that goes on


@in_loop
async def test_a_subscriber_gets_a_returned_string_as_one_last_chunk(store):
    go_on = asyncio.Event()

    async def agent(message, call):
        await go_on.wait()
        return "answer"

    async with workers(agent, store) as (one, other):
        events = subscription(other, (await one.send_message("hi", return_immediately=True)).id)
        await anext(events)
        go_on.set()
        chunk, _ = [event.artifact_update async for event in events]
    assert (text_of(chunk), chunk.last_chunk) == ("answer", True)


@in_loop
async def test_a_function_is_cancelled_once_and_may_then_tidy_up(store, monkeypatch):
    monkeypatch.setattr(_run, "_GRACE_SECONDS", 0.01)
    steps = []

    async def agent(message, call):
        try:
            yield new_status(INPUT_REQUIRED)
            await asyncio.sleep(600)
        finally:
            steps.append("cancelled")
            await asyncio.sleep(0.2)
            steps.append("tidy")

    async with workers(agent, store) as (one, other):
        await other.cancel_task((await one.send_message("hi")).id)
        await until(lambda: steps)
    assert steps == ["cancelled", "tidy"]  # in spite of the shutdown too


@pytest.mark.parametrize("how", ["returnImmediately", "send", "stream"])
@in_loop
async def test_work_outlives_its_caller(store, how):
    started, go_on = [], asyncio.Event()

    async def agent(message, call):
        started.append(call.task_id)
        await go_on.wait()
        return "done"

    async with (app := new_app(agent, store)).lifespan():
        client = await client_of(app)
        if how == "returnImmediately":
            assert (
                await client.send_message("hi", return_immediately=True)
            ).status.state == WORKING
            await until(lambda: started)
        else:
            caller = Caller(app, rpc("SendMessage" if how == "send" else "SendStreamingMessage"))
            await until(lambda: started)
            await caller.leave()
        task = None
        while task is None:  # it can be found, and so cancelled, before its first output
            await asyncio.sleep(0.01)
            with suppress(errors.TaskNotFoundError):
                task = await client.get_task(started[0])
        go_on.set()
        assert a2a.answer_of(await task_when(client, task.id)) == "done"


@in_loop
async def test_a_stream_names_its_task_though_the_function_is_slow_to_start(store, monkeypatch):
    monkeypatch.setattr(_run, "_OPENING_SECONDS", 0.01)

    async def agent(message, call):
        await asyncio.sleep(600)

    async with workers(agent, store) as (one, other), aclosing(stream(one, "hi")) as sent:
        assert (await other.cancel_task((await anext(sent)).task.id)).status.state == CANCELED


@in_loop
async def test_a_cancel_stops_the_function_and_everyone_hears_of_it(store):
    async with workers(agent := Waiting(), store) as (one, other):
        sent = stream(one, "hi")
        task_id = (await anext(sent)).task.id
        await task_when(other, task_id, text_of)
        followers = [subscription(each, task_id) for each in (one, other)]
        assert [text_of(await anext(events)) for events in followers] == ["first "] * 2
        with pytest.raises(errors.UnsupportedOperationError, match="at work"):
            await other.send_message(a2a.user_message("more", task_id=task_id))

        canceled = await other.cancel_task(task_id)
        for events in followers:
            assert [event.status_update.status async for event in events] == [canceled.status]
        _, status, closing_task = [event async for event in sent]
        assert (status.status_update.status, closing_task.task) == (canceled.status, canceled)
        await until(lambda: agent.stopped)
        with pytest.raises(errors.TaskNotCancelableError):
            await one.cancel_task(task_id)
        with pytest.raises(errors.UnsupportedOperationError):
            await anext(subscription(one, task_id))
    assert (canceled.status.state, text_of(canceled)) == (CANCELED, "first ")


@in_loop
async def test_a_function_that_ignores_a_cancel_cannot_change_the_task(store):
    ids, ended = [], []

    async def agent(message, call):
        try:
            yield "so far"
            ids.append(call.task_id)
            with suppress(asyncio.CancelledError):
                await asyncio.sleep(600)
            yield new_status(COMPLETED)
        finally:
            ended.append(True)

    async with workers(agent, store, owner=lambda call: "me") as (one, other):
        sending = asyncio.create_task(one.send_message("hi"))
        while not (await other.list_tasks_page()).tasks:
            await asyncio.sleep(0.01)
        canceled = await other.cancel_task(ids[0])
        await until(lambda: ended)
        assert await sending == canceled == await one.get_task(ids[0])
    assert canceled.status.state == CANCELED


@in_loop
async def test_a_function_that_writes_without_pause_can_be_cancelled(store):
    async def agent(message, call):
        while True:
            yield new_status(WORKING)
            await asyncio.sleep(0)

    async with workers(agent, store) as (one, other), aclosing(stream(one, "hi")) as sent:
        canceled = await other.cancel_task((await anext(sent)).task.id)
        assert [event async for event in sent][-1].status_update.status == canceled.status


@in_loop
async def test_a_send_returns_at_a_pause_and_a_stream_closes_at_an_end(store):
    consent = asyncio.Event()

    async def agent(message, call):
        yield new_status(AUTH_REQUIRED, "Open this URL")
        await consent.wait()
        yield new_status(COMPLETED, "Done")
        await asyncio.sleep(600)

    async with workers(agent, store) as (one, other):
        paused = await one.send_message("hi")
        assert (paused.status.state, text_of(paused)) == (AUTH_REQUIRED, "Open this URL")
        sent = stream(one, "hi")
        task_id = (await anext(sent)).task.id
        pause = (await anext(sent)).status_update.status
        assert (await other.get_task(task_id)).status == pause  # it was stored first
        consent.set()
        assert [text_of(event) async for event in sent] == ["Done"]
        assert text_of(await task_when(other, paused.id)) == "Done"


@in_loop
async def test_a_message_takes_over_from_a_function_that_waits_for_consent(store):
    stopped = []

    async def agent(message, call):
        if call.task:
            yield new_status(TaskState.TASK_STATE_REJECTED)
            return
        try:
            yield new_status(AUTH_REQUIRED, "Open this URL")
            await asyncio.sleep(600)
        finally:
            stopped.append(True)

    async with workers(agent, store) as (one, other):
        sent = stream(one, "hi")
        task, _ = await anext(sent), await anext(sent)
        refused = await other.send_message(a2a.reply(task, "No"))
        assert [event async for event in sent][-1].status_update.status == refused.status
        await until(lambda: stopped)


@in_loop
async def test_a_function_finishes_after_its_question_has_been_answered(store, monkeypatch):
    monkeypatch.setattr(_run, "_GRACE_SECONDS", 600)
    go_on, finished = asyncio.Event(), []

    async def agent(message, call):
        if not call.task:
            yield new_status(INPUT_REQUIRED)
            await go_on.wait()
            finished.append(True)

    async with workers(agent, store) as (one, other):
        done = await other.send_message(a2a.reply(await one.send_message("hi"), "red"))
        go_on.set()
        await until(lambda: finished)
        assert await one.get_task(done.id) == done


@in_loop
async def test_a_stream_ends_with_its_question_though_the_function_goes_on(store):
    async def agent(message, call):
        if call.task:
            yield "the next turn"
        else:
            yield new_status(INPUT_REQUIRED)
            await asyncio.sleep(600)

    async with workers(agent, store) as (one, other):
        sent = stream(one, "hi")
        task, _ = await anext(sent), await anext(sent)
        await other.send_message(a2a.reply(task, "red"))
        assert [event async for event in sent] == []


@in_loop
async def test_a_stream_that_loses_its_task_twice_ends_with_it_at_rest(store):
    go_on = asyncio.Event()

    async def agent(message, call):
        yield text_of(message)
        if text_of(message) == "b":
            yield new_status(INPUT_REQUIRED)
        elif text_of(message) == "c":
            await go_on.wait()
        else:
            yield new_status(AUTH_REQUIRED)
            await asyncio.sleep(600)

    async with (app := new_app(agent, store, owner=lambda call: "me")).lifespan():
        client, slow = await client_of(app), Caller(app, rpc("SendStreamingMessage"))
        await slow.next()  # and it falls behind
        while not (paused := (await client.list_tasks_page(status=AUTH_REQUIRED)).tasks):
            await asyncio.sleep(0.01)
        await client.send_message(a2a.reply(paused[0], "b"))
        await client.send_message(a2a.reply(paused[0], "c"), return_immediately=True)
        await slow.read_until(b"INPUT_REQUIRED")
        go_on.set()
        await slow.read_until(b"COMPLETED")


@in_loop
async def test_a_cancel_gives_no_time_to_a_function_that_has_asked(store, monkeypatch):
    monkeypatch.setattr(_run, "_GRACE_SECONDS", 600)
    stopped = []

    async def agent(message, call):
        try:
            yield new_status(INPUT_REQUIRED)
            await asyncio.sleep(600)
        finally:
            stopped.append(True)

    async with workers(agent, store) as (one, other):
        await other.cancel_task((await one.send_message("hi")).id)
        await until(lambda: stopped)


@pytest.mark.parametrize("seed", range(3))
@in_loop
async def test_a_subscription_is_a_snapshot_and_exactly_the_events_after_it(
    store, seed, monkeypatch
):
    monkeypatch.setattr(_writer, "BATCH_SECONDS", 0.002)
    monkeypatch.setattr(_writer, "_MIN_LOG_BYTES", 500)
    rng, all_in = random.Random(seed), asyncio.Event()
    choices = ["0"] * 6 + [a2a.raw_part(b"x"), new_status(WORKING), new_status(AUTH_REQUIRED)]

    async def agent(message, call):
        while not all_in.is_set():
            yield rng.choice(choices)
            await asyncio.sleep(rng.choice([0, 0, 0.003]))
        yield new_status(COMPLETED)

    async def rest_of(events):
        return [event async for event in events]

    async with workers(agent, store) as both:
        sent = stream(both[0], "hi")
        task_id = (await anext(sent)).task.id
        followers = []
        for number in range(6):
            await asyncio.sleep(0.01)
            events = subscription(both[number % 2], task_id)
            followers.append((await anext(events), events))  # and it reads no more until the end
        all_in.set()
        updates = [event for event in await rest_of(sent) if not event.HasField("task")]
        stored = await both[1].get_task(task_id)
        for snapshot, events in followers:
            heard = await rest_of(events)
            assert heard == updates[-len(heard) :]
            assert folded([snapshot, *heard]) == stored


@in_loop
async def test_racing_answers_cancels_and_subscribers_all_agree_with_the_store(store):
    rng = random.Random(1)

    async def agent(message, call):
        for _ in range(rng.randrange(6)):
            yield rng.choice(["a", "b", new_status(WORKING, "w"), new_status(AUTH_REQUIRED)])
            await asyncio.sleep(rng.choice([0, 0.005, 0.03, 0.06]))
        yield new_status(rng.choice([COMPLETED, INPUT_REQUIRED, INPUT_REQUIRED]))
        await asyncio.sleep(rng.choice([0, 0, 0.08]))

    async def read(events, *earlier):
        return folded([*earlier, *[event async for event in events]])

    async def at_some_time(attempt):
        await asyncio.sleep(rng.random() / 2)
        with suppress(errors.UnsupportedOperationError, errors.TaskNotCancelableError):
            return await attempt(rng.choice(both))

    async def race():
        opening = await anext(sent := stream(rng.choice(both), "hi"))
        task_id, answer = opening.task.id, a2a.reply(opening, "yes")
        attempts = [
            lambda agent: agent.cancel_task(task_id),
            lambda agent: read(subscription(agent, task_id)),
            lambda agent: read(stream(agent, answer)),
            lambda agent: agent.send_message(answer),
        ]
        first, *seen = await asyncio.gather(read(sent, opening), *map(at_some_time, attempts * 2))
        stored = await both[0].get_task(task_id)
        assert list(filter(None, seen[::4])) == [stored] * (stored.status.state == CANCELED)
        for followed in filter(None, seen[1::4]):
            assert (followed.status, followed.artifacts) == (stored.status, stored.artifacts)
        for task in filter(None, [first, *seen]):
            assert a2a.is_interrupted(task) or task.status == stored.status

    async with workers(agent, store) as both:
        await asyncio.gather(*(race() for _ in range(20)))


@in_loop
async def test_a_v03_stream_has_one_final_event_which_is_its_last(store):
    async def agent(message, call):
        yield new_status(AUTH_REQUIRED)
        yield "a"
        yield "b"
        yield new_status(INPUT_REQUIRED)

    async with (app := new_app(agent, store)).lifespan():
        request = rpc("message/stream", {"message": OLD_MESSAGE})
        response = await http_to(app, {}).post("/", json=request)
    results = [line["result"] for line in data_lines(response.text)]
    assert [bool(result.get("final")) for result in results] == [False] * 4 + [True]


# Limits


@in_loop
async def test_a_busy_agent_says_so_and_counts_a_cancelled_functions_thread(store):
    started, go_on = threading.Event(), threading.Event()

    def agent(message, call):
        started.set()
        return str(go_on.wait(60))

    async with (app := new_app(agent, store, max_running=1)).lifespan():
        client = await client_of(app)
        task = await client.send_message("hi", return_immediately=True)
        await until(started.is_set)
        await client.cancel_task(task.id)
        await asyncio.sleep(0.05)
        refusal = await http_to(app).post("/", json=rpc())
        go_on.set()
        assert (refusal.status_code, refusal.headers["retry-after"]) == (503, "1")
        while (await http_to(app).post("/", json=rpc())).status_code == 503:
            await asyncio.sleep(0.01)


@pytest.mark.parametrize(
    "output", ["token ", a2a.raw_part(bytes(100)), new_status(WORKING)], ids=type
)
@in_loop
async def test_a_task_that_outgrows_the_limit_fails(store, output):
    async def agent(message, call):
        while True:
            yield output

    async with workers(agent, store, max_task_bytes=5000) as (one, other):
        streamed = folded([event async for event in stream(one, "hi")])
        for task in (await one.send_message("hi"), streamed):
            assert (task.status.state, await other.get_task(task.id)) == (FAILED, task)
            assert "limit of 5000 bytes" in text_of(task.status)
            assert task.ByteSize() < 5500
        with pytest.raises(errors.InvalidParamsError, match="limit of 5000 bytes"):
            await one.send_message("x" * 5000)


@in_loop
async def test_what_is_written_is_linear_in_the_events(store, monkeypatch):
    monkeypatch.setattr(_writer, "_MIN_LOG_BYTES", 0)
    written, saved = [], asyncio.Event()
    save = _store.Store.save

    async def measuring(self, record, events=(), snapshot=None, **options):
        written.append(sum(map(len, events)) + (snapshot.task.ByteSize() if snapshot else 0))
        saved.set()
        return await save(self, record, events, snapshot, **options)

    async def agent(message, call):
        for _ in range(100):
            saved.clear()
            yield new_status(WORKING, "x" * 1000)
            await saved.wait()

    monkeypatch.setattr(_store.Store, "save", measuring)
    async with workers(agent, store) as (one, _):
        task = folded([event async for event in stream(one, "hi")])
    assert len(written) >= 100
    assert sum(written) < 5 * task.ByteSize()


@in_loop
async def test_memory_drops_its_oldest_tasks_but_none_at_work(caplog, monkeypatch):
    monkeypatch.setattr(_store, "_FETCH_SECONDS", 0)
    waiting = Waiting()

    def agent(message, call):
        return (waiting if text_of(message) == "wait" else echo)(message, call)

    async with workers(agent, None, max_memory_bytes=10**6, owner=lambda call: "me") as (one, _):
        at_work = await one.send_message("wait", return_immediately=True)
        asked = await one.send_message("ask")
        tasks = [await one.send_message("x" * 50_000) for _ in range(30)]
        kept = [task.id async for task in one.list_tasks()]
        assert 5 < len(kept) <= 11
        assert kept == [task.id for task in reversed([at_work, *tasks[1 - len(kept) :]])]
        with pytest.raises(errors.TaskNotFoundError):
            await one.send_message(a2a.reply(asked, "red"))
    assert "pass store=" in caplog.text


@in_loop
async def test_tasks_at_work_that_fill_the_memory_keep_others_out_and_drop_no_fresh_answer(
    monkeypatch,
):
    monkeypatch.setattr(_store, "_FETCH_SECONDS", 600)
    go_on = asyncio.Event()

    async def agent(message, call):
        yield "x" * int(text_of(message))
        if text_of(message) != "1":
            await go_on.wait()

    async with workers(agent, None, max_memory_bytes=10**5) as (one, _):
        small = await one.send_message("1", return_immediately=True)
        large = await one.send_message("200000", return_immediately=True)
        await task_when(one, large.id, text_of)
        with pytest.raises(errors.ProtocolError, match="busy"):
            await one.send_message("1")
        assert a2a.answer_of(await one.get_task(small.id)) == "x"
        go_on.set()
        await task_when(one, large.id)
        assert a2a.answer_of(await one.send_message("1")) == "x"


@in_loop
async def test_tasks_at_rest_expire_only_if_asked(store):
    waiting = Waiting()

    def agent(message, call):
        return (waiting if text_of(message) == "wait" else echo)(message, call)

    async with workers(agent, store, expire_after=0.1, owner=lambda call: "me") as (one, other):
        at_work = await one.send_message("wait", return_immediately=True)
        await one.send_message("ask")
        await one.send_message("done")
        while [task.id async for task in other.list_tasks()] != [at_work.id]:
            await asyncio.sleep(0.02)
    if store:
        await sql(store, "UPDATE a2a_tasks SET updated = 1")
        async with workers(agent, store, owner=lambda call: "me") as (one, _):
            await asyncio.sleep(0.1)
            assert (await one.get_task(at_work.id)).status.state == FAILED


@on_databases
@in_loop
async def test_old_events_are_deleted_and_their_task_stays_whole(store, monkeypatch):
    async with workers(echo, store) as (one, _):
        done = await one.send_message(a2a.reply(await one.send_message("ask"), "red"))
        canceled = await one.cancel_task((await one.send_message("ask")).id)
    monkeypatch.setattr(_store, "_LOG_SECONDS", -1)
    async with workers(echo, store) as (one, _):
        while await sql(store, "SELECT task_id FROM a2a_events") != [(canceled.id,)]:
            await asyncio.sleep(0.01)
        assert [await one.get_task(task.id) for task in (done, canceled)] == [done, canceled]


@pytest.mark.parametrize(
    "wrong",
    [
        {"store": "tasks.db"},
        {"store": "sqlite://"},
        {"store": "mysql://ada:hunter2@host/db"},
        {"max_running": 0},
        {"expire_after": -1},
        {"allow_webhooks": ["localhost"]},
        {"stroe": None},
    ],
    ids=str,
)
def test_wrong_options_are_refused_at_once(wrong):
    with pytest.raises((ValueError, TypeError)) as caught:
        App(echo, CARD, **wrong)
    assert "hunter2" not in str(caught.value)


# Restarts and failures


@on_databases
@in_loop
async def test_a_shutdown_fails_its_own_tasks_at_work_and_no_other(store):
    async with workers(agent := Waiting(), store) as (one, _):
        others = await one.send_message("hi", return_immediately=True)
        async with (app := new_app(agent, store)).lifespan():
            own = await (await client_of(app)).send_message("hi", return_immediately=True)
            await task_when(one, own.id, text_of)
        failed = await one.get_task(own.id)
        assert (failed.status.state, text_of(failed), agent.stopped) == (FAILED, "first ", [own.id])
        agent.go_on.set()
        assert a2a.answer_of(await task_when(one, others.id)) == "first second"


@on_databases
@in_loop
async def test_a_function_that_blocks_the_event_loop_keeps_its_lease(store, monkeypatch):
    monkeypatch.setattr(_store, "ROUND_SECONDS", 0.05)
    leases = set()

    def watch():
        while len(leases) < 3:
            leases.update(asyncio.run(sql(store, "SELECT lease FROM a2a_tasks")))

    async def agent(message, call):
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        watcher.join(60)  # which blocks
        return str(len(leases))

    async with workers(agent, store) as (one, _):
        task = await one.send_message("hi", return_immediately=True)
        assert a2a.answer_of(await task_when(one, task.id)) == "3"


def test_each_request_may_have_an_event_loop_of_its_own(store):
    app = new_app(echo, store)

    async def send(message):
        return await (await client_of(app)).send_message(message)

    asked = asyncio.run(send("ask"))
    assert texts(asyncio.run(send(a2a.reply(asked, "red"))).artifacts) == ["Boats: ", "red"]


@on_databases
@in_loop
async def test_workers_may_start_together_and_refuse_a_newer_format(store):
    async with AsyncExitStack() as stack:
        starts = [stack.enter_async_context(new_app(echo, store).lifespan()) for _ in range(5)]
        await asyncio.gather(*starts)
    await sql(store, "UPDATE a2a_format SET version = 2")
    with pytest.raises(RuntimeError, match="format 2"):
        await new_app(echo, store).lifespan().__aenter__()


@pytest.mark.parametrize("url", ["sqlite:///{}/no/tasks.db", "postgresql://me:hunter2@/?host={}"])
@in_loop
async def test_a_database_that_is_not_there_is_named_as_the_stores(url, tmp_path):
    with pytest.raises(RuntimeError, match="store= cannot be opened") as caught:
        await new_app(echo, url.format(tmp_path)).lifespan().__aenter__()
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("store", STORES[2:], indirect=True)
@in_loop
async def test_agents_in_schemas_of_their_own_share_no_task(store):
    await sql(store, "CREATE SCHEMA shop")
    own = f"{store}{'&' if '?' in store else '?'}search_path=shop"
    async with workers(echo, store) as (chat, _), workers(echo, own) as (shop, other):
        task = await shop.send_message("A boat", **ADA)
        assert await other.get_task(task.id, **ADA) == task
        assert not (await chat.list_tasks_page(**ADA)).tasks


@on_databases
@in_loop
async def test_a_task_that_cannot_be_stored_is_not_acknowledged(store, caplog):
    async with workers(echo, store) as (one, _):
        await sql(store, "ALTER TABLE a2a_snapshots RENAME TO away")
        for attempt in (one.send_message("hi"), anext(stream(one, "hi"))):
            with pytest.raises(errors.InternalError):
                await attempt
        await sql(store, "ALTER TABLE away RENAME TO a2a_snapshots")
        assert text_of(await one.send_message("hi")) == "hi"
    assert "could not be stored" in caplog.text


@pytest.mark.parametrize("store", STORES[2:], indirect=True)
@in_loop
async def test_postgres_may_drop_every_connection_at_any_time(store, monkeypatch):
    monkeypatch.setattr(_store, "ROUND_SECONDS", 600)  # so that only a notice can wake anyone
    monkeypatch.setattr(_writer, "BATCH_SECONDS", 0.001)
    drop = """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE datname = current_database() AND pid != pg_backend_pid()"""
    done, sent = asyncio.Event(), []

    async def agent(message, call):
        while not done.is_set():
            sent.append(f"{len(sent)} ")
            yield sent[-1]
            await asyncio.sleep(0.001)

    async with workers(agent, store) as (one, other):
        task = await one.send_message("hi", return_immediately=True)
        events = subscription(other, task.id)
        snapshot = await anext(events)
        for _ in range(30):
            await sql(store, drop)
            await asyncio.sleep(0.02)
        done.set()
        task = folded([snapshot, *[event async for event in events]])
    assert a2a.answer_of(task) == "".join(sent)


# Push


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


async def counting(message, call):
    for number in range(5):
        yield new_status(WORKING, str(number))
        await asyncio.sleep(0.02)
    yield "answer"


def texts_pushed(taken):
    return texts(a2a.from_dict(body, a2a.StreamResponse) for body in taken)


@in_loop
async def test_push_is_in_order_through_failures(store, monkeypatch):
    monkeypatch.setattr(_webhooks, "_FIRST_PAUSE_SECONDS", 0.002)
    answers = iter([204, 503, 503, 204, 204, 500, 400])  # a 400 is not tried again
    async with (
        webhook(lambda: next(answers, 204)) as (config, taken),
        workers(counting, store) as (one, _),
    ):
        task = await one.send_message("hi", push_config=config)
        await until(lambda: taken and "task" in taken[-1])
    assert texts_pushed(taken) == ["", "0", "1", "3", "4", "answer"]
    assert a2a.from_dict(taken[-1]["task"], a2a.Task) == task


@on_databases
@in_loop
async def test_push_survives_a_restart(store):
    attempts, answer = [], 503
    async with webhook(lambda: attempts.append(1) or answer) as (config, taken):
        async with workers(counting, store) as (one, _):
            await one.send_message("hi", push_config=config)
            await until(lambda: attempts)
        answer = 204
        await sql(store, "UPDATE a2a_webhooks SET due = 0")  # as if its pause were over
        async with workers(counting, store):
            await until(lambda: taken and "task" in taken[-1])
    assert texts_pushed(taken) == ["", "0", "1", "2", "3", "4", "answer"]


@in_loop
async def test_webhooks_are_added_to_a_task_at_work_and_removed(store):
    async with webhook() as (config, taken), workers(agent := Waiting(), store) as (one, other):
        config.task_id = (await one.send_message("hi", return_immediately=True)).id
        for number in range(10):
            config.id = str(number)
            await other.create_push_config(config)
        assert await other.create_push_config(config) == config  # it replaces itself
        for wrong in ({"id": "eleventh", "url": config.url}, {"id": "0", "url": "ftp://host"}):
            with pytest.raises(errors.InvalidParamsError):
                await other.create_push_config(
                    a2a.TaskPushNotificationConfig(task_id=config.task_id, **wrong)
                )
        for number in [*range(9), 0]:
            await one.delete_push_config(config.task_id, str(number))
        assert [each async for each in one.list_push_configs(config.task_id)] == [config]
        agent.go_on.set()
        await until(lambda: taken)
    assert texts_pushed(taken) == ["first second"]


@in_loop
async def test_a_v03_callers_webhook_gets_tasks(store):
    async with webhook() as (config, taken), workers(echo, store, "0.3") as (one, _):
        await one.send_message("hi", push_config=config)
        await until(lambda: len(taken) == 2)
    assert [(body["kind"], body["status"]["state"]) for body in taken] == [
        ("task", "working"),
        ("task", "completed"),
    ]


@in_loop
async def test_a_private_address_gets_no_push_unless_allowed(caplog):
    async with webhook() as (config, taken):
        await (await client_of(App(echo, PUSH_CARD))).send_message("hi", push_config=config)
        await until(lambda: "was not delivered" in caplog.text)
    assert taken == []

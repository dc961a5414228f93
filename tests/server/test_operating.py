"""Shutting an agent down, counting and deleting its tasks, and reading its log."""

import asyncio
import logging

import pytest

import a2a_wire as a2a
from a2a_wire import agent_message, new_status, text_of
from a2a_wire.bindings import errors
from a2a_wire.server import App, Handler
from a2a_wire.server._store import upkeep
from support.apps import CARD, client_of, connected, http_to, in_loop, until
from support.outputs import giving
from support.workers import (
    ADA,
    BOB,
    CANCELED,
    COMPLETED,
    FAILED,
    INPUT_REQUIRED,
    Waiting,
    echo,
    new_app,
    on_databases,
    subscription,
    task_when,
    workers,
)


@on_databases
@in_loop
async def test_a_shutdown_lets_running_functions_finish_and_takes_no_new_ones(store):
    app = App(agent := Waiting(), CARD, store=store)
    await (lifespan := app.lifespan()).__aenter__()
    client = await client_of(app)
    task = await client.send_message("hi", return_immediately=True)
    closing = asyncio.create_task(lifespan.__aexit__(None, None, None))
    await asyncio.sleep(0.3)
    with pytest.raises(errors.ProtocolError, match="busy"):
        await client.send_message("one more")
    agent.go_on.set()
    await closing
    async with workers(echo, store) as (one, _):
        assert a2a.answer_of(await one.get_task(task.id)) == "first second"


@on_databases
@in_loop
async def test_a_function_that_outlasts_shutdown_seconds_fails_its_task(store, caplog):
    async with (app := new_app(Waiting(), store, shutdown_seconds=0.1)).lifespan():
        task = await (await client_of(app)).send_message("hi", return_immediately=True)
    async with workers(echo, store) as (one, _):
        failed = await one.get_task(task.id)
    assert (failed.status.state, text_of(failed)) == (FAILED, "first ")
    assert f"Task {task.id} has failed" in caplog.text


@in_loop
async def test_tasks_are_counted_by_state_over_all_owners(store):
    def agent(message, call):
        return agent_message("direct") if text_of(message) == "direct" else echo(message, call)

    async with (app := new_app(agent, store)).lifespan():
        assert await app.count_tasks() == {}
        client = await client_of(app)
        for text, user in [("a", ADA), ("b", BOB), ("ask", {}), ("direct", ADA)]:
            await client.send_message(text, **user)
        await client.cancel_task((await client.send_message("ask")).id)
        assert await app.count_tasks() == {COMPLETED: 2, INPUT_REQUIRED: 1, CANCELED: 1}


@in_loop
async def test_deleting_an_owner_leaves_the_others_and_other_tenants(store):
    async def agent(message, call):
        if text_of(message) == "direct":
            return agent_message(str(len(await call.conversation())))
        return echo(message, call)

    async with (app := new_app(agent, store)).lifespan():
        client, http = await client_of(app), http_to(app)
        for text in ("a", "ask", "direct"):
            await client.send_message(text, context_id="chat", **ADA)
        bobs = await client.send_message("b", **BOB)
        message = a2a.to_dict(a2a.user_message("c"))
        await http.post("/shop/message:send", json={"message": message}, **ADA)

        assert [await app.delete_tasks(owner="ada", tenant="") for _ in range(2)] == [2, 0]
        assert await client.get_task(bobs.id, **BOB) == bobs
        assert text_of(await client.send_message("direct", context_id="chat", **ADA)) == "0"
        assert await app.delete_tasks(owner="ada", tenant="shop") == 1
        assert await app.count_tasks() == {COMPLETED: 1}
        with pytest.raises(TypeError):
            await app.delete_tasks(owner=None)


@in_loop
async def test_deleting_an_owner_never_overlooks_a_tenant_that_a_caller_named(store):
    async with (app := new_app(echo, store)).lifespan():
        client, http = await client_of(app), http_to(app)
        await client.send_message("a", **ADA)
        await client.send_message("b", **BOB)
        message = a2a.to_dict(a2a.user_message("c"))
        await http.post("/café+bar/message:send", json={"message": message}, **ADA)

        with pytest.raises(ValueError, match=r"tenants \['', 'café\+bar'\]"):
            await app.delete_tasks(owner="ada")
        assert await app.count_tasks() == {COMPLETED: 3}
        for similar_name in ("da", "a_a", "%", "ADA", "", "a" * 100):
            assert await app.delete_tasks(owner=similar_name) == 0
        assert await app.delete_tasks(owner="bob") == 1
        assert await app.delete_tasks(owner="ada", tenant="café+bar") == 1
        assert await app.delete_tasks(owner="ada") == 1


@pytest.mark.parametrize("output", ["none yet", "some", "comes just after"])
@in_loop
async def test_deleting_an_owner_from_a_script_stops_their_work(store, output, monkeypatch):
    monkeypatch.setattr(upkeep, "ROUND_SECONDS", 600 if output == "comes just after" else 0.05)
    go_on, started, stopped = asyncio.Event(), {}, []

    async def agent(message, call):
        try:
            if output == "some":
                yield "so far"
            started[call.owner] = call.task_id
            await go_on.wait()
            yield "private"
        finally:
            stopped.append(call.owner)

    app = new_app(agent, store)
    script = new_app(agent, store) if store else app
    async with app.lifespan(), connected(app, "GRPC") as client:
        adas, bobs = (asyncio.create_task(client.send_message("hi", **u)) for u in (ADA, BOB))
        await until(lambda: len(started) == 2)
        if output == "some":
            while await app.count_tasks() != {a2a.TaskState.TASK_STATE_WORKING: 2}:
                await asyncio.sleep(0.01)
            await anext(events := subscription(client, started["ada"], **ADA))

        async with script.lifespan() if store else asyncio.Lock():
            assert await script.delete_tasks(owner="ada") == (output == "some")
        if output != "comes just after":
            await until(lambda: stopped == ["ada"])
        go_on.set()
        for waiting in [adas, anext(events)] if output == "some" else [adas]:
            with pytest.raises(errors.TaskNotFoundError):
                await waiting
        assert a2a.answer_of(await bobs).endswith("private")
        assert await app.count_tasks() == {COMPLETED: 1}


@in_loop
async def test_another_thread_may_count_while_the_app_serves(store):
    async with (app := new_app(agent := Waiting(), store)).lifespan():
        client = await client_of(app)
        task = await client.send_message("hi", return_immediately=True)
        counts = await asyncio.to_thread(asyncio.run, app.count_tasks())
        agent.go_on.set()
        assert counts == {task.status.state: 1}
        assert a2a.answer_of(await task_when(client, task.id)) == "first second"


@in_loop
async def test_a_handler_has_no_tasks_to_count():
    with pytest.raises(TypeError, match="serves a function"):
        await App(Handler(), CARD).count_tasks()


@pytest.mark.parametrize(
    "outputs",
    [
        [KeyError()],
        [errors.InvalidParamsError()],
        ["so far", KeyError()],
        ["x" * 6000],
        [new_status(COMPLETED), "too late"],
        [a2a.Task(id="theirs", status=new_status(FAILED))],
        [a2a.Task(id="theirs", status={"state": "TASK_STATE_WORKING"})],
    ],
)
@in_loop
async def test_every_log_line_about_a_task_names_it(outputs, caplog):
    caplog.set_level(logging.INFO, "a2a_wire.server")
    client = await client_of(App(giving(*outputs), CARD, max_task_bytes=5000))
    task = await client.send_message("hi", return_immediately=True)
    await task_when(client, task.id)
    lines = [r.getMessage() for r in caplog.records if r.name == "a2a_wire.server"]
    assert lines
    assert all(task.id in line for line in lines)

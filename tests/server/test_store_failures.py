"""Restarts of workers, and failures of their database."""

import asyncio
import threading
from contextlib import AsyncExitStack

import pytest

import a2a_wire as a2a
from a2a_wire import text_of
from a2a_wire.bindings import errors
from a2a_wire.server._functions import writer as _writer
from a2a_wire.server._store import upkeep as _upkeep
from support.apps import (
    client_of,
    in_loop,
)
from support.stores import on_postgres
from support.workers import (
    ADA,
    FAILED,
    Waiting,
    echo,
    folded,
    new_app,
    on_databases,
    sql,
    stream,
    subscription,
    task_when,
    texts,
    workers,
)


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
    monkeypatch.setattr(_upkeep, "ROUND_SECONDS", 0.05)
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
    await sql(store, "UPDATE a2a_format SET version = 99")
    with pytest.raises(RuntimeError, match="format 99"):
        await new_app(echo, store).lifespan().__aenter__()


@on_postgres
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


@on_postgres
@in_loop
async def test_postgres_may_drop_every_connection_at_any_time(store, monkeypatch):
    monkeypatch.setattr(_upkeep, "ROUND_SECONDS", 600)  # so that only a notice can wake anyone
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

"""What bounds a function agent and its store."""

import asyncio
import threading

import pytest

import a2a_wire as a2a
from a2a_wire import new_status, text_of
from a2a_wire.bindings import errors
from a2a_wire.server import App
from a2a_wire.server._functions import snapshots as _snapshots
from a2a_wire.server._store import tasks as _store
from a2a_wire.server._store import upkeep as _upkeep
from support.apps import (
    CARD,
    client_of,
    http_to,
    in_loop,
    rpc,
    until,
)
from support.workers import (
    FAILED,
    WORKING,
    Waiting,
    echo,
    folded,
    new_app,
    on_databases,
    sql,
    stream,
    task_when,
    workers,
)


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
    monkeypatch.setattr(_snapshots, "_MIN_LOG_BYTES", 0)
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
    monkeypatch.setattr(_upkeep, "_FETCH_SECONDS", 0)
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
    monkeypatch.setattr(_upkeep, "_FETCH_SECONDS", 600)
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
    monkeypatch.setattr(_upkeep, "_LOG_SECONDS", -1)
    async with workers(echo, store) as (one, _):
        while await sql(store, "SELECT task_id FROM a2a_events"):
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

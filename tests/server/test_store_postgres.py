"""Ordinary events in the life of a real PostgreSQL server, and a real PgBouncer in front of it.

Run this under tests/recipes/with-postgres and tests/recipes/with-pgbouncer.
"""

import asyncio
import signal
import sys
from contextlib import AsyncExitStack, nullcontext

import psycopg
import pytest

import a2a_wire as a2a
from a2a_wire.client import AsyncClient
from a2a_wire.server._store import postgres, postgres_pool, tasks, upkeep
from support.apps import client_of, in_loop, until
from support.processes import ROOT, serving
from support.stores import Proxy, on_postgres, on_server, pgbouncer
from support.workers import (
    ADA,
    CANCELED,
    Waiting,
    echo,
    folded,
    new_app,
    sql,
    subscription,
    task_when,
    texts,
    workers,
)

pytestmark = on_postgres
OTHERS = "FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()"


@pytest.fixture(params=["direct", "pgbouncer"])
def url(request, store):
    with pgbouncer(store) if request.param == "pgbouncer" else nullcontext(store) as url:
        yield url


@pytest.fixture
def no_fallbacks(monkeypatch):
    """A worker then learns of a change by a notification or by polling, or the test times out."""
    monkeypatch.setattr(upkeep, "ROUND_SECONDS", 600)
    monkeypatch.setattr(tasks, "RECALL_SECONDS", 600)


def shorten_time_limits(monkeypatch):
    """Call this after the start, which makes only one attempt."""
    monkeypatch.setattr(postgres_pool, "ATTEMPT_SECONDS", 0.5)
    monkeypatch.setattr(postgres, "PROBE_SECONDS", 0.3)


@in_loop
async def test_sends_from_many_callers(url):
    async with workers(echo, url) as pair:
        sent = [f"task {number}" for number in range(100)]
        done = await asyncio.gather(*(pair[len(text) % 2].send_message(text) for text in sent))
        stored = await asyncio.gather(*(pair[0].get_task(task.id) for task in done))
    assert [a2a.answer_of(task) for task in stored] == sent


@in_loop
async def test_subscribers_and_cancels_on_another_worker_are_prompt(url, no_fallbacks):
    async with workers(agent := Waiting(), url) as (one, other):
        followed, canceled = [await one.send_message("hi", return_immediately=True) for _ in "ab"]
        await task_when(other, canceled.id, a2a.text_of)
        assert (await other.cancel_task(canceled.id)).status.state == CANCELED
        await until(lambda: agent.stopped == [canceled.id])

        snapshot = await anext(events := subscription(other, followed.id))
        agent.go_on.set()
        assert a2a.answer_of(folded([snapshot, *[each async for each in events]])) == "first second"


@in_loop
async def test_a_setting_that_a_pooler_drops_stops_the_start(store):
    with pgbouncer(store) as url, pytest.raises(RuntimeError, match="drops the URL's search_path"):
        await new_app(echo, f"{url}&search_path=shop").lifespan().__aenter__()


@in_loop
async def test_a_request_for_tls_is_not_met_in_plain_text(store):
    async with Proxy(store) as proxy:
        with pytest.raises(RuntimeError, match="SSL was required"):
            await new_app(echo, f"{proxy.url}&ssl=true").lifespan().__aenter__()


@in_loop
async def test_those_who_wait_for_a_locked_task_leave_connections_for_others(store):
    async with workers(echo, store) as (one, _):
        asked = [await one.send_message("ask") for _ in range(8)]
        async with await psycopg.AsyncConnection.connect(store) as locker:
            await locker.execute("SELECT 1 FROM a2a_tasks FOR UPDATE")
            cancels = asyncio.gather(*(one.cancel_task(task.id) for task in asked))
            while len(await sql(store, f"SELECT 1 {OTHERS} AND wait_event_type = 'Lock'")) < 3:
                await asyncio.sleep(0.01)
            assert a2a.answer_of(await one.send_message("hi")) == "hi"
            assert not cancels.done()
        assert {task.status.state for task in await cancels} == {CANCELED}


@in_loop
async def test_a_frozen_worker_loses_its_locks_and_recovers(store, url, monkeypatch):
    monkeypatch.setenv("LEASE_SECONDS", "600")  # so that only the cancels end its tasks
    holds_lock = f"""SELECT 1 {OTHERS} AND state = 'idle in transaction'
        AND backend_xid IS NOT NULL AND query NOT LIKE '%pg_%'"""
    command = (sys.executable, ROOT / "tests/peers/store_worker.py", url)
    with serving(*command) as frozen, serving(*command) as healthy:
        async with AsyncClient(frozen.url) as one, AsyncClient(healthy.url) as other:
            running = [await one.send_message("99999", return_immediately=True) for _ in range(20)]
            while True:
                frozen.process.send_signal(signal.SIGSTOP)
                if await sql(store, holds_lock) and await sql(store, holds_lock):
                    break
                frozen.process.send_signal(signal.SIGCONT)
                await asyncio.sleep(0.003)

            cancels = asyncio.gather(*(other.cancel_task(task.id) for task in running))
            assert a2a.answer_of(await other.send_message("2")) == "0 1 "
            ended = await cancels
            assert {task.status.state for task in ended} == {CANCELED}

            frozen.process.send_signal(signal.SIGCONT)
            assert a2a.answer_of(await one.send_message("2")) == "0 1 "
            assert [await one.get_task(task.id) for task in running] == ended


@in_loop
async def test_running_tasks_outlast_connections_that_go_silent(store, monkeypatch, no_fallbacks):
    async with Proxy(store) as proxy, workers(agent := Waiting(), proxy.url) as (one, other):
        starts = [one.send_message("hi", return_immediately=True) for _ in range(10)]
        running = await asyncio.gather(*starts)
        snapshot = await anext(events := subscription(other, running[0].id))
        shorten_time_limits(monkeypatch)
        proxy.silence_open_connections()
        agent.go_on.set()
        done = [folded([snapshot, *[event async for event in events]])]
        done += [await task_when(other, task.id) for task in running]
    assert {a2a.answer_of(task) for task in done} == {"first second"}


@in_loop
async def test_idle_workers_share_their_probes(store, monkeypatch):
    """With a probe from each of these workers in every spell, there would be at least 40."""
    monkeypatch.setattr(postgres, "PROBE_SECONDS", 0.3)
    async with AsyncExitStack() as stack:
        for _ in range(8):
            await stack.enter_async_context(new_app(echo, store).lifespan())
        async with await psycopg.AsyncConnection.connect(store, autocommit=True) as listener:
            await listener.execute("LISTEN a2a_probes")
            probes = [each async for each in listener.notifies(timeout=1.5)]
    assert 0 < len(probes) < 24


@in_loop
async def test_a_commit_that_is_never_confirmed_counts_once(store, monkeypatch, no_fallbacks):
    async with Proxy(store) as proxy, (app := new_app(echo, proxy.url)).lifespan():
        agent = await client_of(app)
        shorten_time_limits(monkeypatch)
        proxy.silence_after = b"a new task"
        assert a2a.answer_of(await agent.send_message("a new task")) == "a new task"
        asked = await agent.send_message("ask")
        proxy.silence_after = b"COMMIT"
        answered = await agent.send_message(a2a.reply(asked, "red"))
        assert texts(answered.artifacts) == ["Boats: ", "red"]
        assert proxy.silence_after is None
        assert await app.count_tasks() == {a2a.TaskState.TASK_STATE_COMPLETED: 2}


@in_loop
async def test_sends_succeed_again_after_a_read_only_spell(store):
    """The sessions of that spell stay read-only, as they do on a primary that was demoted."""
    ((name,),) = await sql(store, "SELECT current_database()")
    async with workers(echo, store) as (one, _):
        earlier = await one.send_message("before")
        await on_server(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
        await sql(store, f"SELECT pg_terminate_backend(pid, 5000) {OTHERS}")
        for task in await asyncio.gather(*(one.get_task(earlier.id) for _ in range(8))):
            assert task == earlier
        during = asyncio.ensure_future(one.send_message("during"))
        assert not (await asyncio.wait([during], timeout=0.3))[0]
        await on_server(f"ALTER DATABASE {name} RESET default_transaction_read_only")
        assert a2a.answer_of(await during) == "during"
        after = await asyncio.gather(*(one.send_message("after") for _ in range(8)))
        assert {a2a.answer_of(task) for task in after} == {"after"}


@in_loop
async def test_a_deletion_includes_a_task_whose_commit_was_under_way(store):
    async with (app := new_app(echo, store)).lifespan():
        await (await client_of(app)).send_message("hi", **ADA)
        async with await psycopg.AsyncConnection.connect(store) as slow_worker:
            await slow_worker.execute(
                """INSERT INTO a2a_tasks SELECT 'late', context_id, owner, context, is_private,
                created, updated, state, event_count, version, write_id, lease FROM a2a_tasks"""
            )
            deleting = asyncio.ensure_future(app.delete_tasks(owner="ada"))
            await asyncio.wait([deleting], timeout=0.3)
        assert await deleting == 2
        assert not await app.count_tasks()


@in_loop
async def test_a_deletion_gets_past_a_writer_that_locks_in_the_opposite_order(store):
    async with (app := new_app(echo, store)).lifespan():
        await (await client_of(app)).send_message("hi", **ADA)
        async with await psycopg.AsyncConnection.connect(store) as rival:
            await rival.execute("SELECT 1 FROM a2a_snapshots FOR UPDATE")
            deleting = asyncio.ensure_future(app.delete_tasks(owner="ada"))
            while not await sql(store, f"SELECT 1 {OTHERS} AND wait_event_type = 'Lock'"):
                await asyncio.sleep(0.01)
            await rival.execute("SELECT 1 FROM a2a_tasks FOR UPDATE")
        assert await deleting == 1
    assert not await sql(store, "SELECT 1 FROM a2a_tasks UNION SELECT 1 FROM a2a_snapshots")

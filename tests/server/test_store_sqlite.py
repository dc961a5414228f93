"""A SQLite file: locks, and what is left in its bytes."""

import asyncio
import random
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

import a2a_wire as a2a
from a2a_wire import new_status, text_of
from a2a_wire.server._store import sqlite, upkeep
from support.apps import client_of, in_loop
from support.workers import (
    ADA,
    INPUT_REQUIRED,
    WORKING,
    echo,
    new_app,
    sql,
    workers,
)

pytestmark = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


def connect(store):
    return closing(sqlite3.connect(store.removeprefix("sqlite:///"), timeout=30))


def now_ms():
    return time.time_ns() // 10**6


def bytes_in(folder):
    """Through another process, since closing a file drops all of this process's locks on it."""
    return subprocess.check_output(["cat", *folder.iterdir()])


@in_loop
async def test_reads_go_on_while_a_write_waits(store):
    async with workers(echo, store) as (one, _):
        task = await one.send_message("hi")
        with connect(store) as other:
            other.execute("BEGIN IMMEDIATE")
            blocked = asyncio.ensure_future(one.send_message("later"))
            for _ in range(20):
                assert await one.get_task(task.id) == task
            assert not blocked.done()
        assert a2a.answer_of(await blocked) == "later"


@in_loop
async def test_a_lock_that_outlasts_the_leases_fails_no_task(store, monkeypatch):
    monkeypatch.setattr(upkeep, "ROUND_SECONDS", 0.05)
    async with workers(echo, store) as (one, _):
        await one.send_message("hi")
        with connect(store) as holder, holder:  # as a worker whose renewal waits for a VACUUM
            holder.execute("UPDATE a2a_tasks SET state = ?, lease = ?", (WORKING, now_ms() + 500))
            holder.commit()
            holder.execute("BEGIN IMMEDIATE")
            await asyncio.sleep(0.8)
            holder.execute("UPDATE a2a_tasks SET lease = ?", (now_ms() + 10**6,))
        await asyncio.sleep(0.2)
        assert await sql(store, "SELECT state FROM a2a_tasks") == [(WORKING,)]


async def keeps_asking(message, call):
    call.state["last"] = text_of(message)
    yield text_of(message)
    if not text_of(message).endswith("."):
        yield new_status(INPUT_REQUIRED, text_of(message)[:50])


@pytest.mark.parametrize("seed", range(3))
@in_loop
async def test_deleting_an_owner_leaves_nothing_of_theirs_in_the_files(
    store, seed, tmp_path, monkeypatch
):
    def as_most_builds_do(*arguments, **options):  # Debian's overwrites deleted rows by default
        connection = connect_to_file(*arguments, **options)
        connection.execute("PRAGMA secure_delete = OFF")
        return connection

    connect_to_file, rng = sqlite._connect, random.Random(seed)
    monkeypatch.setattr(sqlite, "_connect", as_most_builds_do)
    apps, tasks = [new_app(keeps_asking, store) for _ in range(2)], {}
    async with apps[0].lifespan(), apps[1].lifespan():
        agents = [await client_of(app) for app in apps]
        for _ in range(80):
            agent, owner = rng.choice(agents), rng.choice(["lovelace", "babbage"])
            as_owner = {"headers": {"x-user": owner}}
            text = f"{owner} " * rng.choice([1, 30, 400, 9000]) + rng.choice("?.")
            own = [task for task, whose in tasks.values() if whose == owner]
            asked = rng.choice([None, *(task for task in own if a2a.is_interrupted(task))])
            if asked is None:
                message = a2a.user_message(text, context_id=f"{owner}-{rng.randrange(5)}")
                task = await agent.send_message(message, **as_owner)
            elif rng.random() < 0.8:
                task = await agent.send_message(a2a.reply(asked, text), **as_owner)
            else:
                config = a2a.TaskPushNotificationConfig(
                    task_id=asked.id, id=owner, url="http://127.0.0.1:1", token=owner
                )
                task = await agent.cancel_task(asked.id, **as_owner)
                await agent.create_push_config(config, **as_owner)
            tasks[task.id] = task, owner
        assert b"lovelace" in bytes_in(tmp_path)

        kept = [task for task, whose in tasks.values() if whose == "babbage"]
        assert await rng.choice(apps).delete_tasks(owner="lovelace") == len(tasks) - len(kept)
        assert b"lovel" not in bytes_in(tmp_path)
        for task in kept:
            assert await rng.choice(agents).get_task(task.id, headers={"x-user": "babbage"}) == task


@in_loop
async def test_a_deletion_that_a_reader_holds_up_says_so_and_can_be_repeated(store, tmp_path):
    async with (app := new_app(echo, f"{store}?timeout=1")).lifespan():
        await (await client_of(app)).send_message("a secret", **ADA)
        with connect(store) as backup:
            backup.execute("BEGIN")
            backup.execute("SELECT * FROM a2a_tasks").fetchall()
            with pytest.raises(TimeoutError, match="still in the file"):
                await app.delete_tasks(owner="ada")
        assert await app.delete_tasks(owner="ada") == 0
        assert b"a secret" not in bytes_in(tmp_path)

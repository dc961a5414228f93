"""Stores that release 0.3.0 wrote open whole, and its workers can share one with today's.

The release is taken from git's history, and runs under uvicorn. `make test-releases` runs this.
"""

import asyncio
import os
import subprocess
import sys
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

import a2a_wire as a2a
from a2a_wire import text_of
from a2a_wire.client import AsyncClient
from support.apps import in_loop, until
from support.processes import ROOT, run, serving
from support.stores import STORES, new_store
from support.workers import (
    ADA,
    BOB,
    CANCELED,
    COMPLETED,
    FAILED,
    INPUT_REQUIRED,
    folded,
    sql,
    subscription,
    task_when,
    webhook,
)

COMMIT = "e0f235d"
AGENT = ROOT / "tests/peers/any_release_agent.py"
pytestmark = pytest.mark.parametrize("kind", STORES[1:])


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """The environment in which `import a2a_wire` gives 0.3.0."""
    tree = tmp_path_factory.mktemp("0.3.0")
    run("git", "archive", "--output", tree / "tree.tar", COMMIT, "src", "generated", cwd=ROOT)
    run("tar", "xf", "tree.tar", cwd=tree)
    return {**os.environ, "PYTHONPATH": f"{tree / 'src'}{os.pathsep}{tree / 'generated'}"}


@asynccontextmanager
async def worker(store, env=None):
    async with AsyncExitStack() as stack:
        server = serving(sys.executable, AGENT, store, env=env)
        url = (await asyncio.to_thread(stack.enter_context, server)).url
        yield await stack.enter_async_context(AsyncClient(url))


def say(agent, text, context_id="", **options):
    return agent.send_message(a2a.user_message(text, context_id=context_id), **ADA, **options)


async def endless_task(agent):
    task = await say(agent, "wait", return_immediately=True)
    return await task_when(agent, task.id, lambda task: task.artifacts, **ADA)


@in_loop
async def test_a_store_of_0_3_0_opens_whole(kind, old, tmp_path):
    async with new_store(kind, tmp_path) as store, AsyncExitStack() as stack:
        config, notifications = await stack.enter_async_context(webhook())
        async with worker(store, old) as agent:
            await say(agent, "é\0😀 " * 30_000, "chat")
            assert isinstance(await say(agent, "direct", "chat"), a2a.Message)
            await agent.send_message(a2a.reply(await say(agent, "ask", "chat"), "red"), **ADA)
            await say(agent, "fail")
            await agent.cancel_task((await endless_task(agent)).id, **ADA)
            await agent.send_message("Bob's erasable words", **BOB)
            asked = await say(agent, "ask")
            config.task_id, config.token = asked.id, "secret"
            config = await agent.create_push_config(config, **ADA)
            conversation = text_of(await say(agent, "recite", "chat"))
            listed = await agent.list_tasks_page(include_artifacts=True, **ADA)
        assert await sql(store, "SELECT version FROM a2a_format") == [(1,)]
        states = {task.status.state for task in listed.tasks}
        assert states == {COMPLETED, CANCELED, FAILED, INPUT_REQUIRED}

        starts = [stack.enter_async_context(worker(store)) for _ in range(3)]
        one, other, _ = await asyncio.gather(*starts)
        assert await one.list_tasks_page(include_artifacts=True, **ADA) == listed
        assert [await other.get_task(task.id, **ADA) for task in listed.tasks] == list(listed.tasks)
        assert "|direct|directly|" in conversation
        assert text_of(await say(one, "recite", "chat")).startswith(conversation)
        assert await one.get_push_config(asked.id, config.id, **ADA) == config

        answered = await other.send_message(a2a.reply(asked, "blue"), **ADA)
        assert [text_of(each) for each in answered.artifacts] == ["Boats: ", "blue"]
        await until(lambda: "TASK_STATE_COMPLETED" in str(notifications))

        assert "erasable" in str((await one.list_tasks_page(**BOB)).tasks)
        await asyncio.to_thread(run, sys.executable, AGENT, store, "delete", "bob")
        assert not (await one.list_tasks_page(**BOB)).tasks
        for path in tmp_path.glob("tasks.db*"):
            assert b"erasable" not in path.read_bytes()
            assert b'"bob"' not in path.read_bytes()


@in_loop
async def test_workers_of_0_3_0_keep_working_during_a_deploy(kind, old, tmp_path):
    async with new_store(kind, tmp_path) as store, worker(store, old) as before:
        running = await endless_task(before)
        async with worker(store) as after:
            for one, other in [(before, after), (after, before)]:
                asked = await say(one, "ask")
                snapshot = await anext(events := subscription(one, asked.id, **ADA))
                answered = await other.send_message(a2a.reply(asked, "red"), **ADA)
                assert answered.status.state == COMPLETED
                followed = folded([snapshot, *[event async for event in events]])
                assert followed.artifacts == answered.artifacts
            for task, other in [(running, after), (await endless_task(after), before)]:
                canceled = await other.cancel_task(task.id, **ADA)
                assert (canceled.status.state, canceled.artifacts) == (CANCELED, task.artifacts)

        restart = [sys.executable, AGENT, store, "0"]
        refused = subprocess.run(restart, env=old, capture_output=True, text=True, timeout=60)
        assert "the store has format 2, and this a2a-wire reads 1" in refused.stderr

        await sql(store, "UPDATE a2a_format SET version = 1")  # as docs/stores.md says to go back
        for release in (old, None):
            async with worker(store, release) as agent:
                assert await agent.get_task(answered.id, **ADA) == answered

"""Processes on one store, which are killed or restarted while they work."""

import asyncio
import random
import sys
from contextlib import AsyncExitStack, aclosing, suppress
from types import SimpleNamespace

import pytest

import a2a_wire as a2a
from a2a_wire import TaskState
from a2a_wire.bindings import errors, operations
from a2a_wire.client import AsyncClient, TransportError
from a2a_wire.server._store import tasks, upkeep
from support.apps import in_loop
from support.processes import ROOT, serving
from support.stores import STORES, new_store

FOREVER = 10**6
WORKING, COMPLETED = TaskState.TASK_STATE_WORKING, TaskState.TASK_STATE_COMPLETED
FAILED, CANCELED = TaskState.TASK_STATE_FAILED, TaskState.TASK_STATE_CANCELED


async def start_worker(store, stack):
    process = serving(sys.executable, ROOT / "tests/peers/store_worker.py", store)
    worker = await asyncio.to_thread(stack.enter_context, process)
    agent = await stack.enter_async_context(AsyncClient(worker.url))
    return SimpleNamespace(process=worker.process, agent=agent, is_killed=False)


class Callers:
    """They call at random, and note all that any worker tells them."""

    def __init__(self, seed, workers):
        self.rng, self.workers = random.Random(seed), workers
        self.ran_on = {}  # by task: the workers that were sent a message for it
        self.endings = {}  # by task: its first terminal status that was seen

    def note(self, result, worker=None):
        payload = a2a.payload_of(result)
        task_id = payload.id if isinstance(payload, a2a.Task) else payload.task_id
        self.ran_on.setdefault(task_id, []).extend([worker] if worker else [])
        if a2a.is_terminal(payload):
            assert self.endings.setdefault(task_id, payload.status) == payload.status
        return payload

    async def keep_calling(self, stop):
        refusals = (errors.TaskNotCancelableError, errors.UnsupportedOperationError)
        while not stop.is_set():
            worker = self.rng.choice(self.workers)
            try:
                with suppress(*refusals):
                    await self.call(worker)
            except TransportError:
                assert worker.is_killed
            await asyncio.sleep(0.01)

    async def call(self, worker):
        rng, agent = self.rng, worker.agent
        known = rng.choice(list(self.ran_on)[3:][-8:] or [None])
        text = rng.choice(["ask", "1", "5", "25"])
        request = a2a.SendMessageRequest(message=a2a.user_message(text))
        action = rng.choice(["send", "start", "stream", *["cancel", "get", "answer"] * bool(known)])
        if action == "cancel":
            self.note(await agent.cancel_task(known))
        elif action == "get":
            self.note(await agent.get_task(known))
        elif action == "stream":
            async with aclosing(agent.call(operations.SEND_STREAMING_MESSAGE, request)) as events:
                async for event in events:
                    self.note(event, worker)
        else:
            request.configuration.return_immediately = action == "start"
            if action == "answer":
                request.message.task_id = known
                self.ran_on[known].append(worker)
            self.note(await agent.call(operations.SEND_MESSAGE, request), worker)


@pytest.mark.parametrize("kind", STORES[1:])
@in_loop
async def test_no_acknowledged_task_is_lost_and_no_ending_changes(kind, tmp_path):
    async with new_store(kind, tmp_path) as store, AsyncExitStack() as stack:
        workers = await asyncio.gather(*(start_worker(store, stack) for _ in range(3)))
        callers, stop = Callers(19, workers), asyncio.Event()
        endless = [
            callers.note(await each.agent.send_message(str(FOREVER), return_immediately=True), each)
            for each in workers
        ]
        calling = asyncio.gather(*(callers.keep_calling(stop) for _ in range(8)))
        for place in (0, 1):
            enough = len(callers.ran_on) + 30
            while len(callers.ran_on) < enough and not calling.done():
                await asyncio.sleep(0.01)
            workers[place].is_killed = True
            workers[place].process.kill()
            workers[place] = await start_worker(store, stack)
        stop.set()
        await calling

        agent, spared = workers[0].agent, endless[2].id
        tasks = {}
        for task_id in callers.ran_on.keys() - {spared}:
            while (task := await agent.get_task(task_id)).status.state == WORKING:
                await asyncio.sleep(0.1)
            tasks[task_id] = callers.note(task)
        assert (await agent.cancel_task(spared)).status.state == CANCELED  # so it had not failed

    assert [tasks[task.id].status.state for task in endless[:2]] == [FAILED, FAILED]
    assert {task.status.state for task in tasks.values()} >= {COMPLETED, CANCELED}
    for task in tasks.values():
        counted = "".join(map(a2a.text_of, task.artifacts)).split()
        assert counted == [str(number) for number in range(len(counted))]
        if task.status.state == COMPLETED:
            assert str(len(counted)) == a2a.text_of(task.history[-1])
        if task.status.state == FAILED:
            assert any(worker.is_killed for worker in callers.ran_on[task.id])


def test_a_dead_workers_tasks_fail_within_half_a_minute():
    assert tasks.LEASE_SECONDS + 2 * upkeep.ROUND_SECONDS < 30


@pytest.mark.parametrize("kind", STORES[1:])
@in_loop
async def test_a_rolling_restart_finishes_every_short_task(kind, tmp_path):
    async with new_store(kind, tmp_path) as store, AsyncExitStack() as stack:
        workers = await asyncio.gather(*(start_worker(store, stack) for _ in range(2)))
        background = []
        for place, old in enumerate(workers[:]):
            await anext(stream := old.agent.stream_message("25"))
            sends = [old.agent.send_message("50", return_immediately=True) for _ in range(10)]
            background += await asyncio.gather(*sends)
            old.process.terminate()
            background.append(await workers[1 - place].agent.send_message("1"))
            assert a2a.payload_of([event async for event in stream][-1]).status.state == COMPLETED
            await asyncio.to_thread(old.process.wait)
            workers[place] = await start_worker(store, stack)
        for started in background:
            task = await workers[0].agent.get_task(started.id)
            count = int(a2a.text_of(task.history[0]))
            assert a2a.answer_of(task) == "".join(f"{number} " for number in range(count))
            assert task.status.state == COMPLETED

"""Tasks whose functions go on: following, cancelling and taking them over, on every store."""

import asyncio
import itertools
import random
from contextlib import aclosing, suppress

import pytest

import a2a_wire as a2a
from a2a_wire import TaskState, new_status, text_of
from a2a_wire.bindings import errors
from a2a_wire.server._functions import run as _run
from a2a_wire.server._functions import snapshots as _snapshots
from a2a_wire.server._functions import writer as _writer
from a2a_wire.server._store import tasks as _store
from support.apps import (
    OLD_MESSAGE,
    Caller,
    client_of,
    data_lines,
    http_to,
    in_loop,
    rpc,
    until,
)
from support.workers import (
    AUTH_REQUIRED,
    CANCELED,
    COMPLETED,
    FAILED,
    INPUT_REQUIRED,
    WORKING,
    Waiting,
    echo,
    folded,
    new_app,
    on_databases,
    sql,
    stream,
    subscription,
    task_when,
    workers,
)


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
        with pytest.raises(errors.UnsupportedOperationError, match="is working"):
            await other.send_message(a2a.user_message("more", task_id=task_id))

        canceled = await other.cancel_task(task_id)
        for events in followers:
            assert [event.status_update.status async for event in events] == [canceled.status]
        _, status = [event async for event in sent]
        assert status.status_update.status == canceled.status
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
    monkeypatch.setattr(_snapshots, "_MIN_LOG_BYTES", 500)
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


@in_loop
async def test_a_cancelled_task_has_all_the_text_that_its_sender_was_streamed(store):
    rng = random.Random(0)

    async def agent(message, call):
        for number in itertools.count():
            yield f"{number} "
            await asyncio.sleep(0.001)

    async def cancel_midway(sender, canceller):
        opening = await anext(sent := stream(sender, "hi"))
        await asyncio.sleep(rng.random() / 5)
        canceled = await canceller.cancel_task(opening.task.id)
        assert folded([opening, *[event async for event in sent]]) == canceled

    async with workers(agent, store) as (one, other):
        await asyncio.gather(*(cancel_midway(one, each) for each in [one, other] * 6))


@on_databases
@in_loop
async def test_a_task_can_be_cancelled_though_its_worker_does_not_respond(store, monkeypatch):
    monkeypatch.setattr(_store, "RECALL_SECONDS", 0.05)
    async with workers(echo, store) as (one, _):
        task = await one.send_message("ask")
        await sql(store, f"UPDATE a2a_tasks SET lease = {2**60}")  # as a frozen worker has
        assert (await one.cancel_task(task.id)).status.state == CANCELED


@pytest.mark.parametrize("state", [COMPLETED, FAILED, INPUT_REQUIRED])
@in_loop
async def test_only_a_completed_stream_of_tokens_closes_with_the_task(state):
    async with workers(lambda message, call: ["a", "b", new_status(state)], None) as (one, _):
        *_, last = [event async for event in stream(one, "hi")]
    assert a2a.payload_of(last).status.state == state
    assert last.HasField("task") == (state == COMPLETED)

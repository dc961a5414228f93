"""A function agent's push notifications, on every store. Every connection is to loopback."""

import asyncio
import logging
import socket
import threading
from contextlib import asynccontextmanager
from copy import deepcopy

import pytest

import a2a_wire as a2a
from a2a_wire import new_status
from a2a_wire.bindings import errors
from a2a_wire.push import _sending
from a2a_wire.server import App
from a2a_wire.server._store import deliveries, upkeep, webhooks
from support.apps import BINDINGS, client_of, connected, in_loop, until
from support.workers import (
    ADA,
    BOB,
    PUSH_CARD,
    WORKING,
    Waiting,
    echo,
    new_app,
    on_databases,
    sql,
    texts,
    webhook,
    workers,
)


async def counting(message, call):
    for number in range(5):
        yield new_status(WORKING, str(number))
        await asyncio.sleep(0.02)
    yield "answer"


def texts_pushed(taken):
    return texts(a2a.from_dict(body, a2a.StreamResponse) for body in taken)


def warnings_in(caplog):
    ours = [record for record in caplog.records if record.name.startswith("a2a_wire")]
    return [record.getMessage() for record in ours if record.levelno >= logging.WARNING]


@asynccontextmanager
async def hung_webhook():
    """Its config, its connections, and an event that lets it answer them."""
    connections, may_answer = [], asyncio.Event()

    async def answer(reader, writer):
        connections.append(writer)
        await may_answer.wait()
        writer.write(b"HTTP/1.1 204 No Content\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", backlog=512) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        try:
            yield a2a.TaskPushNotificationConfig(url=url), connections, may_answer
        finally:
            may_answer.set()


@pytest.fixture
def resolver(monkeypatch):
    """Every name is loopback, except for those that the test gives a function to call first."""
    real, special = socket.getaddrinfo, {}

    def look_up(host, *arguments, **options):
        if host in special:
            special[host]()
        return real("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return special


@pytest.fixture
def two_quick_retries(monkeypatch):
    monkeypatch.setattr(deliveries, "_FIRST_PAUSE_SECONDS", 0.001)
    monkeypatch.setattr(deliveries, "_ATTEMPTS", 3)


@in_loop
async def test_push_is_in_order_through_failures(store, monkeypatch):
    monkeypatch.setattr(deliveries, "_FIRST_PAUSE_SECONDS", 0.002)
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


# Refusals


UNUSABLE = [
    {"url": "http://127.0.0.2/hunter2"},
    {"url": "http://[::1]/"},
    {"url": "ftp://127.0.0.1/"},
    {"url": "http:/hunter2"},
    {"url": "http://127.0.0.1:99999/"},
    {"url": f"http://{'a' * 64}.test/"},
    {"url": "http://127.0.0.1/", "token": "hunter2\n"},
    {"url": "http://127.0.0.1/", "authentication": {"scheme": "Basic"}},
    {"url": "http://127.0.0.1/", "authentication": {"scheme": "Bearer"}},
]


@pytest.mark.parametrize("binding", BINDINGS)
@in_loop
async def test_a_webhook_that_can_never_be_called_is_refused(store, binding, resolver):
    async with (app := new_app(echo, store)).lifespan(), connected(app, binding) as agent:
        asked = await agent.send_message("ask")
        for fields in UNUSABLE:
            config = a2a.TaskPushNotificationConfig(**fields)
            for message in ("hi", a2a.reply(asked, "red")):
                with pytest.raises(errors.InvalidParamsError, match="cannot be called"):
                    await agent.send_message(message, push_config=config)
            config.task_id = asked.id
            with pytest.raises(errors.InvalidParamsError, match="cannot be called") as caught:
                await agent.create_push_config(config)
            assert "hunter2" not in str(caught.value)
        assert await app.count_tasks() == {asked.status.state: 1}
        assert await agent.get_task(asked.id) == asked
        assert not [each async for each in agent.list_push_configs(asked.id)]


@pytest.mark.parametrize("host", ["localhost", "internal.test"])
@in_loop
async def test_a_refusal_does_not_say_what_a_name_resolves_to(store, resolver, host):
    async with (app := App(echo, PUSH_CARD, store=store)).lifespan():
        config = a2a.TaskPushNotificationConfig(url=f"http://{host}/")
        with pytest.raises(errors.InvalidParamsError, match="allow_webhooks") as caught:
            await (await client_of(app)).send_message("hi", push_config=config)
    assert "127" not in str(caught.value)


@pytest.mark.parametrize("code", [socket.EAI_AGAIN, socket.EAI_NONAME])
@in_loop
async def test_a_name_that_does_not_resolve_yet_is_accepted(store, resolver, monkeypatch, code):
    monkeypatch.setattr(deliveries, "_FIRST_PAUSE_SECONDS", 0.01)

    def fail():
        raise socket.gaierror(code, "not yet")

    resolver["new.test"] = fail
    async with webhook() as (config, taken), workers(echo, store, "JSONRPC") as (one, _):
        config.url = config.url.replace("127.0.0.1", "new.test")
        await one.send_message("hi", push_config=config)
        del resolver["new.test"]
        await until(lambda: len(taken) == 2)


# Retries


@in_loop
async def test_the_notifications_after_one_that_failed_get_their_own_retries(
    store, two_quick_retries, caplog
):
    answers = iter([503, 503, 503, *[503, 503, 204] * 6])
    async with (
        webhook(lambda: next(answers)) as (config, taken),
        workers(counting, store) as (one, _),
    ):
        task = await one.send_message("hi", push_config=config)
        await until(lambda: taken and "task" in taken[-1])
    assert texts_pushed(taken) == ["0", "1", "2", "3", "4", "answer"]
    (warning,) = warnings_in(caplog)
    assert task.id in warning


@pytest.mark.parametrize(("last_answer", "pushed"), [(204, ["answer"]), (503, [])])
@in_loop
async def test_a_dead_webhook_costs_three_notifications_retries(
    store, two_quick_retries, resolver, monkeypatch, caplog, last_answer, pushed
):
    async def all_at_once(message, call):
        for number in range(50):
            yield new_status(WORKING, str(number))
        yield "answer"

    monkeypatch.setattr(webhooks, "_LOOK_UP_SECONDS", 0.001)
    has_ended = threading.Event()
    resolver["hook.test"] = lambda: has_ended.wait(60)
    answers = [503] * 8 + [last_answer]
    async with (
        webhook(lambda: answers.pop(0)) as (config, taken),
        workers(all_at_once, store) as (one, _),
    ):
        config.url = config.url.replace("127.0.0.1", "hook.test")
        task = await one.send_message("hi", push_config=config)
        has_ended.set()
        await until(lambda: len(taken) + len(warnings_in(caplog)) == 4)
    assert (texts_pushed(taken), answers) == (pushed, [])
    warnings = warnings_in(caplog)
    assert all(task.id in warning for warning in warnings)
    assert "49 more" in warnings[2]


# Deleting tasks


async def has_task(agent, task_id, **options):
    try:
        return bool(await agent.get_task(task_id, **options))
    except errors.TaskNotFoundError:
        return False


async def until_deleted(agent, task_id):
    while await has_task(agent, task_id):
        await asyncio.sleep(0.01)


@in_loop
async def test_expiry_waits_for_notifications(store, caplog):
    async with (
        hung_webhook() as (config, connections, may_answer),
        workers(echo, store, expire_after=0.05) as (one, _),
    ):
        task = await one.send_message("hi", push_config=config)
        await until_deleted(one, (await one.send_message("a later one")).id)
        assert await has_task(one, task.id)
        may_answer.set()
        await until_deleted(one, task.id)
    assert (len(connections), warnings_in(caplog)) == (2, [])


@in_loop
async def test_expiry_that_cannot_wait_any_longer_says_so(store, caplog, monkeypatch):
    monkeypatch.setattr(upkeep, "_DELIVERY_SECONDS", 0.05)
    async with (
        webhook(lambda: 503) as (config, _),
        workers(echo, store, expire_after=0.05) as (one, _),
    ):
        task = await one.send_message("hi", push_config=config)
        await until_deleted(one, task.id)
    assert set(warnings_in(caplog)) == {upkeep._DELETED_UNDELIVERED % task.id}


@pytest.mark.parametrize("seconds_kept", [0, 600])
@in_loop
async def test_a_full_memory_store_keeps_notifications_or_says_so(
    caplog, monkeypatch, seconds_kept
):
    monkeypatch.setattr(upkeep, "_FETCH_SECONDS", seconds_kept)
    async with (
        webhook(lambda: 503) as (config, _),
        workers(echo, None, max_memory_bytes=10**5) as (one, _),
    ):
        task = await one.send_message("hi", push_config=config)
        later = [await one.send_message("x" * 30_000) for _ in range(5)]
        assert not await has_task(one, later[0].id)
        assert await has_task(one, task.id) == bool(seconds_kept)
        expected = [] if seconds_kept else [upkeep._DELETED_UNDELIVERED % task.id]
        assert warnings_in(caplog) == expected


@in_loop
async def test_a_deleted_task_ends_its_deliveries_quietly(store, caplog):
    async with (
        hung_webhook() as (config, connections, may_answer),
        (app := new_app(counting, store)).lifespan(),
    ):
        await (await client_of(app)).send_message("hi", push_config=config, **ADA)
        await until(lambda: connections)
        assert await app.delete_tasks(owner="ada") == 1
        may_answer.set()
    assert (len(connections), warnings_in(caplog)) == (1, [])


@in_loop
async def test_a_task_deleted_just_before_its_post_is_no_error(store, caplog, monkeypatch):
    async with webhook() as (config, taken), (app := new_app(echo, store)).lifespan():
        tasks, deleted = app._function_handler()._store, []
        load = tasks.load

        async def delete_and_load(task_id):
            deleted.append(await app.delete_tasks(owner="ada"))
            return await load(task_id)

        monkeypatch.setattr(tasks, "load", delete_and_load)
        await (await client_of(app)).send_message("hi", push_config=config, **ADA)
        await until(lambda: deleted)
    assert (texts_pushed(taken), warnings_in(caplog)) == ([""], [])


# One user's trouble is not another's


@pytest.mark.parametrize(("ada", "bob"), [(ADA, BOB), ({}, {})], ids=["owners", "anonymous"])
@in_loop
async def test_hung_webhooks_hold_up_nobody_else(store, monkeypatch, ada, bob):
    monkeypatch.setattr(deliveries, "_MAX_DELIVERIES", 20)
    monkeypatch.setitem(_sending.send_async.__kwdefaults__, "timeout", 600)
    async with (
        webhook() as (config, taken),
        (app := new_app(echo, store)).lifespan(),
        hung_webhook() as (hung, connections, may_answer),
    ):
        agent = await client_of(app)
        for number in range(30):
            hung.url += f"/{number}"
            await agent.send_message("hi", push_config=hung, **ada)
        await agent.send_message("hi", push_config=config, **bob)
        await until(lambda: len(taken) == 2 and len(connections) >= 4)
        assert len(connections) == 4
        may_answer.set()
        await until(lambda: len(connections) == 60)


@in_loop
async def test_hung_look_ups_hold_up_nobody_else(store, resolver, monkeypatch):
    monkeypatch.setattr(webhooks, "_LOOK_UP_SECONDS", 0.001)
    may_answer = threading.Event()
    resolver["hung.test"] = may_answer.wait
    async with webhook() as (config, taken), (app := new_app(echo, store)).lifespan():
        agent, hung = await client_of(app), deepcopy(config)
        hung.url = config.url.replace("127.0.0.1", "hung.test")
        config.url = config.url.replace("127.0.0.1", "well.test")
        try:
            for _ in range(33):  # more than the event loop's own threads
                await agent.send_message("hi", push_config=hung, **ADA)
            await agent.send_message("bob", push_config=config, **BOB)
            await until(lambda: texts_pushed(taken) == ["", "bob"])
        finally:
            may_answer.set()


# Shutting down


@pytest.mark.parametrize(("seconds", "state"), [(60, "COMPLETED"), (0, "FAILED")])
@in_loop
async def test_a_task_that_ends_in_a_shutdown_is_announced(store, monkeypatch, seconds, state):
    monkeypatch.setattr(deliveries, "_CLOSING_SECONDS", 60)
    async with (
        webhook() as (config, taken),
        (app := new_app(agent := Waiting(), store, shutdown_seconds=seconds)).lifespan(),
    ):
        client = await client_of(app)
        await client.send_message("hi", push_config=config, return_immediately=True)
        if seconds:
            asyncio.get_running_loop().call_later(0.05, agent.go_on.set)
    states = [body.get("task", body.get("statusUpdate"))["status"]["state"] for body in taken]
    assert states[-1] == f"TASK_STATE_{state}"
    assert len(set(states)) == len(states)


@in_loop
async def test_a_post_that_a_shutdown_cuts_off_is_handed_on_or_logged(store, caplog, monkeypatch):
    monkeypatch.setattr(deliveries, "_CLOSING_SECONDS", 0.01)
    monkeypatch.setattr(deliveries, "_HAND_OVER_SECONDS", 60)
    monkeypatch.setattr(deliveries, "_HOLD_SECONDS", 600)
    async with hung_webhook() as (config, connections, may_answer):
        async with workers(echo, store) as (one, _):
            task = await one.send_message("hi", push_config=config)
            await until(lambda: connections)
        if store is None:
            (warning,) = warnings_in(caplog)
            assert task.id in warning
            return
        may_answer.set()
        async with workers(echo, store):
            await until(lambda: len(connections) >= 3)
    assert warnings_in(caplog) == []

"""A function agent's push notifications, on every store."""

import asyncio

import pytest

import a2a_wire as a2a
from a2a_wire import new_status
from a2a_wire.bindings import errors
from a2a_wire.server import App
from a2a_wire.server._store import webhooks as _webhooks
from support.apps import (
    client_of,
    in_loop,
    until,
)
from support.workers import (
    PUSH_CARD,
    WORKING,
    Waiting,
    echo,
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

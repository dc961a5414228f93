"""What a function agent does with its tasks: one suite for memory, SQLite and PostgreSQL.

Each test has two workers on one store, and mostly asks the one that does not run the function. With
the memory store, they are the same one.
"""

import asyncio
import random
from contextlib import aclosing
from datetime import timedelta
from types import SimpleNamespace

import pytest

import a2a_wire as a2a
from a2a_wire import agent_message, new_status, text_of
from a2a_wire.bindings import errors
from a2a_wire.server import App
from support.apps import (
    CARD,
    client_of,
    http_to,
    in_loop,
    until,
)
from support.workers import (
    ADA,
    BOB,
    CANCELED,
    COMPLETED,
    FAILED,
    INPUT_REQUIRED,
    WORKING,
    echo,
    folded,
    new_app,
    stream,
    subscription,
    texts,
    webhook,
    workers,
)

# Getting, continuing and listing


@in_loop
async def test_a_question_is_answered_at_any_worker_and_nothing_is_lost(store):
    seen = []

    async def agent(message, call):
        seen.append(call.task)
        return echo(message, call)

    async with workers(agent, store) as (one, other):
        asked = await one.send_message("ask", context_id="mine")
        assert await other.get_task(asked.id) == asked
        with pytest.raises(errors.InvalidParamsError, match="contextId"):
            await other.send_message(a2a.user_message("x", task_id=asked.id, context_id="other"))
        done = await other.send_message(a2a.user_message("red", task_id=asked.id))
        assert await one.get_task(asked.id) == done
        with pytest.raises(errors.UnsupportedOperationError, match="ended"):
            await one.send_message(a2a.reply(asked, "blue"))
    assert (done.context_id, done.status.state, seen) == ("mine", COMPLETED, [None, asked])
    assert texts(done.history) == ["ask", "Which?", "red"]
    assert texts(done.artifacts) == ["Boats: ", "red"]


@in_loop
async def test_only_one_of_many_answers_is_taken(store):
    answers, go_on = [], asyncio.Event()

    async def agent(message, call):
        if not call.task:
            return new_status(INPUT_REQUIRED)
        answers.append(text_of(message))
        await go_on.wait()
        return text_of(message)

    async with workers(agent, store) as both:
        asked = await both[0].send_message("hi")
        sends = [
            asyncio.create_task(both[n % 2].send_message(a2a.reply(asked, str(n))))
            for n in range(8)
        ]
        await until(lambda: sum(send.done() for send in sends) == 7)
        go_on.set()
        results = await asyncio.gather(*sends, return_exceptions=True)
    (done,) = [each for each in results if not isinstance(each, errors.UnsupportedOperationError)]
    assert [text_of(done)] == answers


@in_loop
async def test_a_refused_answer_leaves_the_question_open(store):
    def agent(message, call):
        if text_of(message) == "green":
            call.task.Clear()
            raise errors.InvalidParamsError("We have no green")
        return echo(message, call)

    async with webhook() as (config, _), workers(agent, store) as (one, other):
        config.ClearField("id")
        asked = await one.send_message("ask")
        with pytest.raises(errors.InvalidParamsError, match="no green"):
            await one.send_message(a2a.reply(asked, "green"), push_config=config)
        assert await other.get_task(asked.id) == asked
        assert not [each async for each in other.list_push_configs(asked.id)]
        assert (await other.send_message(a2a.reply(asked, "red"))).status.state == COMPLETED


@in_loop
async def test_an_answer_is_kept_though_a_cancel_comes_before_the_first_output(store):
    has_begun = asyncio.Event()

    async def agent(message, call):
        if not call.task:
            return new_status(INPUT_REQUIRED, "Which?")
        has_begun.set()
        return await asyncio.Future()

    async with webhook() as (config, taken), workers(agent, store) as (one, other):
        asked = await one.send_message("A boat")
        sending = asyncio.create_task(one.send_message(a2a.reply(asked, "red"), push_config=config))
        await has_begun.wait()
        assert (await other.get_task(asked.id)).status.state == WORKING
        canceled = await other.cancel_task(asked.id)
        assert canceled.status.state == CANCELED
        assert texts(canceled.history) == ["A boat", "Which?", "red"]
        assert await sending == canceled
        await until(lambda: taken)
    assert a2a.from_dict(taken[-1]["task"], a2a.Task) == canceled


@pytest.mark.parametrize("caller", ["stays", "leaves"])
@in_loop
async def test_whoever_waits_for_an_answer_that_is_refused_gets_the_question_again(store, caller):
    has_begun, go_on = asyncio.Event(), asyncio.Event()

    async def agent(message, call):
        if not call.task:
            return new_status(INPUT_REQUIRED, "Which?")
        has_begun.set()
        await go_on.wait()
        raise errors.InvalidParamsError

    async with workers(agent, store) as (one, other):
        asked = await one.send_message("A boat")
        sending = asyncio.create_task(one.send_message(a2a.reply(asked, "green")))
        await has_begun.wait()
        if caller == "leaves":
            sending.cancel()
            await asyncio.sleep(0.2)  # for the server to notice
        waiting = asyncio.create_task(other.wait(asked.id, timeout=20))
        async with aclosing(subscription(other, asked.id)) as events:
            assert (await anext(events)).task.status.state == WORKING
            assert not waiting.done()
            go_on.set()
            assert (await anext(events)).status_update.status == asked.status
        error = errors.InvalidParamsError if caller == "stays" else asyncio.CancelledError
        with pytest.raises(error):
            await sending
        assert await waiting == asked


@in_loop
async def test_a_follow_up_that_is_sent_again_runs_nothing_and_gets_the_task(store):
    answers, go_on = [], asyncio.Event()

    async def agent(message, call):
        answers.append(text_of(message))
        if len(answers) == 2:
            await go_on.wait()
        questions = ["Book the flight?", "Buy insurance?"][len(answers) - 1 :]
        return new_status(INPUT_REQUIRED, questions[0]) if questions else "Booked"

    async with workers(agent, store, max_running=1) as (one, other):
        yes = a2a.reply(await one.send_message("A trip"), "yes")
        sending = asyncio.create_task(one.send_message(yes))
        await until(lambda: len(answers) == 2)
        assert (await one.send_message(yes, return_immediately=True)).status.state == WORKING
        resending = asyncio.create_task(other.send_message(yes))
        opening = await anext(streamed := stream(one, yes))
        go_on.set()
        asked = await sending
        assert text_of(asked.status) == "Buy insurance?"
        assert await resending == await other.send_message(yes) == asked
        assert folded([opening, *[event async for event in streamed]]) == asked

        no = a2a.reply(asked, "no")
        no.message_id = yes.message_id  # with other parts, it is another message
        done = await other.send_message(no)
        assert await one.send_message(yes) == await one.send_message(no) == done
    assert answers == ["A trip", "yes", "no"]


@in_loop
async def test_a_first_message_that_is_sent_twice_makes_two_tasks(store):
    async with workers(echo, store) as both:
        message = a2a.user_message("hi")
        assert len({(await each.send_message(message)).id for each in both}) == 2


@in_loop
async def test_a_page_is_bounded_by_the_bytes_that_it_sends(store):
    async with workers(echo, store, owner=lambda call: "me") as (one, other):
        uploads = [
            a2a.user_message("hi", a2a.raw_part(bytes(size))) for size in (2**22, *[2**20] * 4)
        ]
        ids = [(await one.send_message(upload)).id for upload in uploads]
        assert len((await other.list_tasks_page()).tasks) == 2
        assert [task.id async for task in other.list_tasks()] == ids[::-1]
        page = await other.list_tasks_page(history_length=0)
        assert (len(page.tasks), page.next_page_token) == (5, "")


@in_loop
async def test_listing_pages_and_filters(store):
    async with workers(echo, store, owner=lambda call: "me") as (one, other):
        tasks = [await one.send_message(text) for text in ("a", "b" * 10**5, "ask", "c", "d")]
        listed = [task async for task in other.list_tasks(page_size=2, include_artifacts=True)]
        assert listed == tasks[::-1]
        page = await other.list_tasks_page(page_size=5)
        assert (page.total_size, page.next_page_token) == (5, "")
        assert not any(task.artifacts for task in page.tasks)
        for chosen in ({"status": INPUT_REQUIRED}, {"context_id": tasks[2].context_id}):
            assert [task.id async for task in other.list_tasks(**chosen)] == [tasks[2].id]
        last = a2a.timestamp_of(tasks[-1])
        assert (await other.list_tasks_page(status_timestamp_after=last)).total_size >= 1
        later = last + timedelta(microseconds=1)
        assert (await other.list_tasks_page(status_timestamp_after=later)).total_size == 0
        with pytest.raises(errors.InvalidParamsError, match="pageToken"):
            await other.list_tasks_page(page_token="made up")


@pytest.mark.parametrize(
    "name", ["a\x00b", "'); --?", "é😀", random.Random(0).randbytes(9000).hex()], ids=len
)
@in_loop
async def test_any_text_may_be_an_id_or_an_owner(store, name):
    async def agent(message, call):
        return new_status(INPUT_REQUIRED, str(len(await call.conversation())))

    async with workers(agent, store, "JSONRPC", owner=lambda call: name) as (one, other):
        tasks = [await one.send_message("hi", context_id=name) for _ in range(2)]
        assert texts(tasks) == ["0", "2"]
        assert (await other.list_tasks_page(context_id=name)).total_size == 2
        hook = a2a.TaskPushNotificationConfig(task_id=tasks[0].id, id=name, url="http://127.0.0.1")
        assert await one.create_push_config(hook) == await other.get_push_config(tasks[0].id, name)
        assert (await other.cancel_task(tasks[1].id)).context_id == name
        for attempt in (other.get_task, other.cancel_task):
            with pytest.raises(errors.TaskNotFoundError):
                await attempt(name)


@in_loop
async def test_fields_of_a_newer_schema_are_stored(store):
    message = {"messageId": "m", "role": "ROLE_USER", "parts": [{"text": "hi", "mood": "calm"}]}
    app = new_app(lambda message, call: message.parts, store, keep_unknown=True)
    async with app.lifespan():
        sent = (await http_to(app).post("/message:send", json={"message": message})).json()["task"]
        stored = (await http_to(app).get(f"/tasks/{sent['id']}")).json()
    assert stored["history"][0]["parts"] == stored["artifacts"][0]["parts"] == message["parts"]


# Owners


@in_loop
async def test_only_its_owner_reaches_a_task(store):
    async with workers(echo, store) as (one, other):
        task = await one.send_message("ask", **ADA)
        hook = a2a.TaskPushNotificationConfig(task_id=task.id, id="h", url="http://127.0.0.1")
        await one.create_push_config(hook, **ADA)
        for stranger in (BOB, {}):
            for attempt in [
                other.get_task(task.id, **stranger),
                other.cancel_task(task.id, **stranger),
                other.send_message(a2a.reply(task, "red"), **stranger),
                anext(subscription(other, task.id, **stranger)),
                other.create_push_config(hook, **stranger),
                other.get_push_config(task.id, "h", **stranger),
                anext(other.list_push_configs(task.id, **stranger)),
                other.delete_push_config(task.id, "h", **stranger),
            ]:
                with pytest.raises(errors.TaskNotFoundError):
                    await attempt
            for chosen in ({}, {"context_id": task.context_id}):
                assert (await other.list_tasks_page(**chosen, **stranger)).total_size == 0
        assert await other.get_task(task.id, **ADA) == task


@in_loop
async def test_tenants_are_kept_apart(store):
    async with (app := new_app(echo, store, owner=lambda call: "me")).lifespan():
        task, http = await (await client_of(app)).send_message("hi"), http_to(app)
        assert (await http.get("/other/tasks")).json()["tasks"] == []
        assert (await http.get(f"/other/tasks/{task.id}")).status_code == 404
        assert (await http.get(f"/tasks/{task.id}")).status_code == 200


@in_loop
async def test_with_no_owner_only_an_unguessable_id_reaches_anything(store):
    async def agent(message, call):
        return " ".join(texts(await call.conversation()))

    async with workers(agent, store) as (one, other):
        first = await one.send_message("a")
        assert await other.get_task(first.id) == first
        assert list((await other.list_tasks_page()).tasks) == []
        assert text_of(await other.send_message("b", context_id=first.context_id)) == "a "
        for user, recalled in [({}, ""), (ADA, "secret "), (BOB, "secret ")]:
            await one.send_message("secret", context_id="default", **user)
            assert text_of(await other.send_message("b", context_id="default", **user)) == recalled


@in_loop
async def test_the_default_owner_is_the_users_identity_and_never_a_display_name(caplog):
    agent = App(lambda message, call: call.owner or "nobody", CARD)
    for user, owner in [
        (SimpleNamespace(identity=7, display_name="Ada"), "7"),
        (SimpleNamespace(identity="", is_authenticated=False), "nobody"),
        (SimpleNamespace(display_name="Ada"), "nobody"),
    ]:

        async def app(scope, receive, send, user=user):
            await agent({**scope, "user": user}, receive, send)

        assert text_of(await (await client_of(app)).send_message("hi")) == owner
    assert "has no `identity`" in caplog.text


@pytest.mark.parametrize("is_blocking", [False, True])
@in_loop
async def test_a_conversation_has_what_was_asked_and_answered_in_order(store, is_blocking):
    outputs = {
        "tokens": [new_status(WORKING, "Thinking"), "to", "kens"],
        "direct": [agent_message("a message")],
        "ask": ["Boats: ", new_status(INPUT_REQUIRED, "Which?")],
        "red": ["a red one"],
        "fail": ["half", new_status(FAILED, "It broke")],
    }
    recalled = []

    async def agent(message, call):
        recalled[:] = await call.conversation()
        return outputs[text_of(message)]

    def blocking_agent(message, call):
        recalled[:] = asyncio.run(call.conversation())
        return outputs[text_of(message)]

    async with workers(blocking_agent if is_blocking else agent, store) as (one, other):
        context_id = (await one.send_message("direct")).context_id
        assert recalled == []
        await other.send_message("tokens", context_id=context_id)
        await one.send_message("fail", context_id=context_id)
        asked = await other.send_message("ask", context_id=context_id)
        await one.send_message(a2a.reply(asked, "red"))
        earlier = ["direct", "a message", "tokens", "tokens", "fail", "ask", "Boats: ", "Which?"]
        assert texts(recalled) == earlier
        await other.send_message("direct", context_id=context_id)
    assert texts(recalled) == [*earlier, "red", "a red one"]
    assert "".join(a2a.Role.Name(message.role)[5] for message in recalled) == "UAUAUUAAUA"


@in_loop
async def test_a_conversation_keeps_its_turns_whatever_role_the_caller_takes(store):
    async def agent(message, call):
        recalled[:] = texts(await call.conversation())
        return [text_of(message).upper(), new_status(INPUT_REQUIRED, "More?")]

    recalled = []
    async with workers(agent, store) as (one, _):
        task = await one.send_message("a")
        for text in "bc":
            await one.send_message(agent_message(text, task_id=task.id))
    assert recalled == ["a", "A", "More?", "b", "B", "More?"]

"""`call.delegate` and `call.state`, and the recipe's agents in front of real servers."""

import asyncio
from contextlib import asynccontextmanager

import pytest

import a2a_wire as a2a
from a2a_wire import new_status, text_of
from a2a_wire.bindings import errors
from a2a_wire.client import AsyncClient
from a2a_wire.server import App, Call
from support.apps import CARD, client_of, in_loop, under_uvicorn, until
from support.pages import Page
from support.processes import ROOT
from support.workers import (
    AUTH_REQUIRED,
    CANCELED,
    COMPLETED,
    FAILED,
    INPUT_REQUIRED,
    WORKING,
    folded,
    on_databases,
    stream,
    task_when,
    texts,
    workers,
)

RECIPE = Page(ROOT, "docs/recipes/calling-other-agents.md").programs()


def from_recipe(program, function, *urls):
    code, names = RECIPE[program], {}
    for port, url in zip(("8000", "8001"), urls, strict=False):
        code = code.replace(f'"http://127.0.0.1:{port}"', repr(url))
    exec(code, names)
    return names[function]


class Shop:
    """Behaves as tests/peers/official_agent.py does, and keeps what it was sent."""

    def __init__(self):
        self.calls = []

    async def __call__(self, message, call):
        self.calls.append(call)
        text = text_of(message)
        if text == "silent":
            await asyncio.sleep(600)
        yield new_status(WORKING, "working")
        if text == "ask":
            yield a2a.new_artifact("A red boat")
            yield a2a.new_artifact("A blue boat")
            yield new_status(INPUT_REQUIRED, "Which boat?")
        elif text in ("slow", "sign in"):
            yield new_status(WORKING if text == "slow" else AUTH_REQUIRED)
            await asyncio.sleep(600)
        else:
            yield new_status(FAILED, "out of paint") if text == "fail" else text


@asynccontextmanager
async def our_shop():
    async with under_uvicorn(App(shop := Shop(), CARD)) as shop.url:
        yield shop


@pytest.fixture(params=["ours", "official"])
def shop_url(request):
    @asynccontextmanager
    async def open_shop():
        if request.param == "official":
            yield official
        else:
            async with our_shop() as shop:
                yield shop.url

    official = request.param == "official" and request.getfixturevalue("official_agent")
    return open_shop


@pytest.fixture
def cancels(monkeypatch):
    """The tasks that other agents have reported as cancelled."""
    canceled, cancel_task = [], AsyncClient.cancel_task

    async def recording(self, task_id, **options):
        task = await cancel_task(self, task_id, **options)
        if "timeout" in options:  # and so it is not the test's own call
            canceled.append(task.status.state)
        return task

    monkeypatch.setattr(AsyncClient, "cancel_task", recording)
    return canceled


# The recipe


@pytest.mark.parametrize("how", ["send", "stream"])
@in_loop
async def test_the_recipe_passes_on_a_question_and_its_answer(shop_url, store, how):
    async def send(agent, message):
        if how == "send":
            return await agent.send_message(message)
        return folded([event async for event in agent.stream_message(message)])

    async with (
        shop_url() as url,
        workers(from_recipe("served_8001", "front_desk", url), store) as (one, other),
    ):
        asked = await send(one, "ask")
        assert (asked.status.state, text_of(asked.status)) == (INPUT_REQUIRED, "Which boat?")
        done = await send(other, a2a.reply(asked, "The red one"))
    assert a2a.answer_of(done) == "A red boat\nA blue boat\nThe red one"


@in_loop
async def test_the_recipe_passes_on_a_failure_and_a_cancel(shop_url, cancels, caplog):
    async with (
        shop_url() as url,
        workers(from_recipe("served_8001", "front_desk", url), None) as (desk, _),
    ):
        failed = await desk.send_message("fail")
        assert (failed.status.state, text_of(failed.status)) == (FAILED, "Another agent failed")
        assert "out of paint" in caplog.text

        slow = await desk.send_message("slow", return_immediately=True)
        await task_when(desk, slow.id, lambda task: "working" in a2a.to_json(task))
        await desk.cancel_task(slow.id)
        await until(lambda: cancels)
    assert cancels == [CANCELED]


@in_loop
async def test_the_second_sample_asks_two_agents_and_loses_no_question(shop_url, store, cancels):
    async with (
        shop_url() as url,
        our_shop() as second,
        workers(from_recipe("served_8002", "compare", url, second.url), store) as (one, other),
    ):
        assert a2a.answer_of(await one.send_message("A boat")) == "A boat\nA boat"
        assert (await one.send_message("fail")).status.state == FAILED

        task = await one.send_message("ask")
        task = await other.send_message(a2a.reply(task, "red"))
        assert (task.status.state, text_of(task.status)) == (INPUT_REQUIRED, "Which boat?")
        task = await one.send_message(a2a.reply(task, "blue"))
        assert texts(task.artifacts) == [*["A red boat", "A blue boat"] * 2, "red", "blue"]
        assert task.status.state == COMPLETED
        assert texts(call.request.message for call in second.calls[2:]) == ["ask", "blue"]

        slow = await one.send_message("slow", return_immediately=True)
        await until(lambda: len(second.calls) == 5)
        await other.cancel_task(slow.id)
        await until(lambda: len(cancels) == 2)
    assert cancels == [CANCELED] * 2


# Delegating


def passing_on(url):
    return from_recipe("served_8001", "front_desk", url)


@in_loop
async def test_a_message_is_sent_under_ids_of_its_own_and_theirs_stay_here():
    async with our_shop() as shop, workers(passing_on(shop.url), None) as (desk, _):
        message = a2a.user_message("ask", a2a.raw_part(b"x"), context_id="mine")
        message.reference_task_ids.append("earlier")
        events = [event async for event in stream(desk, message)]
        stored = await desk.get_task(events[0].task.id)
    (call,) = shop.calls
    sent = call.request.message
    assert (sent.parts, sent.context_id, sent.reference_task_ids) == (message.parts, "", [])
    assert sent.message_id != message.message_id
    for shown in map(a2a.to_json, [stored, *events]):
        assert not any(secret in shown for secret in (call.task_id, call.context_id, shop.url))


@on_databases
@in_loop
async def test_an_answer_reaches_the_task_that_asked_after_a_restart(store):
    async with our_shop() as shop:
        async with workers(passing_on(shop.url), store) as (desk, _):
            asked = await desk.send_message("ask")
        async with workers(passing_on(shop.url), store) as (desk, _):
            assert (await desk.send_message(a2a.reply(asked, "red"))).status.state == COMPLETED
    assert [call.task_id for call in shop.calls] == [shop.calls[0].task_id] * 2


@in_loop
async def test_a_reply_reaches_a_task_that_waits_for_authorization(store, cancels):
    async with our_shop() as shop, workers(passing_on(shop.url), store) as (one, other):
        asked = await one.send_message("sign in")
        assert asked.status.state == AUTH_REQUIRED
        assert a2a.answer_of(await other.send_message(a2a.reply(asked, "code"))) == "code"
        assert (shop.calls[0].task_id, cancels) == (shop.calls[1].task_id, [])

        await other.cancel_task((await one.send_message("sign in")).id)
        await until(lambda: cancels)


@in_loop
async def test_a_cancel_reaches_a_task_whose_id_has_yet_to_arrive(store, cancels):
    async with our_shop() as shop, workers(passing_on(shop.url), store) as (one, other):
        task = await one.send_message("silent", return_immediately=True)
        await until(lambda: shop.calls)
        await other.cancel_task(task.id)
        await until(lambda: cancels)
    assert cancels == [CANCELED]


@in_loop
async def test_a_cancel_reaches_an_agent_that_thinks_about_an_answer(old_agent, cancels, tmp_path):
    async with workers(passing_on(old_agent), None) as (desk, _):
        asked = await desk.send_message("ask")
        never = tmp_path / "never"
        await desk.send_message(a2a.reply(asked, f"think {never}"), return_immediately=True)
        await asyncio.sleep(0.3)  # that agent gives no sign of having the answer
        await desk.cancel_task(asked.id)
        await until(lambda: cancels)
    assert cancels == [CANCELED]


@in_loop
async def test_an_agent_that_cannot_stream_is_answered_and_cancelled_too(cancels):
    card = a2a.new_card("Shop", "Cannot stream", capabilities={"streaming": False})
    async with (
        under_uvicorn(App(shop := Shop(), card)) as url,
        workers(passing_on(url), None) as (desk, _),
    ):
        done = await desk.send_message(a2a.reply(await desk.send_message("ask"), "red"))
        assert a2a.answer_of(done) == "A red boat\nA blue boat\nred"

        task = await desk.send_message("silent", return_immediately=True)
        await until(lambda: len(shop.calls) == 3)
        await desk.cancel_task(task.id)
        await until(lambda: cancels)
    assert cancels == [CANCELED]


@pytest.mark.parametrize("how", ["raises", "breaks", "times out", "ends the task", "shutdown"])
@in_loop
async def test_the_other_task_is_cancelled_however_the_function_leaves_it(how, cancels):
    async def agent(message, call):
        async with AsyncClient.connect(shop.url) as client:
            events = call.delegate(client, "slow")
            async for event in events:
                yield event
                if how == "raises":
                    raise KeyError
                if how == "breaks":
                    break
                if how == "ends the task":
                    yield new_status(COMPLETED)
                if how == "times out":
                    while True:
                        await asyncio.wait_for(anext(events), 0.05)

    async with our_shop() as shop:
        async with workers(agent, None) as (desk, _):
            task = await desk.send_message("hi", return_immediately=True)
            await until(lambda: shop.calls if how == "shutdown" else cancels)
            if how != "shutdown":
                ended = await task_when(desk, task.id)
                assert ended.status.state == (COMPLETED if how == "ends the task" else FAILED)
        assert cancels == [CANCELED]


@in_loop
async def test_a_function_may_skip_a_failure_and_fall_back():
    async def agent(message, call):
        async for event in call.delegate(shop.url, "fail"):
            yield "Plan B" if event.status_update.status.state == FAILED else event

    async with our_shop() as shop, workers(agent, None) as (desk, _):
        assert a2a.answer_of(await desk.send_message("hi")) == "Plan B"


@pytest.mark.parametrize("is_yielded", [False, True])
@in_loop
async def test_our_own_question_stands_for_theirs_unless_it_replaces_it(is_yielded, cancels):
    async def agent(message, call):
        async for event in call.delegate(shop.url, message):
            if is_yielded or call.task:
                yield event
        if not call.task:
            yield new_status(INPUT_REQUIRED, "In our words")

    async with our_shop() as shop, workers(agent, None) as (desk, _):
        done = await desk.send_message(a2a.reply(await desk.send_message("ask"), "red"))
        await until(lambda: len(cancels) == is_yielded)
    assert done.status.state == COMPLETED
    assert len({call.task_id for call in shop.calls}) == 1 + is_yielded


@in_loop
async def test_a_question_stays_open_through_a_turn_that_does_not_call_its_agent():
    async def agent(message, call):
        if text_of(message) == "wet":
            yield new_status(INPUT_REQUIRED, "That is no colour. Which boat?")
            return
        async for event in call.delegate(shop.url, message):
            yield event

    async with our_shop() as shop, workers(agent, None) as (desk, _):
        task = await desk.send_message("ask")
        for answer in ("wet", "wet", "red"):
            task = await desk.send_message(a2a.reply(task, answer))
    assert a2a.answer_of(task) == "A red boat\nA blue boat\nred"
    assert [call.task_id for call in shop.calls] == [shop.calls[0].task_id] * 2


@in_loop
async def test_a_function_may_answer_a_question_itself(cancels):
    async def agent(message, call):
        *_, question = [event async for event in call.delegate(shop.url, "ask")]
        async for event in call.delegate(shop.url, a2a.reply(question, "red")):
            yield event

    async with our_shop() as shop, workers(agent, None) as (desk, _):
        assert a2a.answer_of(await desk.send_message("hi")).endswith("\nred")
    assert (shop.calls[0].task_id, cancels) == (shop.calls[1].task_id, [])


@in_loop
async def test_our_task_fails_if_the_other_agent_has_forgotten_its_question():
    app = App(Shop(), CARD, owner=lambda call: "desk")
    async with under_uvicorn(app) as url, workers(passing_on(url), None) as (desk, _):
        asked = await desk.send_message("ask")
        await app.delete_tasks(owner="desk")
        assert (await desk.send_message(a2a.reply(asked, "red"))).status.state == FAILED


@in_loop
async def test_an_answer_can_be_sent_again_if_the_other_agent_refuses_it():
    async def picky(message, call):
        if text_of(message) == "green":
            raise errors.InvalidParamsError
        return text_of(message) if call.task else new_status(INPUT_REQUIRED, "Which?")

    async with under_uvicorn(App(picky, CARD)) as url, workers(passing_on(url), None) as (desk, _):
        asked = await desk.send_message("hi")
        with pytest.raises(errors.InternalError):
            await desk.send_message(a2a.reply(asked, "green"))
        assert a2a.answer_of(await desk.send_message(a2a.reply(asked, "red"))) == "red"


@in_loop
async def test_a_refused_answer_that_stays_in_the_history_does_not_block_the_next(old_agent, store):
    async with workers(passing_on(old_agent), store) as (one, other):
        asked = await one.send_message("ask")
        with pytest.raises(errors.InternalError):
            await one.send_message(a2a.reply(asked, "green"))
        done = await other.send_message(a2a.reply(asked, "red"), timeout=10)
    assert a2a.answer_of(done) == "red"


@pytest.mark.parametrize("second_try", ["the same message", "a new message"])
@in_loop
async def test_an_answer_is_not_passed_on_twice_though_our_turn_fails_after_it(second_try):
    answers, failures = [], [KeyError()]

    async def booking(message, call):
        answers.append(text_of(message))
        return new_status(INPUT_REQUIRED, "Buy insurance?" if call.task else "Book the flight?")

    async def agent(message, call):
        events = [event async for event in call.delegate(url, message)]
        if call.task and failures:
            raise failures.pop()
        return events

    async with under_uvicorn(App(booking, CARD)) as url, workers(agent, None) as (desk, _):
        asked = await desk.send_message("A trip")
        with pytest.raises(errors.InternalError):
            await desk.send_message(yes := a2a.reply(asked, "yes"))
        again = yes if second_try == "the same message" else a2a.reply(asked, "yes")
        assert text_of((await desk.send_message(again)).status) == "Buy insurance?"
        await desk.send_message(a2a.reply(asked, "no"))
    assert answers == ["A trip", "yes", "no"]


@in_loop
async def test_a_function_may_reply_while_the_question_is_still_being_streamed():
    async def agent(message, call):
        async for event in call.delegate(shop.url, "sign in"):
            if a2a.is_interrupted(event):
                async for later in call.delegate(shop.url, a2a.reply(event, "code")):
                    yield later

    async with our_shop() as shop, workers(agent, None) as (desk, _):
        assert a2a.answer_of(await desk.send_message("hi")) == "code"


@in_loop
async def test_no_task_is_left_at_the_other_agent_after_a_refusal(cancels):
    turn_is_over, stragglers = asyncio.Event(), []

    async def delegate_late(call):
        await turn_is_over.wait()
        await anext(call.delegate(shop.url, "slow"))

    async def agent(message, call):
        stragglers.append(asyncio.create_task(delegate_late(call)))
        async for _ in call.delegate(shop.url, "ask"):
            pass
        raise errors.InvalidParamsError

    async with our_shop() as shop, workers(agent, None) as (desk, _):
        with pytest.raises(errors.InvalidParamsError):
            await desk.send_message("hi")
        await until(lambda: cancels)
        turn_is_over.set()
        await asyncio.wait(stragglers)
    assert (cancels, len(shop.calls), stragglers[0].cancelled()) == ([CANCELED], 1, True)


@in_loop
async def test_a_follow_up_streams_at_once_and_repeats_no_artifact(shop_url):
    async with shop_url() as url, workers(passing_on(url), None) as (desk, _):
        asked = await desk.send_message("ask")
        events = [event async for event in stream(desk, a2a.reply(asked, "red"))]
    assert [text_of(event) for event in events if event.HasField("artifact_update")] == ["red"]


@in_loop
async def test_only_an_async_agent_function_can_delegate(caplog):
    with pytest.raises(RuntimeError, match="only an agent function"):
        Call(a2a.GetTaskRequest()).delegate("http://127.0.0.1", "hi")

    async def first_event(call):
        return await anext(call.delegate("http://127.0.0.1", "hi"))

    agent = await client_of(App(lambda message, call: asyncio.run(first_event(call)), CARD))
    with pytest.raises(errors.InternalError):
        await agent.send_message("hi")
    assert "needs an agent function that is async" in caplog.text


# State


@in_loop
async def test_state_outlasts_a_turn_exactly_and_is_never_sent(store):
    kept = {"id": 2**80 + 1, "ratio": 2.0, "secret": ["hunter2 \x00\ud800é", None, {"a": True}]}
    seen = []

    async def agent(message, call):
        seen.append(repr(call.state))
        if text_of(message) == "refuse":
            call.state.clear()
            raise errors.InvalidParamsError
        call.state.update(kept)
        yield new_status(INPUT_REQUIRED)
        call.state["after"] = 1
        if text_of(message) == "forget":
            call.state = {}

    async with workers(agent, store) as (one, other):
        events = [event async for event in stream(one, "hi")]
        task = folded(events)
        with pytest.raises(errors.InvalidParamsError):
            await other.send_message(a2a.reply(task, "refuse"))
        for text in ("forget", "hi"):
            events += [event async for event in stream(other, a2a.reply(task, text))]
        await one.send_message("another task", context_id=task.context_id)
        events.append(await one.get_task(task.id))
    assert seen == ["{}", *[repr({**kept, "after": 1})] * 2, "{}", "{}"]
    assert not any(b"hunter2" in event.SerializeToString() for event in events)


@in_loop
async def test_state_is_stored_with_its_question_though_the_function_goes_on(store):
    async def agent(message, call):
        if call.task:
            yield call.state["colour"]
            return
        call.state["colour"] = "red"
        yield new_status(AUTH_REQUIRED)
        await asyncio.sleep(600)

    async with workers(agent, store) as (one, other):
        done = await other.send_message(a2a.reply(await one.send_message("hi"), "go on"))
    assert a2a.answer_of(done) == "red"


@pytest.mark.parametrize(
    "value", [b"x", (1, 2), {1: 2}, float("nan"), object(), "x" * 5000], ids=type
)
@in_loop
async def test_state_that_would_change_or_is_too_large_fails_the_task(value, caplog):
    def agent(message, call):
        call.state["value"] = value
        return new_status(INPUT_REQUIRED)

    task = await (await client_of(App(agent, CARD, max_task_bytes=5000))).send_message("hi")
    assert task.status.state == FAILED
    assert ("max_task_bytes" if isinstance(value, str) else "call.state must be") in caplog.text

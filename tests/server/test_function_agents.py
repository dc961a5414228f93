import asyncio
import contextvars
import random
import re
import sqlite3
import sys
import threading
from collections import deque
from contextlib import closing
from datetime import datetime, timezone
from functools import partial

import pytest
from a2a import types

import a2a_wire as a2a
from a2a_wire import agent_message, new_status, text_of
from a2a_wire.bindings import errors
from a2a_wire.server import App, Call, task_events
from support.apps import BINDINGS, CARD, client_of, connected, in_loop, until
from support.outputs import answer_of, events_of, giving, parts_of, raw_stream, sent_and_streamed
from support.workers import AUTH_REQUIRED, COMPLETED, FAILED, INPUT_REQUIRED, WORKING, folded


def chunks_in(events):
    chunks = [event.artifact_update for event in events]
    return [(text_of(chunk), chunk.append, chunk.last_chunk) for chunk in chunks]


async def async_generator(message, call):
    yield "H"
    yield None
    yield "I"


def generator(message, call):
    yield "H"
    return "I"


async def coroutine(message, call):
    return "HI"


class Callable:
    async def __call__(self, message, call):
        yield "HI"


@pytest.mark.parametrize(
    "function",
    [
        async_generator,
        generator,
        coroutine,
        Callable(),
        partial(async_generator),
        lambda message, call: text_of(message).upper(),
        lambda message, call: ["H", "I"],
        lambda message, call: map(str.upper, "hi"),
        lambda message, call: deque("HI"),
        lambda message, call: a2a.agent_message("H", "I").parts,
        lambda message, call: async_generator(message, call),
        lambda message, call: coroutine(message, call),
    ],
)
@in_loop
async def test_any_kind_of_function_is_an_agent(function):
    task = await answer_of(function)
    assert (task.status.state, a2a.to_dict(task.artifacts[0])["parts"]) == (
        COMPLETED,
        [{"text": "HI"}],
    )
    assert (text_of(task.history[0]), task.history[0].task_id) == ("hi", task.id)


@pytest.mark.parametrize("wrong", [lambda message: "", Callable, "echo"])
def test_what_is_no_agent_is_refused_at_once(wrong):
    with pytest.raises(TypeError, match=r"\(message, call\)"):
        App(wrong, CARD)


@pytest.mark.parametrize("binding", BINDINGS)
@in_loop
async def test_a_stream_of_tokens_has_no_empty_chunk_and_in_v1_ends_with_the_whole_task(binding):
    async with connected(App(async_generator, CARD), binding) as agent:
        task, first, second, end, *rest = await raw_stream(agent)
        stored = await agent.get_task(task.task.id)
    assert (task.task.status.state, end.status_update.status.state) == (WORKING, COMPLETED)
    assert chunks_in([first, second]) == [("H", False, False), ("I", True, False)]
    assert [event.task for event in rest] == ([] if binding == "0.3" else [stored])


@pytest.mark.parametrize(
    "function",
    [
        coroutine,
        lambda message, call: "HI",
        lambda message, call: ["HI"],
        lambda message, call: a2a.text_part("HI", media_type="text/markdown"),
    ],
)
@in_loop
async def test_returned_text_is_one_last_chunk(function):
    _, chunk, end = await raw_stream(await client_of(App(function, CARD)))
    assert chunks_in([chunk]) == [("HI", False, True)]
    assert end.status_update.status.state == COMPLETED


@in_loop
async def test_a_task_with_a_large_file_is_not_sent_twice():
    agent = await client_of(App(giving("a", "b", a2a.raw_part(bytes(2**21))), CARD))
    assert (await raw_stream(agent))[-1].status_update.status.state == COMPLETED


OUTPUTS = [
    "token ",
    None,
    a2a.text_part("marked", metadata={"thought": True}),
    a2a.raw_part(b"\x00"),
    a2a.data_part({"n": 1}),
    a2a.new_artifact("whole", artifact_id="whole"),
    new_status(WORKING, "busy", timestamp=datetime(2020, 1, 1, tzinfo=timezone.utc)),
    a2a.TaskStatus(state=WORKING),
    agent_message("said"),
    a2a.TaskArtifactUpdateEvent(artifact=a2a.new_artifact("more", artifact_id="own"), append=True),
    a2a.TaskStatusUpdateEvent(status={"state": WORKING}),
    a2a.Task(status={"state": WORKING}, artifacts=[a2a.new_artifact("late", artifact_id="late")]),
    a2a.text_part("a,b", media_type="text/csv"),
    a2a.text_part("notes", filename="a.txt"),
]


@pytest.mark.parametrize("seed", range(25))
@in_loop
async def test_any_outputs_make_a_valid_task_that_loses_nothing(seed):
    rng = random.Random(seed)
    outputs = ["start ", *rng.choices(OUTPUTS, k=rng.randrange(12))]
    before = [str(output) for output in OUTPUTS]
    events = await events_of(giving(*outputs))

    assembler = a2a.TaskAssembler()
    for event in events:
        assert a2a.check(event) == []
        assembler.apply(event)
    task = assembler.task
    stamps = [stamp for event in events if (stamp := a2a.timestamp_of(event))]
    assert (type(events[0]), task.status.state, stamps) == (a2a.Task, COMPLETED, sorted(stamps))
    written = a2a.to_json(task)
    for word, output in [("token", 0), ("marked", 2), ("AA==", 3), ('"n"', 4), ("more", 9)]:
        assert written.count(word) == sum(each is OUTPUTS[output] for each in outputs)
    assert [str(output) for output in OUTPUTS] == before
    for answer in await sent_and_streamed(giving(*outputs)):
        assert parts_of(answer) == parts_of(task)


def comparable(result):
    """A task or a message, less what differs from run to run."""
    text = re.sub(r"[0-9a-f]{8}-[0-9a-f-]{27}|\d{4}-\d\d-\d\dT[\d:.]+Z", "*", a2a.to_json(result))
    return type(result), text


ANY_OUTPUTS = [
    *OUTPUTS,
    *["", "token ", "\ud800", "x" * 3000] * 2,
    a2a.text_part(""),
    *[new_status(state, "so") for state in (INPUT_REQUIRED, AUTH_REQUIRED, COMPLETED, FAILED)],
    *[
        a2a.Task(id="theirs", status=new_status(state))
        for state in (WORKING, INPUT_REQUIRED, FAILED)
    ],
    a2a.Task(id="theirs", status=new_status(COMPLETED, "42")),
    errors.InvalidParamsError("No"),
]


@pytest.mark.parametrize("seed", range(4))
@in_loop
async def test_any_outputs_store_the_same_task_by_a_send_a_stream_and_task_events(seed):
    rng = random.Random(seed)

    async def by_app(how, **options):
        # A send returns at an interruption, so let the function finish before getting its task.
        async with (app := App(function, CARD, shutdown_seconds=60, **options)).lifespan():
            agent = await client_of(app)
            first = (
                await agent.send_message("hi") if how == "send" else (await raw_stream(agent))[0]
            )
        if isinstance(result := a2a.payload_of(first), a2a.Message):
            return result
        async with app.lifespan():
            return await agent.get_task(result.id)

    async def by_task_events(function):
        events = await events_of(function)
        return folded(events) or events[0]

    async def outcome(attempt):
        try:
            return comparable(await attempt)
        except errors.ProtocolError as error:
            return type(error), error.message

    def returning(message, call):
        return [each for each in outputs if not isinstance(each, Exception)]

    for _ in range(40):
        outputs = rng.choices(ANY_OUTPUTS, k=rng.choice([0, 1, 1, 2, 2, 3, 5, 8]))
        function = rng.choice([giving(*outputs), returning])
        expected = await outcome(by_task_events(function))
        for how in ("send", "stream"):
            assert await outcome(by_app(how)) == expected, outputs
        limited = [await outcome(by_app(how, max_task_bytes=5000)) for how in ("send", "stream")]
        assert limited[0] == limited[1], outputs


@in_loop
async def test_tokens_never_run_into_a_file_or_into_text_of_another_type():
    rows = [a2a.text_part(row, media_type="text/csv") for row in ("a,b\n", "1,2\n")]
    file = a2a.text_part("notes", filename="a.txt")
    for task in await sent_and_streamed(giving("See ", file, "this", *rows, "Done")):
        assert parts_of(task) == [
            [{"text": "See this"}],
            [{"text": "notes", "filename": "a.txt"}],
            [{"text": "a,b\n1,2\n", "mediaType": "text/csv"}],
            [{"text": "Done"}],
        ]


@in_loop
async def test_a_task_after_other_outputs_adds_to_them():
    last = a2a.Task(
        status={"state": COMPLETED}, artifacts=[a2a.new_artifact("b")], metadata={"cost": 3}
    )
    assert [type(e) for e in await events_of(giving("a", last))].count(a2a.Task) == 1
    for task in await sent_and_streamed(giving("a", last)):
        assert (parts_of(task), task.metadata["cost"]) == ([[{"text": "a"}], [{"text": "b"}]], 3)


@pytest.mark.parametrize("after", ["red, blue", a2a.new_artifact("red, blue")], ids=type)
@in_loop
async def test_a_pause_lasts_through_the_outputs_that_follow_it(after):
    for task in await sent_and_streamed(giving(new_status(INPUT_REQUIRED, "Which?"), after)):
        assert (task.status.state, text_of(task.status)) == (INPUT_REQUIRED, "Which?")
        assert (parts_of(task), len(task.history)) == ([[{"text": "red, blue"}]], 1)


@in_loop
async def test_the_history_has_the_message_as_it_was_sent():
    def agent(message, call):
        message.Clear()
        return "done"

    for task in await sent_and_streamed(agent):
        assert (a2a.check(task), text_of(task.history[0])) == ([], "hi")


@in_loop
async def test_a_caller_that_will_not_wait_gets_a_task_whatever_follows():
    for output, state in [(KeyError(), FAILED), (agent_message("Hello"), COMPLETED)]:
        task, end = await events_of(giving(output), return_immediately=True)
        assert (task.status.state, end.status.state) == (WORKING, state)


@pytest.mark.skipif(sys.version_info < (3, 11), reason="a task cannot tell who was cancelled")
@in_loop
async def test_awaiting_a_cancelled_task_is_a_failure_like_any_other():
    async def agent(message, call):
        yield "so far"
        helper = asyncio.create_task(asyncio.sleep(600))
        helper.cancel()
        await helper

    assert [task.status.state for task in await sent_and_streamed(agent)] == [FAILED] * 2


@pytest.mark.skipif(sys.version_info < (3, 11), reason="it has no asyncio.timeout")
@in_loop
async def test_a_functions_own_deadline_is_raised_in_it_though_it_never_waits():
    async def agent(message, call):
        try:
            async with asyncio.timeout(0.01):
                while True:
                    yield None
        except TimeoutError:
            yield "Out of time"

    assert [a2a.answer_of(task) for task in await sent_and_streamed(agent)] == ["Out of time"] * 2


@in_loop
async def test_a_message_is_the_answer_the_last_word_or_progress():
    direct = await answer_of(giving(agent_message("Hello")))
    assert (type(direct), text_of(direct), direct.task_id) == (a2a.Message, "Hello", "")
    assert direct.context_id

    task = await answer_of(giving(agent_message("Thinking"), "42", agent_message("Done")))
    assert [text_of(m) for m in (*task.history, task, task.status)] == [
        "hi",
        "Thinking",
        "42",
        "Done",
    ]
    task = await answer_of(giving(new_status(INPUT_REQUIRED), agent_message("Which?")))
    assert (task.status.state, text_of(task.status)) == (INPUT_REQUIRED, "Which?")


@in_loop
async def test_a_function_that_gives_nothing_or_a_whole_task():
    assert (await answer_of(giving())).status.state == COMPLETED
    whole = a2a.Task(status={"state": FAILED}, artifacts=[a2a.new_artifact("so far")])
    task = await answer_of(giving(whole))
    assert (task.status.state, text_of(task), len(task.id)) == (FAILED, "so far", 36)


@in_loop
async def test_code_after_the_last_status_still_runs(caplog):
    saved = []

    async def agent(message, call):
        yield new_status(COMPLETED)
        saved.append(call.task_id)
        yield "too late"

    task = await answer_of(agent)
    assert (task.status.state, saved, len(task.artifacts)) == (COMPLETED, [task.id], 0)
    assert "after the status that ended" in caplog.text


@pytest.mark.parametrize("binding", ["JSONRPC", "HTTP+JSON", "GRPC"])
@in_loop
async def test_what_the_agent_lacks_gets_the_specifications_error(binding):
    config = a2a.TaskPushNotificationConfig(task_id="t", url="http://127.0.0.1/hook")
    async with connected(App(coroutine, CARD), binding) as agent:
        for error, attempt in [
            (errors.TaskNotFoundError, lambda: agent.get_task("t")),
            (errors.TaskNotFoundError, lambda: agent.cancel_task("t")),
            (errors.TaskNotFoundError, lambda: anext(agent.subscribe_to_task("t"))),
            (errors.UnsupportedOperationError, agent.get_extended_card),
            (errors.PushNotificationNotSupportedError, lambda: agent.create_push_config(config)),
            (errors.PushNotificationNotSupportedError, lambda: agent.get_push_config("t", "c")),
            (errors.PushNotificationNotSupportedError, lambda: agent.delete_push_config("t", "c")),
            (errors.PushNotificationNotSupportedError, lambda: anext(agent.list_push_configs("t"))),
            (
                errors.PushNotificationNotSupportedError,
                lambda: agent.send_message("hi", push_config=config),
            ),
        ]:
            with pytest.raises(error):
                await attempt()


@pytest.mark.parametrize("binding", BINDINGS)
@in_loop
async def test_an_exception_is_logged_and_its_text_stays_here(binding, caplog):
    async with connected(App(giving(KeyError("hunter2")), CARD), binding) as agent:
        for attempt in (agent.send_message("hi"), anext(agent.stream_message("hi"))):
            with pytest.raises(errors.InternalError) as caught:
                await attempt
            assert "hunter2" not in repr((caught.value.message, caught.value.details))
    async with connected(App(giving("so far", OSError("hunter2")), CARD), binding) as agent:
        task = await agent.send_message("hi")
    assert (task.status.state, text_of(task.artifacts[0])) == (FAILED, "so far")
    assert "hunter2" not in a2a.to_json(task)
    assert [type(r.exc_info[1]) for r in caplog.records if r.exc_info] == [KeyError] * 2 + [OSError]


@in_loop
async def test_a_protocol_error_is_meant_for_the_caller():
    refusal = errors.ContentTypeNotSupportedError("Text only")
    with pytest.raises(errors.ContentTypeNotSupportedError, match="Text only"):
        await answer_of(giving(refusal))
    task = await answer_of(giving(agent_message("Looking"), refusal))
    assert (task.status.state, text_of(task.status)) == (FAILED, "Text only")
    assert text_of(task.history[-1]) == "Looking"


@in_loop
async def test_another_agents_refusal_stays_here(caplog):
    supplier = await client_of(App(giving(errors.InvalidParamsError("bad key hunter2")), CARD))

    async def asking(message, call):
        if text_of(message) == "think first":
            yield "Hm. "
        yield text_of(await supplier.send_message("hi"))

    with pytest.raises(errors.InternalError, match="^The agent failed$"):
        await answer_of(asking)
    task = await answer_of(asking, "think first")
    assert (task.status.state, text_of(task.status)) == (FAILED, "The agent failed")
    assert caplog.text.count("InvalidParamsError: bad key hunter2") == 2


@pytest.mark.parametrize(
    "wrong",
    [
        42,
        b"bytes",
        {"a": 1},
        "\ud800",
        a2a.Part(),
        a2a.Part(data={"number_value": float("nan")}),
        a2a.Artifact(artifact_id="no parts", name="", parts=[{}]),
        a2a.Message(parts=[{"text": "no id"}]),
        a2a.TaskStatus(),
        a2a.TaskArtifactUpdateEvent(artifact=a2a.new_artifact("x", artifact_id="a"), append=True),
    ],
    ids=repr,
)
@in_loop
async def test_invalid_output_fails_the_task_and_is_not_sent(wrong):
    events = await events_of(giving(a2a.new_artifact("sealed", artifact_id="a"), wrong))
    assert [type(event) for event in events] == [
        a2a.Task,
        a2a.TaskArtifactUpdateEvent,
        a2a.TaskStatusUpdateEvent,
    ]
    assert events[-1].status.state == FAILED


@in_loop
async def test_blocking_functions_block_neither_the_loop_nor_each_other():
    everyone = threading.Barrier(40)  # more than the loop's own pool of threads

    def agent(message, call):
        everyone.wait(30)
        return "met"

    tasks = await asyncio.gather(*(answer_of(agent) for _ in range(40)))
    assert {text_of(task) for task in tasks} == {"met"}


@in_loop
async def test_a_blocking_generator_keeps_its_thread_and_its_context():
    user = contextvars.ContextVar("user")
    user.set("ada")

    def agent(message, call):
        with closing(sqlite3.connect(":memory:")) as database:  # it refuses any other thread
            for _ in range(20):
                yield database.execute("SELECT ?", [user.get()]).fetchone()[0]

    tasks = await asyncio.gather(*(answer_of(agent) for _ in range(4)))
    assert {text_of(task) for task in tasks} == {"ada" * 20}


@pytest.mark.parametrize("fail", [lambda: next(iter([])), sys.exit], ids=["next", "exit"])
@in_loop
async def test_stop_iteration_and_system_exit_are_errors_like_any_other(fail):
    async def not_blocking(message, call):
        fail()

    for agent in (lambda message, call: fail(), not_blocking):
        with pytest.raises(errors.InternalError):
            await answer_of(agent)


@in_loop
async def test_a_blocking_generator_may_change_what_it_has_yielded():
    def agent(message, call):
        part = a2a.Part()
        for number in range(100):
            yield "+"
            part.text = str(number)
            yield part
        yield from "x" * 200
        raise errors.InvalidParamsError

    for task in await sent_and_streamed(agent):
        assert text_of(task.artifacts[0]) == "".join(f"+{n}" for n in range(100)) + "x" * 200
        assert task.status.state == FAILED


@in_loop
async def test_a_blocking_generator_is_heard_at_once_and_a_cancel_stops_it_at_its_next_output():
    go_on, steps = threading.Event(), []

    def agent(message, call):
        try:
            yield "first"
            go_on.wait(30)
            for step in range(10):
                steps.append(step)
                yield "more"
        finally:
            steps.append("closed")

    async with connected(App(agent, CARD), "GRPC") as client:
        events = client.stream_message("hi")
        task_id = (await anext(events)).task.id
        assert text_of(await anext(events)) == "first"
        await client.cancel_task(task_id)
        assert a2a.is_terminal([event async for event in events][-1])
        go_on.set()
        await until(lambda: "closed" in steps)
    assert steps == [0, "closed"]


@in_loop
async def test_with_no_store_a_conversation_is_the_given_tasks():
    async def agent(message, call):
        return "+".join(map(text_of, await call.conversation()))

    asked = await answer_of(giving("Boats", new_status(INPUT_REQUIRED, "Which?")))
    request = a2a.SendMessageRequest(message=a2a.reply(asked, "red"))
    _, chunk, _ = [event async for event in task_events(agent, Call(request), asked)]
    assert text_of(chunk) == "hi+Boats+Which?"
    with pytest.raises(errors.TaskNotFoundError):
        await anext(task_events(agent, Call(request)))


@in_loop
async def test_the_official_sdks_classes_are_taken_as_ours():
    ours = [a2a.text_part("a"), a2a.new_artifact("b"), new_status(INPUT_REQUIRED, "Which?")]
    theirs = [a2a.convert(each, getattr(types, type(each).__name__)) for each in ours]
    for task in await sent_and_streamed(giving(*theirs)):
        assert parts_of(task) == [[{"text": "a"}], [{"text": "b"}]]
        assert (task.status.state, text_of(task.status)) == (INPUT_REQUIRED, "Which?")

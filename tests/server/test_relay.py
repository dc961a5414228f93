"""What becomes of other agents' events when a function yields them."""

import asyncio

import pytest
from a2a import types

import a2a_wire as a2a
from a2a_wire import TaskState, agent_message, new_status, text_of
from a2a_wire.server import App, Handler
from support.apps import CARD, client_of, connected, in_loop
from support.outputs import answer_of, events_of, giving, parts_of, raw_stream, sent_and_streamed
from support.workers import AUTH_REQUIRED, CANCELED, COMPLETED, FAILED, INPUT_REQUIRED, WORKING

OTHER_AGENTS = {
    "tokens": giving(new_status(WORKING, "Looking"), "4", "2"),
    "an artifact": giving(a2a.new_artifact("42", artifact_id="answer")),
    "a status": giving(new_status(COMPLETED, "42")),
    "its history": giving(new_status(WORKING, "42"), new_status(COMPLETED)),
    "a message": giving(agent_message("42")),
}


async def relaying(function, how, *afterwards):
    """An agent that passes on another's work twice, and what that other agent has sent."""
    other, sent = await client_of(App(function, CARD)), []

    async def agent(message, call):
        for _ in range(2):
            events = await raw_stream(other) if how == "events" else [await other.send_message("?")]
            sent.extend(events)
            for event in events:
                yield event
        for output in afterwards:
            yield output

    return agent, sent


@pytest.mark.parametrize("how", ["events", "answer"])
@pytest.mark.parametrize("other", OTHER_AGENTS)
@in_loop
async def test_another_agents_answer_is_passed_on_without_its_ids_or_its_ending(other, how):
    agent, sent = await relaying(OTHER_AGENTS[other], how, "So it is.")
    events = await events_of(agent)
    pieces = [text_of(e) for e in events if isinstance(e, a2a.TaskArtifactUpdateEvent)]
    assert "".join(pieces) == "4242So it is."
    for task in await sent_and_streamed(agent):
        assert a2a.answer_of(task) == "42\n42\nSo it is."
        for theirs in map(a2a.payload_of, sent):
            assert theirs.context_id not in a2a.to_json(task)
            assert getattr(theirs, "id", "none") not in a2a.to_json(task)


class Terse(Handler):
    """Answers directly and names no context, as the official SDK's helpers do."""

    async def send_message(self, request, call):
        return agent_message(text_of(request.message))


@in_loop
async def test_another_agents_request_for_authorization_interrupts_our_task_until_it_is_over():
    signed_in = asyncio.Event()

    async def inner(message, call):
        yield new_status(AUTH_REQUIRED, "Open the link")
        await signed_in.wait()
        yield new_status(COMPLETED, "42")

    async def outer(message, call):
        async for event in other.stream_message("hi"):
            yield event
        yield "So it is."

    async with connected(App(inner, CARD), "GRPC") as other:
        agent = await client_of(App(outer, CARD))
        task = await agent.send_message("hi")
        assert (task.status.state, text_of(task.status)) == (AUTH_REQUIRED, "Open the link")
        signed_in.set()
        while not a2a.is_terminal(task):
            await asyncio.sleep(0.01)
            task = await agent.get_task(task.id)
    assert a2a.answer_of(task) == "42\nSo it is."


def update_of(task_id, state, text=None):
    return a2a.TaskStatusUpdateEvent(task_id=task_id, status=new_status(state, text))


@in_loop
async def test_our_text_and_other_agents_answers_keep_their_order():
    yes, no = (agent_message(text, context_id="theirs") for text in ("yes", "no"))
    for task in await sent_and_streamed(giving("Ada:", yes, "Bob:", no)):
        assert a2a.answer_of(task) == "Ada:\nyes\nBob:\nno"


@in_loop
async def test_another_agents_task_that_is_still_at_work_is_no_success():
    at_work = a2a.Task(id="theirs", status=new_status(WORKING))
    task = await answer_of(giving(at_work))
    assert (task.status.state, text_of(task)) == (FAILED, "Another agent had not finished")
    answered = await answer_of(giving(at_work, agent_message("42", task_id="theirs")))
    assert a2a.answer_of(answered) == "42"


@in_loop
async def test_another_agents_progress_is_no_answer_beside_its_file():
    agent, _ = await relaying(giving(new_status(WORKING, "Drawing"), a2a.raw_part(b"x")), "events")
    assert parts_of(await answer_of(agent)) == [[{"raw": "eA=="}]] * 2


@in_loop
async def test_another_agents_chunks_do_not_split_our_words():
    first, *rest = a2a.artifact_chunks("abc", task_id="theirs", context_id="c", chunk_size=1)
    for task in await sent_and_streamed(giving(first, "Os", rest[0], "l", rest[1], "o")):
        assert a2a.answer_of(task) == "abc\nOslo"


@pytest.mark.parametrize("how", ["events", "answer"])
@pytest.mark.parametrize("state", [FAILED, CANCELED, TaskState.TASK_STATE_REJECTED])
@in_loop
async def test_another_agents_failure_fails_our_task_and_stops_the_function(state, how, caplog):
    other, steps = await client_of(App(giving("half", new_status(state, "Key hunter2")), CARD)), []

    async def agent(message, call):
        try:
            for event in (
                await raw_stream(other) if how == "events" else [await other.send_message("?")]
            ):
                yield event
            steps.append("went on")
            yield "The other half"
        finally:
            steps.append("closed")

    for task in await sent_and_streamed(agent):
        assert (task.status.state, text_of(task.status)) == (FAILED, "Another agent failed")
        assert "hunter2" not in a2a.to_json(task)
        assert [line for line in caplog.messages if task.id in line and "hunter2" in line]
    assert steps == ["closed"] * 2


@pytest.mark.parametrize("state", [INPUT_REQUIRED, AUTH_REQUIRED])
@pytest.mark.parametrize(
    "more",
    [
        [],
        ["More text"],
        [agent_message("Summing up")],
        [agent_message("Summing up"), "More text"],
        [agent_message("A third agent's answer", context_id="third")],
        [update_of("b", WORKING, "Busy"), update_of("b", COMPLETED, "42")],
        [update_of("b", INPUT_REQUIRED, "And when?")],
    ],
    ids=len,
)
@in_loop
async def test_another_agents_question_stays_open_whatever_else_is_yielded(state, more):
    for task in await sent_and_streamed(giving(update_of("a", state, "Which?"), *more)):
        assert (task.status.state, text_of(task.status)) == (state, "Which?")


@in_loop
async def test_a_status_of_the_functions_own_closes_another_agents_question():
    outputs = update_of("a", INPUT_REQUIRED, "Which?"), new_status(WORKING), "Never mind"
    for task in await sent_and_streamed(giving(*outputs)):
        assert a2a.answer_of(task) == "Never mind"


@in_loop
async def test_open_questions_are_shown_one_at_a_time_and_in_order():
    outputs = [
        update_of("a", AUTH_REQUIRED, "Link A"),
        update_of("b", WORKING, "Busy"),
        update_of("c", AUTH_REQUIRED, "Link C"),
        update_of("b", COMPLETED),
        update_of("a", COMPLETED, "42"),
        update_of("c", WORKING),
        update_of("c", COMPLETED),
    ]
    events = [e for e in await events_of(giving(*outputs)) if type(e) is a2a.TaskStatusUpdateEvent]
    assert [(event.status.state, text_of(event)) for event in events] == [
        (AUTH_REQUIRED, "Link A"),
        (AUTH_REQUIRED, "Link C"),
        (WORKING, ""),
        (COMPLETED, ""),
    ]


@pytest.mark.parametrize("how", ["our client", "the official client"])
@in_loop
async def test_a_direct_answer_with_no_ids_is_another_agents_if_it_comes_in_a_response(how):
    other = await client_of(App(Terse(), CARD))

    async def agent(message, call):
        for topic in ("weather", "news"):
            async for event in call.delegate(other, topic):
                yield event if how == "our client" else a2a.convert(event, types.StreamResponse)
        yield agent_message("Summing up")
        yield "The desk"

    for task in await sent_and_streamed(agent):
        assert a2a.answer_of(task) == "weather\nnews\nThe desk"


@pytest.mark.parametrize("ids", [("", ""), ("same", "same"), ("a", "b")])
@in_loop
async def test_another_agents_stored_artifacts_all_arrive_whatever_their_ids(ids):
    artifacts = [
        a2a.Artifact(artifact_id=name, parts=[{"text": text}])
        for name, text in zip(ids, "12", strict=True)
    ]
    theirs = a2a.Task(id="theirs", status=new_status(COMPLETED), artifacts=artifacts)
    for task in await sent_and_streamed(giving(theirs, theirs)):
        assert a2a.answer_of(task) == a2a.answer_of(theirs)

"""A v0.3 stream says `final: true` once, in its last event."""

import asyncio
import json
import random

import pytest

import a2a_wire as a2a
from a2a_wire.bindings import errors
from a2a_wire.server import App, Gateway, Handler, _v03_answers
from support.apps import CARD, OLD_MESSAGE, Caller, client_of, data_lines, http_to, in_loop, rpc

STREAM = rpc("message/stream", {"message": OLD_MESSAGE})
IDS = {"task_id": "t", "context_id": "c"}


def event_for(word):
    """A state's name gives an update, and in capitals a whole task."""
    if word == "chunk":
        return a2a.TaskArtifactUpdateEvent(artifact=a2a.new_artifact("a"), **IDS)
    if word == "message":
        return a2a.agent_message("hi")
    status = {"state": f"TASK_STATE_{word.upper().replace('-', '_')}"}
    if word.isupper():
        return a2a.Task(id="t", context_id="c", status=status)
    return a2a.TaskStatusUpdateEvent(status=status, **IDS)


class Scripted(Handler):
    def __init__(self, script):
        self.script, self.go_on, self.has_finished = script.split(), asyncio.Event(), False

    async def stream_message(self, request, call):
        for word in self.script:
            if word == "error":
                raise errors.InvalidParamsError
            if word == "wait":
                await self.go_on.wait()
            else:
                yield event_for(word)
        self.has_finished = True


def word_for(event):
    result = event.get("result", {})
    if "status" not in result:
        return result.get("kind", "error").replace("artifact-update", "chunk")
    state = result["status"]["state"]
    return state.upper() if result["kind"] == "task" else state + "!" * result["final"]


async def heard_from(app):
    answer = await http_to(app, {}).post("/", json=STREAM)
    return " ".join(map(word_for, data_lines(answer.text)))


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(_v03_answers, "_HOLD_SECONDS", 60)


@pytest.mark.parametrize(
    ("script", "heard"),
    [
        ("WORKING chunk completed COMPLETED", "WORKING chunk completed!"),
        ("WORKING input-required", "WORKING input-required!"),
        ("WORKING auth-required chunk failed", "WORKING auth-required chunk failed!"),
        ("WORKING input-required chunk", "WORKING input-required chunk input-required!"),
        ("WORKING completed chunk completed", "WORKING chunk completed!"),
        ("COMPLETED", "COMPLETED completed!"),
        ("message", "message"),
        ("WORKING message", "WORKING message working!"),
        ("WORKING chunk", "WORKING chunk"),
        ("WORKING auth-required error", "WORKING auth-required error"),
        ("WORKING completed error", "WORKING completed!"),
    ],
)
@in_loop
async def test_which_event_is_final(script, heard):
    handler = Scripted(script)
    assert await heard_from(App(handler, CARD)) == heard
    assert handler.has_finished == ("error" not in script)


@pytest.mark.parametrize("is_gateway", [False, True])
@in_loop
async def test_any_stream_that_comes_to_rest_has_one_final_event_at_its_end(is_gateway):
    chance = random.Random(3)
    words = ["chunk", "working", "auth-required", "input-required", "WORKING", "AUTH-REQUIRED"]
    for _ in range(60):
        ending = chance.choice(["completed", "COMPLETED", "failed FAILED", "input-required"])
        script = " ".join(["WORKING", *chance.choices(words, k=chance.randrange(5)), ending])
        app = App(Scripted(script), CARD)
        heard = await heard_from(App(Gateway(await client_of(app))) if is_gateway else app)
        assert (heard.count("!"), heard[-1]) == (1, "!"), script


@in_loop
async def test_what_only_the_closing_task_holds_comes_before_the_end():
    def artifact(name, *texts):
        return a2a.Artifact(artifact_id=name, parts=[{"text": text} for text in texts])

    class Closing(Handler):
        async def stream_message(self, request, call):
            yield event_for("WORKING")
            for name, text in [("whole", "a"), ("whole", "b"), ("begun", "c")]:
                chunk = artifact(name, text)
                yield a2a.TaskArtifactUpdateEvent(artifact=chunk, append=text == "b", **IDS)
            yield event_for("completed")
            task = event_for("COMPLETED")
            task.artifacts.extend(map(artifact, ["whole", "begun", "new"], ["ab", "cd", "e"]))
            yield task

    answer = await http_to(App(Closing(), CARD), {}).post("/", json=STREAM)
    _, *chunks, last = data_lines(answer.text)
    texts = [chunk["result"]["artifact"]["parts"][0]["text"] for chunk in chunks]
    assert (texts, word_for(last)) == (["a", "b", "c", "cd", "e"], "completed!")


@in_loop
async def test_an_end_is_heard_though_the_handler_goes_on_and_nothing_follows_it(monkeypatch):
    monkeypatch.setattr(_v03_answers, "_HOLD_SECONDS", 0.001)
    handler = Scripted("WORKING completed wait chunk")
    caller = Caller(App(handler, CARD), STREAM, headers={"Content-Type": "application/json"})
    await caller.read_until(b'"final":true')
    handler.go_on.set()
    assert await caller.next() == {"type": "http.response.body", "body": b"", "more_body": False}
    await caller.running


@in_loop
async def test_a_pause_is_heard_while_the_work_waits(monkeypatch):
    monkeypatch.setattr(_v03_answers, "_HOLD_SECONDS", 0.001)
    handler = Scripted("WORKING auth-required wait completed")
    caller = Caller(App(handler, CARD), STREAM, headers={"Content-Type": "application/json"})

    async def next_word():
        return word_for(json.loads((await caller.next())["body"].removeprefix(b"data: ")))

    await caller.read_until(b"working")
    assert await next_word() == "auth-required"
    handler.go_on.set()
    assert await next_word() == "completed!"
    await caller.running

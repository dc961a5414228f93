"""What a newer schema adds has to carry through the client, the server and the command.

The schema is `support.protos.write_newer_schema`'s. It must be on the path before Python starts, so
`support.protos.check_newer_schema` runs these tests in a process of their own.
"""

import asyncio
import json
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
import uvicorn
from gen.ticket_pb2 import Ticket

import a2a_wire as a2a
from a2a_wire import HoldTaskRequest, Part, Progress, Table, TaskState
from a2a_wire.bindings.errors import TaskNotCancelableError, UnsupportedOperationError
from a2a_wire.client import Client
from a2a_wire.server import App, Gateway, Handler

HELD, COMPLETED = TaskState.TASK_STATE_HELD, TaskState.TASK_STATE_COMPLETED
PARTS = [Part(markdown="# secret"), Part(table=Table(title="secret", cells=["secret"]))]
PROGRESS = a2a.StreamResponse(progress=Progress(percent=50))
CARD = a2a.new_card("Newer", "Speaks a newer schema")


def updates(parts, **ids):
    artifact = a2a.Artifact(artifact_id="a", parts=parts, labels=["new"])
    yield a2a.TaskStatusUpdateEvent(**ids, status=a2a.new_status(HELD), generation=2)
    yield a2a.TaskArtifactUpdateEvent(**ids, artifact=artifact, last_chunk=True, generation=3)
    yield a2a.TaskStatusUpdateEvent(**ids, status=a2a.new_status(COMPLETED), generation=4)


async def function(message, call):
    if a2a.text_of(message).startswith("TASK_STATE_"):
        yield a2a.new_status(TaskState.Value(a2a.text_of(message)))
        return
    for update in updates(message.parts):
        yield update


class Holding(Handler):
    async def stream_message(self, request, call):
        yield a2a.Task(id="t", context_id="c", status=a2a.new_status(HELD), generation=1)
        yield PROGRESS
        sent = request.message.parts
        parts = PARTS if sent[0].HasField("text") else sent
        for update in updates(parts, task_id="t", context_id="c"):
            yield update

    async def hold_task(self, request, call):
        status = a2a.new_status(HELD, request.reason)
        return a2a.Task(id=request.id, context_id="c", status=status, generation=2**60)

    async def replay_task(self, request, call):
        for update in updates(PARTS, task_id=request.id, context_id="c"):
            yield update

    async def get_task(self, request, call):
        reason = str(request.current_generation)
        return await self.hold_task(HoldTaskRequest(id=request.id, reason=reason), call)


@contextmanager
def served(app):
    """The app on loopback, over HTTP and gRPC."""
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    listener = socket.create_server(("127.0.0.1", 0))
    urls = SimpleNamespace(http=f"http://127.0.0.1:{listener.getsockname()[1]}")

    async def serve():
        async with app.serve_grpc("127.0.0.1:0") as port:
            urls.grpc = f"http://127.0.0.1:{port}"
            await server.serve([listener])

    thread = threading.Thread(target=asyncio.run, args=[serve()], daemon=True)
    thread.start()
    while thread.is_alive() and not server.started:
        time.sleep(0.01)
    yield urls
    server.should_exit = True
    thread.join()


@pytest.fixture(scope="module")
def servers():
    with ExitStack() as stack:
        handler = stack.enter_context(served(App(Holding(), CARD)))
        yield {
            "handler": handler,
            "function": stack.enter_context(served(App(function, CARD))),
            "gateway": stack.enter_context(served(App(Gateway(handler.http)))),
        }


@pytest.fixture(params=["JSONRPC", "HTTP+JSON", "GRPC"])
def agent(request, servers, kind):
    urls, binding = servers[kind], request.param
    client = Client(urls.grpc, binding) if binding == "GRPC" else Client.connect(urls.http, binding)
    with client:
        yield client


def test_a_shared_field_follows_only_an_update_that_has_it_and_is_not_late():
    assembler = a2a.TaskAssembler()

    def after(state, **fields):
        assembler.apply(a2a.TaskStatusUpdateEvent(task_id="t", status={"state": state}, **fields))
        return assembler.task

    assert not after(HELD).HasField("done")
    after(HELD, done={"percent": 3}, left=5)
    task = after(COMPLETED, left=0, generation=9)
    assert (task.done.percent, task.HasField("left"), task.left) == (3, True, 0)
    assert after(HELD, left=4, generation=2) == task


@pytest.mark.parametrize("kind", ["handler", "function", "gateway"])
def test_the_field_and_the_parts(agent, kind):
    task = agent.send_message(a2a.user_message(*PARTS))
    assert (task.generation, list(task.artifacts[0].parts)) == (4, PARTS)
    assert task.artifacts[0].labels == ["new"]

    assembler, generations = a2a.TaskAssembler(), []
    for event in agent.stream_message(a2a.user_message(*PARTS)):
        assembler.apply(event)
        generations.append(assembler.task.generation)
    assert generations[-3:] == [2, 3, 4]
    assert assembler.task.artifacts == task.artifacts
    if kind == "function":
        stored = agent.get_task(task.id)
        assert (stored.generation, stored.artifacts) == (4, task.artifacts)


@pytest.mark.parametrize("kind", ["handler", "gateway"])
def test_the_rpcs_reach_their_methods(agent, kind):
    task = agent.call("HoldTask", HoldTaskRequest(id="t/1", reason="Lunch"))
    assert (task.id, task.status.state, task.generation) == ("t/1", HELD, 2**60)
    assert a2a.text_of(task.status) == "Lunch"
    events = agent.call("ReplayTask", a2a.GetTaskRequest(id="t"))
    assert [a2a.payload_of(event).generation for event in events] == [2, 3, 4]


@pytest.mark.parametrize("kind", ["handler", "gateway"])
def test_a_requests_field_and_a_kind_of_event(agent, kind):
    task = agent.call("GetTask", a2a.GetTaskRequest(id="t", current_generation=2**60))
    assert a2a.text_of(task.status) == str(2**60)
    assert PROGRESS in list(agent.stream_message("hello"))


@pytest.mark.parametrize("kind", ["function"])
def test_an_rpc_with_no_method_is_unsupported(agent, kind):
    with pytest.raises(UnsupportedOperationError):
        agent.call("HoldTask", HoldTaskRequest(id="t"))
    with pytest.raises(UnsupportedOperationError):
        list(agent.call("ReplayTask", a2a.GetTaskRequest(id="t")))


@pytest.mark.parametrize("kind", ["function"])
def test_a_new_terminal_state_ends_the_task(agent, kind):
    task = agent.send_message("TASK_STATE_EXPIRED")
    assert task.status.state == agent.wait(task.id).status.state == TaskState.TASK_STATE_EXPIRED
    assert a2a.is_terminal(task) and not a2a.is_interrupted(task)
    assert a2a.is_terminal(list(agent.stream_message("TASK_STATE_EXPIRED"))[-1])
    with pytest.raises(TaskNotCancelableError):
        agent.cancel_task(task.id)
    with pytest.raises(UnsupportedOperationError):
        agent.send_message(a2a.user_message("more", task_id=task.id))


@pytest.mark.parametrize("kind", ["function"])
def test_a_new_interrupted_state_waits_for_a_reply(agent, kind):
    task = agent.send_message("TASK_STATE_UNPAID")
    assert task.status.state == agent.wait(task.id).status.state == TaskState.TASK_STATE_UNPAID
    assert a2a.is_interrupted(task) and not a2a.is_terminal(task)
    assert agent.send_message(a2a.reply(task, "paid")).status.state == COMPLETED


def test_the_helpers():
    masked = a2a.redacted(a2a.user_message(*PARTS))
    assert (len(masked.parts), a2a.check(a2a.to_json(masked), a2a.Message)) == (2, [])
    assert "secret" not in a2a.to_json(masked)
    assert not a2a.is_terminal(HELD) and not a2a.is_interrupted(HELD)


def test_new_credentials_and_content_stay_out_of_logs():
    webhook = a2a.TaskPushNotificationConfig(
        headers={"Authorization": "s3cret"},
        signing_secret=b"s3cret",
        client_credentials={"title": "s3cret"},
        fallback_url="https://hooks.example/s3cret",
    )
    assert "s3cret" not in repr(webhook) + str(a2a.redacted(webhook, keep_content=True))
    assert a2a.redacted(a2a.Artifact(labels=["s3cret"], price=2.5)) == a2a.Artifact(labels=["***"])


def test_an_extension_sees_the_new_field():
    text = '{"task":{"id":"t","status":{"state":"TASK_STATE_HELD"},"generation":"7"}}'
    assert a2a.to_dict(a2a.from_json(text, Ticket)) == json.loads(text)


def command(*words, stdin=""):
    program = Path(sys.executable).with_name("a2a-wire")
    done = subprocess.run([program, *words], input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_command(servers):
    assert str(Path("gen/a2a_wire_pb").absolute()) in command("--version")
    url = servers["handler"].http
    printed = command("send", url, "hello")
    assert "# secret" in printed and '"cells":["secret"]' in printed
    assert json.loads(command("send", url, "hello", "--json"))["generation"] == "4"
    task = json.loads(command("task", "get", url, "t", "--json"))
    assert (task["status"]["state"], task["generation"]) == ("TASK_STATE_HELD", str(2**60))

    params = '{"id":"t","reason":"Lunch"}'
    assert command("convert", "--type", "HoldTaskRequest", stdin=params) == params + "\n"
    envelope = f'{{"jsonrpc":"2.0","id":1,"method":"HoldTask","params":{params}}}'
    assert params in command("convert", stdin=envelope)

import asyncio
import runpy
import sys
from contextlib import aclosing

import httpx
import pytest

import a2a_wire as a2a
import webhook
from a2a_wire import TaskState, text_of
from a2a_wire.bindings import errors
from a2a_wire.client import AsyncClient, Client
from a2a_wire.server import App, Call
from agent import card, echo
from sqlite_agent import SqliteAgent
from support.apps import client_of, http_to, in_loop, under_uvicorn, until
from support.processes import ROOT, free_port, serving

EXAMPLES = ROOT / "examples"


@pytest.fixture
def run_example(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(EXAMPLES / name, run_name="__main__")
        return capsys.readouterr().out

    return run


def test_round_trip(run_example):
    output = run_example("round_trip.py")
    assert (output.count(": True"), "parts[1].raw: not base64" in output) == (2, True)


@pytest.mark.parametrize("peer", ["official_agent", "example_agent"])
def test_file_exchange_and_clarification(peer, request, tmp_path, run_example):
    url = request.getfixturevalue(peer)
    (tmp_path / "dot.png").write_bytes(b"\x89PNG\x00")
    run_example("file_exchange.py", url, tmp_path / "dot.png", tmp_path / "in")
    assert (tmp_path / "in/dot.png").read_bytes() == b"\x89PNG\x00"
    assert run_example("clarification.py", url) == "Agent: Which boat?\nAgent: You chose red\n"


def test_the_function_agent_behind_the_gateway():
    with (
        serving(sys.executable, EXAMPLES / "agent.py") as agent,
        serving(sys.executable, EXAMPLES / "gateway.py", agent.url) as gateway,
        Client.connect(gateway.url) as client,
    ):
        asked = client.send_message("ask")
        answer = client.send_message(a2a.reply(asked, "That one", about="blue"))
    assert text_of(answer.status) == "You chose blue"


@pytest.mark.parametrize("peer", ["official_agent", "example_agent", "old_agent"])
@in_loop
async def test_the_webhook_takes_a_repeat_and_no_other_task(peer, request, monkeypatch):
    agent_url, port = request.getfixturevalue(peer), free_port()
    monkeypatch.setattr(webhook.secrets, "token_urlsafe", lambda: "job")
    job = webhook.Job(token="secret")
    monkeypatch.setattr(webhook, "Job", lambda: job)
    app = webhook.new_app(agent_url, f"http://127.0.0.1:{port}")
    async with under_uvicorn(app, port) as url, httpx.AsyncClient(base_url=url) as http:
        assert (await http.post("/jobs", json="1 0 0")).json() == "job"
        if peer != "old_agent":
            await until(lambda: a2a.is_terminal(job.task))
        else:  # it takes the webhook, and never posts to it
            async with AsyncClient.connect(agent_url) as agent:
                while not a2a.is_terminal(await agent.get_task(job.task.id)):
                    await asyncio.sleep(0.01)

        async def post(event, token="secret"):
            body = a2a.to_json(a2a.bindings.as_stream_response(event))
            headers = {"X-A2A-Notification-Token": token}
            return (await http.post("/jobs/job/events", content=body, headers=headers)).status_code

        ids = {"task_id": job.task.id, "context_id": job.task.context_id}
        _, chunk = a2a.artifact_chunks("00", chunk_size=1, **ids)
        stranger = a2a.Task(id="other", status=job.task.status)
        statuses = [await post(e) for e in (chunk, chunk, job.task, job.task, stranger)]
        assert (statuses, await post(job.task, "wrong")) == ([204] * 4 + [404], 401)
        shown = a2a.from_json((await http.get("/jobs/job")).content, a2a.Task)
    assert text_of(shown) == "1 0 0"


def test_a_killed_sqlite_agent_loses_no_finished_task(tmp_path):
    command = [sys.executable, EXAMPLES / "sqlite_agent.py", "--db", tmp_path / "tasks.db"]
    with serving(*command) as server, Client.connect(server.url) as agent:
        done, asked = agent.send_message("kept"), agent.send_message("ask")
    with serving(*command) as server, Client.connect(server.url) as agent:
        assert agent.get_task(done.id) == done
        answer = agent.send_message(a2a.reply(asked, "That one", about="red"))
    assert [text_of(message) for message in answer.history] == ["ask", "Which boat?", "That one"]
    assert (len(answer.artifacts), text_of(answer.status)) == (2, "You chose red")


async def slow(message, call):
    yield "first "
    await asyncio.sleep(600)


@in_loop
async def test_a_task_outlives_its_caller_and_is_followed_live_until_canceled():
    app = App(SqliteAgent(slow, ":memory:"), card)
    async with under_uvicorn(app) as url, AsyncClient.connect(url) as agent:
        async with aclosing(agent.stream_message("hi")) as events:
            task_id = (await anext(events)).task.id
        followers = [agent.subscribe_to_task(task_id) for _ in range(2)]
        assert [text_of(await anext(events)) for events in followers] == ["first "] * 2
        with pytest.raises(errors.UnsupportedOperationError):
            await agent.send_message(a2a.user_message("more", task_id=task_id))
        canceled = await agent.cancel_task(task_id)
        for events in followers:
            assert [e.status_update.status async for e in events] == [canceled.status]
    assert (canceled.status.state, text_of(canceled)) == (TaskState.TASK_STATE_CANCELED, "first ")


@in_loop
async def test_a_slow_start_neither_delays_the_task_nor_lets_a_second_answer_in():
    answers, go_on = [], asyncio.Event()

    async def ask(message, call):
        if message.task_id:
            answers.append(text_of(message))
        await go_on.wait()
        yield answers[-1] if answers else a2a.new_status(TaskState.TASK_STATE_INPUT_REQUIRED)

    async with aclosing(SqliteAgent(ask, ":memory:")) as handler:
        agent = await client_of(App(handler, card))
        task = await asyncio.wait_for(agent.send_message("hi", return_immediately=True), 30)
        go_on.set()
        while not a2a.is_interrupted(task):
            await asyncio.sleep(0)
            task = await agent.get_task(task.id)
        go_on.clear()
        first = asyncio.create_task(agent.send_message(a2a.reply(task, "red")))
        await until(lambda: answers)
        with pytest.raises(errors.UnsupportedOperationError):
            await asyncio.wait_for(agent.send_message(a2a.reply(task, "blue")), 30)
        go_on.set()
        assert text_of(await first) == "red"


@in_loop
async def test_a_subscriber_misses_nothing_and_hears_no_other_callers_error():
    async with aclosing(SqliteAgent(echo, ":memory:")) as handler:
        agent = await client_of(App(handler, card))
        asked = await agent.send_message("ask")
        request = a2a.SubscribeToTaskRequest(id=asked.id)
        events = handler.subscribe_to_task(request, Call(request))
        await anext(events)
        with pytest.raises(errors.InvalidParamsError):
            await agent.send_message(a2a.user_message("x", task_id=asked.id, context_id="other"))
        await agent.send_message(a2a.reply(asked, "word " * 500))
        chunks = [e async for e in events if isinstance(e, a2a.TaskArtifactUpdateEvent)]
    assert "".join(map(text_of, chunks)) == "word " * 500


@in_loop
async def test_a_task_at_work_fails_on_a_restart(tmp_path):
    async with aclosing(SqliteAgent(slow, tmp_path / "tasks.db")) as handler:
        agent = await client_of(App(handler, card))
        task = await agent.send_message("hi", return_immediately=True)
    async with aclosing(SqliteAgent(slow, tmp_path / "tasks.db")) as handler:
        task = await (await client_of(App(handler, card))).get_task(task.id)
    assert task.status.state == TaskState.TASK_STATE_FAILED


@in_loop
async def test_listing_pages_filters_and_keeps_tenants_apart():
    async with aclosing(SqliteAgent(echo, ":memory:")) as handler:
        app = App(handler, card)
        agent = await client_of(app)
        tasks = [await agent.send_message(text) for text in ("a", "b", "ask", "c", "d")]
        listed = [task async for task in agent.list_tasks(page_size=2)]
        assert sorted(task.id for task in listed) == sorted(task.id for task in tasks)
        stamps = list(map(a2a.timestamp_of, listed))
        assert stamps == sorted(stamps, reverse=True)
        for chosen in ({"status": tasks[2].status.state}, {"context_id": tasks[2].context_id}):
            assert [task.id async for task in agent.list_tasks(**chosen)] == [tasks[2].id]
        with pytest.raises(errors.InvalidParamsError, match="pageToken"):
            await agent.list_tasks_page(page_token="made up")
        with pytest.raises(errors.InvalidParamsError, match="contextId"):
            await agent.send_message(a2a.user_message("x", task_id=tasks[2].id, context_id="other"))

        http = http_to(app)
        assert (await http.get("/other/tasks")).json()["tasks"] == []
        assert (await http.get(f"/other/tasks/{tasks[0].id}")).status_code == 404

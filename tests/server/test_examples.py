import asyncio
import runpy
import sqlite3
import sys
from contextlib import closing

import httpx
import pytest

import a2a_wire as a2a
import webhook
from a2a_wire import text_of
from a2a_wire.client import AsyncClient, Client
from a2a_wire.server import App
from a2a_wire.server._store import upkeep
from agent import card, echo
from support.apps import client_of, in_loop, under_uvicorn, until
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
    command = [sys.executable, EXAMPLES / "agent.py", "--store", f"sqlite:///{tmp_path}/tasks.db"]
    with serving(*command) as server, Client.connect(server.url) as agent:
        done, asked = agent.send_message("kept"), agent.send_message("ask")
    with serving(*command) as server, Client.connect(server.url) as agent:
        assert agent.get_task(done.id) == done
        answer = agent.send_message(a2a.reply(asked, "That one", about="red"))
    assert [text_of(message) for message in answer.history] == ["ask", "Which boat?", "That one"]
    assert (len(answer.artifacts), text_of(answer.status)) == (2, "You chose red")


@in_loop
async def test_the_old_examples_tasks_are_brought_over(tmp_path, run_example, monkeypatch):
    """The tables and the rows are as 0.2.0's `examples/sqlite_store.py` wrote them."""
    done, asked, at_work = [
        a2a.Task(
            id=state,
            context_id="chat",
            status=a2a.new_status(a2a.TaskState.Value(f"TASK_STATE_{state}"), "Said"),
            history=[a2a.user_message("Asked")],
            artifacts=[a2a.new_artifact("A boat", artifact_id="red")],
        )
        for state in ("COMPLETED", "INPUT_REQUIRED", "WORKING")
    ]
    hook = a2a.TaskPushNotificationConfig(task_id=done.id, id="h", url="http://127.0.0.1")
    with closing(sqlite3.connect(tmp_path / "tasks.db")) as old, old:
        old.executescript("""
            PRAGMA journal_mode = WAL;
            CREATE TABLE tasks (id TEXT PRIMARY KEY, owner TEXT, context_id TEXT, state INTEGER,
                updated INTEGER, task BLOB);
            CREATE TABLE webhooks (
                task_id TEXT, id TEXT, version TEXT, config BLOB, PRIMARY KEY (task_id, id));""")
        for task, name in [(done, "Ada"), (asked, "Ada"), (at_work, "")]:
            row = (task.id, repr(("", name)), "chat", task.status.state)
            row += (task.status.timestamp.ToMicroseconds(), a2a.to_binary(task))
            old.execute("INSERT INTO tasks VALUES (?, ?, ?, ?, ?, ?)", row)
        old.execute(
            "INSERT INTO webhooks VALUES (?, 'h', '1.0', ?)", (done.id, a2a.to_binary(hook))
        )

    monkeypatch.setattr(upkeep, "ROUND_SECONDS", 0.1)
    store = f"sqlite:///{tmp_path}/tasks.db"
    app = App(echo, card, store=store, owner=lambda call: call.headers.get("x-user"))
    async with app.lifespan():
        for _ in range(2):
            run_example("import_old_tasks.py", tmp_path / "tasks.db", "Ada=user-7")
        ada, nobody = await client_of(app, headers={"x-user": "user-7"}), await client_of(app)
        assert (await ada.list_tasks_page(context_id="chat")).total_size == 2
        assert [await ada.get_task(task.id) for task in (done, asked)] == [done, asked]
        assert await ada.get_push_config(done.id, "h") == hook
        answer = await ada.send_message(a2a.reply(asked, "That one", about="red"))
        assert text_of(answer.status) == "You chose red"
        assert (await nobody.wait(at_work.id)).status.state == a2a.TaskState.TASK_STATE_FAILED

"""Starting and closing an agent, and what a gRPC server must not do."""

import asyncio
import threading

import pytest
from fastapi import FastAPI
from starlette.testclient import TestClient

import a2a_wire as a2a
from a2a_wire.bindings import errors
from a2a_wire.server import App, Handler
from support.apps import CARD, HEADERS, connected, http_to, in_loop, rpc, until


class Recording(Handler):
    def __init__(self, failing=""):
        self.steps, self.failing = [], failing

    def step(self, name):
        self.steps.append(name)
        if name == self.failing:
            raise OSError("hunter2")

    async def startup(self):
        await asyncio.sleep(0)
        self.step("startup")

    async def send_message(self, request, call):
        self.step("send")
        return a2a.agent_message("hi")

    async def aclose(self):
        self.step("aclose")


@pytest.mark.parametrize("is_mounted", [False, True])
def test_the_agent_starts_and_closes_with_its_server(is_mounted):
    handler = Recording()
    site = app = App(
        handler, CARD, on_startup=lambda: handler.step(threading.current_thread().name)
    )
    if is_mounted:
        site = FastAPI(lifespan=app.lifespan)
        site.mount("/", app)
    with TestClient(site, headers=HEADERS) as http:
        thread, _ = handler.steps
        http.post("/", json=rpc())
    assert (thread.startswith("a2a-wire"), handler.steps[1:]) == (
        True,
        ["startup", "send", "aclose"],
    )


@in_loop
async def test_with_no_lifespan_the_first_requests_share_a_start_and_a_failed_one_is_repeated(
    caplog,
):
    handler = Recording(failing="startup")
    http = http_to(App(handler, CARD, on_startup=lambda: handler.step("load")))
    refused = await http.post("/message:send", json=rpc()["params"])
    assert (refused.status_code, "hunter2" in refused.text) == (500, False)
    assert "hunter2" in caplog.text
    handler.failing = ""
    await asyncio.gather(*(http.post("/", json=rpc()) for _ in range(3)))
    assert handler.steps == ["load", "startup", "startup", "send", "send", "send"]


@pytest.mark.parametrize(
    ("failing", "said"),
    [("startup", ["startup.failed"]), ("aclose", ["startup.complete", "shutdown.failed"])],
)
@in_loop
async def test_a_failure_to_start_or_close_is_reported(failing, said, caplog):
    incoming, outgoing = asyncio.Queue(), asyncio.Queue()
    for phase in ("startup", "shutdown"):
        incoming.put_nowait({"type": f"lifespan.{phase}"})
    await App(Recording(failing), CARD)({"type": "lifespan"}, incoming.get, outgoing.put)
    messages = [outgoing.get_nowait() for _ in range(outgoing.qsize())]
    assert [message["type"].removeprefix("lifespan.") for message in messages] == said
    assert "hunter2" in messages[-1]["message"]
    assert "hunter2" in caplog.text


@in_loop
async def test_grpc_closes_the_agent_only_if_it_started_it():
    handler = Recording()
    app = App(handler, CARD)
    async with app.serve_grpc("127.0.0.1:0"):
        assert handler.steps == ["startup"]
    async with app.lifespan():
        async with connected(app, "GRPC") as agent:
            await agent.send_message("hi")
        assert handler.steps == ["startup", "aclose", "startup", "send"]
    assert handler.steps[4:] == ["aclose"]


@in_loop
async def test_a_second_grpc_server_on_a_port_fails():
    second = Recording()
    async with App(Recording(), CARD).serve_grpc("127.0.0.1:0") as port:
        with pytest.raises(RuntimeError, match=str(port)):
            await App(second, CARD).serve_grpc(f"127.0.0.1:{port}").__aenter__()
    assert second.steps == ["startup", "aclose"]


@in_loop
async def test_a_grpc_caller_that_leaves_does_not_cut_a_change_short(caplog):
    steps = []

    class Careful(Handler):
        async def cancel_task(self, request, call):
            context = call.scope["grpc_context"]
            context.add_done_callback(lambda _: steps.append("left"))
            steps.append("begun")
            await until(lambda: "left" in steps)
            await asyncio.sleep(0.01)
            steps.append("done")
            raise errors.TaskNotCancelableError

    async with connected(App(Careful(), CARD), "GRPC") as agent:
        calling = asyncio.create_task(agent.cancel_task("t"))
        await until(lambda: steps)
        calling.cancel()
        await until(lambda: "left" in steps)
    assert (steps, caplog.text) == (["begun", "left", "done"], "")

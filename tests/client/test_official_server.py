"""Both clients, over all three bindings, against an agent on the official SDK."""

import asyncio
import sys
import uuid
from contextlib import ExitStack
from datetime import datetime, timedelta, timezone

import grpc
import httpx
import pytest

import a2a_wire as a2a
from a2a_wire import TaskState, text_of, user_message
from a2a_wire.bindings import errors
from a2a_wire.client import (
    AsyncClient,
    Client,
    IncompleteStreamError,
    TaskTimeoutError,
    TransportError,
)
from a2a_wire_pb.a2a_pb2_grpc import A2AServiceStub
from support.clients import both_clients, connected
from support.processes import ROOT, serving

every_binding = pytest.mark.parametrize("binding", ["JSONRPC", "HTTP+JSON", "GRPC"])


@pytest.fixture
def agent(official_agent, cls, binding):
    with connected(cls, official_agent, binding) as client:
        yield client


@both_clients
@every_binding
class TestOperations:
    def test_send_files_and_data(self, agent):
        assert isinstance(agent.send_message("hello"), a2a.Message)
        parts = [
            a2a.raw_part(bytes(range(256)) * 9000, filename="é.bin"),
            a2a.data_part({"n": [3, None]}),
            a2a.url_part("u"),
        ]
        task = agent.send_message(
            user_message(*parts), metadata={"k": 1}, accepted_output_modes="*/*"
        )
        assert list(task.artifacts[0].parts) == parts
        assert len(agent.get_task(task.id, history_length=1).history) == 1

    def test_stream_and_clarify(self, agent):
        assembler = a2a.TaskAssembler()
        assert (
            "".join(map(assembler.apply, agent.stream_message("stream")))
            == "Hello, world\n\u2028é😀"
        )
        assert assembler.finished
        assert (
            len(list(agent.stream_message(a2a.SendMessageRequest(message=user_message("hello")))))
            == 1
        )

        assembler = a2a.TaskAssembler()
        for event in agent.stream_message("ask"):
            assembler.apply(event)
        for event in agent.stream_message(a2a.reply(assembler.task, "That", about="blue")):
            assembler.apply(event)
        assert (text_of(assembler.task.status), len(assembler.task.artifacts)) == (
            "You chose blue",
            2,
        )

    def test_subscribe_cancel_and_webhooks(self, agent, scripted):
        task = agent.send_message("slow", return_immediately=True)
        config = a2a.TaskPushNotificationConfig(task_id=task.id, id="w 1", url=scripted.url)
        assert agent.create_push_config(config) == agent.get_push_config(task.id, "w 1") == config
        assert list(agent.list_push_configs(task.id)) == [config]
        assert agent.delete_push_config(task.id, "w 1") is None
        assert list(agent.list_push_configs(task.id)) == []

        events = agent.subscribe_to_task(task.id)
        assert next(events).task.id == task.id
        assert (
            agent.cancel_task(task.id, metadata={"why": "late"}).status.state
            == TaskState.TASK_STATE_CANCELED
        )
        assert a2a.is_terminal(list(events)[-1])
        with pytest.raises(errors.TaskNotCancelableError):
            agent.cancel_task(task.id)
        with pytest.raises(errors.UnsupportedOperationError):
            list(agent.subscribe_to_task(task.id))

    def test_waiting(self, agent):
        started = agent.send_message("stream", return_immediately=True)
        assert text_of(agent.wait(started)) == "Hello, world\n\u2028é😀"
        slow = agent.send_message("slow", return_immediately=True)
        with pytest.raises(TaskTimeoutError):
            agent.wait(slow.id, timeout=0.1)
        agent.cancel_task(slow.id)
        assert agent.wait(slow, history_length=0).status.state == TaskState.TASK_STATE_CANCELED

    def test_paging_and_the_extended_card(self, agent):
        context = f"a&b={uuid.uuid4()}"
        ids = {agent.send_message(user_message("x", context_id=context)).id for _ in range(3)}
        since = datetime.now(timezone.utc) - timedelta(hours=1)
        filters = {"context_id": context, "page_size": 2, "status_timestamp_after": since}
        assert {
            task.id for task in agent.list_tasks(status=TaskState.TASK_STATE_COMPLETED, **filters)
        } == ids
        page = agent.list_tasks_page(include_artifacts=True, **filters)
        assert (page.total_size, [text_of(task.artifacts[0]) for task in page.tasks]) == (
            3,
            ["x", "x"],
        )
        assert agent.get_extended_card() == agent.card

    def test_errors(self, agent):
        with pytest.raises(errors.TaskNotFoundError):
            agent.get_task("..")
        with pytest.raises(errors.ContentTypeNotSupportedError, match="only text/plain"):
            list(agent.stream_message("error"))
        for text, cls in [("boom", errors.InvalidParamsError), ("crash", errors.InternalError)]:
            seen = []
            with pytest.raises(cls):
                seen.extend(map(text_of, agent.stream_message(text)))
            assert "partial" in seen

    def test_limits(self, official_agent, cls, binding):
        with connected(cls, official_agent, binding, max_bytes=3000) as agent:
            with pytest.raises(a2a.DecodeError, match="limit of 3000"):
                agent.send_message("x" * 3000)
            with pytest.raises(TransportError, match="silent"):
                agent.send_message("slow", timeout=0.05)
            with pytest.raises(IncompleteStreamError, match="silent.*subscribe_to_task") as caught:
                list(agent.stream_message("slow", timeout=0.4))
            assert agent.cancel_task(caught.value.task_id).id

    def test_tenant_and_extensions(self, agent, official_agent, cls, binding):
        agent.interface.tenant = "acme"
        with connected(
            cls, official_agent, binding, card=agent.card, extensions=["urn:a", "urn:b"]
        ) as tenant:
            assert text_of(tenant.send_message("whoami")) == "acme urn:a urn:b"


def test_a_server_that_is_killed_mid_stream(clock):
    with ExitStack() as stack:
        server = stack.enter_context(
            serving(sys.executable, ROOT / "tests/peers/official_agent.py")
        )
        bindings = ("JSONRPC", "HTTP+JSON", "GRPC")
        agents = [
            stack.enter_context(connected(c, server.url, b))
            for c in (Client, AsyncClient)
            for b in bindings
        ]
        streams = [agent.stream_message("slow") for agent in agents]
        ids = [next(stream).task.id for stream in streams]
        server.process.kill()
        server.process.wait()
        for agent, stream, task_id in zip(agents, streams, ids, strict=True):
            with pytest.raises(IncompleteStreamError, match=task_id):
                list(stream)
            with pytest.raises(TransportError, match="connect"):
                agent.get_task(task_id)


def test_own_connections_and_no_discovery(official_agent):
    with Client.connect(official_agent, "GRPC") as agent:
        address = agent.interface.url
    with grpc.insecure_channel(address) as channel, httpx.Client() as http:
        with Client.connect(official_agent, grpc_channel=channel, http_client=http) as agent:
            assert (agent.interface.protocol_binding, text_of(agent.send_message("whoami"))) == (
                "GRPC",
                "-",
            )
        request = a2a.SendMessageRequest(message=user_message("whoami"))
        assert (
            text_of(A2AServiceStub(channel).SendMessage(request, metadata=[("a2a-version", "1.0")]))
            == "-"
        )
        assert not http.is_closed
        with pytest.raises(TypeError, match="AsyncClient"):
            AsyncClient(official_agent, http_client=http)
    with Client(f"http://{address}", "GRPC", tenant="acme") as agent:
        assert text_of(agent.send_message("whoami")) == "acme"
    with Client(address, "GRPC") as agent, pytest.raises(TransportError, match="(?i)ssl|handshake"):
        agent.send_message("a bare address means TLS")

    async def awaited():
        async with await AsyncClient.connect(official_agent) as agent:
            return await agent.send_message("whoami")

    assert text_of(asyncio.run(awaited())) == "-"


def test_closing_an_async_grpc_client_cancels_no_task(official_agent):
    async def scenario():
        agent = await AsyncClient.connect(official_agent, "GRPC")
        call = asyncio.create_task(agent.send_message("slow"))
        await asyncio.sleep(0.1)
        await agent.aclose()
        with pytest.raises(TransportError, match="closed"):
            await call

    asyncio.run(scenario())
    with (
        connected(Client, official_agent, "GRPC", headers={"x-bin": "a"}) as agent,
        pytest.raises(ValueError, match="x-bin"),
    ):
        agent.get_task("t")

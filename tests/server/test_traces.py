"""Spans and DEBUG lines, on the client and the server."""

import asyncio
import logging
from contextlib import aclosing

import pytest
from opentelemetry import baggage, context, trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import a2a_wire as a2a
from a2a_wire.bindings import errors
from a2a_wire.client import AsyncClient, Client
from a2a_wire.server import App, Gateway
from support.apps import BINDINGS, CARD, client_of, connected, in_loop, under_uvicorn, until
from support.processes import python


@pytest.fixture
def spans(monkeypatch):
    """Gives the spans that have ended, in the order in which they began."""
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)  # it can be set only once
    return lambda: sorted(exporter.get_finished_spans(), key=lambda span: span.start_time)


async def agent(message, call):
    yield "hunter2"
    if a2a.text_of(message) == "fail":
        raise errors.InvalidParamsError("hunter2")


def kinds_along(chain):
    """The kinds of spans, each of which must be the child of the one before."""
    assert [span.parent for span in chain[:1]] == [None]
    assert [span.parent.span_id for span in chain[1:]] == [s.context.span_id for s in chain[:-1]]
    return " ".join(span.kind.name.lower() for span in chain)


@pytest.mark.parametrize("binding", BINDINGS)
@pytest.mark.parametrize("operation", ["SendMessage", "SendStreamingMessage"])
@pytest.mark.parametrize(("text", "outcome"), [("hunter2", "completed"), ("fail", "failed")])
@in_loop
async def test_a_call_has_a_span_and_a_line_on_each_side(
    binding, operation, text, outcome, spans, caplog
):
    async with connected(App(agent, CARD), binding, headers={"Authorization": "hunter2"}) as client:
        with caplog.at_level(logging.DEBUG, "a2a_wire"):
            if operation == "SendMessage":
                task = await client.send_message(text)
            else:
                task, *_ = [event.task async for event in client.stream_message(text)]
            await until(lambda: len(spans()) == 2)
    assert kinds_along(spans()) == "client server"
    for span in spans():
        said = (span.name, span.attributes["a2a.task.id"], span.attributes["a2a.outcome"])
        assert said == (operation, task.id, outcome)
        assert span.status.is_ok == (outcome == "completed")
        assert "hunter2" not in span.to_json()
    lines = [record for record in caplog.records if record.message.startswith(f"{operation} over")]
    assert sorted(line.name for line in lines) == ["a2a_wire", "a2a_wire.server"]
    assert all(f": {outcome} in " in line.message for line in lines)


@in_loop
async def test_an_error_is_named_and_never_quoted(spans):
    async def refuse(message, call):
        raise errors.InvalidParamsError("hunter2")

    client = await client_of(App(refuse, CARD))
    with pytest.raises(errors.InvalidParamsError):
        await client.send_message("hi")
    with pytest.raises(errors.TaskNotFoundError):
        await client.get_task("t")
    assert [(s.attributes["error.type"], s.attributes.get("a2a.task.id")) for s in spans()] == [
        *[("InvalidParamsError", None)] * 2,
        *[("TaskNotFoundError", "t")] * 2,
    ]
    assert not any("hunter2" in span.to_json() for span in spans())


@pytest.mark.parametrize("is_async", [True, False])
@in_loop
async def test_the_trace_crosses_a_function_a_gateway_and_grpc(is_async, spans):
    async def delegate(message, call):
        async with AsyncClient(url) as client:
            return a2a.text_of(await client.send_message("hi"))

    def delegate_blocking(message, call):
        with Client(url) as client:
            return a2a.text_of(client.send_message("hi"))

    async with (
        connected(App(agent, CARD), "GRPC") as inner,
        under_uvicorn(App(Gateway(inner), CARD)) as url,
    ):
        client = await client_of(App(delegate if is_async else delegate_blocking, CARD))
        with trace.get_tracer("test").start_as_current_span("job"):
            assert a2a.text_of(await client.send_message("hi")) == "hunter2"
    assert kinds_along(spans()) == "internal" + " client server" * 3


@in_loop
async def test_a_stream_leaves_the_callers_span_current_and_takes_no_baggage_along(spans):
    async def tell(message, call):
        yield call.headers.get("baggage", "none")
        await asyncio.sleep(600)

    async with under_uvicorn(App(tell, CARD)) as url, AsyncClient(url) as client:
        token = context.attach(baggage.set_baggage("user", "ada"))
        async with aclosing(client.stream_message("hi")) as events:
            while not (text := a2a.text_of(await anext(events))):
                assert trace.get_current_span() is trace.INVALID_SPAN
        context.detach(token)
        await until(lambda: len(spans()) == 2)
    assert text == "none"
    assert [span.attributes["a2a.outcome"] for span in spans()] == ["abandoned"] * 2


def test_a_program_that_does_not_trace_never_imports_opentelemetry():
    code = """
import asyncio, sys, httpx
from a2a_wire import new_card, text_of
from a2a_wire.client import AsyncClient
from a2a_wire.server import App
app = App(lambda message, call: str("traceparent" in call.headers), new_card("A", "B"))
http = httpx.AsyncClient(transport=httpx.ASGITransport(app))
client = AsyncClient("http://a.test", http_client=http)
print(text_of(asyncio.run(client.send_message("hi"))), "opentelemetry" in sys.modules)
"""
    assert python(code).split() == ["False", "False"]

import threading

import pytest
from a2a import types

import a2a_wire as a2a
from a2a_wire import text_of
from a2a_wire.bindings import errors, headers, operations
from a2a_wire.client import AsyncClient
from a2a_wire.server import App, Gateway, Handler
from support.apps import BINDINGS, CARD, client_of, connected, http_to, in_loop, rpc, until
from support.processes import free_port

NEW_BINDINGS = ["JSONRPC", "HTTP+JSON", "GRPC"]


def stored_task():
    return a2a.Task(
        id="t",
        context_id="c",
        status=a2a.new_status(a2a.TaskState.TASK_STATE_COMPLETED),
        artifacts=[a2a.new_artifact("result")],
        history=[a2a.user_message(word) for word in ("one", "two", "three")],
    )


class Keeper(Handler):
    def __init__(self):
        self.task, self.calls = stored_task(), []

    async def stream_message(self, request, call):
        self.calls.append(call)
        yield self.task

    async def get_task(self, request, call):
        self.calls.append(call)
        if request.id != self.task.id:
            raise errors.TaskNotFoundError
        return self.task

    async def list_tasks(self, request, call):
        return a2a.ListTasksResponse(tasks=[self.task])


@pytest.mark.parametrize("binding", BINDINGS)
@pytest.mark.parametrize(
    ("length", "words"), [(None, "one two three"), (0, ""), (2, "two three"), (4, "one two three")]
)
@in_loop
async def test_history_length_is_applied_to_a_copy(binding, length, words):
    keeper = Keeper()
    async with connected(App(keeper, CARD), binding) as agent:
        streamed, *_ = [event async for event in agent.stream_message("hi", history_length=length)]
        tasks = [
            await agent.get_task("t", history_length=length),
            await agent.send_message("hi", history_length=length),
            streamed.task,
        ]
        if binding != "0.3":
            (listed,) = (await agent.list_tasks_page(history_length=length)).tasks
            (whole,) = (await agent.list_tasks_page(include_artifacts=True)).tasks
            assert (len(listed.artifacts), len(whole.artifacts)) == (0, 1)
            tasks.append(listed)
    assert {" ".join(map(text_of, task.history)) for task in tasks} == {words}
    assert (len(keeper.task.history), len(keeper.task.artifacts)) == (3, 1)


@in_loop
async def test_a_method_that_is_left_out():
    agent = await client_of(App(Keeper(), CARD))
    with pytest.raises(errors.TaskNotCancelableError):
        await agent.cancel_task("t")
    with pytest.raises(errors.TaskNotFoundError):
        await agent.cancel_task("other")
    with pytest.raises(errors.UnsupportedOperationError):
        await anext(agent.call(operations.SUBSCRIBE_TO_TASK, a2a.SubscribeToTaskRequest(id="t")))

    boastful = a2a.new_card("A", "B", capabilities=a2a.AgentCapabilities(extended_agent_card=True))
    agent = await client_of(App(Handler(), boastful))
    with pytest.raises(errors.ExtendedAgentCardNotConfiguredError):
        await agent.get_extended_card()
    with pytest.raises(errors.UnsupportedOperationError):
        await agent.send_message("hi")


@pytest.mark.parametrize("streaming", [None, True])
@in_loop
async def test_a_handler_that_only_sends_streams_if_its_card_says_so(streaming):
    class Blocking(Handler):
        def send_message(self, request, call):
            return a2a.agent_message(threading.current_thread().name)

    card = a2a.new_card("A", "B", capabilities=a2a.AgentCapabilities(streaming=streaming))
    http = http_to(App(Blocking(), card))
    assert "a2a-wire-call" in (await http.post("/", json=rpc())).text
    answer = await http.post("/", json=rpc("SendStreamingMessage"))
    assert ("a2a-wire-call" if streaming else "UNSUPPORTED_OPERATION") in answer.text


@pytest.mark.parametrize("binding", BINDINGS)
@pytest.mark.parametrize("is_function", [False, True])
@in_loop
async def test_the_extended_card_is_for_an_owner_and_is_completed_too(binding, is_function):
    more = a2a.new_card("More", "For members")

    class Secretive(Handler):
        async def get_extended_card(self, request, call):
            return more

    handler, given = (lambda message, call: "", more) if is_function else (Secretive(), None)
    app = App(handler, CARD, extended_card=given, owner=lambda call: call.headers.get("x-user"))
    async with connected(app, binding) as agent:
        with pytest.raises(errors.ProtocolError) as refused:
            await agent.get_extended_card()
        card = await agent.get_extended_card(headers={"X-User": "ada"})
    assert refused.value.http_status == 401
    assert (card.name, card.capabilities.extended_agent_card) == ("More", True)
    assert binding.replace("0.3", "JSONRPC") in {
        i.protocol_binding for i in card.supported_interfaces
    }


@pytest.mark.parametrize("binding", BINDINGS)
@in_loop
async def test_extensions_are_required_activated_and_named_in_the_response(binding):
    offered = [{"uri": "urn:must", "required": True}, {"uri": "urn:may"}, {"uri": "urn:unasked"}]
    card = a2a.new_card("A", "B", capabilities=a2a.AgentCapabilities(extensions=offered))
    keeper, heard = Keeper(), []
    async with connected(App(keeper, card), binding) as agent:
        with pytest.raises(errors.ExtensionSupportRequiredError, match="urn:must"):
            await agent.get_task("t", extensions=["urn:may"])
        options = {"extensions": ["urn:may", "urn:other", "urn:must"], "on_response": heard.append}
        await agent.get_task("t", **options)
        assert "t" in [event.task.id async for event in agent.stream_message("hi", **options)]
    assert [each.extensions for each in keeper.calls + heard] == [["urn:may", "urn:must"]] * 4


@pytest.mark.parametrize("binding", NEW_BINDINGS)
@in_loop
async def test_a_card_that_names_tenants_admits_only_those(binding):
    card = a2a.new_card("A", "B", url="http://agent.test")
    keeper = Keeper()
    for interface in card.supported_interfaces:
        interface.tenant = "acme"

    async with connected(App(keeper, card), binding) as agent:
        agent.interface.tenant = "acme"
        await agent.get_task("t")
        for wrong in ("other", ""):
            agent.interface.tenant = wrong
            with pytest.raises(errors.InvalidParamsError, match="tenant"):
                await agent.get_task("t")
    (call,) = keeper.calls
    assert (call.tenant, call.task_id, call.binding, call.request.id) == ("acme", "t", binding, "t")


@pytest.mark.parametrize("binding", BINDINGS)
@pytest.mark.parametrize(
    "result",
    [None, "text", a2a.Task(id="hunter2"), a2a.agent_message("hunter2"), "bad details"],
    ids=["none", "text", "invalid", "another type", "bad details"],
)
@in_loop
async def test_an_invalid_result_is_never_sent(binding, result, caplog):
    class Faulty(Handler):
        async def get_task(self, request, call):
            if result == "bad details":
                raise errors.TaskNotFoundError(details=[{"hunter2": object()}])
            return result

        async def subscribe_to_task(self, request, call):
            if result is not None:
                yield a2a.Task(id="t", status={"state": "TASK_STATE_WORKING"})
                yield a2a.TaskStatusUpdateEvent(task_id="hunter2")

    async with connected(App(Faulty(), CARD), binding) as agent:
        with pytest.raises(errors.InternalError, match=r"^Internal error$"):
            await agent.get_task("t")
        with pytest.raises(errors.InternalError, match=r"^Internal error$"):
            async for event in agent.call("SubscribeToTask", a2a.SubscribeToTaskRequest(id="t")):
                assert event.task.id == "t"
    assert sum(record.levelname == "ERROR" for record in caplog.records) == 2


@pytest.mark.parametrize("binding", BINDINGS)
@in_loop
async def test_a_handler_can_demand_credentials(binding):
    async def agent(message, call):
        headers = {"WWW-Authenticate": "Bearer", "Set-Cookie": "session=1"}
        raise errors.ProtocolError("Who are you?", http_status=401, headers=headers)

    async with connected(App(agent, CARD), binding) as client:
        with pytest.raises(errors.ProtocolError, match="Who are you") as caught:
            await client.send_message("hi")
    error = caught.value
    assert (error.http_status, error.headers["www-authenticate"]) == (401, "Bearer")
    assert "set-cookie" not in error.headers


@pytest.mark.parametrize("binding", BINDINGS)
@pytest.mark.parametrize("is_gateway", [False, True])
@in_loop
async def test_a_busy_agent_says_when_to_come_back(binding, is_gateway):
    class Busy(Handler):
        async def stream_message(self, request, call):
            raise errors.ProtocolError("Busy", http_status=503, headers={"Retry-After": "7"})
            yield

    app = App(Busy(), CARD)
    async with connected(
        App(Gateway(await client_of(app))) if is_gateway else app, binding
    ) as agent:
        for sending in (agent.send_message("hi"), anext(agent.stream_message("hi"))):
            with pytest.raises(errors.ProtocolError, match="Busy") as caught:
                await sending
            assert (caught.value.http_status, caught.value.headers["retry-after"]) == (503, "7")


@pytest.mark.parametrize("binding", BINDINGS)
@in_loop
async def test_a_handler_and_its_card_may_use_the_official_classes(binding):
    task = stored_task()

    class Official(Handler):
        async def stream_message(self, request, call):
            yield a2a.convert(task, types.Task)

        async def get_task(self, request, call):
            return a2a.convert(task, types.Task)

    async with connected(App(Official(), a2a.convert(CARD, types.AgentCard)), binding) as agent:
        streamed, *_ = [event async for event in agent.stream_message("hi")]
        assert streamed.task == await agent.send_message("hi") == task
        assert len((await agent.get_task("t", history_length=1)).history) == 1


@in_loop
async def test_the_card_offers_grpc_while_it_is_served():
    app = App(Keeper(), CARD)
    async with app.serve_grpc("127.0.0.1:0") as port:
        card = (await client_of(app)).card
    assert card.supported_interfaces[2].url == f"agent.test:{port}"
    assert "GRPC" not in a2a.to_json((await client_of(app)).card)


class ExactKeeper(Keeper):
    exact_subscriptions = True


class Filtering:
    async def subscribe_to_task(self, request, call):
        yield stored_task()


class FilteringGateway(Filtering, Gateway):
    pass


class ExactFilteringGateway(FilteringGateway):
    exact_subscriptions = True


@pytest.mark.parametrize("binding", BINDINGS)
@in_loop
async def test_who_says_that_its_subscriptions_are_exact(binding):
    behind = await client_of(App(Keeper(), CARD))
    for handler, said in [
        (lambda message, call: "hello", "exact"),
        (Keeper(), None),
        (ExactKeeper(), "exact"),
        (Gateway(behind), "exact"),
        (FilteringGateway(behind), None),
        (ExactFilteringGateway(behind), "exact"),
    ]:
        responses = []
        app = App(handler, CARD)
        async with connected(app, binding) as agent:
            events = agent.stream_message("hi", on_response=responses.append)
            first, *_ = [event async for event in events]
            await agent.get_task(first.task.id, on_response=responses.append)
        assert [each.headers.get(headers.SUBSCRIPTIONS) for each in responses] == [said, said]


@in_loop
async def test_a_log_line_about_a_task_names_it(caplog):
    class Faulty(Handler):
        def stream_message(self, request, call):
            yield a2a.Task(id="t1", status=a2a.new_status(a2a.TaskState.TASK_STATE_WORKING))
            raise KeyError

        async def get_task(self, request, call):
            raise errors.TaskNotFoundError(details=[{"not JSON": object()}])

        def subscribe_to_task(self, request, call):
            try:
                yield stored_task()
                yield "no event"
            finally:
                raise KeyError

    http = http_to(App(Faulty(), CARD))
    await http.post("/", json=rpc("SendStreamingMessage"))
    await http.post("/", json=rpc("GetTask", {"id": "t2"}))
    await http.post("/", json=rpc("SubscribeToTask", {"id": "t"}))
    await until(lambda: len(caplog.messages) == 4)
    async with AsyncClient(f"http://127.0.0.1:{free_port()}") as nobody:
        await http_to(App(Gateway(nobody), CARD)).post("/", json=rpc("CancelTask", {"id": "t3"}))
    assert sorted(message.partition(":")[0] for message in caplog.messages) == [
        'GetTask failed for task "t2"',
        'SendStreamingMessage failed for task "t1"',
        'SubscribeToTask failed for task "t"',
        'The agent behind the gateway failed for task "t3"',
        'The handler failed while it was being closed for task "t"',
    ]

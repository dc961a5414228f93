import asyncio
import json
import random

import pytest
from google.protobuf.empty_pb2 import Empty

import a2a_wire as a2a
from a2a_wire import DecodeError, EncodeError, StreamResponse, Task
from a2a_wire.bindings import OPERATIONS, Request, errors, headers, jsonrpc, rest
from support.generators import random_message
from support.samples import problems_of, task_json

TASK = a2a.from_dict(task_json(), Task)
EVENT = json.dumps({"task": task_json()}).encode()
FRAME = b"data: " + EVENT + b"\n\n"


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)
def test_every_operation_round_trips_in_both_directions(operation):
    rng = random.Random(operation.name)
    for request_id in ("a", 0, 2**70, 1.5, None, "é"):
        params, result = (random_message(rng, cls) for cls in operation[1:3])
        if hasattr(params, "task_id"):
            params.task_id += "t"
        request = jsonrpc.read_request(jsonrpc.write_request(operation.name, params, id=request_id))
        assert request == Request(operation.name, params, request_id)
        assert rest.read_request(*rest.write_request(operation.name, params)) == Request(
            operation.name, params
        )
        for binding, own in ((jsonrpc, {"id": request_id}), (rest, {})):
            if operation.streams and type(result) is StreamResponse:
                frames = [binding.write_event(request, e) for e in (result, a2a.payload_of(result))]
                whole, bare = binding.read_stream(frames, **own)
                assert (whole, a2a.payload_of(bare)) == (result, a2a.payload_of(result))
            elif not operation.streams:
                assert (
                    binding.read_response(
                        binding.write_response(request, result), type(result), **own
                    )
                    == result
                )


def test_the_wrong_message_for_an_operation_is_refused():
    with pytest.raises(ValueError, match="did you mean GetTask"):
        rest.write_request("gettask", a2a.GetTaskRequest())
    with pytest.raises(TypeError, match="takes a GetTaskRequest"):
        jsonrpc.write_request("GetTask", TASK, id=1)
    with pytest.raises(TypeError, match="returns a Task"):
        rest.write_response(Request("GetTask", None), a2a.Message())
    with pytest.raises(TypeError, match="id"):
        jsonrpc.write_request("GetTask", a2a.GetTaskRequest(), id=float("nan"))


@pytest.mark.parametrize(
    ("body", "code", "request_id"),
    [
        ('{"jsonrpc"', -32700, None),
        ('{"id": 1, "id": 2}', -32700, None),
        ("[]", -32600, None),
        ('{"jsonrpc": "2.0", "id": true, "method": "GetTask"}', -32600, None),
        ('{"jsonrpc": "1.0", "id": 1, "method": "GetTask"}', -32600, 1),
        ('{"jsonrpc": "2.0", "id": 1, "method": 5}', -32600, 1),
        ('{"jsonrpc": "2.0", "id": 1, "method": "GetTask", "params": "t"}', -32600, 1),
        ('{"jsonrpc": "2.0", "id": "1", "method": "tasks/get"}', -32601, "1"),
        ('{"jsonrpc": "2.0", "id": 1, "method": "GetTask", "params": ["t"]}', -32602, 1),
        ('{"jsonrpc": "2.0", "id": 1, "method": "GetTask"}', -32602, 1),
        (" " * 101, -32600, None),
    ],
)
def test_a_malformed_request_gets_its_standard_code(body, code, request_id):
    with pytest.raises(errors.ProtocolError) as caught:
        jsonrpc.read_request(body.encode(), max_bytes=100)
    answer = json.loads(jsonrpc.write_error(caught.value))
    assert (answer["error"]["code"], answer["id"]) == (code, request_id)


def test_a_notification_is_told_from_a_null_id():
    call = {"jsonrpc": "2.0", "method": "GetExtendedAgentCard"}
    assert jsonrpc.read_request(json.dumps(call).encode()).is_notification
    with pytest.raises(errors.InvalidParamsError) as caught:
        jsonrpc.read_request(json.dumps({**call, "method": "GetTask"}).encode())
    assert caught.value.is_notification
    assert not jsonrpc.read_request(json.dumps({**call, "id": None}).encode()).is_notification


@pytest.mark.parametrize(
    "envelope",
    [
        [],
        {"jsonrpc": "2.0", "id": 1},
        {"id": 1, "result": task_json()},
        *({"jsonrpc": "2.0", "id": other, "result": task_json()} for other in ("1", True, 2, None)),
        {"jsonrpc": "2.0", "id": 2, "error": {"code": -32001, "message": "gone"}},
    ],
)
def test_a_response_that_answers_something_else(envelope):
    with pytest.raises(errors.InvalidAgentResponseError):
        jsonrpc.read_response(json.dumps(envelope).encode(), Task, id=1)


def test_empty_results():
    request = Request("DeleteTaskPushNotificationConfig", None)
    for body, status in [(b"", 204), (rest.write_response(request, None), 200), (b"null", 200)]:
        assert rest.read_response(body, Empty, status=status) == Empty()
    with pytest.raises(errors.InvalidAgentResponseError, match="empty body"):
        rest.read_response(b"", a2a.ListTasksResponse)


@pytest.mark.parametrize(
    ("task_id", "segment"),
    [
        ("..", "%2E%2E"),
        ("a/b?c#d", "a%2Fb%3Fc%23d"),
        ("x:subscribe", "x%3Asubscribe"),
        ("é %", "%C3%A9%20%25"),
    ],
)
def test_an_id_never_changes_the_route(task_id, segment):
    params = a2a.GetTaskRequest(id=task_id, tenant=task_id, history_length=0)
    http = rest.write_request("GetTask", params)
    assert http == ("GET", f"/{segment}/tasks/{segment}?historyLength=0", b"")
    assert rest.read_request(*http)[:2] == ("GetTask", params)


def test_routes_that_cannot_be_written():
    assert "id" in problems_of(
        rest.write_request, "GetTask", a2a.GetTaskRequest(), raises=EncodeError
    )
    assert "tenant" in problems_of(
        rest.write_request, "ListTasks", a2a.ListTasksRequest(tenant="tasks"), raises=EncodeError
    )


def test_queries_and_verbs():
    assert rest.read_request("POST", "/tasks/t:cancel?tenant=acme").params.tenant == "acme"
    request = rest.read_request(
        "GET", "/tasks?includeArtifacts=false&pageToken=&A2A-Version=1.0", strict=True
    )
    assert request.params == a2a.ListTasksRequest(include_artifacts=False)
    assert (
        rest.write_request("SubscribeToTask", a2a.SubscribeToTaskRequest(id="t")).method == "POST"
    )
    for method in ("GET", "POST"):
        assert rest.read_request(method, "/tasks/urn:t:subscribe")[:2] == (
            "SubscribeToTask",
            a2a.SubscribeToTaskRequest(id="urn:t"),
        )
    with pytest.raises(errors.MethodNotFoundError):
        rest.read_request("PUT", "/tasks/t")


@pytest.mark.parametrize(
    ("method", "target", "body", "field"),
    [
        ("GET", "/tasks?pageSize=1&pageSize=2", b"", "pageSize"),
        ("GET", "/tasks?includeArtifacts=1&x=y", b"", "includeArtifacts"),
        ("GET", "/tasks?status=completed", b"", "status"),
        ("GET", "/tasks/%FF", b"", ""),
        ("GET", "/tasks/" + "a" * 70_000, b"", ""),
        ("POST", "/tasks/mine:cancel", b'{"id": "yours"}', "id"),
        ("POST", "/tasks/t:cancel", b"[]", ""),
        ("POST", "/message:send", b'{"message": {"role": "ROLE_USER"}}', "message.messageId"),
    ],
    ids=range(8),
)
def test_bad_parameters_become_field_violations(method, target, body, field):
    with pytest.raises(errors.InvalidParamsError) as caught:
        rest.read_request(method, target, body)
    status, answer = rest.write_error(caught.value)
    info, bad_request = json.loads(answer)["error"]["details"]
    assert (status, info["reason"], bad_request["fieldViolations"][0]["field"]) == (
        400,
        "INVALID_PARAMS",
        field,
    )


def test_sse_details():
    spread = b"".join(
        b"data:" + line + b"\n"
        for line in json.dumps(json.loads(EVENT), indent=1).encode().split(b"\n")
    )
    body = (
        b": hi\nretry: 5\nnew\n\ndata:\n\nevent: ping\ndata: 1\n\nid: 1\nevent: task\n"
        + spread
        + b"\n: bye"
    )
    assert (
        list(rest.read_stream([b"", body]))
        == list(rest.read_stream([EVENT]))
        == [StreamResponse(task=TASK)]
    )
    assert list(rest.read_stream([b"\n", b"data: [DONE]\n\n"])) == []


def test_a_stream_cut_anywhere_inside_an_event():
    for size in range(1, len(FRAME)):
        stream = rest.read_stream([FRAME, FRAME[:size]])
        assert next(stream).task == TASK
        assert "cut inside" in problems_of(next, stream)[""]


def test_each_event_is_limited_not_the_stream():
    assert len(list(rest.read_stream([FRAME] * 9, max_bytes=len(EVENT)))) == 9
    assert "limit" in problems_of(list, rest.read_stream([FRAME], max_bytes=len(EVENT) - 1))[""]
    for endless in (b"x", b"data: x\n", b"junk\n"):
        assert (
            "limit"
            in problems_of(list, rest.read_stream(iter(lambda e=endless: e, None), max_bytes=99))[
                ""
            ]
        )


@pytest.mark.parametrize("validate", [True, False])
def test_a_newer_kind_of_event_is_skipped_with_a_log_line(caplog, validate):
    events = list(
        rest.read_stream([b'data: {"usage": {"tokens": 5}}\n\n', FRAME], validate=validate)
    )
    assert (events, "usage" in caplog.text) == ([StreamResponse(task=TASK)], True)


@pytest.mark.parametrize(
    "event",
    [
        {},
        task_json(),
        {"kind": "task", "metadata": {}},
        {"jsonrpc": "2.0", "result": {}},
        {"task": {}},
        {"note": "hi"},
    ],
)
def test_a_misplaced_event_is_not_taken_for_a_newer_kind(event):
    with pytest.raises(DecodeError):
        list(rest.read_stream([f"data: {json.dumps(event)}\n\n".encode()]))


@pytest.mark.parametrize("binding", [jsonrpc, rest])
def test_async_streams(binding):
    request = Request("SubscribeToTask", None, 1)

    async def chunks(*items):
        for item in items:
            yield item

    async def consume():
        frames = (binding.write_event(request, e) for e in (TASK, errors.TaskNotFoundError()))
        stream = binding.read_stream_async(chunks(*frames))
        assert (await anext(stream)).task == TASK
        with pytest.raises(errors.TaskNotFoundError, match="Task not found"):
            await anext(stream)
        whole = binding.read_stream_async(chunks(binding.write_response(request, TASK)))
        assert [event.task async for event in whole] == [TASK]

    asyncio.run(consume())


def test_service_parameters():
    sent = headers.write(["urn:a", "urn:b"])
    assert (headers.read_version(sent), headers.read_extensions(sent)) == (
        "1.0",
        ["urn:a", "urn:b"],
    )
    assert headers.read_extensions([("a2a-extensions", "x, y"), ("A2A-EXTENSIONS", "x,")]) == [
        "x",
        "y",
    ]
    assert headers.read_version({"a2a-version": ""}) == "0.3"
    headers.require_version({}, "A2A-Version=1.0.1")
    with pytest.raises(errors.VersionNotSupportedError, match="0.3"):
        headers.require_version({})
    with pytest.raises(ValueError, match="comma"):
        headers.write(["urn:a\r\nX: y"])


@pytest.mark.parametrize(
    ("method", "target", "status", "allow"),
    [
        ("GET", "/message:send", 405, "POST"),
        ("PUT", "/acme/tasks/t?historyLength=1", 405, "GET"),
        ("PUT", "/tasks/t/pushNotificationConfigs/w", 405, "DELETE, GET"),
        ("GET", "/nowhere", 404, None),
    ],
)
def test_a_wrong_method_is_told_from_a_wrong_path(method, target, status, allow):
    with pytest.raises(errors.MethodNotFoundError) as caught:
        rest.read_request(method, target)
    assert (rest.write_error(caught.value)[0], caught.value.headers.get("allow")) == (status, allow)


@pytest.mark.parametrize(
    ("binding", "version"), [(jsonrpc, "1.0"), (jsonrpc, "0.3"), (rest, "1.0")]
)
def test_an_event_is_one_line_however_a_client_splits_lines(binding, version):
    every_break = [chr(code) for code in range(0x3000) if len(f"a{chr(code)}b".splitlines()) > 1]
    text = "é\\" + "\\".join(every_break)
    request = Request("SendStreamingMessage", None, text, version=version)
    event = a2a.agent_message(text, metadata={text: text})
    frame = binding.write_event(request, event)
    assert frame.decode().splitlines()[1:] == [""]
    assert [each.message for each in binding.read_stream(frame, allow_v03=True)] == [event]
    failure = binding.write_event(request, errors.InternalError(text))
    assert failure.decode().splitlines()[2:] == [""]

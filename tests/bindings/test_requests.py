"""Calls in either version, and over gRPC, as a server reads and answers them."""

import json

import pytest
from a2a import types as official_types
from a2a.compat.v0_3 import types as old_types
from google.protobuf.empty_pb2 import Empty

import a2a_wire as a2a
from a2a_wire import EncodeError, Task, to_dict, v03
from a2a_wire.bindings import (
    OPERATIONS,
    Request,
    as_stream_response,
    errors,
    grpc,
    headers,
    jsonrpc,
    operations,
    rest,
)
from support.samples import captures, class_of, each, message_json, payloads, problems_of, task_json

TASK = a2a.from_dict(task_json(), Task)
OLD_STREAM = Request("SendStreamingMessage", None, 1, version="0.3")


def call(method, params):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()


def result_in(frame):
    return json.loads(frame.removeprefix(b"data: "))["result"]


@each(captures(version="0.3", binding="JSONRPC", kind="request"))
def test_a_captured_v03_request_is_read_and_written_again(sample):
    request = jsonrpc.read_request(sample["body"].encode(), allow_v03=True, strict=True)
    assert (request.version, type(request.params)) == ("0.3", class_of(sample))
    body = jsonrpc.write_request(request.operation, request.params, id=request.id, version="0.3")
    theirs = old_types.A2ARequest.model_validate_json(body).root
    assert (theirs.method, theirs.id) == (json.loads(sample["body"])["method"], request.id)
    assert jsonrpc.read_request(body, allow_v03=True) == request


@each(captures(version="0.3", binding="JSONRPC", kind="response"))
def test_a_captured_v03_response_is_read_and_written_again(sample):
    cls = class_of(sample)
    result = jsonrpc.read_response(sample["body"].encode(), cls, allow_v03=True)
    name = next(name for name, operation in OPERATIONS.items() if operation.response_type is cls)
    written = json.loads(jsonrpc.write_response(Request(name, None, 1, version="0.3"), result))
    assert [{} if written["result"] is None else written["result"]] == payloads(sample)


def test_v03_calls_that_fail():
    with pytest.raises(errors.InvalidParamsError, match=r"message.parts\[0\].file.bytes") as caught:
        message = message_json(role="user", parts=[{"file": {"bytes": "!"}}])
        jsonrpc.read_request(call("message/send", {"message": message}), allow_v03=True)
    assert caught.value.request_id == 1
    with pytest.raises(errors.MethodNotFoundError):
        jsonrpc.read_request(call("tasks/send", {}), allow_v03=True)
    with pytest.raises(errors.UnsupportedOperationError):
        jsonrpc.write_request(operations.LIST_TASKS, a2a.ListTasksRequest(), id=1, version="0.3")
    with pytest.raises(ValueError, match="version"):
        jsonrpc.write_request("ListTasks", a2a.ListTasksRequest(), id=1, version="2.0")


def test_v03_metadata_where_v1_has_none_is_an_unknown_field():
    params = {"id": "t1", "metadata": {"k": 1}}
    body = call("tasks/get", params)
    assert to_dict(jsonrpc.read_request(body, allow_v03=True).params) == {"id": "t1"}
    assert to_dict(jsonrpc.read_request(body, allow_v03=True, keep_unknown=True).params) == params
    with pytest.raises(errors.InvalidParamsError, match="metadata"):
        jsonrpc.read_request(body, allow_v03=True, strict=True)


@pytest.mark.parametrize(
    ("state", "final", "written"),
    [
        ("WORKING", None, False),
        ("WORKING", True, True),
        ("FAILED", None, True),
        ("AUTH_REQUIRED", False, False),
    ],
)
def test_final_in_a_v03_stream(state, final, written):
    event = a2a.TaskStatusUpdateEvent(
        task_id="t1", context_id="c1", status={"state": f"TASK_STATE_{state}"}
    )
    frame = jsonrpc.write_event(OLD_STREAM, event, final=final)
    theirs = old_types.SendStreamingMessageResponse.model_validate_json(
        frame.removeprefix(b"data: ")
    )
    assert theirs.root.result.final is written
    assert list(jsonrpc.read_stream(frame, id=1, allow_v03=True)) == [as_stream_response(event)]
    assert "final" not in result_in(jsonrpc.write_event(OLD_STREAM, TASK, final=final))


def test_a_v03_caller_gets_a_label_as_metadata():
    part = a2a.text_part("# Hi", media_type="text/markdown", filename="a.md")
    (written,) = result_in(jsonrpc.write_event(OLD_STREAM, a2a.agent_message(part)))["parts"]
    assert written["metadata"] == {"filename": "a.md", "mediaType": "text/markdown"}
    taken = a2a.agent_message(a2a.text_part("", filename="a", metadata={"filename": "b"}))
    assert problems_of(jsonrpc.write_event, OLD_STREAM, taken, raises=EncodeError)


def test_unknown_fields_of_a_request_are_kept_but_not_those_of_its_query():
    params = {"message": message_json(mood="calm"), "budget": 2**70}
    requests = [
        jsonrpc.read_request(call("SendMessage", params), keep_unknown=True),
        rest.read_request(
            "POST", "/message:send?key=secret", json.dumps(params).encode(), keep_unknown=True
        ),
    ]
    requests.append(
        grpc.read_request("SendMessage", a2a.to_binary(requests[0].params), keep_unknown=True)
    )
    old = jsonrpc.write_request("SendMessage", requests[0].params, id=1, version="0.3")
    requests.append(jsonrpc.read_request(old, allow_v03=True, keep_unknown=True))
    requests[-1].params.ClearField("configuration")
    assert [to_dict(request.params) for request in requests] == [params] * 4
    with pytest.raises(errors.InvalidParamsError, match="key"):
        rest.read_request("GET", "/tasks?key=secret", strict=True)


def test_a_tenant_in_the_path_and_in_the_body():
    body = json.dumps({"message": message_json(), "tenant": "a"}).encode()
    assert rest.read_request("POST", "/a/message:send", body).params.tenant == "a"
    with pytest.raises(errors.InvalidParamsError, match="tenant"):
        rest.read_request("POST", "/b/message:send", body)


def test_an_id_that_a_decoding_server_would_misroute():
    params = a2a.GetTaskRequest(id="x:subscribe")
    found = problems_of(
        rest.write_request, "GetTask", params, refuse_ambiguous=True, raises=EncodeError
    )
    assert "SubscribeToTask" in found[""]
    assert rest.write_request("GetTask", a2a.GetTaskRequest(id="urn:x"), refuse_ambiguous=True)


def test_grpc_calls():
    request = grpc.read_request(operations.SUBSCRIBE_TO_TASK, b"\x12\x02t1")
    assert request == Request("SubscribeToTask", a2a.SubscribeToTaskRequest(id="t1"))
    assert grpc.read_response(grpc.write_response(request, TASK), a2a.StreamResponse).task == TASK
    with pytest.raises(errors.InvalidParamsError, match="id"):
        grpc.read_request("GetTask", b"")


def test_a_caller_gets_no_advice_about_our_options():
    params = {"message": message_json(parts=[{"data": 2**53 + 1}])}
    for options in ({}, {"max_bytes": 9}):
        with pytest.raises(errors.ProtocolError) as caught:
            jsonrpc.read_request(call("SendMessage", params), **options)
        answer = jsonrpc.write_error(caught.value)
        assert b"big_ints" not in answer and b"max_bytes" not in answer


def test_wrapping_events():
    wrapped = as_stream_response(TASK)
    assert (wrapped.task, as_stream_response(wrapped) is wrapped) == (TASK, True)
    tree = {"task": task_json(), "trace": "x"}
    assert (
        to_dict(as_stream_response(a2a.from_dict(tree, a2a.SendMessageResponse, keep_unknown=True)))
        == tree
    )
    with pytest.raises(TypeError, match="cannot hold"):
        rest.write_response(Request("SendMessage", None), a2a.TaskStatusUpdateEvent())


def test_every_operation_of_v1_has_a_constant():
    names = official_types.a2a_pb2.DESCRIPTOR.services_by_name["A2AService"].methods_by_name
    constants = {getattr(operations, name) for name in operations.__all__}
    assert {OPERATIONS[name] for name in names} <= constants <= set(OPERATIONS.values())


def test_headers_as_asgi_has_them():
    sent = [
        (b"a2a-version", b"1.0"),
        (b"a2a-extensions", b"urn:a"),
        (b"x-a2a-extensions", b"urn:b"),
    ]
    assert (headers.read_version(sent), headers.read_extensions(sent)) == (
        "1.0",
        ["urn:a", "urn:b"],
    )
    assert headers.read_version([(b"\xff", b"\xff")], b"A2A-Version=1.0") == "1.0"
    assert headers.write(["urn:a"], version="0.3")["X-A2A-Extensions"] == "urn:a"
    assert list(map(headers.dialect_of, ["1.0.1", "0.2.5", "1.1"])) == ["1.0", "0.3", None]


def test_v03_may_ask_for_a_webhook_without_naming_it():
    method = "tasks/pushNotificationConfig/get"
    request = jsonrpc.read_request(call(method, {"id": "t1"}), allow_v03=True)
    assert request.params == a2a.GetTaskPushNotificationConfigRequest(task_id="t1")
    for body in (
        call(method, {}),
        call("tasks/pushNotificationConfig/delete", {"id": "t1"}),
        call("GetTaskPushNotificationConfig", {"taskId": "t1"}),
    ):
        with pytest.raises(errors.InvalidParamsError):
            jsonrpc.read_request(body, allow_v03=True)


def official(message):
    return a2a.convert(message, getattr(official_types, type(message).__name__))


def test_the_official_classes_are_written_as_ours_are():
    params = a2a.SendMessageRequest(message=a2a.user_message("hi"))
    for write in (
        lambda sent: jsonrpc.write_request("SendMessage", sent, id=1),
        lambda sent: jsonrpc.write_request("SendMessage", sent, id=1, version="0.3"),
        lambda sent: rest.write_request("SendMessage", sent),
        v03.to_json,
    ):
        assert write(official(params)) == write(params)
    for binding in (jsonrpc, rest, grpc):
        for name in ("GetTask", "SendMessage", "SubscribeToTask"):
            request = Request(name, None, 1)
            body = binding.write_response(request, official(TASK))
            assert body == binding.write_response(request, TASK)
        body = binding.write_response(Request("GetTask", None, 1), TASK)
        assert binding.read_response(body, official_types.Task, tolerant=True) == official(TASK)
    assert jsonrpc.write_event(OLD_STREAM, official(TASK)) == jsonrpc.write_event(OLD_STREAM, TASK)


@each(
    [
        sample
        for sample in captures(binding="JSONRPC", suspect=None)
        if sample["envelope"] and sample["kind"] in ("request", "response")
    ]
)
def test_a_captured_envelope_tells_its_type_and_version(sample):
    envelope = json.loads(sample["body"])
    if sample["kind"] == "response":
        envelope.setdefault("result", None)
    key, value, cls, version = jsonrpc.open_envelope(envelope)
    assert key == {"request": "params", "response": "result"}[sample["kind"]]
    message = (v03 if version == "0.3" else a2a).from_dict(value, cls)
    expected = v03.from_dict(payloads(sample)[0], class_of(sample))
    if key == "result" and value == {}:  # an empty page cannot be told from a confirmation
        expected = Empty()
    assert message == expected or message == a2a.payload_of(expected)


def test_what_is_no_envelope_or_holds_no_message():
    assert [jsonrpc.open_envelope(obj) for obj in (task_json(), [], "jsonrpc")] == [None] * 3
    with pytest.raises(errors.TaskNotFoundError):
        jsonrpc.open_envelope(json.loads(jsonrpc.write_error(errors.TaskNotFoundError())))
    with pytest.raises(errors.MethodNotFoundError):
        jsonrpc.open_envelope(json.loads(call("tasks/send", {})))


def test_a_misspelt_option_is_refused_before_any_bytes_come():
    for read in (
        jsonrpc.read_request,
        jsonrpc.read_stream,
        rest.read_stream_async,
        v03.read_stream,
    ):
        with pytest.raises(TypeError, match="max_byte"):
            read(b"", max_byte=1)

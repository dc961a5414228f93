"""`check` and `convert` on what people capture: JSON-RPC requests and responses."""

import json
import random
from pathlib import Path

import pytest

import a2a_wire as a2a
from a2a_wire.bindings import OPERATIONS, Request, jsonrpc
from support.generators import random_message
from support.samples import capture, card_json, message_json, task_json

TASK = a2a.from_dict(task_json("COMPLETED"), a2a.Task)
SEND = a2a.from_dict({"message": message_json()}, a2a.SendMessageRequest)
both_versions = pytest.mark.parametrize("version", ["1.0", "0.3"])


def envelope(**members):
    return json.dumps({"jsonrpc": "2.0", "id": 1, **members})


@both_versions
@pytest.mark.parametrize("options", [[], ["-t", "SendMessageRequest"], ["--upgrade"]])
def test_a_request(cli, version, options):
    body = jsonrpc.write_request("SendMessage", SEND, id=1, version=version)
    converted = cli("convert", *options, stdin=body)
    assert a2a.from_json(converted.out, a2a.SendMessageRequest).message == SEND.message
    assert cli("check", "--strict", *options, stdin=body).err == "<stdin>: ok\n"


@both_versions
@pytest.mark.parametrize("operation", ["GetTask", "SendMessage", "SendStreamingMessage"])
def test_a_response_with_a_task(cli, version, operation):
    body = jsonrpc.write_response(Request(operation, None, 1, version=version), TASK)
    assert cli("check", "--strict", stdin=body).status == 0
    assert json.loads(cli("convert", "-t", "Task", stdin=body).out) == a2a.to_dict(TASK)
    inferred = json.loads(cli("convert", stdin=body).out)
    assert inferred.get("task", inferred) == a2a.to_dict(TASK)


@both_versions
@pytest.mark.parametrize(
    ("operation", "result"),
    [
        ("GetExtendedAgentCard", card_json()),
        ("GetTaskPushNotificationConfig", {"id": "p", "taskId": "t", "url": "https://a.example"}),
        ("ListTaskPushNotificationConfigs", {"configs": [{"taskId": "t", "url": "https://a.b"}]}),
        ("DeleteTaskPushNotificationConfig", {}),
    ],
)
def test_other_results_are_known_by_their_keys(cli, version, operation, result):
    cls = OPERATIONS[operation].response_type
    message = a2a.from_dict(result, cls)
    body = jsonrpc.write_response(Request(operation, None, 1, version=version), message)
    converted = cli("convert", stdin=body)
    assert (converted.status, cli("check", stdin=body).status) == (0, 0), converted.err
    assert json.loads(converted.out).keys() == result.keys()


def test_a_log_of_every_operation_survives(cli):
    rng = random.Random(20)
    calls = [
        (name, random_message(rng, operation.request_type))
        for name, operation in [*OPERATIONS.items()] * 3
    ]
    log = b"\n".join(jsonrpc.write_request(name, params, id=1) for name, params in calls)
    converted = cli("convert", stdin=log)
    assert converted.out == "".join(a2a.to_json(params) + "\n" for _, params in calls)


@pytest.mark.parametrize("name", ["py-v1.0-jsonrpc-stream.stream", "py-v0.3-jsonrpc-stream.stream"])
def test_the_events_of_an_official_server(cli, name):
    lines = [line for line in capture(name)["body"].split("\r\n") if line.startswith("data:")]
    log = "\n".join(line.removeprefix("data:") for line in lines)
    assert cli("check", stdin=log).status == 0
    events = cli("convert", "-t", "StreamResponse", stdin=log).out
    assert "Hello, world" in cli("assemble", stdin=events).out


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (envelope(method="SendMessage", params={"message": {}}), [], "params.message.messageId"),
        (envelope(method="message/send", params={"message": {}}), [], "params.message.messageId"),
        (envelope(method="GetTask"), [], "params.id"),
        (envelope(result={"task": {"id": 1}}), ["-t", "Task"], "result.task.id"),
        (envelope(result=json.dumps(task_json())), ["-t", "Task"], "result: expected an object"),
        (envelope(method="GetTusk", params={}), [], "GetTusk"),
        (envelope(method="GetTask", params={"id": "t"}), ["-t", "Task"], "holds a GetTaskRequest"),
        (envelope(error={"code": -32001, "message": "gone"}), [], "TaskNotFoundError: gone"),
        (envelope(method="SendMessage", params={"message": message_json(role="user")}), [], "v0.3"),
        (
            envelope(method="CancelTask", params={"id": "t", "metadata": {"n": 2**60 + 1}}),
            [],
            "big",
        ),
        (f"[{envelope(result={})}]", [], "jq -c"),
        (json.dumps(task_json()), [], "--type"),
    ],
    ids=range(12),
)
def test_a_fault_is_named_by_its_place_in_the_capture(cli, text, options, words):
    converted, checked = (cli(command, *options, stdin=text) for command in ("convert", "check"))
    assert (converted.status, converted.out, checked.status) == (1, "", 1)
    assert words in converted.err
    assert words in checked.out


def test_a_capture_is_not_replaced_by_its_message_alone(cli):
    text = envelope(method="GetTask", params={"id": "t", "tone": 1})
    Path("call.json").write_text(text)
    result = cli("convert", "call.json", "-o", "call.json")
    assert (result.status, Path("call.json").read_text()) == (1, text)
    assert "dropped params.tone" in result.err
    assert "dropped the JSON-RPC envelope" in result.err


def test_an_envelope_is_not_kept_as_unknown_fields(cli):
    text = envelope(method="ListTasks", params={"pageSize": 1})
    converted = cli("convert", "-t", "ListTasksRequest", "--keep-unknown", stdin=text)
    assert converted.out == '{"pageSize":1}\n'


def test_a_message_about_json_rpc_is_no_envelope(cli):
    part = {"data": json.loads(envelope(result={}))}
    assert json.loads(cli("convert", "-t", "Part", stdin=json.dumps(part)).out) == part

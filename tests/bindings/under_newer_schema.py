"""Run by test_newer_schema.py, with the classes that it has generated on the path."""

import json

import a2a_wire as a2a
from a2a_wire import v03
from a2a_wire.bindings import OPERATIONS, Request, StreamReader, errors, grpc, jsonrpc, rest

TABLE = a2a.Table(title="Boats", cells=["a", "b"])
QUERY = a2a.Query(like=TABLE, flags=[True, False], metadata={"k": [1]}, since=2**60)
HOLD = a2a.HoldTaskRequest(id="t/1", tenant="acme", reason="lunch")
ARTIFACT = a2a.Artifact(artifact_id="a", parts=[{"table": TABLE}, {"markdown": "# Hi"}])
TASK = a2a.Task(
    id="t", context_id="c", generation=7, status={"state": "TASK_STATE_HELD"}, artifacts=[ARTIFACT]
)
UPDATE = a2a.TaskArtifactUpdateEvent(task_id="t", context_id="c", generation=8, artifact=ARTIFACT)


def refusal(kind, function, *args, **options):
    try:
        function(*args, **options)
    except kind as error:
        return error
    raise AssertionError(f"{function.__name__} raised nothing")


def round_trip(name, params, result):
    operation, cls = OPERATIONS[name], type(result)
    requests = {
        "JSONRPC": jsonrpc.read_request(jsonrpc.write_request(name, params, id=1)),
        "HTTP+JSON": rest.read_request(*rest.write_request(name, params)),
        "GRPC": grpc.read_request(name, a2a.to_binary(params)),
    }
    for (binding, request), module in zip(requests.items(), (jsonrpc, rest, grpc), strict=True):
        assert request[:2] == (name, params), (name, binding)
        if operation.streams:
            frame = getattr(module, "write_event", module.write_response)(request, result)
            assert list(StreamReader(binding, cls=cls, tolerant=True).feed(frame)) == [result]
        else:
            body = module.write_response(request, result)
            assert module.read_response(body, cls, tolerant=True) == result


round_trip("HoldTask", HOLD, TASK)
round_trip(
    "ReplayTask",
    a2a.GetTaskRequest(id="t"),
    a2a.StreamResponse(artifact_update=UPDATE, event_id="e"),
)
for name in ("Unrouted", "Tables", "Count", "Custom", "Nested", "InField"):
    round_trip(name, QUERY, TABLE)
assert "Upload" not in OPERATIONS

assert rest.write_request("HoldTask", HOLD)[:2] == ("POST", "/acme/tasks/t%2F1:hold")
assert rest.write_request("Tables", a2a.Query())[:2] == ("GET", "/tables")
for name in ("Unrouted", "Custom", "Nested", "InField"):
    assert rest.write_request(name, QUERY)[:2] == ("POST", f"/lf.a2a.v1.A2AService/{name}")

# A fault elsewhere in an answer does not cost it the new fields.
faulty = a2a.to_dict(UPDATE)
del faulty["contextId"]
frames = [b"data: %b\n\n" % json.dumps({"artifactUpdate": faulty}).encode()] * 3
assert [a2a.to_dict(e.artifact_update) for e in rest.read_stream(frames, tolerant=True)] == [
    faulty
] * 3

# v0.3 refuses what it cannot hold, and names it.
problems = refusal(a2a.EncodeError, v03.to_json, TASK).problems
assert {problem.path: problem.message for problem in problems} == {
    "status.state": "v0.3 cannot express this state",
    "artifacts[0].parts[0]": "v0.3 cannot express a part of the kind table",
    "artifacts[0].parts[1]": "v0.3 cannot express a part of the kind markdown",
}
old_stream = Request("SendStreamingMessage", None, 1, version="0.3")
refusal(a2a.EncodeError, jsonrpc.write_event, old_stream, UPDATE)
refusal(
    errors.UnsupportedOperationError, jsonrpc.write_request, "HoldTask", HOLD, id=1, version="0.3"
)
plain = a2a.Task(id="t", context_id="c", generation=7, status={"state": "TASK_STATE_WORKING"})
assert v03.from_json(v03.to_json(plain), a2a.Task) == plain
print("checked")

import json
import random

import pytest

import a2a_wire as a2a
from a2a_wire.bindings import errors, jsonrpc, rest
from support.samples import captures, class_of, each, payloads, problems_of

BINDINGS = {"JSONRPC": jsonrpc, "HTTP+JSON": rest}
CALLS = [c for c in captures(version="1.0") if c["binding"] in BINDINGS and c["http"]]
ERRORS = {
    "error": errors.ContentTypeNotSupportedError,
    "stream-error": errors.ContentTypeNotSupportedError,
    "stream-boom": errors.InternalError,
    "stream-boom-a2a": errors.InvalidParamsError,
    "cancel-again": errors.TaskNotCancelableError,
    "notfound": errors.TaskNotFoundError,
    "bad-version": errors.VersionNotSupportedError,
    "bad-method": errors.MethodNotFoundError,
    "bad-json": (errors.JSONParseError, errors.InvalidRequestError),
    "bad": (errors.InvalidParamsError, errors.InvalidRequestError),
    "subscribe": errors.UnsupportedOperationError,
}


def error_for(sample):
    return ERRORS.get(sample["scenario"]) or ERRORS[sample["scenario"].split("-")[0]]


def expected(sample):
    return [a2a.from_dict(tree, class_of(sample)) for tree in payloads(sample)]


@each([c for c in CALLS if c["kind"] == "request"])
def test_request(sample):
    body = sample["body"].encode()
    if sample["binding"] == "JSONRPC":
        request = jsonrpc.read_request(body)
        assert request.id == json.loads(body)["id"]
    else:
        method, target = sample["http"].replace(" /rest", " ").split()
        request = rest.read_request(method, target, body)
        assert rest.write_request(request.operation, request.params)[:2] == (method, target)
    assert (request.operation, [request.params]) == (sample["method"], expected(sample))


@each([c for c in CALLS if c["kind"] in ("response", "card") and not c.get("suspect")])
def test_response(sample):
    read = BINDINGS[sample["binding"]].read_response
    assert [read(sample["body"].encode(), class_of(sample), status=sample["status"])] == expected(
        sample
    )


@each([c for c in CALLS if c["kind"] == "error"])
def test_error_as_a_response_and_in_place_of_a_stream(sample):
    binding, body = BINDINGS[sample["binding"]], sample["body"].encode()
    sent = json.loads(body)["error"]
    for read in (
        lambda: binding.read_response(body, a2a.Task, status=sample["status"]),
        lambda: list(binding.read_stream([body[:9], body[9:]])),
    ):
        with pytest.raises(error_for(sample)) as caught:
            read()
        assert caught.value.message == sent["message"]
        assert caught.value.details == sent.get("data", sent.get("details", []))


@each([c for c in CALLS if c["kind"] == "stream"])
def test_stream_at_any_chunk_boundary(sample):
    rng, body, events = random.Random(sample["name"]), sample["body"].encode(), expected(sample)
    for newline in (b"\r\n", b"\n", b"\r"):
        data = b"\xef\xbb\xbf" + body.replace(b"\r\n", b"\n").replace(b"\n", newline)
        for size in (1, 2, len(data), *rng.sample(range(3, 400), 5)):
            chunks = [data[at : at + size] for at in range(0, len(data), size)]
            stream = BINDINGS[sample["binding"]].read_stream(chunks)
            assert [next(stream) for _ in events] == events
            with pytest.raises(error_for(sample) if sample.get("endsInError") else StopIteration):
                next(stream)


@each([c for c in CALLS if c.get("suspect")])
def test_a_response_with_a_part_that_the_server_emptied(sample):
    read = BINDINGS[sample["binding"]].read_response
    found = problems_of(read, sample["body"].encode(), class_of(sample))
    assert found.keys() == {"task.artifacts[0].parts[0]"}

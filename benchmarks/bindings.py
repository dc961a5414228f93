"""Envelopes, bodies, streams and their assembly, beside the official SDK's way to do the same."""

import json
import logging
from functools import partial

from a2a.compat.v0_3 import conversions
from a2a.compat.v0_3 import types as old_types
from a2a.server.tasks.task_manager import append_artifact_to_task
from a2a.types import a2a_pb2 as official
from google.protobuf.json_format import MessageToDict, ParseDict

import a2a_wire as a2a
import workloads
from a2a_wire import v03
from a2a_wire.bindings import Request, errors, grpc, headers, jsonrpc, rest
from timing import best_times, duration, header, ratio, row

GET = Request("GetTask", None, 1)
STREAM = Request("SendStreamingMessage", None, 1)


def _theirs(message):
    return a2a.convert(message, getattr(official, type(message).__name__))


def _envelope(**members):
    return json.dumps({"jsonrpc": "2.0", "id": 1, **members}).encode()


def _requests(words):
    params = a2a.SendMessageRequest(message=a2a.user_message(workloads.sentence(words)))
    theirs, size = _theirs(params), f"{words:,} words"
    body = jsonrpc.write_request("SendMessage", params, id=1)
    old = jsonrpc.write_request("SendMessage", params, id=1, version="0.3")
    http, wire = rest.write_request("SendMessage", params), a2a.to_binary(params)
    yield (
        f"Write a JSON-RPC request, {size}",
        lambda: jsonrpc.write_request("SendMessage", params, id=1),
        lambda: _envelope(method="SendMessage", params=MessageToDict(theirs)),
    )
    yield (
        f"Read a JSON-RPC request, {size}",
        lambda: jsonrpc.read_request(body),
        lambda: ParseDict(json.loads(body)["params"], official.SendMessageRequest()),
    )
    yield (
        f"Read a v0.3 request, {size}",
        lambda: jsonrpc.read_request(old, allow_v03=True),
        lambda: conversions.to_core_send_message_request(
            old_types.SendMessageRequest.model_validate_json(old)
        ),
    )
    yield (
        f"Write a REST request, {size}",
        lambda: rest.write_request("SendMessage", params),
        lambda: json.dumps(MessageToDict(theirs)).encode(),
    )
    yield (
        f"Read a REST request, {size}",
        lambda: rest.read_request(*http),
        lambda: ParseDict(json.loads(http.body), official.SendMessageRequest()),
    )
    yield f"Read a gRPC request, {size}", lambda: grpc.read_request("SendMessage", wire), None


def _responses(count):
    task = a2a.from_dict(workloads.task(count), a2a.Task)
    theirs, size = _theirs(task), f"{count} messages"
    body, bare, old = (
        jsonrpc.write_response(GET, task),
        rest.write_response(GET, task),
        v03.to_json(task),
    )
    yield (
        f"Write a JSON-RPC response, {size}",
        lambda: jsonrpc.write_response(GET, task),
        lambda: _envelope(result=MessageToDict(theirs)),
    )
    yield (
        f"Read a JSON-RPC response, {size}",
        lambda: jsonrpc.read_response(body, a2a.Task, id=1, tolerant=True),
        lambda: ParseDict(json.loads(body)["result"], official.Task()),
    )
    yield (
        f"Read a REST response, {size}",
        lambda: rest.read_response(bare, a2a.Task, tolerant=True),
        lambda: ParseDict(json.loads(bare), official.Task()),
    )
    yield (
        f"Write a v0.3 response, {size}",
        lambda: jsonrpc.write_response(GET._replace(version="0.3"), task),
        lambda: conversions.to_compat_task(theirs).model_dump_json(exclude_none=True),
    )
    yield f"Check a v0.3 task, {size}", lambda: v03.check(old, a2a.Task), None
    yield f"Take a snapshot, {size}", lambda: a2a.TaskAssembler(task).task, None


def _read_officially(frames):
    results = (json.loads(frame.removeprefix(b"data: "))["result"] for frame in frames)
    return [ParseDict(result, official.StreamResponse()) for result in results]


def _read_old_officially(frames):
    read = old_types.SendStreamingMessageSuccessResponse.model_validate_json
    return [conversions.to_core_stream_response(read(f.removeprefix(b"data: "))) for f in frames]


def _streams(count):
    trees = [workloads.token_chunk(workloads.sentence(1)) for _ in range(count)]
    trees[0]["artifactUpdate"]["append"] = False
    events = [a2a.from_dict(tree, a2a.StreamResponse) for tree in trees]
    theirs, size = list(map(_theirs, events)), f"{count:,} tokens"
    frames = [jsonrpc.write_event(STREAM, event) for event in events]
    old = [jsonrpc.write_event(STREAM._replace(version="0.3"), event) for event in events]
    for tree in trees:
        del tree["artifactUpdate"]["contextId"]
    faulty = [b"data: %b\n\n" % _envelope(result=tree) for tree in trees]

    def read(chunks):
        return lambda: list(jsonrpc.read_stream(chunks, id=1, tolerant=True))

    def assemble():
        assembler = a2a.TaskAssembler()
        return "".join(map(assembler.apply, events))

    def assemble_officially():
        task = official.Task()
        for event in theirs:
            append_artifact_to_task(task, event.artifact_update)

    yield (
        f"Write a stream, {size}",
        lambda: [jsonrpc.write_event(STREAM, event) for event in events],
        lambda: [b"data: %b\n\n" % _envelope(result=MessageToDict(event)) for event in theirs],
    )
    yield f"Read a stream, {size}", read(frames), lambda: _read_officially(frames)
    for name, chunks, read_theirs in [
        ("a stream with no contextId", faulty, _read_officially),
        ("a v0.3 stream", old, _read_old_officially),
    ]:
        yield f"Read {name}, {size}", read(chunks), partial(read_theirs, chunks)
    yield f"Assemble a stream, {size}", assemble, assemble_officially


def _small_things():
    error = errors.TaskNotFoundError("There is no such task")
    status = grpc.write_error(error)
    sent = [(b"host", b"a.example"), (b"accept", b"*/*"), (b"a2a-version", b"1.0")]
    yield "Write a JSON-RPC error", lambda: jsonrpc.write_error(error), None
    yield "Read a gRPC error", lambda: grpc.read_error(*status), None
    yield "Read the version from ASGI's headers", lambda: headers.read_version(sent), None


def compare():
    logging.getLogger("a2a_wire").setLevel(logging.ERROR)
    header("Bindings", "Ours", "Official SDK")
    sized = [
        _requests(5),
        _requests(10_000),
        _responses(2),
        _responses(100),
        _streams(20),
        _streams(2000),
    ]
    for group in [*sized, _small_things()]:
        for name, *rivals in group:
            ours, *theirs = best_times(*filter(None, rivals))
            row(name, duration(ours), ratio(theirs[0] / ours) if theirs else "")

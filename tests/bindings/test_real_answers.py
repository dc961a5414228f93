"""Reading what agents really send, which is often not what the specification says."""

import copy
import json
import random

import pytest
from google.protobuf.empty_pb2 import Empty

import a2a_wire as a2a
from a2a_wire import DecodeError, SendMessageResponse, StreamResponse, Task, text_of, to_dict, v03
from a2a_wire.bindings import CutStreamError, StreamReader, errors, grpc, jsonrpc, rest
from support.generators import mutate
from support.samples import DATA, captures, each, message_json, payloads, problems_of, task_json

FRAMEWORKS = [
    json.loads(line) for line in (DATA / "framework-captures.jsonl").read_bytes().splitlines()
]
UPDATE = {"taskId": "t1", "status": {"state": "TASK_STATE_WORKING"}}  # with no contextId


def as_bytes(tree):
    return json.dumps(tree).encode()


def enveloped(result):
    return as_bytes({"jsonrpc": "2.0", "id": 1, "result": result})


def sse(*events):
    return b"".join(b"data: %b\n\n" % as_bytes(event) for event in events)


def tolerantly(tree, cls=SendMessageResponse, **options):
    message = rest.read_response(as_bytes(tree), cls, tolerant=True, **options)
    assert message == jsonrpc.read_response(enveloped(tree), cls, id=1, tolerant=True, **options)
    return message


@each(FRAMEWORKS)
def test_each_framework_gives_its_answer(sample):
    def read(name, cls):
        return jsonrpc.read_response(sample[name]["body"].encode(), cls, tolerant=True)

    assembler = a2a.TaskAssembler()
    events = jsonrpc.read_stream([sample["stream"]["body"].encode()], tolerant=True)
    assert "".join(map(assembler.apply, events)) == text_of(assembler.task) == sample["answer"]
    assert assembler.finished

    # LangGraph stores a stock phrase as the status message, and fasta2a answers before it works.
    assert text_of(read("get", Task)) in (sample["answer"], "Task completed successfully")
    sent = read("send", SendMessageResponse)
    assert text_of(sent) == (sample["answer"] if a2a.is_terminal(sent) else "")


@pytest.mark.parametrize(
    ("tree", "logged"),
    [
        ({"message": {"role": "ROLE_AGENT", "parts": [{"text": "hi"}]}}, "message.messageId"),
        ({"message": message_json(parts=[{}])}, "message.parts[0]"),
        ({"message": message_json(parts=[{"hologram": {"id": 5}}])}, "message.parts[0]"),
        ({"message": message_json(role="assistant")}, "message.role"),
        ({"message": {"messageId": "m", "role": "ROLE_AGENT", "text": "hi"}}, "message.parts"),
        ({"task": task_json(artifacts=[{"parts": [{"text": "hi"}]}] * 150)}, "artifactId"),
        ({"task": task_json(status={})}, "status.state"),
    ],
    ids=range(7),
)
def test_a_usable_answer_is_logged_and_loses_nothing(tree, logged, caplog):
    assert to_dict(rest.read_response(as_bytes(tree), SendMessageResponse, tolerant=True)) == tree
    assert caplog.text.count(logged) == 1
    with pytest.raises(DecodeError):
        tolerantly(tree, strict=True)


@pytest.mark.parametrize(
    ("tree", "path"),
    [
        ({}, ""),
        ({"result": {"text": "hi"}}, ""),
        ({"task": task_json(id="")}, "task.id"),
        ({"kind": "task", "id": "t1"}, "status"),
        ({"task": task_json("DONE")}, "task.status.state"),
        ({"task": task_json(status={"stat": "TASK_STATE_WORKING"})}, "task.status.state"),
        ({"task": {"artifacts": [{}] * 150, **task_json("DONE")}}, "task.status.state"),
        ({"message": message_json(messageId="", parts=[{"text": 5}])}, "message.parts[0].text"),
        ({"message": message_json(parts=[{"raw": "!"}])}, "message.parts[0].raw"),
    ],
    ids=range(9),
)
def test_an_answer_that_means_nothing_or_would_change_is_refused(tree, path):
    assert problems_of(tolerantly, tree).keys() == {path}


def test_advice_is_for_the_caller():
    parts = [{"data": 2**53 + 1}, {"raw": "data:,"}]
    with pytest.raises(DecodeError) as caught:
        tolerantly({"message": message_json(parts=parts)})
    assert [p.hint for p in caught.value.problems] == ['pass big_ints="string" or "round"', ""]


def test_a_timestamp_with_no_zone_is_utc():
    status = {"state": "TASK_STATE_WORKING", "timestamp": "2026-03-01T10:30:00.500"}
    task = tolerantly(task_json(status=status), Task)
    assert to_dict(task)["status"]["timestamp"] == "2026-03-01T10:30:00.500Z"


def test_a_fault_of_every_event_is_logged_once(caplog):
    body = sse(*[{"statusUpdate": UPDATE}] * 5)
    assert len(list(rest.read_stream(body, tolerant=True))) == 5
    assert len(caplog.records) == 1
    assert "statusUpdate.contextId" in problems_of(list, rest.read_stream(body))


def test_grpc_answers(caplog):
    update = a2a.from_dict({"statusUpdate": UPDATE}, StreamResponse, validate=False)
    newer = b"\xc2\x3e\x00"  # an empty message in field 1000
    reader = StreamReader("GRPC", tolerant=True)
    assert [*reader.feed(a2a.to_binary(update)), *reader.feed(newer), *reader.close()] == [update]
    assert ["contextId" in caplog.text, "unknown kind" in caplog.text] == [True, True]
    (kept,) = StreamReader("GRPC", keep_unknown=True).feed(newer)
    assert a2a.to_binary(kept) == newer
    for reader, data in [(StreamReader("GRPC", strict=True), newer), (StreamReader("GRPC"), b"")]:
        assert problems_of(list, reader.feed(data))
    no_status = a2a.to_binary(Task(id="t1"))
    assert problems_of(grpc.read_response, no_status, Task, tolerant=True).keys() == {"status"}


@pytest.mark.parametrize("wrapped", [False, True])
def test_final_is_reported_with_its_event(wrapped):
    update = {**UPDATE, "contextId": "c1"}
    events = [{**update, "final": final} for final in (False, True)]
    body = sse(*({"statusUpdate": event} if wrapped else event for event in events))
    reader = StreamReader("HTTP+JSON", allow_v03=True, strict=True)
    assert [reader.saw_final for _ in reader.feed(body)] == [False, True]


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_json_lines_are_read_as_they_come(newline):
    line = enveloped({"task": task_json(metadata={"é": {"a": 1}})})
    reader = StreamReader("JSONRPC", id=1)
    body = b"\xef\xbb\xbf" + line + newline + b" " + newline + line + newline + line
    counts = [len(list(reader.feed(bytes([byte])))) for byte in body]
    assert (counts.index(1), sum(counts)) == (3 + len(line), 2)
    assert [event.task.id for event in reader.close()] == ["t1"]


def test_json_lines_that_are_cut_or_fail():
    line = json.dumps({"task": task_json(metadata={"é": [True, 1.5]})}, ensure_ascii=False).encode()
    for size in range(1, len(line)):
        with pytest.raises(CutStreamError):
            list(rest.read_stream([line + b"\n" + line[:size]]))
    with pytest.raises(errors.TaskNotFoundError):
        list(rest.read_stream([line + b"\n" + rest.write_error(errors.TaskNotFoundError())[1]]))
    assert "limit" in problems_of(list, rest.read_stream([line + b"\n"], max_bytes=20))[""]


def test_an_indented_body_is_not_json_lines():
    body = json.dumps({"task": task_json()}, indent=0).encode()
    assert [event.task.id for event in rest.read_stream([body])] == ["t1"]


@pytest.mark.parametrize(
    "answer",
    [None, True, "deleted", {}, [], {"success": True}, {"id": "w"}, {"code": 200, "message": "ok"}],
)
def test_any_confirmation_of_a_delete(answer):
    assert rest.read_response(as_bytes(answer), Empty) == Empty()
    assert jsonrpc.read_response(enveloped(answer), Empty, id=1) == Empty()
    assert rest.read_response(b"OK", Empty) == Empty()


@pytest.mark.parametrize(
    "body",
    [
        b"false",
        b'{"success": false}',
        b"<html>",
        b'{"error": "no"}',
        b'{"code": 5, "message": "no"}',
    ],
)
def test_what_does_not_confirm_a_delete(body):
    for binding in (rest, jsonrpc):
        with pytest.raises(errors.ProtocolError):
            binding.read_response(body, Empty)


def test_unknown_fields_and_newer_events_pass_through():
    events = [{"weather": {"drops": 2**70}}, {"task": task_json("PONDERING", karma=3), "aura": "x"}]
    for options in ({}, {"tolerant": True}, {"allow_v03": True}):
        read = rest.read_stream(sse(*events), keep_unknown=True, **options)
        assert list(map(to_dict, read)) == events
    assert list(map(to_dict, v03.read_stream(sse(*events), keep_unknown=True))) == events


@pytest.mark.parametrize("event", [task_json(), {"note": "hi"}, {"kind": "task", "metadata": {}}])
def test_keeping_does_not_excuse_a_misplaced_event(event):
    assert problems_of(list, rest.read_stream(sse(event), keep_unknown=True))


def damaged_answers(seed, count):
    rng = random.Random(seed)
    trees = [
        tree for sample in captures(kind="stream", binding="JSONRPC") for tree in payloads(sample)
    ]
    return [mutate(rng, copy.deepcopy(rng.choice(trees))) for _ in range(count)]


@pytest.mark.parametrize("keep_unknown", [False, True])
def test_a_damaged_event_is_refused_or_can_be_used(keep_unknown):
    used = 0
    for tree in damaged_answers(keep_unknown, 400):
        body = b"data: %b\n\n" % json.dumps(tree, default=repr, skipkeys=True).encode()
        try:
            events = list(rest.read_stream(body, tolerant=True, keep_unknown=keep_unknown))
        except (DecodeError, errors.ProtocolError):
            continue
        for event in events:
            a2a.TaskAssembler().apply(event)
            used += bool(a2a.to_json(event))
    assert 20 < used < 380


def token(text, is_old, **fields):
    part = {"kind": "text", "text": text} if is_old else {"text": text}
    update = {"taskId": "t1", **fields, "artifact": {"artifactId": "a", "parts": [part]}}
    return {"kind": "artifact-update", **update} if is_old else {"artifactUpdate": update}


@pytest.mark.parametrize("is_old", [False, True])
def test_an_event_in_a_long_stream_reads_as_it_does_alone(is_old):
    def read(events):
        try:
            return list(rest.read_stream(sse(*events), tolerant=True))
        except DecodeError as error:
            return error.problems

    rng = random.Random(5)
    texts = ["a", "b", "", 'é"\\', '"}],"x":[{"text":"', "\U0001f600"]
    tokens = [token(rng.choice(texts), is_old) for _ in range(30)]
    decoys = [token("same", is_old, metadata={"text": text}) for text in texts]
    statuses = [
        {"statusUpdate": {**UPDATE, "status": {"state": state, "message": message}}}
        for state in ("TASK_STATE_WORKING", "TASK_STATE_PONDERING", "working", None)
        for message in (None, message_json(), message_json(role="ROLE_ORACLE"))
    ]
    odd = [token(value, is_old) for value in (5, None, ["a"], "\ud800")]
    assert read(tokens + decoys) == [event for each in tokens + decoys for event in read([each])]
    lead = tokens + [{"statusUpdate": UPDATE}] * 20
    for event in [*statuses, *odd, {"task": {"status": UPDATE["status"]}}, {}]:
        alone = read([event])
        assert read([*lead, event])[-len(alone) :] == alone


def test_the_old_spelling_of_canceled(caplog):
    old, new = task_json("CANCELLED"), task_json("CANCELED")
    assert to_dict(tolerantly(old, Task)) == new
    assert to_dict(tolerantly({"task": old})) == {"task": new}
    assert to_dict(tolerantly({"tasks": [old]}, a2a.ListTasksResponse))["tasks"] == [new]
    assert "status.state: is spelt as in" in caplog.text
    assert problems_of(rest.read_response, as_bytes(old), Task)


def test_a_fault_after_many_faulty_tokens_is_still_logged(caplog):
    tokens = [token("a", False, metadata={"n": number}) for number in range(30)]
    assert len(list(rest.read_stream(sse(*tokens, {"statusUpdate": UPDATE}), tolerant=True))) == 31
    assert [record.args[0].partition(":")[0] for record in caplog.records] == [
        "artifactUpdate.contextId",
        "statusUpdate.contextId",
    ]


def logged(caplog):
    return {record.args[0].partition(":")[0] for record in caplog.records}


def test_other_faults_in_events_of_the_same_kind_are_still_logged(caplog):
    odd = token("b", False, taskId="")
    del odd["artifactUpdate"]["artifact"]["artifactId"]
    stateless = {"statusUpdate": {**UPDATE, "status": {}}}
    events = [*[token("a", False), {"statusUpdate": UPDATE}] * 9, odd, stateless]
    assert len(list(rest.read_stream(sse(*events), tolerant=True))) == 20
    assert logged(caplog) == {
        "artifactUpdate.contextId",
        "artifactUpdate.taskId",
        "artifactUpdate.artifact.artifactId",
        "statusUpdate.contextId",
        "status.state",
    }


@pytest.mark.parametrize("seed", range(3))
def test_earlier_faults_change_neither_an_event_nor_what_is_logged_of_it(seed, caplog):
    def read(reader, tree):
        body = b"data: %b\n\n" % json.dumps(tree, default=repr, skipkeys=True).encode()
        try:
            return list(map(a2a.to_binary, reader.feed(body)))
        except (DecodeError, errors.ProtocolError) as error:
            return str(error)

    rng = random.Random(seed)
    status = {"state": "TASK_STATE_WORKING", "message": message_json()}
    for usual in (
        token("a", False),
        token("a", True),
        {"statusUpdate": UPDATE | {"status": status}},
    ):
        for _ in range(60):
            damaged = mutate(rng, copy.deepcopy(usual))
            caplog.clear()
            alone = [read(StreamReader(tolerant=True), tree) for tree in (usual, damaged, damaged)]
            expected = logged(caplog)
            caplog.clear()
            reader = StreamReader(tolerant=True)
            assert [read(reader, tree) for tree in (usual, damaged, damaged)] == alone
            assert logged(caplog) == expected


def test_only_a_real_state_is_respelt():
    metadata = {"status": {"state": "TASK_STATE_CANCELLED"}}
    task = tolerantly(task_json("CANCELLED", metadata=metadata), Task)
    assert to_dict(task) == task_json("CANCELED", metadata=metadata)

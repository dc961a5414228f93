import sys

import pytest

import a2a_wire as a2a
from a2a_wire import Task, TaskAssembler, from_dict, text_of, to_dict
from support.processes import python
from support.samples import VALID_V1, capture, each, message_json, payloads, task_json

IDS = {"task_id": "t1", "context_id": "c1"}


def chunk(*parts, append=True, last=False, **artifact):
    fields = {
        "artifact": {"artifactId": "a", "parts": list(parts), **artifact},
        "append": append,
        "lastChunk": last,
    }
    return from_dict({**IDS, **fields}, a2a.TaskArtifactUpdateEvent, validate=False)


def status(state, message=None, **fields):
    tree = {**IDS, "status": {"state": f"TASK_STATE_{state}", "message": message}, **fields}
    return from_dict(tree, a2a.TaskStatusUpdateEvent)


def assembled(*events):
    assembler = TaskAssembler()
    return [assembler.apply(event) for event in events], to_dict(assembler.task)


def events_of(sample):
    return [from_dict(tree, a2a.StreamResponse) for tree in payloads(sample)]


@pytest.mark.parametrize("binding", ["jsonrpc", "rest"])
def test_a_captured_token_stream(binding):
    texts, task = assembled(*events_of(capture(f"py-v1.0-{binding}-stream.stream")))
    assert texts == ["", "", "Hel", "lo, wor", "ld\n\u2028é😀", ""]
    story = {"parts": [{"text": "".join(texts)}], "metadata": {"c0": 0, "c1": 1, "c2": 2}}
    assert task["artifacts"] == [{"artifactId": "story", "name": "story.txt", **story}]
    assert [message["parts"] for message in task["history"]] == [
        [{"text": "stream"}],
        [{"text": "working"}],
    ]
    assert task["metadata"] == {"step": 1}


@each([sample for sample in VALID_V1 if sample["kind"] == "stream"])
def test_every_captured_stream_ends_in_its_last_status(sample):
    events = events_of(sample)
    statuses = [p.status for p in map(a2a.payload_of, events) if hasattr(p, "status")]
    texts, task = assembled(*events)
    assert task["status"] == to_dict(statuses[-1])
    assert "".join(texts) == text_of(from_dict(task, Task))


PNG = {"raw": "AQ==", "mediaType": "image/png"}


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        ({"text": "a", "mediaType": "a/b"}, {"text": "b"}, 1),
        ({"text": "a", "metadata": {"k": 1}}, {"text": "b", "metadata": {"k": 1}}, 1),
        ({"text": "a", "metadata": {"k": 1}}, {"text": "b", "metadata": {"k": 2}}, 2),
        ({"text": "a"}, {"text": "b", "mediaType": "a/b"}, 2),
        (PNG, {"raw": "Ag=="}, 1),
        (PNG, PNG, 2),
        ({**PNG, "filename": "f"}, {**PNG, "filename": "f"}, 1),
        ({**PNG, "filename": "f"}, {**PNG, "filename": "g"}, 2),
        ({"text": "a"}, {"raw": "AQ=="}, 2),
        ({"data": 1}, {"data": 2}, 2),
    ],
)
def test_which_parts_join(first, second, count):
    parts = assembled(chunk(first), chunk(second))[1]["artifacts"][0]["parts"]
    assert len(parts) == count
    assert count == 1 or parts == [first, second]


def test_merging_replacing_and_sealing():
    events = [
        chunk({"text": "old"}, name="one", extensions=["x"]),
        chunk({"text": "b"}, artifactId="b"),
        chunk(
            {"text": "old and new"},
            append=False,
            name="two",
            extensions=["x"],
            metadata={"k": {"a": 1}},
        ),
        chunk(
            {"text": "!"}, {"text": "?"}, description="d", extensions=["y", "x"], metadata={"k": 2}
        ),
        chunk(append=False, last=True, name="three"),
    ]
    texts, task = assembled(*events)
    assert texts == ["old", "\nb", "\n and new", "!?", ""]
    assert task["artifacts"][0] == {
        "artifactId": "a",
        "name": "three",
        "description": "d",
        "parts": [{"text": "old and new!"}, {"text": "?"}],
        "metadata": {"k": 2},
        "extensions": ["x", "y"],
    }


def test_a_refused_event_changes_nothing():
    assembler = TaskAssembler()
    assembler.apply(chunk({"text": "a"}, last=True))
    assembler.apply(chunk(append=False))
    before = assembler.task
    strangers = [
        Task(id="t2"),
        a2a.user_message("a", task_id="t2"),
        a2a.TaskArtifactUpdateEvent(task_id="t2"),
    ]
    for event in strangers:
        with pytest.raises(ValueError, match="t2"):
            assembler.apply(event)
    assert assembler.task == before


def test_statuses_snapshots_and_history():
    question = message_json(messageId="q")
    _, task = assembled(
        from_dict(task_json(metadata={"a": 1}, history=[message_json()]), Task),
        chunk({"text": "a"}),
        status("INPUT_REQUIRED", question, metadata={"b": 2}),
        status("INPUT_REQUIRED", question),
        from_dict(question, a2a.Message),
        status("WORKING", message_json(messageId="q", parts=[{"text": "same id"}])),
        status("WORKING"),
    )
    assert ([m["messageId"] for m in task["history"]], task["metadata"]) == (
        ["m1", "q", "q"],
        {"a": 1, "b": 2},
    )
    assembler = TaskAssembler(from_dict(task, Task))
    assert not assembler.finished
    assembler.apply(from_dict(task_json("COMPLETED"), Task))
    assert assembler.finished
    assert to_dict(assembler.task) == task_json(
        "COMPLETED", **{name: task[name] for name in ("artifacts", "history", "metadata")}
    )
    twice = from_dict(task_json(artifacts=task["artifacts"] * 2), Task)
    assert (assembler.apply(twice), assembler.task.artifacts) == ("a", twice.artifacts)


def test_a_direct_answer():
    assembler, answer = TaskAssembler(), a2a.agent_message("hi")
    assert assembler.apply(a2a.StreamResponse(message=answer)) == "hi"
    assert (assembler.task, assembler.message, assembler.finished) == (None, answer, True)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(("count", "ids"), [(200_000, "'a'"), (50_000, "str(n)")])
def test_memory_follows_the_result(count, ids):
    code = f"""
import re, a2a_wire as w
peak = lambda: 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
before, assembler = peak(), w.TaskAssembler()
for n in range({count}):
    artifact = dict(artifact_id={ids}, parts=[dict(text="0123456789")])
    assembler.apply(w.TaskArtifactUpdateEvent(task_id="t", artifact=artifact, append=True))
print(sum(len(a.parts[0].text) for a in assembler.task.artifacts), peak() - before)
"""
    size, growth = map(int, python(code).split())
    assert size == count * 10
    assert growth < 50e6


def test_tokens_of_one_size_join_only_where_they_may():
    parts = [
        {"text": "ab"},
        {"text": "cd"},
        {"text": "é"},
        {"url": "ab"},
        {"text": "ef"},
        {"raw": "aGk="},
    ]
    task = assembled(*map(chunk, parts), chunk({"text": "gh"}), chunk(name="name"))[1]
    assert task["artifacts"][0]["parts"] == [{"text": "abcdé"}, *parts[3:], {"text": "gh"}]


def test_nothing_is_lost_between_messages_and_snapshots():
    assembler = TaskAssembler()
    assert [assembler.apply(a2a.agent_message(text, task_id="t1")) for text in "ab"] == ["a", "b"]
    assert text_of(assembler.message) == "ab"
    with pytest.raises(ValueError, match="t2"):
        assembler.apply(Task(id="t2"))
    for percent in (1, 2, 3):
        assembler.apply(status("WORKING", message_json(metadata={"percent": percent})))
    assert len(assembler.task.history) == 4
    assembler.apply(chunk({"text": "a"}, last=True))
    assembler.apply(assembler.task)
    assert (assembler.apply(chunk({"text": "b"})), text_of(assembler.task)) == ("b", "ab")


def test_an_append_counts_even_after_a_last_chunk():
    texts, task = assembled(*[chunk({"text": "0"}, last=True)] * 3)
    assert (texts, task["artifacts"][0]["parts"]) == (["0"] * 3, [{"text": "000"}])


def test_a_bare_heartbeat_loses_nothing():
    heartbeat = from_dict(task_json(), Task)
    texts, task = assembled(*[chunk({"text": "0"}), heartbeat] * 10)
    assert ("".join(texts), task["artifacts"][0]["parts"]) == ("0" * 10, [{"text": "0" * 10}])


def test_a_bare_heartbeat_costs_the_same_however_many_artifacts_there_are():
    def steps(artifacts):
        assembler, heartbeat, seen = TaskAssembler(), from_dict(task_json(), Task), []
        for number in range(artifacts):
            assembler.apply(chunk({"text": "0"}, artifactId=str(number)))
        sys.setprofile(lambda *event: seen.append(event))
        assembler.apply(heartbeat)
        sys.setprofile(None)
        return len(seen)

    assert steps(300) < steps(1) + 100


def test_the_official_classes_are_taken():
    from a2a import types

    first = types.Task.FromString(a2a.to_binary(from_dict(task_json(), Task)))
    wire = a2a.to_binary(chunk({"text": "a"}))
    update = types.TaskArtifactUpdateEvent.FromString(wire)
    assembler = TaskAssembler(first)
    events = [update, types.StreamResponse(artifact_update=update)]
    assert ("".join(map(assembler.apply, events)), text_of(assembler.task)) == ("aa", "aa")

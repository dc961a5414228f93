"""What `TaskAssembler.apply` returns, joined, is the text of the final result."""

import random

import pytest

import a2a_wire as a2a
from a2a_wire import Message, StreamResponse, Task, TaskAssembler, from_dict, text_of, to_dict
from a2a_wire._messages.tasks import history as history_module

IDS = {"taskId": "t1", "contextId": "c1"}


def said(text, message_id="m", role="AGENT"):
    return {"messageId": message_id, "role": f"ROLE_{role}", "parts": [{"text": text}]}


ASKED = said("?", "u", "USER")


def stored(text, artifact_id="a"):
    return {"artifactId": artifact_id, "parts": [{"text": text}]}


def state_of(state, message=None, at=None):
    timestamp = None if at is None else f"2026-03-01T10:{at // 60:02}:{at % 60:02}Z"
    return {"state": f"TASK_STATE_{state}", "message": message, "timestamp": timestamp}


def status(state, message=None, at=None):
    return {"statusUpdate": {**IDS, "status": state_of(state, message, at)}}


def chunk(text, artifact_id="a", append=True, last=False):
    flags = {"append": append, "lastChunk": last}
    return {"artifactUpdate": {**IDS, "artifact": stored(text, artifact_id), **flags}}


def snapshot(state, *artifacts, message=None, history=(), at=None):
    task = {"id": "t1", "contextId": "c1", "status": state_of(state, message, at)}
    return {"task": {**task, "artifacts": list(artifacts), "history": list(history)}}


def run(events, start=None, **options):
    assembler = TaskAssembler(start and from_dict(start["task"], Task))
    messages = (from_dict(event, StreamResponse, validate=False, **options) for event in events)
    return "".join(map(assembler.apply, messages)), assembler


PAY = [{"message": said(piece)} for piece in ("Pay ", "1", "0", "0")]
ONE_TWO = [chunk("one ", append=False), chunk("two ")]
DONE = status("COMPLETED")
PROGRESS, TABLE = said("Counting rows", "p"), {"artifactId": "d", "parts": [{"data": {"rows": 3}}]}
DATA = {"artifactUpdate": {**IDS, "artifact": TABLE}}
STREAMS = {
    "messages with one id": (PAY, "Pay 100"),
    "messages with one id, after a task": ([snapshot("WORKING"), *PAY], "Pay 100"),
    "the same, and then the end": ([snapshot("WORKING"), *PAY, DONE], "Pay 100"),
    "the same, with no task before them": ([*PAY, DONE], "Pay 100"),
    "messages with no id, after a task": (
        [snapshot("WORKING"), *({"message": said(piece, "")} for piece in "100")],
        "100",
    ),
    "notes that reuse an id": (
        [status("WORKING", said("hm")), status("WORKING", said("hi")), DONE],
        "hi",
    ),
    "a message after the end": ([snapshot("COMPLETED"), {"message": said("hi")}], "hi"),
    "a message before a failure": ([snapshot("WORKING"), *PAY, status("FAILED")], "Pay 100"),
    "a message that repeats the status": (
        [status("COMPLETED", said("hi")), {"message": said("hi")}],
        "hi",
    ),
    "a message that the artifact repeats": (
        [snapshot("WORKING"), {"message": said("hi")}, chunk("hi"), DONE],
        "hi",
    ),
    "a message beside an artifact": ([chunk("hi"), {"message": said("bye")}, DONE], "hi"),
    "the user's own message": ([snapshot("WORKING"), {"message": ASKED}, DONE], ""),
    "only in the history": (
        [snapshot("COMPLETED", history=[said("old", "o"), ASKED, said("hm", "h"), said("hi")])],
        "hi",
    ),
    "the history of an earlier turn": ([snapshot("COMPLETED", history=[said("old"), ASKED])], ""),
    "notes before a cancellation": ([status("WORKING", said("hm")), status("CANCELED")], ""),
    "only in the final status": (
        [status("WORKING", said("hm", "h")), status("COMPLETED", said("hi"))],
        "hi",
    ),
    "only in a working status": ([status("WORKING", said("hi")), DONE], "hi"),
    "the same, and a snapshot that lacks it": (
        [
            snapshot("WORKING", history=[ASKED]),
            status("WORKING", said("hi")),
            snapshot("COMPLETED", history=[ASKED]),
        ],
        "hi",
    ),
    "progress, and then data": ([status("WORKING", PROGRESS), DATA, DONE], ""),
    "the same, still at work": ([status("WORKING", PROGRESS), DATA], ""),
    "the same, stored": ([snapshot("COMPLETED", TABLE, history=[ASKED, PROGRESS])], ""),
    "the same, and a pause": ([status("WORKING", PROGRESS), DATA, status("AUTH_REQUIRED")], ""),
    "progress, and then empty text": ([status("WORKING", PROGRESS), chunk(""), DONE], ""),
    "data, and closing words": ([DATA, status("COMPLETED", said("hi"))], "hi"),
    "data, and a message": ([DATA, {"message": said("hi")}, DONE], "hi"),
    "a question": ([status("INPUT_REQUIRED", said("Which?"))] * 2, "Which?"),
    "pieces under one id": ([snapshot("COMPLETED", stored("Hel"), stored("lo"))], "Hello"),
    "artifacts with no id": (
        [chunk("a", "", False), chunk("b", ""), chunk("c", "", False)],
        "ab\nc",
    ),
    "a lag, and a replay": (
        [*ONE_TWO, snapshot("WORKING", stored("one ")), chunk("two "), chunk("three")],
        "one two three",
    ),
    "a lag, and a replay cut otherwise": (
        [*ONE_TWO, snapshot("WORKING", stored("one ")), chunk("t"), chunk("wo three")],
        "one two three",
    ),
    "a lag, and a whole snapshot": (
        [*ONE_TWO, snapshot("WORKING", stored("one ")), snapshot("COMPLETED", stored("one two 3"))],
        "one two 3",
    ),
    "a snapshot that is ahead, and a replay from the start": (
        [snapshot("WORKING", stored("one two ")), *ONE_TWO, chunk("three")],
        "one two three",
    ),
    "a snapshot, and a chunk like its end": (
        [snapshot("WORKING", stored("Pay 10")), chunk("0")],
        "Pay 100",
    ),
    "a snapshot with no artifacts is no lag": (
        [chunk("ha", append=False), snapshot("WORKING"), chunk("ha"), DONE],
        "haha",
    ),
    "stored under another id": (
        [*ONE_TWO, snapshot("COMPLETED", stored("one two 3", "b"))],
        "one two 3",
    ),
    "the answer comes late": (
        [status("COMPLETED", at=2), status("WORKING", said("hi"), at=1)],
        "hi",
    ),
}


@pytest.mark.parametrize("name", STREAMS)
def test_the_answer_comes_once_and_whole(name):
    events, answer = STREAMS[name]
    text, assembler = run(events)
    assert (text, text_of(assembler.task or assembler.message)) == (answer, answer)


def test_a_replacement_that_looks_like_a_replay_is_in_the_task_at_once():
    events = [snapshot("WORKING", stored("1250")), chunk("12", append=False)]
    assert text_of(run(events)[1].task) == "12"
    text, assembler = run([*events, chunk("3"), DONE])
    assert (text, text_of(assembler.task)) == ("1250123", "123")


def test_a_task_at_work_has_no_answer_in_its_history():
    assert text_of(from_dict(snapshot("WORKING", history=[ASKED, said("hm")])["task"], Task)) == ""


@pytest.mark.parametrize(
    "late",
    [
        status("WORKING", at=1),
        snapshot("WORKING", at=1),
        status("WORKING", at=2),
        status("WORKING"),
    ],
)
def test_a_late_status_does_not_reopen_a_task(late):
    assert run([status("COMPLETED", at=2), late])[1].finished


def test_which_statuses_are_not_late():
    assert run([status("WORKING", at=2), status("COMPLETED", at=1)])[1].finished
    assert not run([status("COMPLETED", at=1), status("WORKING", at=2)])[1].finished
    assert not run([status("WORKING")], start=snapshot("COMPLETED"))[1].finished


PAUSED = snapshot("INPUT_REQUIRED", stored("12"), message=said("More?"))
ASKING = snapshot("INPUT_REQUIRED", message=said("Size?"))


@pytest.mark.parametrize(
    ("start", "events", "text"),
    [
        (
            PAUSED,
            [PAUSED, chunk("1250", append=False), snapshot("COMPLETED", stored("1250"))],
            "1250",
        ),
        (PAUSED, [snapshot("COMPLETED", stored("1250"))], "1250"),
        (PAUSED, [snapshot("COMPLETED", stored("1"))], "1"),
        (PAUSED, [chunk("50"), snapshot("COMPLETED", stored("1250"))], "50"),
        (PAUSED, [snapshot("COMPLETED", stored("12"), stored("ok", "b"))], "ok"),
        (ASKING, [ASKING, status("WORKING"), DONE], ""),
        (ASKING, [status("INPUT_REQUIRED", said("Size?", "again"))], "Size?"),
        (ASKING, [chunk("Size? Large."), DONE], "Size? Large."),
        (snapshot("WORKING", stored("one ")), [snapshot("WORKING", stored("one two"))], "two"),
        (
            snapshot("WORKING", stored("one two ")),
            [snapshot("WORKING", stored("one ")), chunk("two "), chunk("3")],
            "3",
        ),
    ],
    ids=range(10),
)
def test_starting_from_an_earlier_task(start, events, text):
    assert run(events, start)[0] == text


def test_metadata_stays_with_its_own_text():
    marked = chunk("thinking")
    marked["artifactUpdate"]["artifact"]["parts"][0]["metadata"] = {"thought": True}
    events = [chunk("a"), chunk("b"), marked, chunk("c"), chunk("d"), marked, chunk("", last=True)]
    thought = {"text": "thinking", "metadata": {"thought": True}}
    parts = to_dict(run(events)[1].task)["artifacts"][0]["parts"]
    assert parts == [{"text": "ab"}, thought, {"text": "cd"}, thought]


def test_unknown_fields_survive():
    first, second, plain = chunk("a", append=False), chunk("b"), chunk("c")
    first["artifactUpdate"]["artifact"] |= {"rank": 1, "lang": "en"}
    second["artifactUpdate"]["artifact"] |= {"rank": 2**70}
    second["artifactUpdate"]["artifact"]["parts"] = [{"text": "b", "tone": "dry"}, {"hologram": {}}]
    start = snapshot("WORKING", history=[{**ASKED, "mood": "calm"}])
    start["task"]["karma"] = 3
    events = [start, first, second, plain, {"usage": {"tokens": 5}}, status("PONDERING")]
    text, assembler = run(events, keep_unknown=True)
    task = to_dict(assembler.task)
    assert (text, task["karma"], task["history"][0]["mood"]) == ("abc", 3, "calm")
    assert task["status"] == {"state": "TASK_STATE_PONDERING"}
    parts = [{"text": "a"}, {"text": "b", "tone": "dry"}, {"hologram": {}}, {"text": "c"}]
    assert task["artifacts"] == [{"artifactId": "a", "parts": parts, "rank": 2**70, "lang": "en"}]


def test_a_replay_does_not_repeat_other_parts():
    with_file = chunk("two ")
    with_file["artifactUpdate"]["artifact"]["parts"].append({"url": "u"})
    events = [ONE_TWO[0], with_file, snapshot("WORKING", stored("one ")), with_file, DONE]
    assert to_dict(run(events)[1].task)["artifacts"][0]["parts"] == [
        {"text": "one two "},
        {"url": "u"},
    ]


def test_a_file_goes_on_from_a_snapshot():
    def piece(raw):
        return {"artifactId": "a", "parts": [{"raw": raw}]}

    def appended(*raws):
        return [{"artifactUpdate": {**IDS, "artifact": piece(r), "append": True}} for r in raws]

    events = [
        *appended("AQ==", "Ag=="),
        snapshot("WORKING", piece("AQ==")),
        *appended("Ag==", "Aw=="),
    ]
    assert [part.raw for part in run(events)[1].task.artifacts[0].parts] == [b"\x01\x02\x03"]


class Agent:
    """Answers in one of the ways that agents do, and remembers its store after each event."""

    def __init__(self, rng):
        self.rng = rng
        self.pieces = {}  # by artifact id
        self.history, self.message, self.state = [ASKED], None, "SUBMITTED"
        self.stores_pieces = rng.random() < 0.3
        self.events, self.snapshots = [], []
        self.send(self.snapshot())

    def tokens(self):
        return self.rng.choices(["0", "1", "0", " ", "é", "\n", "ab"], k=self.rng.randint(1, 6))

    def snapshot(self, prefix=""):
        artifacts = [
            stored(text, prefix + key)
            for key, pieces in self.pieces.items()
            for text in (pieces if self.stores_pieces else ["".join(pieces)])
        ]
        return snapshot(self.state, *artifacts, message=self.message, history=self.history)

    def send(self, event):
        self.snapshots.append(self.snapshot())
        self.events.append(event)

    def report(self, state, text=None):
        self.history = self.history + [self.message] * bool(self.message)
        self.state, self.message = state, text and said(text, f"m{len(self.events)}")
        self.send(status(state, self.message, at=len(self.events)))

    def write(self, key):
        rng, tokens = self.rng, self.tokens()
        begins_with_append, seals = rng.random() < 0.3, rng.random() < 0.5
        for at, token in enumerate(tokens):
            self.pieces[key] = tokens[: at + 1]
            self.send(
                chunk(token, key, at > 0 or begins_with_append, seals and at == len(tokens) - 1)
            )
            if rng.random() < 0.2:
                self.report("WORKING", "busy")
        if rng.random() < 0.3:
            self.pieces[key] = ["".join(tokens)]
            self.send(chunk("".join(tokens), key, append=False, last=True))
        return "".join(tokens)

    def answer(self):
        place, text = (
            self.rng.choice(["artifacts"] * 4 + ["status", "history"]),
            "".join(self.tokens()),
        )
        self.report("WORKING", self.rng.choice([None, "busy"]))
        if place == "artifacts":
            text = "\n".join([self.write(key) for key in "abc"[: self.rng.randint(1, 3)]])
        elif place == "history":
            self.report("WORKING", text)
        last_words = {"artifacts": self.rng.choice([None, "done"]), "status": text, "history": None}
        self.report(self.rng.choice(["COMPLETED", "INPUT_REQUIRED"]), last_words[place])
        return text


def delivered(agent, rng):
    """The events over a connection that breaks, and resumes from a snapshot that may lag."""
    events, at, breaks = [], 0, rng.randint(0, 3)
    while at < len(agent.events):
        events.append(agent.events[at])
        at += 1
        if breaks and at < len(agent.events) and rng.random() < 0.25:
            breaks -= 1
            place = rng.randint(1, len(agent.events))
            if agent.snapshots[place - 1]["task"]["artifacts"]:  # a bare one is only a heartbeat
                events.append(agent.snapshots[(at := place) - 1])
    if rng.random() < 0.3 and events[-1] is agent.events[-1]:
        events.append(status("WORKING", at=1))
    if rng.random() < 0.5:
        events.append(agent.snapshot(rng.choice(["", "stored-"])))
    return events


def test_any_agent_over_any_connection():
    for seed in range(400):
        rng = random.Random(seed)
        agent = Agent(rng)
        answer = agent.answer()
        text, assembler = run(delivered(agent, rng))
        assert (text, text_of(assembler.task)) == (answer, answer), seed
        assert a2a.TaskState.Name(assembler.state) == f"TASK_STATE_{agent.state}", seed


def test_pieces_are_one_message_in_the_history():
    pieces = [{"message": {**said(text), "extensions": ["urn:a", f"urn:{text}"]}} for text in "bc"]
    (message,) = run([snapshot("WORKING"), *pieces, DONE])[1].task.history
    assert (text_of(message), message.extensions) == ("bc", ["urn:a", "urn:b", "urn:c"])


def test_a_direct_answer_keeps_the_unknown_fields_of_its_pieces():
    events = [{"message": said("a")}, {"message": {**said("b"), "tone": "dry"}}]
    message = run(events, keep_unknown=True)[1].message
    assert isinstance(message, Message)
    assert to_dict(message) == {**said("a"), "parts": [{"text": "a"}, {"text": "b"}], "tone": "dry"}


def test_each_pause_searches_only_the_new_part_of_the_history(monkeypatch):
    parsed, parse = [], history_module._parse
    monkeypatch.setattr(history_module, "_parse", lambda stored: parsed.append(1) or parse(stored))
    forms = [{**said("", f"m{n}"), "parts": [{"data": {"step": n}}]} for n in range(200)]
    pauses = [status("AUTH_REQUIRED", form) for form in forms]
    text, assembler = run([snapshot("WORKING", history=[ASKED, said("Sign in")]), *pauses])
    assert (text, text_of(assembler.task)) == ("Sign in", "Sign in")
    assert len(parsed) < 3 * len(pauses)

"""Each helper gives for the official SDK's classes what it gives for ours."""

import pytest
from a2a import types as official

import a2a_wire as a2a
from a2a_wire import TaskState, convert

URI = "https://a.example/orders/v1"
DONE = a2a.new_status(TaskState.TASK_STATE_COMPLETED, "Done")
ARTIFACT = a2a.new_artifact("A boat", metadata={URI: {"size": 3}})
TASK = a2a.Task(id="t1", context_id="c1", status=DONE, artifacts=[ARTIFACT], metadata={"n": 1})
MESSAGE = a2a.reply(TASK, "Again", about=ARTIFACT)
EVENTS = [
    TASK,
    MESSAGE,
    a2a.SendMessageResponse(task=TASK),
    a2a.StreamResponse(status_update={"task_id": "t1", "status": DONE}),
    a2a.TaskArtifactUpdateEvent(task_id="t1", artifact=ARTIFACT),
]
CASES = {
    "text_of": (a2a.text_of, [*EVENTS, DONE, ARTIFACT, ARTIFACT.parts[0]]),
    "answer_of": (a2a.answer_of, EVENTS[:3]),
    "payload_of": (a2a.payload_of, EVENTS),
    "metadata_of": (a2a.metadata_of, [*EVENTS, ARTIFACT]),
    "is_terminal": (a2a.is_terminal, [*EVENTS, DONE]),
    "is_interrupted": (a2a.is_interrupted, [*EVENTS, DONE]),
    "timestamp_of": (a2a.timestamp_of, [*EVENTS, DONE]),
    "data_of": (a2a.data_of, [a2a.data_part({"n": 1})]),
    "raw_of": (a2a.raw_of, [a2a.raw_part(b"x")]),
    "url_of": (a2a.url_of, [a2a.url_part("https://a.example")]),
    "is_accepted": (lambda part: a2a.is_accepted(part, "text/*"), ARTIFACT.parts),
    "artifact_refs": (a2a.artifact_refs, [MESSAGE]),
    "extension_of": (lambda holder: a2a.extension_of(holder, URI), [ARTIFACT]),
    "redacted": (lambda message: a2a.to_json(a2a.redacted(message)), EVENTS),
    "reply": (lambda event: a2a.reply(event, "More", message_id="m"), EVENTS),
    "user_message": (lambda part: a2a.user_message(part, message_id="m"), ARTIFACT.parts),
    "new_status": (lambda message: a2a.new_status(1, message).message, [MESSAGE]),
    "new_card": (lambda skill: a2a.new_card("A", "B", skills=[skill]), [a2a.AgentSkill(id="s")]),
}


def theirs(message):
    return convert(message, getattr(official, type(message).__name__))


@pytest.mark.parametrize("name", CASES)
def test_the_result_is_the_same(name):
    helper, messages = CASES[name]
    assert [helper(theirs(message)) for message in messages] == list(map(helper, messages))


def test_an_extension_is_set_on_their_message_itself():
    message = theirs(MESSAGE)
    a2a.set_extension(message, URI, 5)
    assert (message.extensions, message.metadata[URI]) == ([URI], 5)


def test_their_part_is_saved(tmp_path):
    assert a2a.save_part(theirs(a2a.data_part([1])), tmp_path).read_text() == "[1]"

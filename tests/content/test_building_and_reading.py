import dataclasses
import datetime as dt
import enum
import pickle
import types
import uuid
from typing import Any

import pydantic
import pytest

import a2a_wire as a2a
from a2a_wire import (
    EncodeError,
    Part,
    TaskState,
    data_of,
    data_part,
    metadata_of,
    text_of,
    text_part,
    to_dict,
)
from support.samples import nested, problems_of, task_json

NOON = dt.datetime(2026, 3, 1, 12, 0, 0, 123987, dt.timezone(dt.timedelta(hours=2)))


class Colour(enum.Enum):
    RED = "red"


class Boat(pydantic.BaseModel, strict=True):
    built: dt.date
    hull_count: int = pydantic.Field(alias="hulls")
    notes: Any = None


@dataclasses.dataclass
class Order:
    id: uuid.UUID
    colour: Colour
    boats: list[Boat]


ORDER = Order(uuid.UUID(int=1), Colour.RED, [Boat(built=NOON.date(), hulls=2)])


def test_the_four_kinds_of_part(tmp_path):
    described = {"media_type": "a/b", "filename": "f", "metadata": {"n": 1}}
    rest = {"mediaType": "a/b", "filename": "f", "metadata": {"n": 1}}
    assert to_dict(text_part("", **described)) == {"text": "", **rest}
    assert to_dict(a2a.raw_part(bytearray(b"hi"), **described)) == {"raw": "aGk=", **rest}
    assert to_dict(a2a.url_part("u", **described)) == {"url": "u", **rest}
    assert to_dict(data_part({}, metadata={})) == {"data": {}, "metadata": {}}
    assert to_dict(data_part(None)) == {"data": None}


@pytest.mark.parametrize(
    ("name", "media_type"),
    [("a.PNG", "image/png"), ("a.tar.gz", "application/gzip"), ("a", "application/octet-stream")],
)
def test_a_part_from_a_file(tmp_path, name, media_type):
    (tmp_path / name).write_bytes(b"")
    assert a2a.file_part(tmp_path / name) == Part(raw=b"", filename=name, media_type=media_type)


def test_wrong_arguments_are_refused():
    for call in (
        lambda: text_part(None),
        lambda: a2a.raw_part("text"),
        lambda: a2a.raw_part(5),
        lambda: a2a.user_message([text_part("a")]),
        lambda: data_of(a2a.user_message("a")),
        lambda: metadata_of(a2a.TaskStatus()),
        lambda: text_of(a2a.AgentCard()),
        lambda: a2a.answer_of(a2a.TaskStatusUpdateEvent()),
    ):
        with pytest.raises(TypeError):
            call()
    with pytest.raises(ValueError, match="at least one part"):
        a2a.new_artifact()
    with pytest.raises(ValueError, match="no payload"):
        a2a.payload_of(a2a.StreamResponse())


def test_rich_values_go_in_and_come_back():
    part = data_part(ORDER, metadata=ORDER.boats[0])
    boat = {"built": "2026-03-01", "hulls": 2, "notes": None}
    assert data_of(part) == {"id": str(ORDER.id), "colour": "red", "boats": [boat]}
    assert type(data_of(part)["boats"][0]["hulls"]) is int
    assert data_of(part, Order) == ORDER
    assert metadata_of(part, Boat) == ORDER.boats[0]
    others = [NOON, part.metadata, text_part("a"), types.MappingProxyType({"a": (1,)})]
    assert data_of(data_part(others)) == [NOON.isoformat(), boat, {"text": "a"}, {"a": [1]}]


def test_data_that_does_not_fit_the_class():
    assert problems_of(data_of, data_part({"built": "2026-03-01"}), Boat).keys() == {"data.hulls"}
    assert problems_of(data_of, data_part([{"id": 5}]), list[Order]).keys() == {"data[0].id"}
    assert "s3cret" not in str(problems_of(data_of, data_part([{"built": "s3cret"}]), list[Boat]))

    @pydantic.dataclasses.dataclass
    class Crew:
        size: int = pydantic.Field(gt=0)

    assert problems_of(data_of, data_part({"size": -1}), Crew).keys() == {"data.size"}
    assert data_of(data_part([text_part("a")]), list[Part]) == [text_part("a")]
    assert "complex" in str(problems_of(data_of, data_part(1), complex))


def test_what_cannot_be_carried_is_refused_with_its_path():
    cycle = Order(ORDER.id, Colour.RED, [])
    cycle.boats.append(cycle)
    value = {
        "cycle": cycle,
        "model": Boat(built=NOON.date(), hulls=1, notes=[float("nan")]),
        "odd": Boat(built=NOON.date(), hulls=1, notes=object()),
        "big": [2**53 + 1],
        "set": {1},
    }
    paths = {"data.cycle.boats[0]", "data.model.notes[0]", "data.odd", "data.big[0]", "data.set"}
    assert problems_of(data_part, value, raises=EncodeError).keys() == paths
    assert problems_of(data_part, nested(100_000), raises=EncodeError).keys() == {
        "data" + ".a" * 30
    }
    assert "an object" in problems_of(text_part, "", metadata=[1], raises=EncodeError)["metadata"]
    assert data_of(data_part(2**53 + 1, big_ints="string")) == "9007199254740993"
    assert metadata_of(a2a.user_message("", metadata={"n": 2**53 + 1}, big_ints="round")) == {
        "n": 2**53
    }
    assert "data" in problems_of(
        data_of, Part(data={"number_value": float("inf")}), raises=EncodeError
    )


def test_messages_and_artifacts():
    one, two = (
        a2a.user_message("a", data_part(1)),
        a2a.agent_message("a", extensions="urn:x", reference_task_ids=["t"]),
    )
    assert (one.role, two.role) == (a2a.Role.ROLE_USER, a2a.Role.ROLE_AGENT)
    assert one.message_id != two.message_id
    assert (two.extensions, two.reference_task_ids) == (["urn:x"], ["t"])
    assert a2a.check(one) == a2a.check(a2a.new_artifact("a", name="n")) == []


def test_statuses_and_states():
    status = a2a.new_status(TaskState.TASK_STATE_INPUT_REQUIRED, "Which?", timestamp=NOON)
    assert to_dict(status)["timestamp"] == "2026-03-01T10:00:00.123Z"
    event = a2a.StreamResponse(status_update={"status": status})
    assert a2a.timestamp_of(event) == NOON.replace(microsecond=123000)
    assert (a2a.is_interrupted(event), a2a.is_terminal(event), text_of(event)) == (
        True,
        False,
        "Which?",
    )
    assert [state for state in range(9) if a2a.is_terminal(state)] == [3, 4, 5, 7]
    assert a2a.new_status(1).timestamp.nanos % 1_000_000 == 0
    assert a2a.timestamp_of(a2a.user_message("a")) is None
    with pytest.raises(ValueError, match="time zone"):
        a2a.new_status(1, timestamp=NOON.replace(tzinfo=None))


def test_reading_changes_nothing():
    task = a2a.Task(artifacts=[a2a.new_artifact("a", data_part(1), "b"), a2a.new_artifact("c")])
    response = a2a.SendMessageResponse(task=task)
    before = a2a.to_binary(response)
    assert (text_of(response), metadata_of(response)) == ("ab\nc", {})
    assert a2a.artifact_refs(response.task.status.message) == []
    assert a2a.to_binary(response) == before
    assert text_of(a2a.Task(status=a2a.new_status(3, "only this"))) == "only this"


def test_a_part_gives_only_its_own_kind():
    assert (
        text_of(text_part("")),
        a2a.raw_of(a2a.raw_part(b"")),
        a2a.url_of(a2a.url_part("u")),
    ) == ("", b"", "u")
    for read in (text_of, a2a.raw_of, data_of):
        with pytest.raises(ValueError, match="holds url"):
            read(a2a.url_part("u"))


@pytest.mark.parametrize(
    ("part", "accepted", "expected"),
    [
        (text_part(""), [], True),
        (text_part(""), ["text"], True),
        (text_part(""), "TEXT/Plain; charset=UTF-8; q=0.5", True),
        (text_part(""), ["application/json"], False),
        (data_part(1), ["image/*", "application/json"], True),
        (data_part(1, media_type="application/geo+json"), ["application/*+json"], True),
        (a2a.raw_part(b""), ["*/*"], True),
        (a2a.raw_part(b"", media_type="imagery/png"), ["image/*"], False),
        (a2a.raw_part(b"", media_type='audio/l16; rate="8000"'), ["audio/L16;rate=8000"], True),
        (a2a.raw_part(b"", media_type="audio/l16; rate=8000"), ["audio/l16;rate=16000"], False),
        (a2a.raw_part(b"", media_type="a/b; a*0=x; a*=y" + "x" * 10**6), ["a/b"], True),
        (a2a.raw_part(b""), ["*/*;q=0.0"], False),
    ],
    ids=range(12),
)
def test_media_types(part, accepted, expected):
    assert a2a.is_accepted(part, accepted) is expected


def test_a_reply_about_an_artifact():
    task, part = (
        a2a.from_dict(task_json("INPUT_REQUIRED"), a2a.Task),
        text_part("a", metadata={"k": 1}),
    )
    message = a2a.reply(task, part, "b", about=a2a.Artifact(artifact_id="red"))
    assert (message.task_id, message.context_id) == ("t1", "c1")
    assert metadata_of(message.parts[0]) == {"k": 1, "artifactId": "red", "taskId": "t1"}
    assert metadata_of(part) == {"k": 1}
    assert a2a.artifact_refs(message) == [("red", "t1")]


def test_a_reply_to_an_ended_task_refers_to_it():
    message = a2a.reply(a2a.from_dict(task_json("COMPLETED"), a2a.Task), "again")
    assert (message.task_id, message.context_id, message.reference_task_ids) == ("", "c1", ["t1"])


@pytest.mark.parametrize("parameters", ["x*0=a;x*=b", "x*=idna''%ff", "x*=a\0''x", '"', "\n;;="])
def test_malformed_parameters_do_not_hide_the_media_type(parameters):
    part = a2a.raw_part(b"", media_type=f"image/png;{parameters}")
    assert a2a.is_accepted(part, ["image/png"])
    assert not a2a.is_accepted(part, ["image/png;y=1"])


def test_a_number_that_a_model_hides_stays_hidden():
    class Employee(pydantic.BaseModel):
        salary: float

        @pydantic.field_serializer("salary", when_used="json")
        def hide(self, salary):
            return None

    assert data_of(data_part(Employee(salary=5.5))) == {"salary": None}


def test_only_a_completed_task_or_a_message_has_an_answer():
    assert a2a.answer_of(a2a.SendMessageResponse(message=a2a.agent_message("Yes"))) == "Yes"
    for state in [*TaskState.values(), 99]:
        status = a2a.new_status(state, "Out of \x1b[2J memory")
        task = a2a.Task(id="t1", status=status, artifacts=[a2a.new_artifact("Half an ans")])
        if state == TaskState.TASK_STATE_COMPLETED:
            assert a2a.answer_of(task) == "Half an ans"
            continue
        with pytest.raises(a2a.NoAnswerError, match=r"'t1' is .*: 'Out of \\x1b") as caught:
            a2a.answer_of(a2a.SendMessageResponse(task=task))
        assert caught.value.task == pickle.loads(pickle.dumps(caught.value)).task == task


def test_a_fresh_id_is_a_random_uuid():
    ids = {a2a.user_message("Hi").message_id for _ in range(200)}
    assert len(ids) == 200
    assert all(str(uuid.UUID(each, version=4)) == each for each in ids)  # it sets version bits

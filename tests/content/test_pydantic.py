import json
from typing import Annotated

import jsonschema
import pydantic
import pytest
from a2a.types import a2a_pb2 as official
from fastapi import Body, FastAPI
from fastapi.testclient import TestClient

import a2a_wire as a2a
from a2a_wire.pydantic import Options, ProtoJSON, with_options
from support.generators import CLASSES
from support.samples import VALID_V1, class_of, each, message_json, payloads, task_json


class Job(pydantic.BaseModel):
    task: ProtoJSON[a2a.Task]
    notes: list[with_options(a2a.Message, strict=True)] = []


app = FastAPI()


@app.post("/message")
def echo(message: ProtoJSON[a2a.Message]) -> ProtoJSON[a2a.Message]:
    return message


@app.post("/job")
def queue(job: Job) -> Job:
    return job


@app.post("/either")
def either(body: ProtoJSON[a2a.Task] | ProtoJSON[a2a.Message] | None = None) -> str:
    return type(body).__name__


@app.post("/several")
def several(part: Annotated[ProtoJSON[a2a.Part], Body()], times: Annotated[int, Body()]) -> str:
    return part.text * times


def test_optional_bodies_and_several():
    with TestClient(app) as http:
        assert [http.post("/either", json=tree).json() for tree in (message_json(), None)] == [
            "Message",
            "NoneType",
        ]
        assert http.post("/several", json={"part": {"text": "a"}, "times": 2}).json() == "aa"


def test_a_model_field():
    tree = {"task": task_json(metadata={"n": 3}), "notes": [message_json()]}
    job = Job.model_validate_json(json.dumps(tree))
    assert job.task.id == "t1"
    assert job.model_dump_json() == json.dumps(tree, separators=(",", ":"))
    assert Job(task=job.task).task is job.task
    with pytest.raises(pydantic.ValidationError) as caught:
        Job(task=a2a.Task(id="t"), notes=[message_json(extra=1)])
    assert [e["loc"] for e in caught.value.errors()] == [("task", "status"), ("notes", 0, "extra")]
    assert [e["ctx"]["code"] for e in caught.value.errors()] == ["missing_field", "unknown_field"]
    assert "validate=False" in caught.value.errors()[0]["ctx"]["hint"]
    jsonschema.validate(tree, Job.model_json_schema())


def test_bodies_responses_and_the_422():
    with TestClient(app) as http:
        tree = message_json(parts=[{"data": {"n": 3}}, {"raw": "aGk="}])
        assert http.post("/message", json=tree).text == json.dumps(tree, separators=(",", ":"))
        assert http.post("/job", json={"task": task_json()}).json()["task"] == task_json()

        bad = '{"messageId": "s3cret", "role": 1, "role": 2, "parts": [{"data": {"\\ud800": NaN}}]}'
        response = http.post(
            "/message", content=bad, headers={"content-type": "application/a2a+json"}
        )
        assert (response.status_code, "s3cret" in response.text) == (422, False)
        assert {tuple(e["loc"]) for e in response.json()["detail"]} == {
            ("body", "role"),
            ("body", "parts", 0, "data", "\\ud800"),
        }
        response = http.post("/job", json={"task": task_json(status={"state": "DONE"})})
        assert response.json()["detail"][0]["loc"] == ["body", "task", "status", "state"]


def test_a_whole_bodys_422_has_the_code_and_the_hint_that_a_fields_has():
    with TestClient(app) as http:
        (whole,) = http.post("/message", json=message_json(messageId=None)).json()["detail"]
        (field,) = http.post("/job", json={"task": task_json(id=None)}).json()["detail"]
    assert whole["ctx"] == field["ctx"]
    assert (whole["ctx"]["code"], "validate=False" in whole["ctx"]["hint"]) == (
        "empty_field",
        True,
    )


@pytest.mark.parametrize("kind", ["text/plain", "application/x-www-form-urlencoded", "text/json"])
def test_a_body_that_is_not_sent_as_json_is_refused(kind):
    with TestClient(app) as http:
        for path, tree in [("/message", message_json()), ("/job", {"task": task_json()})]:
            response = http.post(path, content=json.dumps(tree), headers={"content-type": kind})
            assert response.status_code == 422


def test_options_on_a_field():
    class Relay(pydantic.BaseModel):
        task: Annotated[a2a.Task, Options(keep_unknown=True)]
        notes: list[Annotated[a2a.Message, Options(strict=True)]] | None = None

    tree = {"task": task_json(aura=1), "notes": None}
    assert Relay(task=Relay.model_validate(tree).task).model_dump() == tree
    with pytest.raises(pydantic.ValidationError, match="notes.0.extra"):
        Relay(task=task_json(), notes=[message_json(extra=1)])
    assert {"Task", "Message"} <= Relay.model_json_schema()["$defs"].keys()
    with pytest.raises(TypeError, match="bare message class"):
        pydantic.TypeAdapter(Annotated[ProtoJSON[a2a.Task], Options()])


def test_openapi_describes_the_messages():
    document = app.openapi()
    operation = document["paths"]["/message"]["post"]
    for holder in (operation["requestBody"], operation["responses"]["200"]):
        validator = jsonschema.Draft202012Validator(
            {**holder["content"]["application/json"]["schema"], **document}
        )
        assert validator.is_valid(message_json())
        assert not validator.is_valid(message_json(parts=[{"text": "a", "url": "b"}]))
    assert {"Message", "Part", "Task"} <= document["components"]["schemas"].keys()


@each(VALID_V1)
def test_our_output_fits_our_schema(sample):
    validator = jsonschema.Draft202012Validator(a2a.json_schema(class_of(sample)))
    for payload in payloads(sample):
        validator.validate(a2a.to_dict(a2a.from_dict(payload, class_of(sample))))


def test_the_schema_refuses_what_the_codec_refuses():
    for cls in CLASSES[::4]:
        jsonschema.Draft202012Validator.check_schema(a2a.json_schema(cls))
    event = {"taskId": "t", "contextId": "c", "artifact": {"artifactId": "a"}}
    for cls, tree, valid in [
        (a2a.TaskArtifactUpdateEvent, event, False),
        (a2a.TaskArtifactUpdateEvent, {**event, "append": True}, True),
        (a2a.Message, message_json(role="user"), False),
        (a2a.Message, message_json(messageId=""), False),
        (a2a.Message, message_json(parts=[{}]), False),
        (a2a.Task, task_json(history=[message_json(parts=[{}])]), True),
        (a2a.ListTasksRequest, {"pageSize": 101}, False),
    ]:
        assert jsonschema.Draft202012Validator(a2a.json_schema(cls)).is_valid(tree) is valid
        assert all(problem.severity != "error" for problem in a2a.check(tree, cls)) is valid


@pytest.mark.parametrize(
    ("field", "given"), [(a2a, official), (official, a2a), (official, official)]
)
def test_a_field_takes_either_sdks_class(field, given):
    adapter = pydantic.TypeAdapter(ProtoJSON[field.Part])
    assert adapter.validate_python(given.Part(text="a")) == field.Part(text="a")
    assert adapter.dump_json(adapter.validate_json('{"text": "a"}')) == b'{"text":"a"}'
    for wrong in (given.Part(), given.Task(id="t")):
        with pytest.raises(pydantic.ValidationError):
            adapter.validate_python(wrong)


def test_a_misspelt_option_is_refused_at_once():
    with pytest.raises(TypeError, match="stirct"):
        Options(stirct=True)
    with pytest.raises(TypeError, match="stirct"):
        with_options(a2a.Task, stirct=True)

import pytest
from google.protobuf.struct_pb2 import Struct, Value
from google.protobuf.timestamp_pb2 import Timestamp

import a2a_wire as a2a
from a2a_wire import EncodeError, Part, TaskStatus, check, from_dict, to_binary, to_dict, to_json
from support.processes import python
from support.samples import nested, problems_of

pytestmark = pytest.mark.usefixtures("both_paths")


def test_order_is_the_schemas_with_sorted_keys():
    part = from_dict({"mediaType": "é", "data": {"b": 1, "ab": 2, "": 3, "a": 4, "é": 5}}, Part)
    assert to_json(part) == '{"data":{"":3,"a":4,"ab":2,"b":1,"é":5},"mediaType":"é"}'
    request = a2a.ListTaskPushNotificationConfigsRequest(task_id="t", tenant="x", page_size=-2)
    assert to_json(request) == '{"tenant":"x","taskId":"t","pageSize":-2}'
    assert to_json(a2a.ClientCredentialsOAuthFlow(token_url="u")) == '{"tokenUrl":"u","scopes":{}}'
    assert to_json(Part(text="a"), indent=2) == '{\n  "text": "a"\n}'


@pytest.mark.parametrize(
    ("number", "text"),
    [
        (3.0, "3"),
        (-3.0, "-3"),
        (0.0, "0"),
        (-0.0, "-0.0"),
        (0.1, "0.1"),
        (2.0**53 + 2, "9007199254740994"),
        (2.0**63, "9223372036854776000"),
        (-1.5e20, "-150000000000000000000"),
        (1e20, "1" + "0" * 20),
    ],
)
def test_numbers_have_javascripts_digits(number, text):
    assert to_json(Part(data=Value(number_value=number))) == f'{{"data":{text}}}'


def test_from_1e21_a_number_stays_a_float():
    assert repr(to_dict(Part(data=Value(number_value=1e21)))["data"]) == "1e+21"


@pytest.mark.parametrize(
    ("nanos", "fraction"),
    [(0, "000"), (120_000_000, "120"), (999_999_000, "999999"), (1, "000000001")],
)
def test_timestamp_precision(nanos, fraction):
    status = TaskStatus(timestamp=Timestamp(seconds=-62135596800, nanos=nanos))
    assert to_dict(status) == {"timestamp": f"0001-01-01T00:00:00.{fraction}Z"}
    assert to_dict(status, timespec="milliseconds") == {
        "timestamp": f"0001-01-01T00:00:00.{fraction[:3]}Z"
    }
    with pytest.raises(ValueError, match="timespec"):
        to_json(status, timespec="seconds")


def test_what_json_cannot_hold_is_refused_with_its_path():
    task = a2a.Task(id="t", status=TaskStatus(state=1, timestamp=Timestamp(nanos=-1)))
    task.metadata.update({"a": [1, {"b": float("nan")}]})
    task.artifacts.add(artifact_id="a").parts.add().data.struct_value.update(nested(31))
    paths = {"status.timestamp", "metadata.a[1].b", "artifacts[0].parts[0].data" + ".a" * 30}
    assert problems_of(to_json, task, raises=EncodeError).keys() == paths
    assert {problem.path for problem in check(task)} == paths


def test_binary_that_could_not_be_read_again_is_not_written():
    part = Part()
    part.metadata.update(nested(60))
    assert "deep" in problems_of(to_binary, part, raises=EncodeError)[""]


def test_unknown_binary_fields_inside_data_are_dropped_not_misread():
    value = Value.FromString(b"\x1a\x02hi\x7a\x01x")
    metadata = Struct.FromString(b"\n\x07\n\x01a\x12\x02\x78\x01\x7a\x01x")
    assert to_dict(Part(data=value, metadata=metadata)) == {"data": "hi", "metadata": {"a": None}}
    assert to_dict(Part(data=Value())) == {"data": None}


def test_output_is_the_same_in_every_process():
    code = (
        "import a2a_wire as w; keys = {f'k{n}' for n in range(50)};"
        "card = w.AgentCard(security_schemes={k: w.SecurityScheme() for k in keys});"
        "card.signatures.add().header.update(dict.fromkeys(keys, 1));"
        "print(w.to_json(card), w.to_binary(card))"
    )
    assert python(code) == python(code)

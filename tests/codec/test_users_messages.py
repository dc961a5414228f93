"""The rules hold for any proto3 message, and inside the well-known types."""

import json
import random

import jsonschema
import pytest
from a2a.types import a2a_pb2 as official
from google.protobuf import json_format
from google.protobuf.duration_pb2 import Duration
from google.protobuf.field_mask_pb2 import FieldMask
from google.protobuf.internal import api_implementation

from a2a_wire import (
    EncodeError,
    Part,
    Task,
    check,
    from_binary,
    from_dict,
    from_json,
    json_schema,
    to_binary,
    to_dict,
    to_json,
    unknown_of,
)
from support.every_type import Every, Order, Paint
from support.generators import random_message
from support.samples import message_json, problems_of

pytestmark = pytest.mark.usefixtures("both_paths")

PART_URL = "type.googleapis.com/lf.a2a.v1.Part"
OLD_PART_URL = "type.googleapis.com/a2a_wire.lf.a2a.v1.Part"
DURATION_URL = "type.googleapis.com/google.protobuf.Duration"
PAID = {"paid": True, "total": 1}
SCHEMA = jsonschema.Draft202012Validator(json_schema(Every))


@pytest.mark.parametrize(
    ("tree", "path"),
    [
        *[
            ({"oneDuration": text}, "oneDuration")
            for text in [
                "1_0s",
                " 1s",
                "+1s",
                "1",
                "1.s",
                "1e1s",
                "1.0000000001s",
                "1" * 13 + "s",
                1,
            ]
        ],
        *[({"oneFieldmask": text}, "oneFieldmask") for text in ["a_b", "a,,b", "a, b", "a.", []]],
        ({"oneInt32value": "1_0"}, "oneInt32value"),
        ({"oneBytesvalue": 5}, "oneBytesvalue"),
        ({"manyBoolvalue": [None]}, "manyBoolvalue[0]"),
        ({"oneAny": {"text": "a"}}, "oneAny"),
        ({"oneAny": []}, "oneAny"),
    ],
)
def test_the_rules_and_the_schema_refuse(tree, path):
    assert problems_of(from_dict, tree, Every).keys() == {path}
    assert not SCHEMA.is_valid(tree)


@pytest.mark.parametrize(
    ("tree", "path"),
    [
        ({"oneAny": {"@type": PART_URL, "raw": "!!!!"}}, "oneAny.raw"),
        ({"oneAny": {"data": 2**53 + 1, "@type": PART_URL}}, "oneAny.data"),
        ({"oneAny": {"@type": PART_URL}}, "oneAny"),
        ({"oneAny": {"@type": DURATION_URL, "value": "1_0s"}}, "oneAny.value"),
        ({"oneAny": {"@type": DURATION_URL, "seconds": 1}}, "oneAny"),
        ({"oneAny": {"@type": "type.googleapis.com/no.Such"}}, "oneAny"),
        ({"oneDuration": "315576000001s"}, "oneDuration"),
        ({"oneFloat": 1e39}, "oneFloat"),
        ({"oneInt64": 1e18}, "oneInt64"),
        ({"oneUint32": -1}, "oneUint32"),
        ({"mapByInt32": {"01": ""}}, "mapByInt32.01"),
        ({"mapByBool": {"True": 1}}, "mapByBool.True"),
        ({"choiceString": "", "choiceInt64": 0}, ""),
        ({"oneOrder": {"sku": "a", "count": 1, "price": None, "m": 1, **PAID}}, "oneOrder.price"),
    ],
)
def test_the_rules_refuse(tree, path):
    assert problems_of(from_dict, tree, Every).keys() == {path}


def test_what_is_written_fits_the_schema():
    rng = random.Random(0)
    for _ in range(10):
        SCHEMA.validate(to_dict(random_message(rng, Every)))


def test_a_users_oneof_may_be_unset_and_required_fields_are_checked():
    assert check(Every()) == check({}, Every) == []
    assert [problem.path for problem in check(Order())] == ["sku", "m"]


def test_a_required_number_or_boolean_is_present_when_its_key_is():
    tree = {"sku": "a", "count": 0, "price": 0, "m": "GOOD", "paid": False, "total": "0"}
    order = from_dict(tree, Order, strict=True)
    assert to_json(order) == json.dumps(tree, separators=(",", ":"))
    assert to_dict(from_binary(to_binary(order), Order, strict=True)) == tree
    schema = jsonschema.Draft202012Validator(json_schema(Order))
    assert schema.is_valid(tree)
    for key in tree:
        without = {other: value for other, value in tree.items() if other != key}
        assert [(p.path, p.code) for p in check(without, Order)] == [(key, "missing_field")]
        assert not schema.is_valid(without)


@pytest.mark.parametrize(
    ("tree", "missing"),
    [
        ({"colour": "RED", "tins": 0}, []),
        ({"colour": "BLUE", "area": ""}, []),
        ({"tins": 1}, ["colour"]),
        ({"colour": "RED"}, ["tins", "area"]),
    ],
)
def test_a_required_enum_whose_zero_is_an_answer_and_a_required_oneof(tree, missing):
    assert [problem.path for problem in check(tree, Paint)] == missing
    assert jsonschema.Draft202012Validator(json_schema(Paint)).is_valid(tree) == (not missing)
    if not missing:
        packed = {"@type": "x/every.Paint", **tree}
        whole = {"oneAny": packed, "manyPaint": [tree], "mapOfPaint": {"a": tree}}
        assert to_dict(from_binary(to_binary(from_dict(whole, Every)), Every)) == whole


@pytest.mark.parametrize("packed", [Part, official.Part])
@pytest.mark.parametrize(("write", "read"), [(to_json, from_json), (to_binary, from_binary)])
def test_an_any_unpacks_into_our_class_and_the_official_one(packed, write, read):
    message = Every()
    message.one_any.Pack(packed(text="a"))
    assert read(write(message), Every) == message
    again = read(write(message), Every).one_any
    for part in (Part(), official.Part()):
        assert again.Unpack(part)
        assert part.text == "a"
    assert not any(map(again.Unpack, (official.Task(), Duration(), Order())))


def test_the_codec_takes_the_official_classes():
    tree = message_json(role="ROLE_ORACLE", metadata={"n": 1}, aura=3)
    message = from_dict(tree, official.Message, keep_unknown=True)
    assert type(message) is official.Message
    assert from_json(to_json(message), official.Message, keep_unknown=True) == message
    assert to_dict(from_binary(to_binary(message), official.Message)) == tree
    assert unknown_of(message) == {"role": "ROLE_ORACLE", "aura": 3}
    theirs, ours = json_schema(official.Task), json_schema(Task)
    assert theirs["required"] == ours["required"]
    assert theirs["properties"].items() <= ours["properties"].items()
    assert [problem.code for problem in check(official.Part(), Part)] == ["empty_oneof"]
    with pytest.raises(TypeError, match="not a Task"):
        check(message, Task)


@pytest.mark.parametrize("url", [PART_URL, OLD_PART_URL])
def test_an_any_has_the_protocols_name_on_the_wire_and_unpacks(url):
    nested = {
        "@type": "type.googleapis.com/google.protobuf.Any",
        "value": {"@type": url, "url": ""},
    }
    message = from_dict({"oneAny": {"text": "a", "@type": url}, "manyAny": [nested, {}]}, Every)
    assert to_dict(message)["oneAny"] == {"@type": PART_URL, "text": "a"}
    assert "a2a_wire" not in str(to_dict(message))
    wire = to_binary(message)
    assert b"a2a_wire" not in wire
    assert Every.FromString(wire).one_any.Unpack(official.Part())

    assert from_binary(wire, Every) == message


def test_binary_that_was_stored_with_the_private_name_opens():
    stored = Every(one_any={"type_url": OLD_PART_URL, "value": to_binary(Part(text="a"))})
    message = from_binary(stored.SerializeToString(), Every, strict=True)
    assert to_dict(message) == {"oneAny": {"@type": PART_URL, "text": "a"}}
    for part in (Part(), official.Part()):
        assert message.one_any.Unpack(part)
        assert part.text == "a"


def test_pack_writes_the_public_name_for_any_serializer():
    message = Every()
    message.one_any.Pack(Part(text="a"))
    message.many_any.add().Pack(msg=Task(id="t"), type_url_prefix="x", deterministic=True)
    message.many_any.add().Pack(Duration(seconds=1))
    urls = [packed.type_url for packed in (message.one_any, *message.many_any)]
    assert urls == [PART_URL, "x/lf.a2a.v1.Task", DURATION_URL]
    assert message.SerializeToString() == to_binary(message)
    assert json_format.MessageToDict(message.one_any) == {"@type": PART_URL, "text": "a"}


def test_what_has_no_json_form():
    message = Every(
        one_duration=Duration(seconds=1, nanos=-1), one_fieldmask=FieldMask(paths=["a_1"])
    )
    message.one_any.type_url = "x/no.Such"
    message.many_any.add(type_url=PART_URL, value=b"\xff")
    paths = {"oneDuration", "oneFieldmask", "oneAny", "manyAny[0]"}
    assert problems_of(to_dict, message, raises=EncodeError).keys() == paths
    assert Every.FromString(to_binary(message)).one_any.type_url == "x/no.Such"


def test_messages_nest_64_deep():
    tree = {}
    for _ in range(63):
        tree = {"oneSelf": tree}
    message = from_dict(tree, Every)
    assert to_dict(from_binary(to_binary(message), Every)) == tree
    assert "64 levels" in str(problems_of(from_dict, {"oneSelf": tree}, Every))
    assert "64 levels" in str(problems_of(to_dict, Every(one_self=message), raises=EncodeError))


def test_seven_anys_nest():
    packed = {}
    for _ in range(7):
        packed = {"@type": "x/google.protobuf.Any", "value": packed}
    message = from_dict({"oneAny": packed}, Every)
    assert to_dict(from_binary(to_binary(message), Every)) == {"oneAny": packed}

    deeper = {"oneAny": {"@type": "x/google.protobuf.Any", "value": packed}}
    assert "an Any counts" in str(problems_of(from_dict, deeper, Every))
    message.one_any.Pack(message.one_any)
    assert "an Any counts" in str(problems_of(to_dict, message, raises=EncodeError))


def test_a_field_mask_has_a_limit():
    assert len(from_dict({"oneFieldmask": "a," * 32767 + "a"}, Every).one_fieldmask.paths) == 32768
    assert "64 KiB" in str(problems_of(from_dict, {"oneFieldmask": "a," * 32768 + "a"}, Every))


def test_what_is_too_deep_for_the_binary_form_says_so():
    tree = {}
    for _ in range(51):
        tree = {"mapOfSelf": {"a": tree}}
    message = from_dict(tree, Every)
    assert to_dict(message) == tree
    if api_implementation.Type() != "python":  # which counts no entry as a level
        assert "100 levels" in str(problems_of(to_binary, message, raises=EncodeError))

"""What a newer peer sends: unknown members, enum names and binary fields."""

import copy
import json
import pickle
import random

import pytest
from google.protobuf.internal import api_implementation
from google.protobuf.wrappers_pb2 import BytesValue

import a2a_wire as a2a
from a2a_wire import (
    DecodeError,
    EncodeError,
    Message,
    Part,
    StreamResponse,
    Task,
    TaskState,
    TaskStatus,
    check,
    from_binary,
    from_dict,
    from_json,
    to_binary,
    to_dict,
    to_json,
    unknown_of,
    v03,
)
from a2a_wire._codec.schema.shapes import shape_of
from support.codec_paths import transcoder_alone
from support.every_type import Every
from support.generators import CLASSES, random_json, random_message, random_text, respell
from support.samples import card_json, message_json, nested, problems_of, task_json

pytestmark = pytest.mark.usefixtures("both_paths")


def keeping(tree, cls, **options):
    return from_json(json.dumps(tree), cls, keep_unknown=True, **options)


def add_unknown_members(rng, tree, shape):
    for field in shape.fields:
        if field.kind == "message" and field.json_name in tree:
            value = tree[field.json_name]
            for child in [value] if field.is_single else value if field.is_list else value.values():
                add_unknown_members(rng, child, field.shape)
    while (tree or not shape.never_only_unknown) and rng.random() < 0.4:
        tree["new" + random_text(rng)] = rng.choice([random_json(rng), 2**64 + 1, [-(10**40) - 1]])


@pytest.mark.parametrize("cls", [*CLASSES, Every], ids=lambda cls: cls.__name__)
def test_unknown_members_at_any_depth_come_back(cls):
    rng = random.Random(cls.__name__)
    for _ in range(5):
        known = random_message(rng, cls)
        tree = to_dict(known)
        add_unknown_members(rng, tree, shape_of(cls.DESCRIPTOR))
        text = respell(rng, tree)
        assert from_json(text, cls) == known
        message = from_binary(to_binary(from_json(text, cls, keep_unknown=True)), cls)
        assert json.dumps(to_dict(message), sort_keys=True) == json.dumps(tree, sort_keys=True)


def test_they_follow_the_known_fields_and_stay_through_copies():
    message = keeping({"price": 2**70 + 1, **message_json(), "a": None}, Message)
    assert to_json(message).endswith('"hi"}],"price":1180591620717411303425,"a":null}')
    for twin in (
        copy.deepcopy(message),
        pickle.loads(pickle.dumps(message)),
        Task(history=[message]).history[0],
    ):
        assert unknown_of(twin) == {"price": 2**70 + 1, "a": None}
    message.MergeFrom(keeping({"a": 1}, Message, validate=False))
    assert unknown_of(message) == {"price": 2**70 + 1, "a": 1}
    assert (
        unknown_of(message.parts[0]) == unknown_of(from_dict(card_json(a=1), a2a.AgentCard)) == {}
    )


@pytest.mark.parametrize(
    ("cls", "tree"),
    [
        (Part, {"hologram": {"frames": 3}}),
        (StreamResponse, {"weather": {"rain": 0.5}}),
        (TaskStatus, {"state": "TASK_STATE_PONDERING"}),
        (a2a.OAuthFlows, {"tokenExchange": {}}),
    ],
)
def test_a_newer_kind_is_valid_only_if_it_is_kept(cls, tree):
    assert "keep_unknown=True" in str(problems_of(from_dict, tree, cls))
    with transcoder_alone():
        assert to_dict(from_binary(to_binary(keeping(tree, cls)), cls)) == tree
    assert {problem.severity for problem in check(keeping(tree, cls))} == {"warning"}
    assert problems_of(keeping, tree, cls, strict=True)


def test_a_newer_kind_in_binary():
    newer = b"\xc2\x3e\x01x"  # a string in field 1000
    assert problems_of(from_binary, newer, Part)
    assert to_binary(from_binary(newer, Part, keep_unknown=True)) == newer


def test_keeping_excuses_nothing_else():
    assert problems_of(keeping, {"hologram": None}, Part)
    assert problems_of(keeping, {"state": "completed"}, TaskStatus)
    assert problems_of(keeping, {"oauth": ["read"]}, a2a.SecurityRequirement)
    assert unknown_of(keeping({"text": "", "a": nested(30)}, Part))
    assert "30 levels" in str(problems_of(keeping, {"text": "", "a": nested(31)}, Part))
    assert problems_of(from_json, '{"text":"","a":1e999}', Part, keep_unknown=True).keys() == {"a"}
    assert problems_of(from_dict, {"text": "", "a": b""}, Part, keep_unknown=True).keys() == {"a"}


def test_what_the_program_sets_wins():
    status = keeping({"state": "TASK_STATE_PONDERING", "why": "x"}, TaskStatus)
    status.state = TaskState.TASK_STATE_WORKING
    assert to_dict(status) == {"state": "TASK_STATE_WORKING", "why": "x"}

    part = keeping({"hologram": {}}, Part)
    part.text = "no hologram"
    assert (to_dict(part), unknown_of(part)) == ({"text": "no hologram"}, {})
    part = keeping({"text": "a", "tone": "dry"}, Part)
    part.url = "u"
    assert to_dict(part) == {"url": "u", "tone": "dry"}

    message = keeping({"choice_mood": "NEWER"}, Every)
    assert to_dict(message) == {"choiceMood": "NEWER"}
    message.choice_string = ""
    assert to_dict(message) == {"choiceString": ""}


def test_unknown_names_in_a_list_or_a_map_keep_their_places():
    tree = {"manyMood": ["GOOD", "NEWER", -1], "mapOfMood": {"a": "NEWER", "b": "BAD"}}
    message = keeping(tree, Every)
    assert (message.many_mood, dict(message.map_of_mood)) == ([1, -1], {"b": -1})
    assert to_dict(message) == tree
    message.many_mood.pop()
    message.map_of_mood["a"] = 1
    assert to_dict(message) == {"manyMood": ["GOOD"], "mapOfMood": {"a": "GOOD", "b": "BAD"}}


def test_a_history_keeps_an_unknown_role_and_nothing_else_by_default():
    task = from_dict(task_json(history=[message_json(role="ROLE_ORACLE", extra=1)]), Task)
    again = from_binary(to_binary(task), Task)
    assert to_dict(again)["history"] == [message_json(role="ROLE_ORACLE")]


def crafted(message, text):
    field = b"\xfa\xff\xff\xff\x0f" + BytesValue(value=text).SerializeToString()[1:]
    return type(message).FromString(message.SerializeToString() + field)


def test_crafted_binary_adds_no_known_key():
    text = b'{"taskId":"t","context_id":"c","role":"ROLE_AGENT","parts":[],"messageId":"x","a":1}'
    assert to_dict(crafted(Message(message_id="m"), text)) == {"messageId": "m", "a": 1}
    for name in (b'"agent"', b'"2"', b"2"):
        assert to_dict(crafted(Message(), b'{"role":%b}' % name)) == {}


@pytest.mark.parametrize(
    "text",
    [
        b"[1]",
        b'{"a":1},"b":{}',
        b'{"a":1,"a":2}',
        b'{"a":"\xff"}',
        b'{"a":1e999}',
        b'{"a":NaN}',
        json.dumps(nested(32)).encode(),
    ],
)
def test_crafted_binary_cannot_break_the_json(text):
    part = crafted(Part(text="a"), text)
    assert problems_of(to_json, part, raises=EncodeError)
    assert problems_of(unknown_of, part, raises=EncodeError)
    assert problems_of(from_binary, to_binary(part), Part)


UNKNOWN_FIELDS = [
    b"\x78\x81\x01",
    b"\x79" + b"\x80" * 8,
    b"\x7a\x02\x0a\x80",
    b"\x7b\x08\x01\x13\x14\x7c",
    b"\x7d" + b"\x80" * 4,
    b"\x3d" + b"\x80" * 4,
    b"\x82\x80\x01\x00",
]


def delimited(tag, body):
    return bytes([tag, len(body)]) + body


@pytest.mark.parametrize("unknown", UNKNOWN_FIELDS, ids=bytes.hex)
def test_unknown_binary_fields_of_every_wire_type_inside_data(unknown):
    item = delimited(0x0A, unknown + b"\x20\x01" + unknown)
    entry = delimited(0x0A, b"k") + delimited(0x12, delimited(0x32, unknown + item))
    for value, expected in [
        (unknown, None),
        (delimited(0x2A, unknown + delimited(0x0A, entry)) + unknown, {"k": [True]}),
    ]:
        assert to_dict(from_binary(delimited(0x22, value), Part)) == {"data": expected}


@pytest.mark.parametrize("unknown", UNKNOWN_FIELDS, ids=bytes.hex)
def test_an_unknown_binary_field_inside_a_maps_entry_loses_no_entry(unknown):
    entry = delimited(0x0A, b"k") + unknown + delimited(0x12, b"\x20\x01")
    part = from_binary(b"\x0a\x00" + delimited(0x2A, delimited(0x0A, entry)), Part)
    assert to_dict(part) == {"text": "", "metadata": {"k": True}}
    assert part.metadata["k"] is True

    entry = unknown + delimited(0x0A, b"o") + delimited(0x12, b"\x0a\x01a")
    requirement = from_binary(delimited(0x0A, entry), a2a.SecurityRequirement)
    assert requirement.schemes["o"].list == ["a"]


@pytest.mark.parametrize("before", [b"", b"\x10\x01"], ids=["alone", "after an unknown field"])
def test_an_entry_whose_value_has_another_wire_type_never_reads_as_null(before):
    entry = b"\x0a\x01k" + b"\x11" + bytes(8)
    struct = before + b"\x0a" + bytes([len(entry)]) + entry
    wire = b"\x0a\x01t" + b"\x2a" + bytes([len(struct)]) + struct  # a text part with metadata
    if api_implementation.Type() == "python":  # which reads the entry as one with no value
        pytest.skip("only protobuf's compiled backend sets such an entry aside")
    with pytest.raises(DecodeError) as refusal:
        from_binary(wire, Part)
    assert [(p.path, p.code) for p in refusal.value.problems] == [("metadata", "bad_map_entry")]


@pytest.mark.parametrize(
    ("cls", "tree", "twin"),
    [
        (Part, {"raw": "QQ==", "file": {"bytes": "QQ=="}}, "raw"),
        (a2a.AuthenticationInfo, {"scheme": "Basic", "schemes": ["Basic"]}, "scheme"),
        (
            a2a.SendMessageConfiguration,
            {"returnImmediately": True, "blocking": False},
            "return_immediately",
        ),
    ],
)
def test_a_kept_v03_key_goes_with_its_twin(cls, tree, twin):
    message = from_dict(tree, cls, keep_unknown=True)
    assert to_dict(message) == tree
    message.ClearField(twin)
    assert to_dict(message) == unknown_of(message) == {}


def test_translating_takes_the_field_and_not_what_was_kept_beside_it():
    sent = {"scheme": "Basic", "schemes": ["Basic"]}
    info = from_dict(sent, a2a.AuthenticationInfo, keep_unknown=True)
    info.scheme = "Bearer"
    assert v03.to_dict(info) == {"schemes": ["Bearer"]}
    part = from_dict({"url": "http://a", "file.bytes": "QQ=="}, Part, keep_unknown=True)
    assert v03.to_dict(part)["file"] == {"uri": "http://a"}


def test_a_role_kept_in_the_history_excuses_no_other_message():
    task = from_json('{"id":"t","status":{"state":2},"history":[{"role":"X"}]}', Task)
    task.artifacts.add(artifact_id="a").parts.add().MergeFromString(b"\xc0\x3e\x01")  # field 1000
    assert "empty_oneof" in [p.code for p in check(task) if p.severity == "error"]
    assert from_binary(to_binary(task), Task, keep_unknown=True) == task


def test_status_messages_that_differ_only_in_what_was_kept_are_both_remembered():
    assembler = a2a.TaskAssembler()
    for percent in (10, 90, 100):
        said = {"messageId": "m", "role": "ROLE_AGENT", "parts": [{"text": "a"}], "done": percent}
        status = {"state": "TASK_STATE_WORKING", "message": said}
        update = {"statusUpdate": {"taskId": "t", "contextId": "c", "status": status}}
        assembler.apply(from_dict(update, StreamResponse, keep_unknown=True))
    assert [unknown_of(message)["done"] for message in assembler.task.history] == [10, 90]


@pytest.mark.parametrize("ignored", ["[" * 200 + "]" * 200, "1e400", "9" * 4300], ids=len)
def test_no_ignored_value_sends_an_input_down_the_slow_path(ignored):
    with transcoder_alone():
        assert from_json(f'{{"text":"a","z":{ignored}}}', Part) == Part(text="a")


def test_an_ignored_value_has_limits_too():
    for ignored, code in [
        ("[" * 200 + "0" + "]" * 200, "too_deep"),
        ("9" * 4301, "number_too_large"),
    ]:
        with pytest.raises(DecodeError) as refusal:
            from_json(f'{{"text":"a","z":{ignored}}}', Part)
        assert refusal.value.problems[0].code == code

"""What `json_format` would get wrong, were it not for the wrapper around it."""

import enum
import json
import os
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from unittest import mock

import pytest
from google.protobuf import json_format
from google.protobuf.struct_pb2 import ListValue, Struct, Value
from google.protobuf.timestamp_pb2 import Timestamp

from a2a_wire import (
    EncodeError,
    Message,
    Part,
    check,
    from_binary,
    from_dict,
    from_json,
    json_schema,
    to_binary,
    to_dict,
    to_json,
)
from a2a_wire._codec.protojson import wrapper
from support.codec_paths import wrapper_alone
from support.every_type import Every
from support.processes import ROOT, run
from support.samples import message_json, nested, problems_of, task_json

LONG_KEY = "k" * 5000


@pytest.mark.parametrize(
    ("tree", "written"),
    [
        ({"[a.b]": 1, "late\0x": "a", "\ud7ff": 1}, {}),
        ({"oneMood": "GOOD\0x", "manyMood": ["1_0", " 1", "+1", "\u0661", "NEWER"]}, {}),
        ({"oneBytes": "+/+/\r\nQQ"}, {"oneBytes": "+/+/QQ=="}),
        ({"oneInt64": "9007199254740993e0"}, {"oneInt64": "9007199254740993"}),
        ({"oneMood": "1e0", "manyValue": None}, {"oneMood": "GOOD"}),
        ({"oneFloat": 3.4028235e38}, {"oneFloat": 3.4028235e38}),
        ({"manyNull": [None]}, {"manyNull": [None]}),
        ({"choiceString": "a", "choiceValue": None}, {"choiceString": "a"}),
        (
            {"oneTimestamp": "2026-03-01T00:30:00-01:30"},
            {"oneTimestamp": "2026-03-01T02:00:00.000Z"},
        ),
    ],
)
def test_spellings_that_parse_dict_would_misread(tree, written, both_paths):
    assert to_dict(from_dict(tree, Every, validate=False)) == written


def test_subclasses_of_jsons_types_are_read_as_those(both_paths):
    word = enum.Enum("Word", {"RED": "red"}, type=str).RED
    number = enum.IntEnum("Number", {"BIG": 2**53 + 1}).BIG
    tree = {"oneString": word, "oneStruct": {word: (word, number)}, "new": [word, number]}
    assert to_dict(from_dict(tree, Every, big_ints="string", keep_unknown=True)) == {
        "oneString": "red",
        "oneStruct": {"red": ["red", "9007199254740993"]},
        "new": ["red", 2**53 + 1],
    }


def test_parse_dict_itself_ignores_what_is_unknown():
    with wrapper_alone(), mock.patch.object(wrapper, "ParseDict") as parse:
        from_dict(message_json(role="ROLE_ORACLE", aura=3), Message, validate=False)
    assert parse.call_args.args[0] == message_json(role="ROLE_ORACLE", aura=3)
    assert parse.call_args.kwargs["ignore_unknown_fields"]


def test_parse_dict_never_sees_a_long_key_above_many_items():
    data = {LONG_KEY: [1, {LONG_KEY: {}}, {LONG_KEY: None}], "short": [[{LONG_KEY: "a"}]]}
    tree = {"oneStruct": data, "mapOfSelf": {LONG_KEY: {"manyValue": [data], "new": 1}}}
    spy = mock.patch.object(wrapper, "ParseDict", wraps=json_format.ParseDict)
    with wrapper_alone(), spy as parse:
        assert to_dict(from_dict(tree, Every, keep_unknown=True)) == tree
    assert not any(LONG_KEY in json.dumps(call.args[0]) for call in parse.call_args_list)


def test_the_deepest_data_in_the_deepest_message(both_paths):
    tree = {"oneValue": nested(30)}
    for _ in range(63):
        tree = {"oneSelf": tree}
    assert to_dict(from_dict(tree, Every)) == tree


def test_a_history_inside_an_any_keeps_its_unknown_role(both_paths):
    task = task_json(history=[message_json(role="ROLE_ORACLE")])
    tree = {"mapOfAny": {"a": {"@type": "type.googleapis.com/lf.a2a.v1.Task", **task}}}
    assert to_dict(from_dict(tree, Every)) == tree


def test_check_judges_the_rest_of_an_unwritable_message_and_leaves_it_alone(both_paths):
    message = Message(role=1, parts=[Part(data=Value(number_value=float("inf")))])
    before = to_binary(message)
    assert [problem.code for problem in check(message)] == ["not_finite", "missing_field"]
    assert to_binary(message) == before


@pytest.mark.parametrize(
    ("cls", "text"),
    [
        (Struct, '{"a":[1,null],"jsonrpc":"2.0","result":{}}'),
        (Struct, "{}"),
        (ListValue, '[1.5,"a",{}]'),
        *[(Value, text) for text in ["null", "0", "-12", "false", '""', "[]", '{"a":1}']],
        (Timestamp, '"2026-03-01T10:30:00.000Z"'),
    ],
)
def test_data_on_its_own(cls, text, both_paths):
    message = from_json(text, cls)
    assert (to_json(message), to_dict(message)) == (text, json.loads(text))
    assert from_dict(json.loads(text), cls) == from_binary(to_binary(message), cls) == message
    assert check(message) == check(text, cls) == []


def test_data_on_its_own_has_the_same_rules(both_paths):
    assert problems_of(from_json, "[1]", Struct).keys() == {""}
    assert problems_of(from_dict, {"id": 2**53 + 1}, Struct).keys() == {"id"}
    assert from_json(str(2**53 + 1), Value, big_ints="string").string_value == str(2**53 + 1)
    part = Part()
    assert (to_dict(part.metadata), to_dict(part.data)) == ({}, None)
    part.metadata["a"] = [float("nan")]
    assert problems_of(to_json, part.metadata, raises=EncodeError).keys() == {"a[0]"}
    assert json_schema(ListValue)["type"] == "array"


@pytest.mark.parametrize("read", [from_json, from_dict, from_binary, check])
def test_a_misspelt_option_is_a_type_error(read, both_paths):
    given = {from_dict: {"text": "a"}, from_binary: b"\x0a\x01a"}.get(read, '{"text":"a"}')
    with pytest.raises(TypeError, match="'keep_unkown'"):
        read(given, Part, keep_unkown=True)


@pytest.mark.parametrize(("setting", "is_allowed"), [("0", False), ("1", True), ("", True)])
def test_the_environment_switches_the_accelerator(setting, is_allowed):
    is_on = is_allowed and any((ROOT / "src").rglob(f"entry{EXTENSION_SUFFIXES[0]}"))
    code = (
        "from a2a_wire import Part; from a2a_wire._codec.protojson.codec import try_from_json;"
        'print(try_from_json(\'{"text":"a"}\', Part) is not None)'
    )
    environment = os.environ | {"A2A_WIRE_ACCELERATOR": setting}
    assert run(sys.executable, "-c", code, env=environment).strip() == str(is_on)

import json
import random

import pytest
from google.protobuf import json_format

from a2a_wire import check, from_binary, from_dict, from_json, to_binary, to_dict, to_json
from support.differential import assert_same_either_way
from support.generators import CLASSES, mutate, mutate_bytes, random_message
from support.shortcuts import shortcuts_off, shortcuts_only

every_class = pytest.mark.parametrize("cls", CLASSES, ids=lambda cls: cls.__name__)
OPTIONS = [{}, {}, {"strict": True}, {"validate": False}, {"big_ints": "string"}]


@every_class
def test_round_trips_are_lossless_and_agree_with_json_format(cls, both_paths):
    rng = random.Random(cls.__name__)
    for _ in range(8):
        message = random_message(rng, cls)
        text = to_json(message)
        assert from_json(text, cls) == message
        assert from_dict(to_dict(message), cls) == message
        assert from_binary(to_binary(message), cls) == message
        assert json.loads(text) == to_dict(message)
        assert json_format.Parse(text, cls()) == message
        assert from_json(json_format.MessageToJson(message), cls) == message
        assert (
            from_dict(json_format.MessageToDict(message, preserving_proto_field_name=True), cls)
            == message
        )


@every_class
def test_valid_messages_stay_on_the_shortcuts_with_the_wrappers_text(cls):
    rng = random.Random(cls.__name__ + "fast")
    for _ in range(6):
        message = random_message(rng, cls)
        with shortcuts_off():
            expected = to_json(message), to_json(message, timespec="milliseconds")
        with shortcuts_only():
            assert (to_json(message), to_json(message, timespec="milliseconds")) == expected
            assert from_json(expected[0], cls, strict=True) == message
            assert check(message) == []


@every_class
def test_damaged_input_gives_the_same_message_or_error_either_way(cls):
    rng = random.Random(cls.__name__ + "damage")
    for _ in range(4):
        message = random_message(rng, cls)
        for _ in range(12):
            tree, options = mutate(rng, to_dict(message)), rng.choice(OPTIONS)
            before = json.dumps(tree)
            assert_same_either_way(from_dict, tree, cls, **options)
            assert json.dumps(tree) == before
            outcome = assert_same_either_way(from_json, before, cls, **options)
            if options == {"strict": True}:
                assert check(before, cls) == (outcome if isinstance(outcome, list) else [])
            assert_same_either_way(from_json, mutate_bytes(rng, to_json(message).encode()), cls)
            assert_same_either_way(
                from_binary, mutate_bytes(rng, to_binary(message)), cls, **options
            )

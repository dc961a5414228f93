import json
import random

import pytest
from google.protobuf import json_format

from a2a_wire import Message, check, from_binary, from_dict, from_json, to_binary, to_dict, to_json
from support.codec_paths import transcoder_alone, wrapper_alone
from support.differential import OPTIONS, assert_same_either_way
from support.every_type import Every
from support.generators import CLASSES, mutate, mutate_bytes, random_message, respell

# The message with every type of field gets as many turns as ten of A2A's.
every_class = pytest.mark.parametrize(
    ("cls", "seed"),
    [pytest.param(cls, f"{cls.__name__}{at}") for at, cls in enumerate([*CLASSES, *[Every] * 10])],
    ids=lambda value: value if isinstance(value, str) else "",
)


@every_class
def test_round_trips_are_lossless_and_agree_with_json_format(cls, seed, both_paths):
    rng = random.Random(seed)
    for _ in range(8):
        message = random_message(rng, cls)
        text = to_json(message)
        assert from_json(text, cls) == message
        assert from_dict(to_dict(message), cls) == message
        assert from_binary(to_binary(message), cls) == message
        assert json.loads(text) == to_dict(message)
        # Stock protobuf knows our classes only by their prefixed names.
        for_stock = text.replace("com/lf.a2a.v1.", "com/a2a_wire.lf.a2a.v1.")
        if '"manyNull"' not in text and '"mapOfNull"' not in text:  # which it writes, but refuses
            assert to_json(json_format.Parse(for_stock, cls())) == text
        assert from_json(json_format.MessageToJson(message), cls) == message
        assert (
            from_dict(json_format.MessageToDict(message, preserving_proto_field_name=True), cls)
            == message
        )


@every_class
def test_valid_messages_need_no_wrapper_and_get_its_text(cls, seed):
    rng = random.Random(seed + "fast")
    for _ in range(6):
        message = random_message(rng, cls)
        with wrapper_alone():
            expected = to_json(message), to_json(message, timespec="milliseconds")
        with transcoder_alone():
            assert (to_json(message), to_json(message, timespec="milliseconds")) == expected
            assert from_json(expected[0], cls, strict=True) == message
            assert check(message) == []
            assert from_json(respell(rng, to_dict(message)), cls) == message
            other_spelling = json_format.MessageToDict(
                message, preserving_proto_field_name=True, use_integers_for_enums=True
            )
            assert from_dict(other_spelling, cls) == message


@every_class
def test_damaged_input_gives_the_same_message_or_error_either_way(cls, seed):
    rng = random.Random(seed + "damage")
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


def test_text_with_escapes_at_every_place_in_a_word():
    rng = random.Random(0)
    pieces = ["a", "bc", "\\n", "\\t", '\\"', "\\\\", "\\/", "é", "\\u00e9", "words with no escape"]
    for _ in range(300):
        body = "".join(rng.choices(rng.sample(pieces, 3), k=rng.choice([9, 40, 700])))
        text = f'{{"messageId":"m","role":1,"parts":[{{"url":"u"}},{{"text":"{body}"}}]}}'
        with transcoder_alone():
            message = from_json(text, Message)
            assert message.parts[1].text == json.loads(f'"{body}"')
            assert from_dict(json.loads(text), Message) == message
        at = rng.randrange(len(text))
        damaged = text[:at] + rng.choice('\n"\\x') + text[at:]
        assert_same_either_way(from_json, damaged, Message)


def test_a_long_string_in_a_dict_meets_the_same_rules():
    for part in (
        {"text": "a" * 2000 + "\ud800"},
        {"text": "a" * 2000, "url": "u"},
        {"text": "a" * 2000, "data": None, "media_type": "b" * 2000},
        {"raw": "a" * 2001},
    ):
        tree = {"messageId": "m" * 2000, "role": 1, "parts": [{"url": "u"}, part]}
        assert_same_either_way(from_dict, tree, Message)

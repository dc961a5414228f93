import json

import pytest
from a2a.types import a2a_pb2 as official
from a2a.utils.proto_utils import parse_lenient
from google.protobuf.empty_pb2 import Empty

from a2a_wire import (
    DecodeError,
    check,
    convert,
    from_binary,
    from_dict,
    from_json,
    to_binary,
    to_json,
)
from support.codec_paths import transcoder_alone
from support.samples import CASES, VALID_V1, class_of, each, payloads


def exact(tree):
    """As text, so that 3 and 3.0 differ."""
    return json.dumps(tree, sort_keys=True)


@each(CASES)
def test_case(sample, both_paths):
    arguments, options = (sample["input"], class_of(sample)), sample.get("options", {})
    if "error" in sample:
        with pytest.raises(DecodeError) as caught:
            from_json(*arguments, **options)
        assert set(sample["error"].get("paths", [])) <= {p.path for p in caught.value.problems}
        assert sample["error"].get("mentions", "") in str(caught.value)
    else:
        assert exact(json.loads(to_json(from_json(*arguments, **options)))) == exact(
            sample["output"]
        )
    if "warning" in sample:
        assert (sample["warning"], "warning") in [(p.path, p.severity) for p in check(*arguments)]


@each(VALID_V1)
def test_capture_round_trips_and_the_official_sdk_agrees(sample, both_paths):
    cls = class_of(sample)
    theirs = Empty if cls is Empty else getattr(official, sample["type"])
    for payload in payloads(sample):
        message = from_json(json.dumps(payload), cls)
        assert from_json(to_json(message), cls) == message
        assert from_binary(to_binary(message), cls) == message
        expected = parse_lenient(payload, theirs())
        assert parse_lenient(to_json(message), theirs()) == expected
        assert convert(message, theirs) == expected
        assert convert(expected, cls) == message


def test_captured_traffic_needs_no_wrapper():
    count = 0
    with transcoder_alone():
        for sample in VALID_V1:
            for payload in payloads(sample):
                message = from_dict(payload, class_of(sample))
                assert from_json(to_json(message), type(message)) == message
                assert from_binary(to_binary(message), type(message)) == message
                count += 1
    assert count == sum(len(payloads(sample)) for sample in VALID_V1) > 140

"""The limit on the number of values."""

import pytest
from google.protobuf.internal import api_implementation

from a2a_wire import Message, Part, check, from_binary, from_json, to_binary
from a2a_wire._codec.protojson.codec import COMPILED
from a2a_wire._codec.protojson.syntax import limit_json_values
from a2a_wire._codec.schema.policy import MAX_BYTES, value_limit
from a2a_wire._codec.transcoder.binary_input import count_values
from a2a_wire._codec.transcoder.entry import SWITCH
from a2a_wire._codec.transcoder.tables import table_of
from support.codec_paths import transcoder_alone
from support.every_type import Every
from support.samples import problems_of

LIMIT = 4 * 2**20
IS_FAST = COMPILED and SWITCH.is_on and api_implementation.Type() != "python"
only_compiled = pytest.mark.skipif(not IS_FAST, reason="slow in Python")


def zeros(count):
    return b'{"data":[' + b"0," * (count - 1) + b"0]}"


def test_the_limit_follows_max_bytes_down_to_a_million():
    sizes = (100, 16 * 2**20, 32 * 2**20, MAX_BYTES, 2 * MAX_BYTES)
    assert [value_limit(size) for size in sizes] == [2**20, 2**20, 2**21, LIMIT, 2 * LIMIT]


def test_a_small_max_bytes_takes_the_densest_data_that_fits():
    text = zeros(2000)
    assert len(from_json(text, Part, max_bytes=len(text)).data.list_value) == 2000


def test_a_lower_max_bytes_refuses_more_values_in_both_forms():
    over, options = 2**20 + 1, {"max_bytes": 16 * 2**20}
    assert "1048576 values" in problems_of(from_json, zeros(over), Part, **options)[""]
    assert "1048576 values" in problems_of(from_binary, b"\x2a\x00" * over, Message, **options)[""]


@only_compiled
def test_under_a_lower_max_bytes_containers_and_members_count_more():
    def rows(count):  # the part with its list counts as 4, and so does each row
        return b'{"data":[' + b",".join([b'{"a":0}'] * count) + b"]}"

    most, options = (2**20 - 4) // 4, {"max_bytes": 16 * 2**20}
    with transcoder_alone():
        assert from_binary(to_binary(from_json(rows(most), Part, **options)), Part, **options)
    limit_json_values(rows(most), options["max_bytes"])
    wire = to_binary(from_json(rows(most + 1), Part))
    assert "values" in problems_of(from_json, rows(most + 1), Part, **options)[""]
    assert "values" in problems_of(from_binary, wire, Part, **options)[""]


@only_compiled
def test_json_is_read_up_to_the_limit_and_so_is_its_binary():
    part = from_json(zeros(LIMIT - 1), Part)
    assert len(from_binary(part.SerializeToString(), Part).data.list_value) == LIMIT - 1
    assert [problem.code for problem in check(zeros(LIMIT), Part)] == ["too_many_values"]
    assert from_json(zeros(LIMIT), Part, max_bytes=2 * MAX_BYTES).HasField("data")


def test_values_are_counted_exactly_and_not_inside_strings():
    item = b'"\\\\", "\\",[{", { }, [\n],'  # four values
    text = b"[" + item * (LIMIT // 4 - 1) + b'[["a"]], 0'
    limit_json_values(text + b"]", MAX_BYTES)
    assert "raise max_bytes" in problems_of(limit_json_values, text + b",0]", MAX_BYTES)[""]


@only_compiled
def test_empty_parts_in_binary_are_refused_before_they_are_built():
    assert "values" in problems_of(from_binary, b"\x2a\x00" * (LIMIT + 1), Message)[""]


def test_large_binary_that_is_malformed():
    assert "binary form" in problems_of(from_binary, b"\xff" * (LIMIT + 1), Message)[""]


def test_binary_hides_no_values():
    def counted(wire):
        return count_values(wire, table_of(Every), 10**6, 0)

    packed = Every()
    packed.one_any.Pack(Message(parts=[Part()] * 1000))
    kept = from_json(b'{"a":' + zeros(1000) + b"}", Every, keep_unknown=True)
    in_map = Every()
    in_map.map_of_listvalue["a"].extend([1] * 1000)
    for message in (
        packed,
        kept,
        in_map,
        Every(many_sint64=[2**40] * 1000),
        Every(many_float=[1] * 1000),
        Every(many_timestamp=[{"seconds": 1, "nanos": 1}] * 1000),
    ):
        assert 1000 <= counted(message.SerializeToString()) < 1010
    assert counted(b"\x7b" + b"\x08\x00" * 1000 + b"\x7c") >= 1000


def test_commas_in_a_kept_string_are_no_values():
    kept = from_json('{"text":"a","csv":"1,2,3,[4],{5}"}', Part, keep_unknown=True)
    assert count_values(kept.SerializeToString(), table_of(Part), 100, 0) == 3


def test_faults_of_the_text_and_of_the_message_share_one_cap():
    parts = ",".join(['{"text":5,"a":1,"a":1}'] * 80)
    codes = [p.code for p in check(f'{{"parts":[{parts}]}}', Message) if p.severity == "error"]
    assert codes == ["duplicate_key"] * 80 + ["wrong_type"] * 20 + ["too_many_problems"]

"""The converters that are written here, against Python's own."""

import json
import random
import struct
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import pytest
from google.protobuf.struct_pb2 import ListValue, Value

from a2a_wire import Part, TaskStatus, data_of, from_dict, from_json, to_dict, to_json
from support.codec_paths import transcoder_alone, wrapper_alone
from support.every_type import Every
from support.generators import random_double
from support.samples import problems_of


def bits(numbers):
    return struct.pack(f"{len(numbers)}d", *numbers)


@pytest.mark.parametrize("seed", range(4))
def test_doubles_print_their_shortest_digits_and_read_back_exactly(seed):
    rng = random.Random(seed)
    numbers = [random_double(rng) for _ in range(4000)]
    part = Part(data=Value(list_value=ListValue(values=[Value(number_value=n) for n in numbers])))
    with transcoder_alone():
        text = to_json(part)
        again = from_json(text, Part)
    with wrapper_alone():
        assert to_json(part) == text
    assert bits(list(again.data.list_value)) == bits(numbers)
    assert json.loads(text, parse_float=Decimal)["data"] == [Decimal(repr(n)) for n in numbers]


@pytest.mark.parametrize("seed", range(4))
def test_any_decimal_reads_as_the_nearest_double(seed):
    rng = random.Random(seed)

    def digits():
        return "".join(rng.choices(rng.choice(["0123456789", "09", "05"]), k=rng.randint(1, 22)))

    texts = [
        f"{rng.choice(['', '-'])}{int(digits())}.{digits()}"
        + rng.choice(["", f"e{rng.randint(-345, 280)}", f"E+{rng.randint(0, 30):03}"])
        for _ in range(3000)
    ]
    with transcoder_alone():
        part = from_json('{"data":[' + ",".join(texts) + "]}", Part)
    assert bits(list(part.data.list_value)) == bits([float(text) for text in texts])


@pytest.mark.parametrize("text", ["01", "-", "1.", ".5", "1e", "1e+", "+1", "1.e2", "--1", "0x1"])
def test_numbers_that_json_forbids(text, both_paths):
    for template in ('{"oneValue":%s}', '{"oneInt32":%s}', '{"oneDouble":%s}', '{"other":%s}'):
        assert problems_of(from_json, template % text, Every)


@pytest.mark.parametrize("number", [6.02214076e23, 1e21, 1e23, -1.5e300, 2.0**63])
def test_a_double_that_a_database_spelt_out_is_read(number, both_paths):
    spelt_out = int(Decimal(repr(number)))
    assert float(data_of(from_json(f'{{"data":{spelt_out}}}', Part))) == number
    assert "would change" in problems_of(from_json, f'{{"data":{spelt_out + 1}}}', Part)["data"]


def test_timestamps_agree_with_datetime(both_paths):
    rng = random.Random(0)
    turns = [datetime(y, m, 1) for y in (2, 100, 400, 1900, 2000, 2024, 9998) for m in (1, 3)]
    moments = [turn + timedelta(seconds=step) for turn in turns for step in (-1, 0)]
    moments += [datetime(2, 1, 1) + timedelta(rng.uniform(0, 3_650_000)) for _ in range(2000)]
    for moment in moments:
        moment = moment.replace(microsecond=1, tzinfo=timezone.utc)
        local = moment.astimezone(timezone(timedelta(minutes=rng.randint(-1439, 1439))))
        status = from_dict({"state": 1, "timestamp": local.isoformat()}, TaskStatus)
        assert status.timestamp.ToDatetime(timezone.utc) == moment
        assert to_dict(status)["timestamp"] == moment.isoformat().replace("+00:00", "Z")


@pytest.mark.parametrize(
    "day", ["1900-02-29", "2026-02-29", "2026-04-31", "2026-00-10", "0000-01-01"]
)
def test_days_that_do_not_exist(day, both_paths):
    assert problems_of(from_dict, {"state": 1, "timestamp": f"{day}T00:00:00Z"}, TaskStatus)


def test_a_timestamp_with_no_zone_is_invalid_and_otherwise_utc(both_paths):
    status = {"state": "TASK_STATE_WORKING", "timestamp": "2026-03-01T10:30:00.5"}
    assert "validate=False" in problems_of(from_dict, status, TaskStatus)["timestamp"]
    read = from_dict(status, TaskStatus, validate=False, strict=True)
    assert to_dict(read)["timestamp"] == "2026-03-01T10:30:00.500Z"

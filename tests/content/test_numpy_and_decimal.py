from decimal import Decimal

import numpy as np
import pytest

from a2a_wire import EncodeError, data_part, metadata_of, to_json, user_message


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (np.int64(7), "7"),
        (np.float64(0.1), "0.1"),
        (np.float32(0.5), "0.5"),
        (np.bool_(True), "true"),
        (np.str_("a"), '"a"'),
        (np.array(3), "3"),
        (np.arange(4, dtype=np.uint8).reshape(2, 2), "[[0,1],[2,3]]"),
        (np.array([{"a": np.int8(1)}, None]), '[{"a":1},null]'),
        (np.ma.array([1, 2], mask=[False, True]), "[1,null]"),
        (np.datetime64("2026-03-01T10:30:00.000000001"), '"2026-03-01T10:30:00.000000001"'),
        (np.array(["2026-03-01"], "datetime64[D]"), '["2026-03-01"]'),
        (Decimal("19.99"), "19.99"),
        (Decimal("19.90"), "19.9"),
        (Decimal("1E+3"), "1000"),
        (Decimal("1e-7"), "1e-7"),
    ],
    ids=repr,
)
def test_a_value_arrives_as_it_was(value, text, both_paths):
    assert to_json(data_part(value)) == f'{{"data":{text}}}'
    assert to_json(data_part({"in": [value]})) == f'{{"data":{{"in":[{text}]}}}}'


@pytest.mark.parametrize(
    ("value", "code", "path"),
    [
        (np.array([1, np.nan]), "not_finite", "data[1]"),
        (np.array([2**53 + 1]), "big_int", "data[0]"),
        (np.array([1j]), "not_json_data", "data[0]"),
        (np.timedelta64(5, "ns"), "not_json_data", "data"),
        (np.array(["NaT"], "datetime64[s]"), "not_json_data", "data"),
        (np.zeros(1, [("age", int)]), "not_json_data", "data"),
        (Decimal("3.14159265358979323846"), "not_json_data", "data"),
        (Decimal("1e-400"), "not_json_data", "data"),
        (Decimal("1e999999"), "not_json_data", "data"),
        (Decimal(2**53 + 1), "big_int", "data"),
        (Decimal("NaN"), "not_finite", "data"),
    ],
    ids=repr,
)
def test_a_value_that_would_change_is_refused(value, code, path):
    with pytest.raises(EncodeError) as refusal:
        data_part(value)
    assert [(problem.code, problem.path) for problem in refusal.value.problems] == [(code, path)]


def test_metadata_takes_them_too():
    message = user_message("hi", metadata={"score": np.float64(0.25), "price": Decimal("2.50")})
    assert metadata_of(message) == {"score": 0.25, "price": 2.5}

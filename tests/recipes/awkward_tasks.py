"""Awkward tasks through the storage recipe's own code and PostgreSQL. Run `make test-recipes`."""

import json
import random
import struct
from math import isfinite
from types import SimpleNamespace

import pytest
from sqlalchemy import text
from sqlalchemy.orm import Session

import a2a_wire as a2a
from support.generators import random_message
from support.pages import PAGES

RNG = random.Random(14)
DOUBLES = [x for x in struct.unpack("2000d", RNG.randbytes(16000)) if isfinite(x)]
DATA = {
    "large numbers": [6.02214076e23, 1e21, 1e22, 1e23, 2.0**63, 2**53, -1.7976931348623157e308],
    "small numbers": [5e-324, 1e-7, 0.1, -2.2250738585072014e-308],
    "any double": DOUBLES,
    "text": ["\x00", "\\u0000", "\uffff0", "\uffff1\x00", "\u2028😀\r\n", "'; --", "%s :id", ""],
    "keys": {"": 1, "\x00": 2, "\uffff0": 3, "é": 4, "e\u0301": 5},
    "empty values": [None, {}, [], [[]], {"a": None}],
    "null": None,
}
STATUS = {"state": "TASK_STATE_WORKING", "timestamp": "2026-03-01T10:30:00.123456789Z"}
TASKS = {
    **{
        name: {"status": STATUS, "artifacts": [{"artifactId": "a", "parts": [{"data": data}]}]}
        for name, data in DATA.items()
    },
    "no state": {"status": {}},
    "no status": {},
    "bytes": {"history": [{"parts": [{"raw": "AP8A"}, {"raw": ""}, {"text": ""}]}]},
    "newer peer": {
        "status": {"state": "TASK_STATE_NAPPING"},
        "history": [{"role": "ROLE_ORACLE", "parts": [{"hologram": {"n": 2**64 + 1}}]}],
        "pricing": {"note": "\x00"},
    },
}


@pytest.fixture(scope="module")
def recipe():
    (page,) = (page for page in PAGES if page.name == "docs/recipes/sqlalchemy.md")
    names = {"__name__": __name__}
    exec(page.programs()["sample"], names)
    yield SimpleNamespace(**names)
    names["Base"].metadata.drop_all(names["engine"])
    names["engine"].dispose()


def stored_and_loaded(recipe, task):
    with Session(recipe.engine) as session, session.begin():
        session.merge(recipe.StoredTask(id="awkward", task=task))
    with Session(recipe.engine) as session:
        return session.get_one(recipe.StoredTask, "awkward").task


def test_the_column_is_jsonb(recipe):
    with recipe.engine.connect() as connection:
        assert connection.scalar(text("select pg_typeof(task)::text from tasks")) == "jsonb"


@pytest.mark.parametrize("name", TASKS)
def test_awkward_tasks(recipe, name):
    sent = json.dumps({"id": name, **TASKS[name]})
    task = a2a.from_json(sent, a2a.Task, validate=False, keep_unknown=True)
    loaded = stored_and_loaded(recipe, task)
    assert a2a.to_dict(loaded) == a2a.to_dict(task)
    assert json.loads(a2a.to_json(loaded), parse_int=float) == json.loads(sent, parse_int=float)


def test_random_tasks(recipe):
    for seed in range(200):
        task = random_message(random.Random(seed), a2a.Task)
        assert a2a.to_dict(stored_and_loaded(recipe, task)) == a2a.to_dict(task)

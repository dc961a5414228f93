import json
from pathlib import Path

import pytest
from google.protobuf.empty_pb2 import Empty

import a2a_wire
from a2a_wire import DecodeError

DATA = Path(__file__).resolve().parents[1] / "data"


def _load(name):
    return [json.loads(line) for line in (DATA / name).read_bytes().splitlines()]


CASES = _load("protojson-cases.jsonl")
CAPTURES = _load("captures.jsonl")


def captures(**wanted):
    return [c for c in CAPTURES if all(c.get(key) == value for key, value in wanted.items())]


def capture(name):
    (found,) = captures(name=name)
    return found


def each(samples):
    return pytest.mark.parametrize("sample", samples, ids=lambda sample: sample["name"])


def class_of(sample):
    return Empty if sample["type"] == "google.protobuf.Empty" else getattr(a2a_wire, sample["type"])


def payloads(sample):
    """The JSON of each message in a capture, found without the code under test."""
    bodies = [sample["body"]]
    if sample["kind"] == "stream":
        bodies = [line[5:] for line in sample["body"].split("\n") if line.startswith("data:")]
    trees = [tree for tree in map(json.loads, bodies) if "error" not in tree]
    if sample["envelope"]:
        trees = [tree.get(sample["envelope"].split(".")[1]) for tree in trees]
    return [{} if tree is None else tree for tree in trees]


VALID_V1 = [c for c in captures(version="1.0", suspect=None) if c["kind"] != "error"]


def message_json(**fields):
    return {"messageId": "m1", "role": "ROLE_USER", "parts": [{"text": "hi"}], **fields}


def task_json(state="WORKING", **fields):
    return {"id": "t1", "contextId": "c1", "status": {"state": f"TASK_STATE_{state}"}, **fields}


def card_json(**fields):
    interface = {
        "url": "https://a.example/rpc",
        "protocolBinding": "JSONRPC",
        "protocolVersion": "1.0",
    }
    return {
        "name": "Boats",
        "description": "Draws boats",
        "supportedInterfaces": [interface],
        "version": "1",
        "capabilities": {"streaming": True},
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["text/plain"],
        "skills": [{"id": "draw", "name": "Draw", "description": "Draws", "tags": ["art"]}],
        **fields,
    }


def nested(levels, leaf=1):
    for _ in range(levels):
        leaf = {"a": leaf}
    return leaf


def problems_of(function, *args, raises=DecodeError, **options):
    """The message and hint at each path of a refusal."""
    with pytest.raises(raises) as caught:
        function(*args, **options)
    return {problem.path: str(problem._replace(path="")) for problem in caught.value.problems}

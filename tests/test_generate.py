"""Runs the generator in a copy of the project, on schemas that a user has edited."""

import json
import os
import re
import shutil
import subprocess

import pytest

from support.processes import ROOT, python, run
from support.protos import V1_SCHEMA

pytestmark = pytest.mark.skipif(
    not (ROOT / ".tools/codegen").exists() and not os.environ.get("CI"),
    reason="the generator needs Python 3.10 to 3.13",
)

IMPORTS = "".join(
    f'import "google/protobuf/{name}.proto";\n'
    for name in ("any", "duration", "field_mask", "wrappers")
)
# Each field is added to GetTaskRequest.
FIELDS = {
    "string note": "n",
    "Tree tree": {"label": "a", "children": [{"label": "b", "children": [{}]}]},
    "Mood mood": "MOOD_GOOD",
    "Extra extra": {"level": -3},
    "map<string, Extra> extras": {"a": {"level": 1}, "b": {}},
    "google.protobuf.Value anything": None,
    "google.protobuf.ListValue series": [1, "a"],
    "int64 big": "-9007199254740993",
    "double ratio": 0.25,
    "repeated int32 counts": [1, -2],
    "sint32 delta": -4,
    "Tree.Leaf leaf": {"green": True},
    "string late": "a tag of two bytes",
    "uint64 huge": "18446744073709551615",
    "fixed32 fixed": 4294967295,
    "float small": 0.1,
    "repeated double odd": ["NaN", "-Infinity", 1.5],
    "repeated bytes blobs": ["aGk=", ""],
    "repeated Mood moods": ["MOOD_GOOD"],
    "repeated google.protobuf.Timestamp times": ["2026-03-01T10:30:00.000Z"],
    "repeated google.protobuf.Value values": [None, {"a": 1}],
    "map<int32, google.protobuf.Struct> numbered": {"-1": {"a": 1}, "10": {}, "9": {}},
    "map<bool, bytes> flagged": {"false": "", "true": "aGk="},
    "map<string, int64> totals": {"a": "1", "b": "2"},
    "optional google.protobuf.NullValue nothing": None,
    "google.protobuf.Duration wait": "1.500s",
    "google.protobuf.FieldMask mask": "a,bC",
    "google.protobuf.Int32Value boxed": 0,
    "google.protobuf.Empty empty": {},
    "google.protobuf.Any packed": {
        "@type": "type.googleapis.com/google.protobuf.Duration",
        "value": "2s",
    },
    ".lf.a2a.v1.Part qualified": {"raw": "aGk="},
}
TYPES = """
option java_package = "org.example.a2a";
enum Mood { MOOD_UNSPECIFIED = 0; MOOD_GOOD = 1; }
message Extra { int32 level = 1; }
message Blank {}
message Tree { string label = 1; repeated Tree children = 2; message Leaf { bool green = 1; } }
"""
SECOND = 'syntax = "proto3"; import "a2a.proto"; message Second { lf.a2a.v1.Extra extra = 1; }'
ROUND_TRIP = """
import json, sys, jsonschema, a2a_wire as w
from a2a_wire_pb.acme.second_pb2 import Second
assert w.__file__.startswith(sys.path[1])
assert w.to_json(w.from_json("{}", w.Blank)) == "{}"
assert type(w.from_json('{"extra": {"level": 1}}', Second).extra) is w.Extra
cls, values = w.GetTaskRequest, json.load(sys.stdin)
schema = jsonschema.Draft202012Validator(w.json_schema(cls))
for chosen in [values, *({key: value} for key, value in values.items())]:
    tree = {"id": "t", **chosen}
    message = w.from_binary(w.to_binary(w.from_json(json.dumps(tree), cls, strict=True)), cls)
    assert json.dumps(json.loads(w.to_json(message))) == json.dumps(tree), w.to_json(message)
    schema.validate(tree)
bad = {"id": "t", "ratio": True, "small": 1e39, "big": 1e18, "wait": 3, "numbered": {"01": {}}}
bad["boxed"] = "1_0"
assert len(w.check(bad, cls)) == 6, w.check(bad, cls)
print("ok")
"""


@pytest.fixture
def project(tmp_path):
    for name in ("proto", "codegen", "src", "generated"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("Makefile", "buf.yaml", "buf.gen.yaml"):
        shutil.copy2(ROOT / name, tmp_path)
    (tmp_path / ".tools").mkdir()
    (tmp_path / ".tools/codegen").symlink_to(ROOT / ".tools/codegen")
    shutil.copytree(ROOT / ".tools/imports", tmp_path / ".tools/imports")
    return tmp_path


def edit(project, old, new):
    schema = project / "proto/a2a.proto"
    assert old in schema.read_text()
    schema.write_text(schema.read_text().replace(old, new, 1))


def generated(root):
    files = (root / "generated/a2a_wire_pb").iterdir()
    return {path.name: path.read_text("utf-8") for path in files if path.is_file()}


def make(project, *words):
    """The tools are the checkout's own, and must not be installed again under other tests."""
    return subprocess.run(
        ["make", "--old-file=.tools/codegen/.installed", *words],
        cwd=project,
        capture_output=True,
        text=True,
    )


def test_new_messages_and_fields_of_every_type_round_trip(project):
    (project / "proto/a2a.proto").write_text(V1_SCHEMA)
    added = "".join(f"  {field} = {number};\n" for number, field in enumerate(FIELDS, 4))
    edit(project, "int32 history_length = 3;\n}", f"int32 history_length = 3;\n{added}}}")
    edit(project, 'import "', IMPORTS + 'import "')
    edit(project, "service A2AService", TYPES + "// Why this comment is here.\nservice A2AService")
    (project / "proto/acme").mkdir()
    (project / "proto/acme/second.proto").write_text(SECOND)
    assert "stale" in make(project, "check-generated").stderr

    shutil.rmtree(project / "generated")
    assert make(project, "generate").returncode == 0
    assert "Why this comment" in (project / "generated/a2a_wire_pb/a2a_pb2_grpc.pyi").read_text()
    values = json.dumps({field.split()[-1]: value for field, value in FIELDS.items()})
    path = os.pathsep.join([str(project / "src"), str(project / "generated")])
    assert python(ROUND_TRIP, input=values, env={**os.environ, "PYTHONPATH": path}) == "ok\n"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("string id = 1", "strung id = 1", '"strung" is not defined'),
        ("bool last_chunk", "bool final_chunk", "lacks: TaskArtifactUpdateEvent.last_chunk"),
    ],
)
def test_a_bad_schema_leaves_the_generated_code_alone(project, old, new, words):
    edit(project, old, new)
    result = make(project, "generate")
    assert (result.returncode, words in result.stderr) == (2, True)
    assert generated(project) == generated(ROOT)


def test_buf_writes_what_is_checked_in(project):
    shutil.rmtree(project / "generated")
    run(ROOT / ".tools/codegen/bin/buf", "generate", cwd=project)
    assert generated(project) == generated(ROOT)


@pytest.mark.parametrize("name", ["buf.yaml", "buf.gen.yaml"])
def test_bufs_files_name_the_command_that_sets_up_what_they_need(project, name):
    shutil.rmtree(project / ".tools")
    text = (project / name).read_text()
    (target,) = re.findall(r"In a fresh clone, run `make (\S+)`", text)
    needed = set(re.findall(r"\.tools/\w+", text))
    steps = run("make", "--dry-run", target, cwd=project)
    assert needed and needed <= set(re.findall(r"(?:-m venv|mkdir -p) (\S+)", steps))


def test_buf_catches_a_break_and_a_bad_name(project):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "proto"], [*identity, "commit", "-m", "schema"]):
        run("git", *command, cwd=project)
    assert make(project, "buf-breaking").returncode == 0
    edit(project, "string filename = 6", "string fileName = 6")
    assert "changed" in make(project, "buf-breaking").stdout
    assert "lower_snake_case" in make(project, "buf-lint").stdout

"""The bindings under a regenerated schema, which needs a process of its own."""

import os
import sys
from pathlib import Path

from support.processes import run
from support.protos import write_newer_schema

ADDITIONS = {
    "service A2AService {": """
        rpc Unrouted(Query) returns (Table);
        rpc Tables(Query) returns (stream Table) { option (google.api.http) = {get: "/tables"}; }
        rpc Count(Query) returns (Table) { option (google.api.http) = {get: "/tasks/count"}; }
        rpc Custom(Query) returns (Table) {
          option (google.api.http) = {custom: {kind: "HEAD" path: "/custom"}};
        }
        rpc Nested(Query) returns (Table) { option (google.api.http) = {get: "/t/{like.title}"}; }
        rpc InField(Query) returns (Table) {
          option (google.api.http) = {post: "/in" body: "like"};
        }
        rpc Upload(stream Table) returns (Table);""",
    "message StreamResponse {": "string event_id = 30;",
}
QUERY = """message Query {
  Table like = 1; repeated bool flags = 2; google.protobuf.Struct metadata = 3; int64 since = 4;
}"""


def test_new_operations_kinds_and_states_carry_through(tmp_path):
    proto = tmp_path / "newer/a2a.proto"
    write_newer_schema(proto)
    text = proto.read_text("utf-8")
    for place, addition in ADDITIONS.items():
        text = text.replace(place, f"{place} {addition}")
    proto.write_text(text + QUERY, "utf-8")
    run(sys.executable, "-m", "a2a_wire", "generate", proto, "--out", tmp_path / "gen")
    checks = Path(__file__).with_name("under_newer_schema.py")
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "gen")}
    assert run(sys.executable, checks, env=environment) == "checked\n"

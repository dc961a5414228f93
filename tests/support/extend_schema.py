"""Adds to a schema as its owner might, so that CI can show that the tests still pass afterwards.

    python tests/support/extend_schema.py COPY/proto/a2a.proto

Every message gains fields. The schema also gains states, roles, kinds of part and of event, a
message and RPCs. Each takes the next free number, as a real addition would. Many have names that
the owner might really choose. So a test that needs an unknown name or number takes an unlikely one.
"""

import re
import sys
from pathlib import Path

NEW_TYPE = "message AddedTable {\n  repeated string added_cells = 1;\n}\n"
NEW_RPCS = """
  rpc AddedCall(GetTaskRequest) returns (AddedTable) {
    option (google.api.http) = {post: "/tasks/{id=*}:added" body: "*"};
  }
  rpc DeleteTask(GetTaskRequest) returns (google.protobuf.Empty) {
    option (google.api.http) = {delete: "/tasks/{id=*}"};
  }
  rpc PauseTask(GetTaskRequest) returns (Task) {
    option (google.api.http) = {post: "/tasks/{id=*}:pause" body: "*"};
  }"""
IN_EVERY_MESSAGE = [
    *(f"string {name}" for name in ("added_text", "language", "locale", "note", "reason", "title")),
    *(f"int64 {name}" for name in ("added_count", "cost", "generation", "priority", "sequence")),
]
AT_THE_END = {
    "TaskState": [
        "// Terminal: it is over.\n  TASK_STATE_ADDED_END",
        "// Interrupted: it waits.\n  TASK_STATE_ADDED_PAUSE",
        "// Terminal: nobody came for it.\n  TASK_STATE_EXPIRED",
        "// Terminal: it took too long.\n  TASK_STATE_TIMED_OUT",
        "// Interrupted: its caller has paused it.\n  TASK_STATE_PAUSED",
        "TASK_STATE_QUEUED",
    ],
    "Role": ["ROLE_SYSTEM", "ROLE_TOOL"],
}
IN_THE_ONEOF = {
    "Part": ["added_table", "audio", "image", "table", "video"],
    "StreamResponse": ["added_event", "heartbeat", "progress"],
}


def extended(block):
    text, kind, name = block[0], block[1], block[2]
    number = max(map(int, re.findall(r"= (\d+)", text)), default=0) + 1
    for choice in IN_THE_ONEOF.get(name, []):
        member = f"    AddedTable {choice} = {number};"
        text, number = text.replace("\n  }", f"\n{member}\n  }}", 1), number + 1
    members = IN_EVERY_MESSAGE if kind == "message" else AT_THE_END.get(name, [])
    lines = (f"  {member} = {n};\n" for n, member in enumerate(members, number))
    return text.removesuffix("}") + "".join(lines) + "}"


def main(path):
    text = re.sub(r"^(message|enum) (\w+) {$.*?^}", extended, path.read_text(), flags=re.M | re.S)
    text = text.replace("service A2AService {", "service A2AService {" + NEW_RPCS) + NEW_TYPE
    assert all(name in text for name in ("added_table", "added_event", "ADDED_END", "AddedCall"))
    path.write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Adds to a schema as its owner might, so that CI can show that the tests still pass afterwards.

    python tests/support/extend_schema.py COPY/proto/a2a.proto

Every message gains two fields. The schema also gains a terminal and an interrupted state, a kind of
part and of event, a message and an RPC. Each takes the next free number, as a real addition would.
"""

import re
import sys
from pathlib import Path

NEW_TYPE = "message AddedTable {\n  repeated string added_cells = 1;\n}\n"
NEW_RPC = """
  rpc AddedCall(GetTaskRequest) returns (AddedTable) {
    option (google.api.http) = {post: "/tasks/{id=*}:added" body: "*"};
  }"""
IN_EVERY_MESSAGE = ["string added_text", "int64 added_count"]
AT_THE_END = {
    "TaskState": [
        "// Terminal: it is over.\n  TASK_STATE_ADDED_END",
        "// Interrupted: it waits.\n  TASK_STATE_ADDED_PAUSE",
    ]
}
IN_THE_ONEOF = {"Part": "AddedTable added_table", "StreamResponse": "AddedTable added_event"}


def extended(block):
    text, kind, name = block[0], block[1], block[2]
    number = max(map(int, re.findall(r"= (\d+)", text)), default=0) + 1
    if name in IN_THE_ONEOF:
        member = f"    {IN_THE_ONEOF[name]} = {number};"
        text, number = text.replace("\n  }", f"\n{member}\n  }}", 1), number + 1
    members = IN_EVERY_MESSAGE if kind == "message" else AT_THE_END.get(name, [])
    lines = (f"  {member} = {n};\n" for n, member in enumerate(members, number))
    return text.removesuffix("}") + "".join(lines) + "}"


def main(path):
    text = re.sub(r"^(message|enum) (\w+) {$.*?^}", extended, path.read_text(), flags=re.M | re.S)
    text = text.replace("service A2AService {", "service A2AService {" + NEW_RPC) + NEW_TYPE
    assert all(name in text for name in ("added_table", "added_event", "ADDED_END", "AddedCall"))
    path.write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Protos for the generator's tests: a newer A2A schema, and users' files that are hard on it."""

import os
import shutil
from itertools import cycle
from pathlib import Path

from support.processes import ROOT, run

V1_SCHEMA = (ROOT / "tests/data/a2a-1.0.proto").read_text("utf-8")

_NEW_TYPES = """
// Rows of text.
message Table { string title = 1; repeated string cells = 2; }
message Progress { int32 percent = 1; }
message HoldTaskRequest {
  string tenant = 1;
  string id = 2 [(google.api.field_behavior) = REQUIRED];
  string reason = 3;
}
"""
_ADDITIONS = {
    "message Task {": "int64 generation = 27; Progress done = 28; optional int32 left = 29;",
    "message TaskStatusUpdateEvent {": """int64 generation = 25;
      Progress done = 28; optional int32 left = 29;""",
    "message TaskArtifactUpdateEvent {": "int64 generation = 26;",
    "message GetTaskRequest {": "optional int64 current_generation = 24;",
    "message Artifact {": "repeated string labels = 23; double price = 24;",
    "message TaskPushNotificationConfig {": """map<string, string> headers = 20;
      bytes signing_secret = 21; Table client_credentials = 22; string fallback_url = 23;""",
    "TaskStatusUpdateEvent status_update = 3;": "Progress progress = 22;",
    "oneof content {": "string markdown = 20; Table table = 21;",
    "TASK_STATE_UNSPECIFIED = 0;": """TASK_STATE_HELD = 20;
      // Terminal: nobody came for it.
      TASK_STATE_EXPIRED = 21;
      // Indicates that the agent waits for payment. This is an interrupted state.
      TASK_STATE_UNPAID = 22;""",
    "service A2AService {": """rpc HoldTask(HoldTaskRequest) returns (Task) {
      option (google.api.http) = {
        post: "/tasks/{id=*}:hold"
        body: "*"
        additional_bindings: {post: "/{tenant}/tasks/{id=*}:hold" body: "*"}
      };
    }
    rpc ReplayTask(GetTaskRequest) returns (stream StreamResponse) {
      option (google.api.http) = {post: "/tasks/{id=*}:replay" body: "*"};
    }""",
}


def write_newer_schema(path):
    """A2A v1.0, with new fields, kinds of part and event, states and RPCs."""
    text = V1_SCHEMA
    for place, addition in _ADDITIONS.items():
        assert text.count(place) == 1, place
        text = text.replace(place, f"{place}\n  {addition}")
    write_files({path: text + _NEW_TYPES})


def check_newer_schema(programs, folder):
    """Generate the newer schema and an extension, with the commands in `programs`, and use them."""
    write_newer_schema(folder / "newer/a2a.proto")
    ticket = 'import "a2a.proto"; message Ticket { lf.a2a.v1.Task task = 1; }'
    write_files({"ticket.proto": ticket}, folder)
    shutil.copy(ROOT / "tests/newer_schema/checks.py", folder)
    generate = [programs / "a2a-wire", "generate", "--out", "gen"]
    run(*generate, "newer/a2a.proto", cwd=folder)
    there = {"cwd": folder, "env": {**os.environ, "PYTHONPATH": "gen"}}
    run(*generate, "ticket.proto", **there)
    run(programs / "python", "-m", "pytest", "-q", "--tb=short", "checks.py", **there)


def write_files(texts, folder="."):
    """A text that does not say otherwise is proto3."""
    for name, text in texts.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        has_syntax = "syntax =" in text or "edition =" in text
        path.write_text(text if has_syntax else f'syntax = "proto3"; {text}', "utf-8")


_STREAMS = [("", ""), ("", "stream"), ("stream", ""), ("stream", "stream")]
_ASKS = "\n".join(f"message Ask{n} {{ lf.a2a.v1.Part part = 1; }}" for n in range(50))
_RPCS = "\n".join(
    f"rpc Call{n}({sent} Ask{n}) returns ({returned} lf.a2a.v1.Task);"
    for n, (sent, returned) in zip(range(50), cycle(_STREAMS))
)

AWKWARD = {
    "big.proto": f'package big; import "a2a.proto"; {_ASKS} service Big {{ {_RPCS} }}',
    "keywords.proto": """package com.in.keywords;
        import "google/protobuf/descriptor.proto";
        message None {
          message from { enum class { pass = 0; raise = 5; } class kind = 1; }
          from import = 1;
          oneof is { string if = 2; from.class else = 3; }
        }
        message Marked { string text = 1 [(in) = "x", (also) = 1, deprecated = true]; }
        enum True { False = 0; }
        extend google.protobuf.FieldOptions { string in = 50002; int32 also = 50001; }
        service class {
          rpc import(None) returns (None.from);
          rpc async(stream None) returns (stream None);
        }""",
    "lambda/3d-models/v1.0/a.b.proto": """package folders;
        import public "keywords.proto";
        message Deep { com.in.keywords.None none = 1; com.in.keywords.True sure = 2; }
        service Folders { rpc Get(Deep) returns (com.in.keywords.None); }""",
    "shadows.proto": """package shadows;
        import "lambda/3d-models/v1.0/a.b.proto";
        import "google/protobuf/any.proto";
        message Builtins {
          int32 int = 1; string str = 2; bytes bytes = 3; bool self = 4; folders.Deep property = 5;
          repeated int32 list = 6; map<string, Builtins> dict = 7; google.protobuf.Any typing = 8;
          float float = 9; optional bool bool = 10; Builtins Builtins = 11;
          com.in.keywords.None none = 12;
        }
        message Methods {
          bool Clear = 1; string HasField = 2; Builtins ByteSize = 3;
          repeated string Extensions = 4; string a = 5; string A = 6;
          enum Kind { Name = 0; keys = 1; mro = 2; ValueType = 3; V = 4; }
          Kind kind = 7; .shadows.message how = 8;
        }
        message sys {} message int {} message Message { Message Message = 1; }
        message Status { enum Code { OK = 0; } Code Status = 1; }
        enum message { MESSAGE = 0; } enum typing { TYPING = 0; }
        service Empty {}
        service Shadows { rpc grpc(Builtins) returns (int); rpc self(sys) returns (Message); }""",
    "imports.proto": """package imports;
        import "lf/a2a/v1/a2a.proto";
        import "google/longrunning/operations.proto";
        import "google/protobuf/compiler/plugin.proto";
        import "google/protobuf/empty.proto";
        import "google/rpc/status.proto";
        import public "google/type/money.proto";
        message Imports {
          lf.a2a.v1.Part part = 1; google.longrunning.Operation operation = 2;
          google.type.Money money = 3; google.rpc.Status status = 4;
          google.protobuf.compiler.Version version = 5; map<string, lf.a2a.v1.Role> roles = 6;
        }
        service Slow {
          rpc Start(google.protobuf.Empty) returns (google.longrunning.Operation);
        }""",
    "passes_on.proto": 'import public "a2a.proto"; message Task { lf.a2a.v1.Task task = 1; }',
    "comments.proto": r'''package comments;
        // Ends in a quote: "
        message Old {
          option deprecated = true; // C:\Users\x and \N
          string text = 1 [deprecated = true]; // """ + "
          Old more = 2 [deprecated = true];
          enum Level { LOW = 0 [deprecated = true]; }
        }
        // type: ignore
        service Gone {
          option deprecated = true;
          // Matches \d+, in C:\Users
          rpc Call(Old) returns (Old) { option deprecated = true; }
        }''',
    "two.proto": """syntax = "proto2"; package two;
        message Two {
          required int32 n = 1 [default = 5];
          repeated group Row = 2 { optional bytes b = 3 [default = "'\\"\\000"]; }
          extensions 100 to 200;
          extend Two { repeated string tags = 100; }
        }
        extend Two { optional Two next = 101; }""",
    "empty.proto": "",
}
# grpcio-tools has this file only in versions that need protobuf 6.
FOR_GO = """edition = "2023"; package go;
    import "google/protobuf/go_features.proto";
    option features.(pb.go).api_level = API_OPAQUE;
    message Opaque { string name = 1; }"""

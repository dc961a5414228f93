"""`a2a-wire generate`, `a2a-wire export` and the protoc plugin, on a user's own files."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from google.protobuf.compiler.plugin_pb2 import CodeGeneratorRequest, CodeGeneratorResponse

from a2a_wire._generator.sources import compile_sources
from support.processes import ROOT, python

MONEY = "package acme.common; message Money { int64 cents = 1; }"
SEAL = 'import "google/protobuf/any.proto"; message Seal { google.protobuf.Any mark = 1; }'
INVOICE = """package acme.billing;
import "a2a.proto";
import public "acme/common/money.proto";
import "google/acme/seal.proto";
import "google/protobuf/descriptor.proto";
import "google/type/date.proto";
extend google.protobuf.FieldOptions { lf.a2a.v1.Part example = 50000; }
// What is owed.
message Invoice {
  message Line { map<string, lf.a2a.v1.Part> parts = 1; lf.a2a.v1.Role by = 2; }
  acme.common.Money total = 1;
  repeated .lf.a2a.v1.Part attachments = 2;
  repeated Line lines = 3;
  optional string note = 4 [(example) = {text: "lf.a2a.v1.Part"}];
  google.type.Date due = 5;
  Seal seal = 6;
}
// Files go to C:\\Users, and \"\"\" is no end.
service Billing { rpc Collect(Invoice) returns (stream lf.a2a.v1.Task); }
"""
USE = """
import {first}, {second}, pickle, grpc
from concurrent.futures import ThreadPoolExecutor
from {prefix}acme.billing import invoice_pb2 as pb, invoice_pb2_grpc as rpc
invoice = pb.Invoice(total=pb.Money(cents=5), attachments=[a2a_wire.text_part("a")])
assert type(invoice.attachments[0]) is type(invoice.lines.add().parts["k"]) is a2a_wire.Part
assert pickle.loads(pickle.dumps(invoice)) == invoice
invoice.seal.mark.Pack(a2a_wire.text_part("sealed"))

class Billing(rpc.BillingServicer):
    def Collect(self, request, context):
        assert request.seal.mark.Is(a2a_wire.Part.DESCRIPTOR)
        yield a2a_wire.Task(id=str(request.total.cents))

server = grpc.server(ThreadPoolExecutor(1))
rpc.add_BillingServicer_to_server(Billing(), server)
port = server.add_insecure_port("127.0.0.1:0")
server.start()
with grpc.insecure_channel(f"127.0.0.1:{{port}}", [("grpc.enable_http_proxy", 0)]) as channel:
    assert list(rpc.BillingStub(channel).Collect(invoice)) == [a2a_wire.Task(id="5")]

class Recorder:
    def unary_stream(self, path, request_serializer, **_):
        return request_serializer

assert b"googleapis.com/lf.a2a.v1.Part" in rpc.BillingStub(Recorder()).Collect(invoice)
assert r"C:\\Users" in rpc.BillingServicer.__doc__
print("ok")
"""


def write(name, body):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(f'syntax = "proto3"; {body}', "utf-8")


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in files}


@pytest.fixture
def acme(cli):
    write("my protos/acme/common/money.proto", MONEY)
    write("my protos/google/acme/seal.proto", SEAL)
    write("my protos/acme/billing/invoice.proto", INVOICE)
    return "my protos/acme/billing/invoice.proto"


def ask_plugin(files, names, parameter=""):
    request = CodeGeneratorRequest(proto_file=files, file_to_generate=names, parameter=parameter)
    command = [sys.executable, "-c", "from a2a_wire._generator.plugin import main; main()"]
    answer = subprocess.run(command, input=request.SerializeToString(), capture_output=True)
    return CodeGeneratorResponse.FromString(answer.stdout)


def test_the_classes_use_ours_wherever_they_are_imported_from(cli, acme):
    Path("app").mkdir()
    Path("app/__init__.py").touch()
    before = contents("my protos")
    assert cli("generate", acme, "--out", "app/gen").status == 0
    written = contents("app/gen")
    assert sorted(written) == [
        *(f"acme/billing/invoice_pb2{end}" for end in (".py", ".pyi", "_grpc.py", "_grpc.pyi")),
        *(f"acme/common/money_pb2{end}" for end in (".py", ".pyi")),
        *(f"google/acme/seal_pb2{end}" for end in (".py", ".pyi")),
    ]
    assert contents("my protos") == before
    assert "What is owed." in written["acme/billing/invoice_pb2.pyi"]
    assert "app.gen.acme.common" in written["acme/billing/invoice_pb2.pyi"]
    assert "/acme.billing.Billing/Collect" in written["acme/billing/invoice_pb2_grpc.py"]

    assert python(USE.format(first="a2a.types", second="a2a_wire", prefix="app.gen.")) == "ok\n"
    on_path = USE.format(first="a2a_wire", second="a2a.types", prefix="")
    assert python(on_path, cwd="app/gen") == "ok\n"

    compiled = compile_sources(["my protos"])
    response = ask_plugin(compiled.files, compiled.named, "package=app.gen")
    assert {file.name: file.content for file in response.file} == written
    assert "package=NAME" in ask_plugin(compiled.files, compiled.named, "pakage=x").error


@pytest.mark.parametrize(
    ("sources", "includes", "named"),
    [
        (["my protos/acme/billing"], [], ["acme/billing/invoice.proto"]),
        (["my protos/acme/common/money.proto"], [], ["money.proto"]),
        (["my protos/acme/common"], ["my protos/"], ["acme/common/money.proto"]),
        (["acme/common/money.proto"], ["my protos"], ["acme/common/money.proto"]),
        (
            ["my protos/acme/common/money.proto", "./my protos/acme/../acme"],
            [],
            ["acme/common/money.proto", "acme/billing/invoice.proto"],
        ),
    ],
)
def test_a_file_is_named_as_its_importers_name_it(acme, sources, includes, named):
    write("my protos/acme/.cache/junk.proto", "not a schema")
    assert compile_sources(sources, includes).named == named


def test_check_and_what_is_removed(cli):
    write("a.proto", 'import "b.proto"; message A { B b = 1; } service S {}')
    write("b.proto", "message B {}")
    assert cli("generate", "a.proto", "-o", "gen", "--check").status == 1
    assert not Path("gen").exists()
    assert "pass --package" in cli("generate", "a.proto", "-o", "gen").err
    assert "a2a_wire" not in Path("gen/a_pb2_grpc.py").read_text()
    assert cli("generate", "a.proto", "-o", "gen", "--check").status == 0

    mine = {"mine_pb2.py": "x = 1", "copy_pb2.py": Path("gen/b_pb2.py").read_text()}
    for name, text in mine.items():
        Path("gen", name).write_text(text)
    write("a.proto", "message A {}")
    assert "removed gen/a_pb2_grpc.py" in cli("generate", "a.proto", "-o", "gen").err
    assert "b_pb2.py" in contents("gen")
    cli("generate", "a.proto", "-o", "gen", "--prune")
    assert sorted(contents("gen")) == sorted(["a_pb2.py", "a_pb2.pyi", *mine])


def test_a_failed_run_leaves_the_earlier_output_whole(cli):
    write("protos/a.proto", "message A {}")
    cli("generate", "protos", "-o", "gen")
    before = contents("gen")
    write("protos/a.proto", "message A { bool changed = 1; }")
    write("protos/b.proto", 'import "a2a.proto";\nmessage B {\n  lf.a2a.v1.Prat part = 1;\n}')
    result = cli("generate", "protos", "-o", "gen")
    assert result.status == 1
    assert 'b.proto:3:3: "lf.a2a.v1.Prat" is not defined' in result.err

    write("protos/b.proto", "message B {}")
    Path("gen/b_pb2.pyi").mkdir()
    assert "Is a directory" in cli("generate", "protos", "-o", "gen").err
    assert contents("gen") == before


def test_an_exported_schema_is_still_ours(cli):
    assert cli("export", "-o", "protos").status == 0
    schema = (ROOT / "proto/a2a.proto").read_text("utf-8")
    assert contents("protos")["a2a.proto"] == schema
    assert "google/api/http.proto" in contents("protos")
    assert "nothing to generate" in cli("generate", "protos", "-o", "gen").err

    Path("protos/a2a.proto").write_text(schema + "message Newer {}", "utf-8")
    assert "--force" in cli("export", "-o", "protos").err
    Path("protos/lf").mkdir()
    Path("protos/a2a.proto").rename("protos/lf/a2a.proto")
    uses = 'import "lf/a2a.proto"; message A {{ lf.a2a.v1.{} it = 1; }}'
    write("protos/a.proto", uses.format("Newer"))
    assert "uses lf.a2a.v1.Newer" in cli("generate", "protos", "-o", "gen").err
    write("protos/a.proto", uses.format("Part"))
    cli("generate", "protos", "-o", "gen")
    assert sorted(contents("gen")) == ["a_pb2.py", "a_pb2.pyi"]

    Path("json.py").write_text("raise SystemExit('the current folder hid a module')")
    script = [Path(sys.executable).with_name("a2a-wire"), "convert", "-t", "gen.a_pb2:A"]
    result = subprocess.run(
        script, input=b'{"it": {"media_type": "a/b", "raw": "aGk"}}', capture_output=True
    )
    assert result.stdout == b'{"it":{"raw":"aGk=","mediaType":"a/b"}}\n'


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["generate", "nope.proto", "-o", "gen"], "nope.proto: No such file"),
        (["generate", ".", "-o", "gen"], "there is no .proto file"),
        (["generate", ".", "-o", os.devnull], "not a folder"),
        (["schema", "nope_pb2:A"], "PYTHONPATH"),
        (["schema", "google.protobuf.type_pb2:Feild"], "did you mean Field?"),
        (["schema", "google.protobuf.struct_pb2:Struct"], "not an A2A message"),
        (["schema", "os:system"], "there is no message type"),
    ],
)
def test_mistakes_are_named(cli, args, words):
    result = cli(*args)
    assert result.status != 0
    assert words in result.err


def test_a_comment_cannot_swallow_a_file_with_old_line_ends(cli):
    write("a.proto", "// Comment\rmessage A {}\r")
    assert "CR alone" in cli("generate", "a.proto", "-o", "gen").err


def test_a_module_that_python_could_not_import_is_refused(cli):
    write("protos/lambda/a.proto", "message A {} service S { rpc Call(A) returns (A); }")
    assert "because of the name 'lambda'" in cli("generate", "protos", "-o", "gen").err
    assert not Path("gen").exists()


def test_without_the_extra(cli, acme, monkeypatch):
    monkeypatch.setitem(sys.modules, "grpc_tools", None)
    assert "a2a-wire[codegen]" in cli("generate", acme, "-o", "gen").err
    assert cli("export", "-o", "third_party").status == 0

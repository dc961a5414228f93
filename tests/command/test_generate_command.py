"""`a2a-wire generate`, `a2a-wire export` and the protoc plugin, on a user's own files."""

import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import grpc_tools
import pytest
from google.protobuf.compiler.plugin_pb2 import CodeGeneratorRequest, CodeGeneratorResponse

from a2a_wire._codegen.sources import compile_sources
from support.processes import ROOT, python, run
from support.protos import (
    AWKWARD,
    FOR_GO,
    V1_SCHEMA,
    check_newer_schema,
    write_files,
    write_newer_schema,
)

MONEY = "package acme.common; message Money { int64 cents = 1; }"
SEAL = 'import "google/protobuf/any.proto"; message Seal { google.protobuf.Any mark = 1; }'
INVOICE = """package acme.billing;
import "a2a.proto";
import public "acme/common/money.proto";
import "google/acme/seal.proto";
import "google/protobuf/any.proto";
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
service Billing {
  rpc Collect(Invoice) returns (stream lf.a2a.v1.Task);
  rpc Stamp(google.protobuf.Any) returns (stream google.protobuf.Any);
}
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
assert b"googleapis.com/lf.a2a.v1.Part" in rpc.BillingStub(Recorder()).Stamp(invoice.seal.mark)
assert pb.Invoice.__doc__.startswith("What is owed.\\n\\ntotal: Money\\n")
assert r"C:\\Users" in rpc.BillingServicer.__doc__
print("ok")
"""
PACK_WITH_NO_OTHER_IMPORT = """
from app.gen.acme.billing.invoice_pb2 import Invoice
invoice = Invoice(attachments=[{"text": "a"}])
invoice.seal.mark.Pack(invoice.attachments[0])
print(invoice.seal.mark.type_url)
"""


def write(name, body):
    write_files({name: body})


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in files}


@pytest.fixture
def acme(cli):
    write("my protos/acme/common/money.proto", MONEY)
    write("my protos/google/acme/seal.proto", SEAL)
    write("my protos/acme/billing/invoice.proto", INVOICE)
    return "my protos/acme/billing/invoice.proto"


def ask_plugin(files, names, parameter=""):
    request = CodeGeneratorRequest(proto_file=files, file_to_generate=names, parameter=parameter)
    command = [sys.executable, "-c", "from a2a_wire._codegen.plugin import main; main()"]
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

    assert python(PACK_WITH_NO_OTHER_IMPORT) == "type.googleapis.com/lf.a2a.v1.Part\n"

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


@pytest.mark.parametrize("flags", [[], ["-Ia", "-Ib"]])
def test_two_files_of_one_name_get_advice_that_works(cli, flags):
    write_files({"a/base.proto": "message A {}", "b/base.proto": "message B {}"})
    words = [*flags, "a/base.proto", "b/base.proto", "-o", "gen"]
    result = cli("generate", *words)
    assert (result.status, "as base.proto; pass `-I .` first" in result.err) == (1, True)
    assert cli("generate", "-I", ".", *words).status == 0
    assert {"a/base_pb2.py", "b/base_pb2.py"} <= contents("gen").keys()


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
    assert "nothing to generate" in cli("generate", "protos/google", "-Iprotos", "-o", "gen").err

    Path("protos/a2a.proto").write_text(schema + "// A comment of mine.", "utf-8")
    assert "--force" in cli("export", "-o", "protos").err
    Path("protos/lf").mkdir()
    Path("protos/a2a.proto").rename("protos/lf/a2a.proto")
    write("protos/a.proto", 'import "lf/a2a.proto"; message A { lf.a2a.v1.Part it = 1; }')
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
        (["generate", ROOT / "examples/extension", "-o", "gen", "--package=a.in"], "'a.in' is not"),
        (["schema", "nope_pb2:A"], "PYTHONPATH"),
        (["schema", "google.protobuf.type_pb2:Feild"], "did you mean Field?"),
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


def test_line_ends_do_not_change_a_docstring(cli):
    write("a.proto", "\r\n// One.\r\n//\r\n// Two.\r\nmessage A {}\r\n")
    cli("generate", "a.proto", "-o", "gen")
    assert python("from gen.a_pb2 import A; print(repr(A.__doc__))") == "'One.\\n\\nTwo.'\n"


USE_AWKWARD = """
import grpc, importlib, pathlib, pickle, sys, a2a_wire
from concurrent.futures import ThreadPoolExecutor
from google.protobuf.descriptor_pb2 import DescriptorProto
from google.longrunning.operations_pb2 import Operation
sys.path.append("gen")
for path in pathlib.Path("gen").rglob("*_pb2*.py"):  # both ways, in one process
    importlib.import_module(".".join(path.with_suffix("").parts))
    importlib.import_module(".".join(path.with_suffix("").parts[1:]))

from gen import imports_pb2, keywords_pb2 as pb, keywords_pb2_grpc as rpc
from gen.lambda_._3d_models.v1._0.a.b_pb2 import DESCRIPTOR, Deep
assert DESCRIPTOR.name == "lambda/3d-models/v1.0/a.b.proto"
Deep.DESCRIPTOR.CopyToProto(deep := DescriptorProto())
assert [deep.name, *(field.name for field in deep.field)] == ["Deep", "none", "sure"]
message = imports_pb2.Imports(part=a2a_wire.text_part("a"), operation=Operation(name="n"))
assert a2a_wire.to_json(message) == '{"part":{"text":"a"},"operation":{"name":"n"}}'

class Keywords(rpc.class_Servicer):
    def import_(self, request, context):
        return getattr(request, "import")

server = grpc.server(ThreadPoolExecutor(1))
rpc.add_class_Servicer_to_server(Keywords(), server)
port = server.add_insecure_port("127.0.0.1:0")
server.start()
request = a2a_wire.from_json('{"import": {"kind": "raise"}}', pb.None_)
with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
    assert rpc.class_Stub(channel).import_(request) == pb.None_.from_(kind=5)
    by_hand = channel.unary_unary("/com.in.keywords.class/import")
    assert by_hand(request.SerializeToString()) == b"\\x08\\x05"
"""


def test_awkward_files_work(cli):
    write_files(AWKWARD, "a:b=c/protos")
    result = cli("generate", "a:b=c/protos", "-o", "gen")
    assert result.status == 0, result.err
    python(USE_AWKWARD)
    python(USE_AWKWARD, env={**os.environ, "PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": "python"})

    write("a:b=c/protos/empty.proto", "\nmassage A {}")
    error = cli("generate", "a:b=c/protos", "-o", "gen").err
    assert re.match("(a:b=c/protos/)?empty.proto:2", error)  # an older protoc gives no folder


def test_features_for_other_languages(cli):
    if not Path(*grpc_tools.__path__, "_proto/google/protobuf/go_features.proto").exists():
        pytest.skip("this grpcio-tools lacks go_features.proto")
    write("go.proto", FOR_GO)
    assert cli("generate", "go.proto", "-o", "gen", "--no-imports").status == 0
    assert python("from go_pb2 import Opaque; print(Opaque(name='n').name)", cwd="gen") == "n\n"


def test_output_that_would_not_import_is_refused(cli):
    write("a.proto", "message _descriptor {}")  # which hides one of the module's imports
    result = cli("generate", "a.proto", "-o", "gen")
    assert (result.status, "could not import a_pb2.py" in result.err) == (1, True), result.err
    assert not Path("gen").exists()


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("message DESCRIPTOR {}", "DESCRIPTOR"),
        ("message None {} message None_ {}", "None_"),
        ("enum Kind { DESCRIPTOR = 0; }", "Kind.DESCRIPTOR"),
        ("message A { string DESCRIPTOR = 1; }", "A.DESCRIPTOR"),
        ("message A { message B { bool ListFields = 1; } }", "A.B.ListFields"),
    ],
)
def test_a_name_that_the_classes_need_is_refused(cli, text, name):
    write("a.proto", text)
    result = cli("generate", "a.proto", "-o", "gen")
    assert (result.status, f"a.proto: rename {name}," in result.err) == (1, True), result.err


@pytest.mark.parametrize("name", ["grpc", "ShopStub"])
def test_a_service_that_would_hide_another_name_is_refused(cli, name):
    write("a.proto", f"service Shop {{}} service {name} {{}}")
    assert f"would define {name} twice" in cli("generate", "a.proto", "-o", "gen").err


@pytest.mark.parametrize("backend", ["upb", "python"])
def test_two_teams_may_name_their_files_alike(cli, backend):
    for team in ("red", "blue"):
        write(f"{team}/shared.proto", "package shared; message Id { string id = 1; }")
        write(f"{team}/v1/extension.proto", f"package {team}; message Own {{ int32 {team} = 1; }}")
        uses = 'import "v1/extension.proto"; import "shared.proto";'
        write(f"{team}/v1/more.proto", f"package {team}; {uses} message More {{ Own own = 1; }}")
        for name in ("shared", "v1/extension", "v1/more"):  # one at a time, as a Makefile would
            flags = ["-I", team, "-o", f"{team}_gen", f"--package={team}_gen", "--no-imports"]
            assert cli("generate", f"{name}.proto", *flags).status == 0
    code = """if True:
        from a2a_wire import from_json
        from google.protobuf.descriptor_pb2 import DescriptorProto
        import red_gen.v1.more_pb2 as red, blue_gen.v1.more_pb2 as blue
        assert from_json('{"own": {"red": 1}}', red.More).own.red == 1
        assert from_json('{"own": {"blue": 2}}', blue.More).own.blue == 2
        blue.More.DESCRIPTOR.CopyToProto(copy := DescriptorProto())
        assert copy.field[0].type_name == ".blue.Own"
    """
    python(code, env={**os.environ, "PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": backend})


def test_a_path_that_starts_with_the_package_is_not_doubled(cli):
    write(
        "proto/mycorp/protos/x.proto", 'import "mycorp/protos/v1/y.proto"; message X { Y y = 1; }'
    )
    write("proto/mycorp/protos/v1/y.proto", "message Y {}")
    cli("generate", "proto", "--out", "src/mycorp/protos", "--package", "mycorp.protos")
    written = contents("src/mycorp/protos")
    assert sorted(written) == ["v1/y_pb2.py", "v1/y_pb2.pyi", "x_pb2.py", "x_pb2.pyi"]
    assert "from mycorp.protos.v1 import y_pb2" in written["x_pb2.pyi"]
    code = "from mycorp.protos.x_pb2 import X; print(X().y.DESCRIPTOR.file.name)"
    assert python(code, cwd="src") == "mycorp/protos/v1/y.proto\n"


def test_the_versions_that_the_output_needs_are_named(cli):
    write("a.proto", "message A {}")
    assert re.search(r"needs protobuf>=[\d.]+\n", cli("generate", "a.proto", "-o", "gen").err)
    write("a.proto", "service S {}")
    assert f" and grpcio>={version('grpcio-tools')}\n" in cli("generate", "a.proto", "-o", "g").err


STATE_COMMENTS = {
    "Terminal: it ran out.": "terminal",
    "Indicates that it ran out. This is a\n// terminal state.": "terminal",
    "A terminal state": "terminal",
    "Interrupted: the agent waits for a terminal.": "interrupted",
    "It waits. This is an interrupted state.": "interrupted",
    "": "",
    "This is not a terminal state.": "",
    "Non-terminal: it goes on.": "",
    "This is a terminal state only for batch jobs.": "",
    "The work was interrupted.": "",
    "Terminal output is being collected.": "",
    "Interrupted: for good. This is a terminal state.": "",
}


def test_generating_says_how_the_library_takes_what_is_new(cli):
    states = "".join(f"\n// {text}\nS{n} = {20 + n};" for n, text in enumerate(STATE_COMMENTS))
    additions = {
        "TASK_STATE_UNSPECIFIED = 0;": f"""{states}
            BESIDE = 16; // Terminal.
            /// Terminal: in
            /// two lines.
            SLASHES = 17;
            /** Terminal: it ran out. */
            STARS = 18;
            /**
             * Terminal: it ran out.
             */
            BLOCK = 19;""",
        "message SendMessageConfiguration {": "optional int64 if_generation_match = 5;",
        "message ListTasksRequest {": "string order_by = 20;",
        "message Message {": "string language = 20;",
        "message Task {": "int64 generation = 7;",
    }
    schema = V1_SCHEMA
    for place, addition in additions.items():
        schema = schema.replace(place, place + addition)
    write("a2a.proto", schema)
    printed = cli("generate", "a2a.proto", "-o", "gen").err

    kinds = {f"S{n}": kind for n, kind in enumerate(STATE_COMMENTS.values())}
    kinds |= dict.fromkeys(["BESIDE", "SLASHES", "STARS", "BLOCK"], "terminal")
    taken = re.findall(r"^(\w+) is a new state: it counts as (\w+)", printed, re.M)
    unclear = re.findall(r"^warning: (\w+) is a new state", printed, re.M)
    assert dict(taken) | dict.fromkeys(unclear, "") == kinds
    assert re.findall(r"warning: (\S+) is new, and the built-in server", printed) == [
        "SendMessageConfiguration.if_generation_match",
        "ListTasksRequest.order_by",
    ]


def test_a_newer_schema_carries_through(tmp_path):
    check_newer_schema(Path(sys.executable).parent, tmp_path)


@pytest.mark.parametrize("sources", [["newer/a2a.proto", "a.proto"], ["."]])
def test_a_newer_schema_in_a_folder_below_its_extension_is_the_one_imported(cli, sources):
    write_newer_schema("newer/a2a.proto")
    write("a.proto", 'import "a2a.proto"; message A { lf.a2a.v1.Task task = 1; }')
    assert cli("generate", *sources, "-o", "gen").status == 0
    code = "from gen.a_pb2 import A; print(A(task={'generation': 7}).task.generation)"
    assert python(code, env={**os.environ, "PYTHONPATH": "gen"}) == "7\n"


def test_an_extension_never_loses_a_newer_schemas_fields(cli):
    write_newer_schema("protos/a2a.proto")
    write("protos/a.proto", 'import "lf/a2a/v1/a2a.proto"; message A { lf.a2a.v1.Task task = 1; }')
    refusal = cli("generate", "protos/a.proto", "-o", "gen")
    assert (refusal.status, "A2AService.HoldTask" in refusal.err) == (1, True)

    assert cli("generate", "protos", "-o", "gen").status == 0
    code = "from gen.a_pb2 import A; print(A(task={'generation': 7}).task.generation)"
    assert python(code, env={**os.environ, "PYTHONPATH": "gen"}) == "7\n"
    without = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "generated for a newer A2A schema" in without.stderr

    # Neither a run that finds the output among its sources, nor one that prunes, harms the schema.
    before = contents("gen/a2a_wire_pb")
    shutil.rmtree("protos")
    write("b.proto", "message B {}")
    assert "removed gen/a_pb2.py" in cli("generate", ".", "-o", "gen", "--prune").err
    assert contents("gen/a2a_wire_pb") == before


def test_a_schema_may_have_another_name_and_files_of_its_own(cli):
    schema = V1_SCHEMA.replace("message Task {", 'import "more/x.proto"; message Task { X x = 20;')
    write("draft/a2a-next.proto", schema.replace("string icon_url", "string logo_url"))
    write("draft/more/x.proto", "package lf.a2a.v1; message X { int32 n = 1; }")
    assert "may use what the schema lacks" in cli("generate", "draft/a2a-next.proto", "-ogen").err

    there = {"env": {**os.environ, "PYTHONPATH": "gen"}}
    code = "import a2a.types, a2a_wire as w; print(w.to_json(w.Task(x=w.X(n=1))))"
    assert python(code, **there) == '{"x":{"n":1}}\n'
    run(sys.executable, "-m", "a2a_wire", "export", "-o", "out", **there)
    assert {"a2a.proto", "more/x.proto", "google/api/http.proto"} <= contents("out").keys()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("bool last_chunk", "bool final_chunk", "lacks: TaskArtifactUpdateEvent.last_chunk"),
        ("rpc CancelTask", "rpc StopTask", "could not import a2a_wire/"),
    ],
)
def test_a_schema_that_the_library_cannot_run_on_is_refused(cli, old, new, words):
    write("a2a.proto", V1_SCHEMA.replace(old, new))
    result = cli("generate", "a2a.proto", "-o", "gen")
    assert (result.status, words in result.err) == (1, True), result.err
    assert not Path("gen").exists()


def test_without_the_extra(cli, acme, monkeypatch):
    monkeypatch.setitem(sys.modules, "grpc_tools", None)
    assert "a2a-wire[codegen]" in cli("generate", acme, "-o", "gen").err
    assert cli("export", "-o", "third_party").status == 0

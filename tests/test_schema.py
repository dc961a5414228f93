import pydoc
import re
import rlcompleter

import pytest
from a2a.types import a2a_pb2 as official
from google.protobuf import json_format
from google.protobuf.descriptor_pb2 import FileDescriptorProto

import a2a_wire
from a2a_wire._codegen import renaming
from a2a_wire._codegen.sources import compile_sources
from a2a_wire_pb import a2a_pb2
from support.processes import ROOT, python


def definitions(file):
    """The text of each field, enum value and RPC, by its name."""
    found = {}
    for holder in (*file.message_type, *file.enum_type, *file.service):
        for name, member in renaming.definitions(holder, "field", "value", "method"):
            if hasattr(member, "json_name"):  # compilers differ in whether they spell it out
                default = re.sub("_(.)", lambda match: match[1].upper(), member.name)
                member.json_name = member.json_name or default
            if getattr(member, "proto3_optional", False):  # an added oneof would renumber it
                member.ClearField("oneof_index")
            text = json_format.MessageToJson(member, sort_keys=True)
            found[f"{holder.name}.{name}"] = text.replace(".a2a_wire.lf.", ".lf.")
    return found


def definitions_in(module):
    return definitions(FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb))


def test_the_schema_has_all_of_the_official_descriptor():
    ours, theirs = definitions_in(a2a_pb2), definitions_in(official)
    assert {name: ours.get(name) for name in theirs} == theirs
    assert "REQUIRED" in ours["Task.id"]
    assert "/{tenant}/message:send" in ours["A2AService.SendMessage"]


def test_the_schema_that_tests_add_to_is_the_official_one():
    files = compile_sources([ROOT / "tests/data/a2a-1.0.proto"]).files
    assert definitions(files[-1]) == definitions_in(official)


def test_help_shows_each_field_with_its_comment():
    text = pydoc.render_doc(a2a_wire.Artifact, renderer=pydoc.plaintext)
    schema = (ROOT / "proto/a2a.proto").read_text("utf-8")
    on_message, on_field = re.search(
        r"// (.*)\nmessage Artifact {(?s:.*?)// (.*)\n +repeated Part parts", schema
    ).groups()
    assert on_message in text
    assert on_field in text.partition("parts: repeated Part (required)")[2].partition("metadata")[0]
    assert "text: string (in oneof content)" in a2a_wire.Part.__doc__
    assert "schemes: map<string, StringList>" in a2a_wire.SecurityRequirement.__doc__
    assert "TASK_STATE_COMPLETED = 3\n    " in a2a_wire.TaskState.__doc__
    for name, message in a2a_pb2.DESCRIPTOR.message_types_by_name.items():
        listed = re.findall(r"^(\w+): ", getattr(a2a_pb2, name).__doc__, re.M)
        assert set(listed) >= set(message.fields_by_name)


def test_a_repl_completes_an_enums_values():
    completer = rlcompleter.Completer({"TaskState": a2a_wire.TaskState})
    offered = completer.attr_matches("TaskState.TASK_")
    assert sorted(offered) == sorted(f"TaskState.{name}" for name, _ in a2a_wire.TaskState.items())


@pytest.mark.parametrize("order", ["a2a_wire, a2a.types", "a2a.types, a2a_wire"])
def test_imports_beside_the_official_sdk(order):
    code = f"import {order}; print(a2a_wire.convert(a2a.types.Part(text='a'), a2a_wire.Part).text)"
    assert python(code) == "a\n"


def test_the_official_classes_go_through_the_codec_too():
    assert a2a_wire.to_json(a2a_wire.from_json('{"data": 3.0}', official.Part)) == '{"data":3}'

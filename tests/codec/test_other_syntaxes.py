"""A file in proto2 or in editions: what it adds is supported, or refused in our own words."""

from functools import cache

import pytest
from google.protobuf import descriptor_pool, text_format
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.internal import api_implementation
from google.protobuf.message_factory import GetMessageClass

from a2a_wire import DecodeError, EncodeError, check, from_binary, from_json, to_binary, to_json
from support.codec_paths import transcoder_alone
from support.samples import problems_of

pytestmark = pytest.mark.usefixtures("both_paths")


@cache
def load(text):
    file = text_format.Parse(text, FileDescriptorProto())
    return descriptor_pool.Default().AddSerializedFile(file.SerializeToString())


OLD = load("""
    name: "old.proto" package: "old" syntax: "proto2"
    enum_type { name: "Size" value { name: "SMALL" number: 1 } }
    message_type {
      name: "Box"
      field { name: "label" number: 1 type: TYPE_STRING label: LABEL_REQUIRED }
      field { name: "size" number: 2 type: TYPE_ENUM type_name: "Size" label: LABEL_OPTIONAL }
      extension_range { start: 100 end: 200 }
    }
    extension { name: "note" number: 100 type: TYPE_STRING label: LABEL_OPTIONAL extendee: "Box" }
""")
NEW = """
    name: "NAME.proto" package: "NAME" syntax: "editions" edition: EDITION_2023
    message_type {
      name: "Box"
      field { name: "label" number: 1 type: TYPE_STRING label: LABEL_OPTIONAL OPTIONS }
      field { name: "count" number: 2 type: TYPE_INT32 label: LABEL_OPTIONAL }
    }
"""
OldBox = GetMessageClass(OLD.message_types_by_name["Box"])


def new_box(name, options=""):
    file = load(NEW.replace("NAME", name).replace("OPTIONS", options))
    return GetMessageClass(file.message_types_by_name["Box"])


NewBox = new_box("new")
UncheckedBox = new_box("unchecked", "options { features { utf8_validation: NONE } }")


def test_an_edition_takes_the_transcoder_and_keeps_presence():
    with transcoder_alone():
        assert to_json(from_json('{"label":"","count":0}', NewBox)) == '{"label":"","count":0}'


def test_a_required_field_is_validated():
    assert [problem.code for problem in check("{}", OldBox)] == ["missing_field"]
    assert to_binary(from_json("{}", OldBox, validate=False)) == b""


def test_a_closed_enum_takes_no_other_number():
    assert from_json('{"label":"a","size":1}', OldBox).size == 1
    assert "closed enum" in problems_of(from_json, '{"label":"a","size":9}', OldBox)["size"]


def test_an_extension_is_never_dropped_in_silence():
    box = OldBox(label="a")
    box.Extensions[OLD.extensions_by_name["note"]] = "fragile"
    assert "extension" in str(problems_of(to_json, box, raises=EncodeError))
    assert from_binary(to_binary(box), OldBox, validate=False) == box


@pytest.mark.parametrize("cls", [OldBox, NewBox, UncheckedBox])
def test_a_string_that_is_not_utf8_is_refused(cls):
    for read, data in [(from_json, b'{"label":"\xff"}'), (from_binary, b"\x0a\x01\xff")]:
        with pytest.raises(DecodeError):
            read(data, cls)
    if cls is not NewBox and api_implementation.Type() != "python":  # which checks every string
        unchecked = cls.FromString(b"\x0a\x01\xff")
        assert "UTF-8" in problems_of(to_json, unchecked, raises=EncodeError)["label"]


def test_an_enums_value_may_have_its_own_name_in_json():
    option = pytest.importorskip("google.protobuf.json_enumvalue_options_pb2")
    file = load(f"""
        name: "sky.proto" package: "sky" syntax: "proto3" dependency: "{option.DESCRIPTOR.name}"
        enum_type {{
          name: "Sky"
          value {{ name: "CLEAR" number: 0 }}
          value {{ name: "GREY" number: 1 options {{ [pb.enumvalue.json] {{ string: "a-b" }} }} }}
        }}
        message_type {{
          name: "Day"
          field {{ name: "sky" number: 1 type: TYPE_ENUM type_name: "Sky" label: LABEL_OPTIONAL }}
        }}
    """)
    day = GetMessageClass(file.message_types_by_name["Day"])
    for name in ("GREY", "a-b"):
        assert to_json(from_json(f'{{"sky":"{name}"}}', day, strict=True)) == '{"sky":"a-b"}'

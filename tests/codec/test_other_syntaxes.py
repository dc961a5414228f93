"""A file in proto2 or in editions: what it adds is supported, or refused in our own words."""

import json
from functools import cache
from itertools import count
from uuid import uuid4

import pytest
from google.protobuf import descriptor_pool, json_format, runtime_version, text_format
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.internal import api_implementation
from google.protobuf.message_factory import GetMessageClass, GetMessageClassesForFiles
from google.protobuf.wrappers_pb2 import BytesValue

from a2a_wire import (
    DecodeError,
    EncodeError,
    check,
    from_binary,
    from_dict,
    from_json,
    to_binary,
    to_dict,
    to_json,
)
from support.codec_paths import transcoder_alone
from support.samples import problems_of

pytestmark = pytest.mark.usefixtures("both_paths")


@cache
def load(text):
    file = text_format.Parse(text, FileDescriptorProto())
    return descriptor_pool.Default().AddSerializedFile(file.SerializeToString())


OLD = load("""
    name: "old.proto" package: "old" syntax: "proto2" dependency: "google/protobuf/any.proto"
    enum_type { name: "Size" value { name: "SMALL" number: 1 } }
    message_type {
      name: "Box"
      field { name: "label" number: 1 type: TYPE_STRING label: LABEL_REQUIRED }
      field { name: "size" number: 2 type: TYPE_ENUM type_name: "Size" label: LABEL_OPTIONAL }
      extension_range { start: 100 end: 200 }
    }
    extension { name: "note" number: 100 type: TYPE_STRING label: LABEL_OPTIONAL extendee: "Box" }
    extension { name: "depth" number: 101 type: TYPE_INT64 label: LABEL_OPTIONAL extendee: "Box" }
    extension { name: "tags" number: 102 type: TYPE_INT32 label: LABEL_REPEATED extendee: "Box" }
    extension {
      name: "inner" number: 103 type: TYPE_MESSAGE type_name: ".old.Box"
      label: LABEL_OPTIONAL extendee: "Box"
    }
    extension {
      name: "fit" number: 104 type: TYPE_ENUM type_name: ".old.Size"
      label: LABEL_OPTIONAL extendee: "Box"
    }
    extension {
      name: "content" number: 105 type: TYPE_MESSAGE type_name: ".google.protobuf.Any"
      label: LABEL_OPTIONAL extendee: "Box"
    }
    message_type { name: "Lid" extension_range { start: 1 end: 2 } }
    extension { name: "colour" number: 1 type: TYPE_STRING label: LABEL_OPTIONAL extendee: "Lid" }
""")
NEW = """
    name: "NAME.proto" package: "NAME" syntax: "editions" edition: EDITION_2023
    message_type {
      name: "Box"
      field { name: "label" number: 1 type: TYPE_STRING label: LABEL_OPTIONAL OPTIONS }
      field { name: "count" number: 2 type: TYPE_INT32 label: LABEL_OPTIONAL }
    }
"""
OldBox = GetMessageClassesForFiles([OLD.name], OLD.pool)["old.Box"]
FREE_NUMBERS = count(150)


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


def test_registered_extensions_are_read_and_written():
    tree = {
        "label": "a",
        "[old.note]": "fragile",
        "[old.depth]": "7",
        "[old.inner]": {"label": "b", "[old.fit]": "SMALL"},
        "[old.content]": {"@type": "x/old.Box", "label": "c", "[old.depth]": "1"},
    }
    box = from_json(json.dumps(tree), OldBox, strict=True, keep_unknown=True)
    assert box.Extensions[OLD.extensions_by_name["depth"]] == 7
    assert box == json_format.ParseDict(tree, OldBox())
    assert list(to_dict(box).items()) == list(tree.items())
    assert from_binary(to_binary(box), OldBox, strict=True) == box


def test_an_extension_is_judged_as_a_field_is():
    tree = {"label": "a", "[old.depth]": "1_0", "[old.inner]": {}, "[old.fit]": "HUGE"}
    assert [problem.code for problem in check(tree, OldBox)] == [
        "wrong_type",
        "missing_field",
        "unknown_enum",
    ]
    box = OldBox(label="a")
    box.Extensions[OLD.extensions_by_name["content"]].type_url = "x/no.Such"
    assert problems_of(to_json, box, raises=EncodeError).keys() == {'["[old.content]"]'}


@pytest.mark.parametrize("key", ["[old.none]", "[old.note\0]", "[]", "[old.Box]", "[old.colour]"])
def test_what_names_no_extension_of_the_message_is_an_unknown_field(key):
    tree = {"label": "a", key: "b"}
    assert [problem.code for problem in check(tree, OldBox)] == ["unknown_field"]
    assert to_dict(from_dict(tree, OldBox)) == {"label": "a"}
    assert to_dict(from_dict(tree, OldBox, keep_unknown=True)) == tree


def test_an_extension_keeps_an_unknown_enum_name_until_it_is_set():
    tree = {"label": "a", "[old.fit]": "HUGE"}
    box = from_dict(tree, OldBox, keep_unknown=True)
    assert to_dict(box) == tree
    box.Extensions[OLD.extensions_by_name["fit"]] = 1
    assert to_dict(box)["[old.fit]"] == "SMALL"


def test_an_extension_may_be_registered_after_its_message_was_used():
    name = f"late{uuid4().hex}"
    tree = {"label": "a", f"[{name}.weight]": 3}
    kept = from_dict(tree, OldBox, keep_unknown=True)
    file = load(f"""
        name: "{name}.proto" package: "{name}" dependency: "old.proto"
        extension {{
          name: "weight" number: {next(FREE_NUMBERS)} type: TYPE_INT32 extendee: ".old.Box"
          label: LABEL_OPTIONAL
        }}
    """)
    GetMessageClassesForFiles([file.name], file.pool)
    assert from_dict(tree, OldBox).Extensions[file.extensions_by_name["weight"]] == 3
    assert to_dict(kept) == tree


@pytest.mark.parametrize("is_nested", [False, True])
def test_the_values_in_extensions_count_towards_the_limit(is_nested):
    count = 2**20 + 1
    wire = b"\xb2\x06" + BytesValue(value=bytes(count)).SerializeToString()[1:]  # tags, packed
    if is_nested:
        wire = b"\xba\x06" + BytesValue(value=wire).SerializeToString()[1:]  # inner
    refusal = problems_of(from_binary, wire, OldBox, max_bytes=2**21)
    assert "1048576 values" in refusal[""]


def test_a_repeated_extension_is_converted_if_protobuf_can_do_that():
    tree, box = {"label": "a", "[old.tags]": [1, 2]}, OldBox(label="a")
    box.Extensions[OLD.extensions_by_name["tags"]].extend([1, 2])
    if (runtime_version.MAJOR, runtime_version.MINOR) >= (6, 33):
        assert from_dict(tree, OldBox) == from_binary(to_binary(box), OldBox) == box
        assert to_dict(box) == tree
    else:
        assert "repeated extension" in str(problems_of(from_dict, tree, OldBox))
        assert "repeated extension" in str(problems_of(to_dict, box, raises=EncodeError))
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

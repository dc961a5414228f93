import pytest
from a2a.types import a2a_pb2 as official
from google.protobuf.descriptor_pb2 import FileDescriptorProto

import a2a_wire
from a2a_wire_pb import a2a_pb2
from support.processes import python


def definitions(module):
    file = FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
    for message in file.message_type:  # protoc leaves out the JSON names that buf spells out
        descriptor = module.DESCRIPTOR.message_types_by_name[message.name]
        for proto, live in zip(
            [message, *message.nested_type], [descriptor, *descriptor.nested_types], strict=True
        ):
            for field in proto.field:
                field.json_name = live.fields_by_name[field.name].json_name
    items = [*file.message_type, *file.enum_type, *file.service]
    return {item.name: str(item).replace(".a2a_wire.lf.", ".lf.") for item in items}


def test_the_schema_equals_the_official_descriptor():
    ours = definitions(a2a_pb2)
    assert ours == definitions(official)
    assert len(ours) == 44 + 2 + 1
    assert "REQUIRED" in ours["Task"]
    assert "/{tenant}/message:send" in ours["A2AService"]


@pytest.mark.parametrize("order", ["a2a_wire, a2a.types", "a2a.types, a2a_wire"])
def test_imports_beside_the_official_sdk(order):
    code = f"import {order}; print(a2a_wire.convert(a2a.types.Part(text='a'), a2a_wire.Part).text)"
    assert python(code) == "a\n"


def test_the_official_classes_go_through_the_codec_too():
    assert a2a_wire.to_json(a2a_wire.from_json('{"data": 3.0}', official.Part)) == '{"data":3}'

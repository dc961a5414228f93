"""A user's message with a field of every type: alone, in a list, in a map and in a oneof.

It has more fields than a machine word has bits, numbers up to the highest that we leave free, a
declared order that is not the numbers', and it contains itself.
"""

from google.api import field_behavior_pb2
from google.protobuf import (
    any_pb2,
    descriptor_pool,
    duration_pb2,
    empty_pb2,
    field_mask_pb2,
    struct_pb2,
    timestamp_pb2,
    wrappers_pb2,
)
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as F
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message_factory import GetMessageClass

from a2a_wire_pb import a2a_pb2

KEYS = "int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64 bool string"
WELL_KNOWN = (
    "Any Duration Empty FieldMask ListValue Struct Timestamp Value BoolValue BytesValue "
    "DoubleValue FloatValue Int32Value Int64Value StringValue UInt32Value UInt64Value"
)
TYPES = {
    **{name: (getattr(F, f"TYPE_{name.upper()}"), None) for name in KEYS.split()},
    **{name: (getattr(F, f"TYPE_{name.upper()}"), None) for name in ("double", "float", "bytes")},
    **{name.lower(): (F.TYPE_MESSAGE, f".google.protobuf.{name}") for name in WELL_KNOWN.split()},
    "mood": (F.TYPE_ENUM, ".every.Mood"),
    "null": (F.TYPE_ENUM, ".google.protobuf.NullValue"),
    "part": (F.TYPE_MESSAGE, f".{a2a_pb2.Part.DESCRIPTOR.full_name}"),
    "order": (F.TYPE_MESSAGE, ".every.Order"),
    "paint": (F.TYPE_MESSAGE, ".every.Paint"),
    "self": (F.TYPE_MESSAGE, ".every.Every"),
}
IMPORTS = [
    a2a_pb2, any_pb2, duration_pb2, empty_pb2, field_mask_pb2, struct_pb2, timestamp_pb2,
    wrappers_pb2, field_behavior_pb2,
]  # fmt: skip


def _add(message, name, kind, number=None, label=F.LABEL_OPTIONAL, **more):
    number = number or len(message.field) + 1
    type_, type_name = TYPES[kind] if isinstance(kind, str) else kind
    return message.field.add(
        name=name, number=number, type=type_, type_name=type_name, label=label, **more
    )


def _add_map(message, name, key, value):
    entry = message.nested_type.add(name=name.title().replace("_", "") + "Entry")
    entry.options.map_entry = True
    _add(entry, "key", key)
    _add(entry, "value", value)
    _add(message, name, (F.TYPE_MESSAGE, f".every.Every.{entry.name}"), label=F.LABEL_REPEATED)


def _file():
    file = FileDescriptorProto(name="every.proto", package="every", syntax="proto3")
    file.dependency.extend(module.DESCRIPTOR.name for module in IMPORTS)
    mood = file.enum_type.add(name="Mood")
    mood.options.allow_alias = True
    for name, number in [("MOOD_UNSPECIFIED", 0), ("GOOD", 1), ("FINE", 1), ("BAD", -1)]:
        mood.value.add(name=name, number=number)

    order = file.message_type.add(name="Order")
    kinds = {"sku": "string", "count": "uint32", "price": "float", "m": "mood"}
    for name, kind in (kinds | {"paid": "bool", "total": "int64"}).items():
        options = _add(order, name, kind).options
        options.Extensions[field_behavior_pb2.field_behavior].append(field_behavior_pb2.REQUIRED)

    colour = file.enum_type.add(name="Colour")
    for number, name in enumerate(["RED", "BLUE"]):
        colour.value.add(name=name, number=number)
    paint = file.message_type.add(name="Paint")
    paint.oneof_decl.add(name="amount")
    for field in (
        _add(paint, "colour", (F.TYPE_ENUM, ".every.Colour")),
        _add(paint, "tins", "int32", oneof_index=0),
        _add(paint, "area", "string", oneof_index=0),
    ):
        field.options.Extensions[field_behavior_pb2.field_behavior].append(
            field_behavior_pb2.REQUIRED
        )

    every = file.message_type.add(name="Every")
    every.oneof_decl.add(name="choice")
    _add(every, "late", "string", number=2**29 - 3)
    _add(every, "renamed", "int32", number=2048, json_name='a "name"')
    for kind in TYPES:
        _add(every, f"one_{kind}", kind)
        _add(every, f"many_{kind}", kind, label=F.LABEL_REPEATED)
        _add_map(every, f"map_of_{kind}", "string", kind)
    for kind in KEYS.split():
        _add_map(every, f"map_by_{kind}", kind, "mood" if kind == "bool" else "bytes")
    for kind in ("string", "int64", "mood", "null", "value", "duration", "self"):
        _add(every, f"choice_{kind}", kind, oneof_index=0)
    _add(every, "unpacked", "sint32", label=F.LABEL_REPEATED).options.packed = False
    for index, kind in enumerate(("int32", "string", "mood"), 1):
        every.oneof_decl.add(name=f"_maybe_{kind}")
        _add(every, f"maybe_{kind}", kind, oneof_index=index, proto3_optional=True)
    return file


_types = descriptor_pool.Default().AddSerializedFile(_file().SerializeToString())
Every = GetMessageClass(_types.message_types_by_name["Every"])
Order = GetMessageClass(_types.message_types_by_name["Order"])
Paint = GetMessageClass(_types.message_types_by_name["Paint"])

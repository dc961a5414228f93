"""Seeded random messages, built with stock protobuf alone, and random damage to their JSON."""

import copy
import json
import math
import struct

from google.api import field_behavior_pb2
from google.protobuf.any_pb2 import Any
from google.protobuf.duration_pb2 import Duration
from google.protobuf.field_mask_pb2 import FieldMask
from google.protobuf.struct_pb2 import ListValue, Struct, Value
from google.protobuf.timestamp_pb2 import Timestamp
from google.protobuf.wrappers_pb2 import Int64Value

import a2a_wire_pb

CLASSES = [cls for cls in vars(a2a_wire_pb).values() if isinstance(cls, type)]
NUMBERS = [0, 1, -7, 0.5, -0.0, 1e-7, 5e-324, 2**53, -(2**53), 2.0**63, 1.5e17, 1e21, 1.7e308]
JUNK = [
    None, True, False, 0, -1, 3, 101, 3.7, 2**31, 2**53 + 1, 10**400, float("nan"), float("inf"),
    "", "5", "1_0", "x", "user", "completed", "unknown", "ROLE_USER", "ROLE_UNSPECIFIED", "aGk",
    "TASK_STATE_CANCELLED", "\ud800", "2026-03-01T10:30:00+01:00", "2026-02-30T10:30:00Z",
    "2026-03-01T10:30:00", "1e2", "-0", "NaN", "1.5s", "a,bC", "NEWER", ["GOOD", "NEWER"], 1e-50,
    {"a": "NEWER", "b": 1}, {"@type": "x/google.protobuf.Empty"}, 10**22, 1e39, 7.0, "-_8", "RED",
    [], [None], [[]], ["x"], [{}], {}, {"x": 1}, {"text": "a"}, {"$case": "x", "value": {}},
]  # fmt: skip
KEYS = [
    "kind", "file", "content", "blocking", "url", "security", "type", "scheme", "schemes", "data",
    "text", "raw", "jsonrpc", "result", "message_id", "task_id", "append", "lastChunk", "later",
    "pushNotificationConfig", "additionalInterfaces", "metadata", "status", "artifact", "flow",
    "@type", "value", "state", "choiceValue", "choiceNull", "choiceMood", "manyMood", "mapOfMood",
    "colour", "tins", "area", "count", "paid",
]  # fmt: skip


def random_text(rng, least=0):
    # The lengths straddle the points at which a length takes another byte.
    size = rng.choice([least, 1, 3, 9, 36, rng.randint(105, 135), rng.choice([20, 20, 20, 4100])])
    return "".join(rng.choices(rng.choice(["abc", 'ab "\\\n\x00', "aé東😀\u2028"]), k=size))


def random_json(rng, depth=0):
    kind = rng.randrange(7 if depth < 3 else 5)
    if kind == 5:
        return [random_json(rng, depth + 1) for _ in range(rng.randrange(4))]
    if kind == 6:
        return random_object(rng, depth + 1)
    return [None, rng.random() < 0.5, rng.choice(NUMBERS), random_double(rng), random_text(rng)][
        kind
    ]


def random_object(rng, depth=0):
    return {random_text(rng): random_json(rng, depth) for _ in range(rng.randrange(4))}


def random_double(rng):
    """A finite double: any bit pattern, a short decimal, or a neighbour of a power of ten."""
    (any_bits,) = struct.unpack("<d", rng.randbytes(8))
    short = float(f"{rng.randrange(10 ** rng.randint(1, 17))}e{rng.randint(-25, 8)}")
    edge = math.nextafter(10.0 ** rng.randint(-8, 24), rng.choice([0, math.inf]))
    number = rng.choice([any_bits, short, short, edge, rng.random(), rng.choice(NUMBERS)])
    return float(rng.choice([number, -number])) if math.isfinite(number) else 0.0


def random_message(rng, cls):
    """A message with no errors."""
    message = cls()
    _fill(rng, message, 0)
    return message


def random_v1_message(rng, cls):
    """The same, with nothing that has been added to our schema, and that other code cannot know."""
    from a2a.types import a2a_pb2 as official  # slow to import

    theirs = random_message(rng, getattr(official, cls.__name__))
    return cls.FromString(theirs.SerializeToString(deterministic=True))


def _fill(rng, message, depth):
    message.SetInParent()
    fraction = rng.randrange(10**9) // (unit := rng.choice([1, 10**3, 10**6, 10**9])) * unit
    if isinstance(message, Timestamp):
        any_time = rng.randint(-62135596800, 253402300799)
        message.seconds = rng.choice([0, -62135596800, 253402300799, any_time])
        message.nanos = fraction
    elif isinstance(message, Duration):
        sign = rng.choice([1, -1])
        message.seconds = sign * rng.choice([0, 315576000000, rng.randrange(10**6)])
        message.nanos = sign * fraction
    elif isinstance(message, FieldMask):
        message.paths.extend(rng.sample(["a", "user.display_name", "b2"], rng.randrange(3)))
    elif isinstance(message, Any):
        cls = rng.choice([a2a_wire_pb.Part, a2a_wire_pb.Task, Duration, Value, Any, Int64Value])
        # Stock protobuf reads these two into the official SDK's classes, if those are imported.
        make = random_v1_message if cls in CLASSES else random_message
        message.Pack(make(rng, cls), deterministic=True)
    elif isinstance(message, Struct):
        message.update(random_object(rng))
    elif isinstance(message, Value):
        holder = ListValue()
        holder.append(random_json(rng))
        message.CopyFrom(holder.values[0])
    elif isinstance(message, ListValue):
        message.extend(random_json(rng) for _ in range(rng.randrange(3)))
    else:
        fields = message.DESCRIPTOR.fields
        share = 0.5 if len(fields) < 30 else 0.1 / 4**depth
        oneofs = [oneof for oneof in message.DESCRIPTOR.oneofs if len(oneof.fields) > 1]
        chosen = [rng.choice(list(oneof.fields)) for oneof in oneofs]
        for field in fields:
            required = field.GetOptions().Extensions[field_behavior_pb2.field_behavior]
            if field in chosen or (
                field.containing_oneof not in oneofs and (required or rng.random() < share)
            ):
                _set(rng, message, field, depth + 1, bool(required))


def _set(rng, message, field, depth, required):
    holder = getattr(message, field.name)
    count = rng.randint(1, 2)
    if field.message_type and field.message_type.GetOptions().map_entry:
        key_field, value_field = field.message_type.fields
        for key in [_scalar(rng, key_field) for _ in range(count)]:
            if value_field.message_type:
                holder[key].Clear()
                _fill(rng, holder[key], depth)
            else:
                holder[key] = _scalar(rng, value_field)
    elif hasattr(holder, "add"):
        for _ in range(count):
            _fill(rng, holder.add(), depth)
    elif field.message_type:
        _fill(rng, holder, depth)
    elif hasattr(holder, "extend"):
        holder.extend(_scalar(rng, field) for _ in range(count))
    else:
        value = _scalar(rng, field)
        while required and (not value or (field.type == field.TYPE_FLOAT and abs(value) < 1e-30)):
            value = _scalar(rng, field)
        setattr(message, field.name, value)


def _scalar(rng, field):
    if field.enum_type:
        numbers = [value.number for value in field.enum_type.values]
        return rng.choice(numbers[1:] or numbers)
    if field.type in (field.TYPE_STRING, field.TYPE_BYTES):
        is_text = field.type == field.TYPE_STRING
        return random_text(rng) if is_text else rng.randbytes(rng.randrange(200))
    if field.type in (field.TYPE_DOUBLE, field.TYPE_FLOAT):
        return rng.choice([random_double(rng)] * 9 + [math.inf, -math.inf])
    if field.type == field.TYPE_BOOL:
        return rng.random() < 0.5
    if field.file.package.endswith("lf.a2a.v1"):
        return rng.randint(1, 100)  # within A2A's bounds
    bits = 32 if field.cpp_type in (field.CPPTYPE_INT32, field.CPPTYPE_UINT32) else 64
    low = (
        0 if field.cpp_type in (field.CPPTYPE_UINT32, field.CPPTYPE_UINT64) else -(2 ** (bits - 1))
    )
    high = low + 2**bits - 1
    return rng.choice([low, high, 0, rng.randint(low, high) >> rng.randrange(bits)])


def respell(rng, tree):
    """The same JSON value as text, with its keys shuffled, and any spacing and escaping."""

    def shuffled(value):
        if isinstance(value, dict):
            return {key: shuffled(value[key]) for key in rng.sample(list(value), len(value))}
        return [shuffled(item) for item in value] if isinstance(value, list) else value

    return json.dumps(
        shuffled(tree),
        ensure_ascii=rng.random() < 0.5,
        indent=rng.choice([None, None, 9, "\t"]),
        separators=rng.choice([(",", ":"), (", ", ": "), (" ,\r\n", " : ")]),
    )


def mutate(rng, tree):
    root = [copy.deepcopy(tree)]
    for _ in range(rng.randint(1, 2)):
        holder, key = rng.choice(list(slots(root)))
        action, junk = rng.randrange(4), copy.deepcopy(rng.choice(JUNK))
        if action == 0 and holder is not root:
            del holder[key]
        elif action == 1 and isinstance(holder[key], dict):
            holder[key][rng.choice(KEYS)] = junk
        elif action == 2 and isinstance(key, str):
            holder["".join(f"_{c.lower()}" if c.isupper() else c for c in key)] = holder.pop(key)
        else:
            holder[key] = junk
    return root[0]


def slots(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], (dict, list)):
            yield from slots(holder[key])


def mutate_bytes(rng, data):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.randrange(2)] = rng.randbytes(rng.randrange(2))
    return bytes(data)

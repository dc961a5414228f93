"""Seeded random messages, built with stock protobuf alone, and random damage to their JSON."""

import copy

from google.api import field_behavior_pb2
from google.protobuf.struct_pb2 import ListValue, Struct, Value
from google.protobuf.timestamp_pb2 import Timestamp

import a2a_wire_pb

CLASSES = [cls for cls in vars(a2a_wire_pb).values() if isinstance(cls, type)]
NUMBERS = [0, 1, -7, 0.5, -0.0, 1e-7, 5e-324, 2**53, -(2**53), 2.0**63, 1.5e17, 1e21, 1.7e308]
JUNK = [
    None, True, False, 0, -1, 3, 101, 3.7, 2**31, 2**53 + 1, 10**400, float("nan"), float("inf"),
    "", "5", "1_0", "x", "user", "completed", "unknown", "ROLE_USER", "ROLE_UNSPECIFIED", "aGk",
    "TASK_STATE_CANCELLED", "\ud800", "2026-03-01T10:30:00+01:00", "2026-02-30T10:30:00Z",
    [], [None], [[]], ["x"], [{}], {}, {"x": 1}, {"text": "a"}, {"$case": "x", "value": {}},
]  # fmt: skip
KEYS = [
    "kind", "file", "content", "blocking", "url", "security", "type", "scheme", "schemes", "data",
    "text", "raw", "jsonrpc", "result", "message_id", "task_id", "append", "lastChunk", "later",
    "pushNotificationConfig", "additionalInterfaces", "metadata", "status", "artifact", "flow",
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
    return [None, rng.random() < 0.5, rng.choice(NUMBERS), rng.uniform(-9, 9), random_text(rng)][
        kind
    ]


def random_object(rng, depth=0):
    return {random_text(rng): random_json(rng, depth) for _ in range(rng.randrange(4))}


def random_message(rng, cls):
    """A message with no errors."""
    message = cls()
    _fill(rng, message)
    return message


def _fill(rng, message):
    message.SetInParent()
    if isinstance(message, Timestamp):
        message.seconds = rng.choice([0, -62135596800, 253402300799, rng.randrange(2**32)])
        message.nanos = (
            rng.randrange(10**9) // (unit := rng.choice([1, 10**3, 10**6, 10**9])) * unit
        )
    elif isinstance(message, Struct):
        message.update(random_object(rng))
    elif isinstance(message, Value):
        holder = ListValue()
        holder.append(random_json(rng))
        message.CopyFrom(holder.values[0])
    else:
        oneofs = [oneof for oneof in message.DESCRIPTOR.oneofs if len(oneof.fields) > 1]
        chosen = [rng.choice(list(oneof.fields)) for oneof in oneofs]
        for field in message.DESCRIPTOR.fields:
            required = field.GetOptions().Extensions[field_behavior_pb2.field_behavior]
            if field in chosen or (
                field.containing_oneof not in oneofs and (required or rng.random() < 0.5)
            ):
                _set(rng, message, field)


def _set(rng, message, field):
    holder = getattr(message, field.name)
    count = rng.randint(1, 2)
    if field.message_type and field.message_type.GetOptions().map_entry:
        for key in [random_text(rng) for _ in range(count)]:
            if field.message_type.fields_by_name["value"].message_type:
                holder[key].Clear()
                _fill(rng, holder[key])
            else:
                holder[key] = random_text(rng)
    elif hasattr(holder, "add"):
        for _ in range(count):
            _fill(rng, holder.add())
    elif field.message_type:
        _fill(rng, holder)
    elif hasattr(holder, "extend"):
        holder.extend(random_text(rng) for _ in range(count))
    elif field.enum_type:
        setattr(message, field.name, rng.randrange(1, len(field.enum_type.values)))
    else:
        values = {
            str: random_text(rng, 1),
            bytes: rng.randbytes(rng.randrange(200)),
            int: rng.randint(1, 100),
        }
        setattr(message, field.name, values.get(type(holder), rng.random() < 0.5))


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

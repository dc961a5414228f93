"""Which faults in an agent's answer a caller can live with.

Real agents leave out fields that the schema requires. The codec's `validate=False` reads such an
answer and still refuses wrong types, but it lets through what means nothing, and drops content that
stands under an unknown name. The walk below refuses the first and finds the second. It looks at the
JSON, because a list of problems has a cap.

Listing faults costs ten times as much as reading, and a stream may repeat them in thousands of
events. These faults depend only on an event's outline: its keys, its enum names, and which values
are empty. So we check each outline once, and remember the options that read it.
"""

import logging
from collections.abc import Iterable
from typing import Any

from a2a_wire_pb import Task, TaskStatusUpdateEvent

from .._codec.protojson import codec, problems
from .._codec.protojson.problems import DecodeError, EncodeError, Findings, Problem, Reason, Steps
from .._codec.schema import policy
from .._codec.schema.options import ReadOptions, settings_of
from .._codec.schema.shapes import M, Shape, shape_of_class
from .._messages.content.events import RESPONSES

log = logging.getLogger("a2a_wire")

_Object = tuple[dict[str, Any], Shape, Steps]

_MAX_LOGGED = 20  # kinds of fault, for one answer or one stream
_MAX_OUTLINES = 1000

_MISSING = Reason("missing_field", "required, but missing")
_NO_PAYLOAD = Reason("empty_oneof", "the agent's answer holds no task, message or update")
_NO_KNOWN_FIELD = Reason("missing_field", "the agent's answer has none of the expected fields")
_NO_STATE = Reason("missing_field", "required, but missing; an unknown key stands in its place")

_WHAT_WAS_DONE = {
    "no_time_zone": "has no time zone, and was read as UTC",
    "v03_proto_dialect": "is spelt as in the schema of A2A v0.3",
}


class Tolerance:
    """Reads one answer or one stream despite its faults, and logs each of those once."""

    def __init__(self) -> None:
        self._logged: set[Steps] = set()
        self._judged: dict[int, ReadOptions] = {}  # how to read each faulty outline, by its hash

    def from_dict(self, obj: Any, cls: type[M], options: ReadOptions) -> tuple[M, bool]:
        """The message, and whether it has faults. Those that cannot be tolerated are raised."""
        if self._judged and (known := self._judged.get(hash(_outline(obj, shape_of_class(cls))))):
            return codec.from_dict(obj, cls, **known), True
        faults = []
        try:
            message = codec.from_dict(obj, cls, **options)
        except DecodeError as error:
            faults = error.problems
        if faults:
            message = self._judge(obj, cls, options)
        self.log(faults + _missing_state(message))
        return message, bool(faults)

    def _judge(self, obj: Any, cls: type[M], options: ReadOptions) -> M:
        """Read a faulty answer without validation, unless it means nothing."""
        root = shape_of_class(cls)
        objects = _objects_in(obj, root)
        for inner, shape, _ in objects:
            # v0.3's schema has two Ls in this name, and so do some agents that claim 1.0.
            if shape.name == "TaskStatus" and inner.get("state") == policy.V03_PROTO_ENUM:
                inner["state"] = "TASK_STATE_CANCELED"
        would_lose = any(_would_lose(inner, shape) for inner, shape, _ in objects)
        keeps = settings_of(options).keep_unknown
        options = {**options, "validate": False, "keep_unknown": keeps or would_lose}
        message = codec.from_dict(obj, cls, **options)
        _refuse_if_meaningless(objects, keeps)
        if len(self._judged) < _MAX_OUTLINES:
            self._judged[hash(_outline(obj, root))] = options
        return message

    def from_binary(self, data: bytes, cls: type[M], options: ReadOptions) -> M:
        """The same refusals for the binary form, which loses nothing."""
        try:
            return codec.from_binary(data, cls, **options)
        except DecodeError as error:
            faults = error.problems
        settings = settings_of(options)
        message = codec.from_binary(data, cls, validate=False, max_bytes=settings.max_bytes)
        try:
            tree = codec.to_dict(message)
        except EncodeError as error:
            raise DecodeError(error.problems) from None
        _refuse_if_meaningless(_objects_in(tree, shape_of_class(cls)), settings.keep_unknown)
        self.log(faults)
        return message

    def log(self, faults: Iterable[Problem]) -> None:
        """Log each fault once, though every event of a stream or item of a list may have it."""
        for fault in faults:
            kind = (fault.code, *(step for step in fault.location if isinstance(step, str)))
            if kind not in self._logged and len(self._logged) < _MAX_LOGGED:
                self._logged.add(kind)
                text = _WHAT_WAS_DONE.get(fault.code, fault.message)
                line = str(fault._replace(message=text, hint=""))
                log.warning("Read the agent's answer despite a fault: %s", line)


def is_response(shape: Shape) -> bool:
    """Whether a message is only the wrapping of a task, a message or an update."""
    return shape.needed_oneof == "payload"


def _outline(obj: Any, shape: Shape) -> Any:
    """A message's keys, its enum names, and which of its other values are null or empty."""
    if not isinstance(obj, dict):
        return obj is None
    outline: list[Any] = []
    for key, value in obj.items():
        field = shape.by_key.get(key)
        if field is None or field.kind not in ("message", "enum"):
            outline += key, bool(value), value is None
        elif field.kind == "enum":
            outline += key, repr(value)
        elif field.is_single:
            outline += key, _outline(value, field.shape)
        else:
            items = value.values() if isinstance(value, dict) else value
            is_many = isinstance(value, (dict, list))
            outline += key, is_many and tuple([_outline(item, field.shape) for item in items])
    return tuple(outline)


def _refuse_if_meaningless(objects: list[_Object], keep_unknown: bool) -> None:
    obj, root, _ = objects[0]
    has_known_field = any(value is not None and key in root.by_key for key, value in obj.items())
    if not (has_known_field or (keep_unknown and is_response(root) and obj)):
        raise problems.refusal(_NO_PAYLOAD if is_response(root) else _NO_KNOWN_FIELD)
    with Findings() as findings:
        for inner, shape, where in objects:
            if shape.name == "Task":
                for name in ("id", "status"):
                    if inner.get(name) in (None, ""):
                        findings.error((*where, name), _MISSING)
            elif shape.name == "TaskStatus":
                state, names = inner.get("state"), shape.by_key["state"].enum_numbers
                if state is None and _has_unknown_key(inner, shape):
                    findings.error((*where, "state"), _NO_STATE)
                elif _is_unknown_name(state, names) and not keep_unknown:
                    name = problems.quote(str(state))
                    text = f"the agent's state {name} is in neither version of A2A"
                    findings.error((*where, "state"), Reason("unknown_enum", text))
    if findings.problems:
        raise DecodeError(findings.problems)


def _objects_in(root: Any, root_shape: Shape) -> list[_Object]:
    """Each message in some JSON, the root first. A value of the wrong type is left to the codec."""
    found: list[tuple[Any, Shape, Steps]] = [(root, root_shape, ())]
    for obj, shape, where in found:  # the list grows as we go
        for key, value in obj.items() if isinstance(obj, dict) else ():
            field = shape.by_key.get(key)
            # The codec itself only warns of the faults in a history.
            if field is None or field.kind != "message" or field.lenient:
                continue
            if field.is_single:
                found.append((value, field.shape, (*where, key)))
            elif isinstance(value, list):
                found += [(item, field.shape, (*where, key, at)) for at, item in enumerate(value)]
    return [entry for entry in found if isinstance(entry[0], dict)]


def _would_lose(obj: dict[str, Any], shape: Shape) -> bool:
    """Whether an enum has an unknown name, or content is missing beside an unknown key."""
    enums = (field for field in shape.fields if field.kind == "enum")
    if any(_is_unknown_name(field.value_in(obj), field.enum_numbers) for field in enums):
        return True
    if not _has_unknown_key(obj, shape):
        return False
    needs = [[field] for field in shape.fields if field.must_be_set and field.kind == "message"]
    needs += [shape.oneofs[shape.needed_oneof]] if shape.needed_oneof else []
    return not all(any(field.value_in(obj) for field in choices) for choices in needs)


def _has_unknown_key(obj: dict[str, Any], shape: Shape) -> bool:
    return not obj.keys() <= shape.by_key.keys()


def _is_unknown_name(value: Any, names: dict[str, int]) -> bool:
    return isinstance(value, str) and not value.isdigit() and value not in names


def _missing_state(message: Any) -> list[Problem]:
    """To the codec, a status with no state is only a warning. A caller should be told of it."""
    if isinstance(message, RESPONSES):
        message = getattr(message, message.WhichOneof("payload") or "message")
    if isinstance(message, (Task, TaskStatusUpdateEvent)) and not message.status.state:
        return [problems.problem_at(("status", "state"), _MISSING, "warning")]
    return []


def advise_caller(error: DecodeError) -> None:
    """Keep only the hints that a caller can act on. The others are for the agent's author."""
    error.problems[:] = [p._replace(hint=_hint_for_caller(p)) for p in error.problems]


def _hint_for_caller(problem: Problem) -> str:
    if problem.code in ("too_large", "too_many_values"):
        return problem.hint
    if problem.code == "big_int":
        return 'pass big_ints="string" or "round"'
    return "pass keep_unknown=True to keep it" if problem.code == "unknown_enum" else ""

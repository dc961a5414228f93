"""Which faults in an agent's answer a caller can live with.

Real agents leave out fields that the schema requires. The codec's `validate=False` reads such an
answer and still refuses wrong types, but it lets through what means nothing, and drops content that
stands under an unknown name. The walk below refuses the first and finds the second. It looks at the
JSON, because a list of problems has a cap.
"""

from typing import Any

from google.protobuf.message import Message

from a2a_wire_pb import Role, StreamResponse, Task, TaskState, TaskStatusUpdateEvent

from .._content.events import RESPONSES
from .._protojson import codec
from .._protojson.codec import ReadOptions
from .._protojson.problems import (
    DecodeError,
    EncodeError,
    Findings,
    Problem,
    Reason,
    Steps,
    problem_at,
    quote,
    refusal,
)
from .._protojson.wrapper import M, shape_of_class
from .._schema.shapes import Shape

_Object = tuple[dict[str, Any], Shape, Steps]

_MISSING = Reason("missing_field", "required, but missing")
_NO_PAYLOAD = Reason("empty_oneof", "the agent's answer holds no task, message or update")
_NO_KNOWN_FIELD = Reason("missing_field", "the agent's answer has none of the expected fields")
_NO_STATE = Reason("missing_field", "required, but missing; an unknown key stands in its place")

_WHAT_WAS_DONE = {
    "no_time_zone": "has no time zone, and was read as UTC",
    "v03_proto_dialect": "is spelt as in the schema of A2A v0.3",
}

# Where these are missing, an unknown key may hold the content.
_CONTENT_FIELDS = {
    "Part": ("text", "raw", "url", "data"),
    "Message": ("parts",),
    "Artifact": ("parts",),
    "TaskStatusUpdateEvent": ("status",),
    "TaskArtifactUpdateEvent": ("artifact",),
}


def read_leniently(obj: Any, cls: type[M], options: ReadOptions) -> M:
    """Read JSON that is not valid, or raise the problems that cannot be tolerated."""
    _respell_canceled(obj)
    lenient: ReadOptions = {**options, "validate": False}
    message = codec.from_dict(obj, cls, **lenient)
    objects = _refuse_if_meaningless(obj, cls, options["keep_unknown"])
    if not options["keep_unknown"] and any(
        _would_lose(inner, shape) for inner, shape, _ in objects
    ):
        lenient["keep_unknown"] = True
        return codec.from_dict(obj, cls, **lenient)
    return message


def _respell_canceled(obj: Any) -> None:
    """v0.3's schema has two Ls in this state's name, and so do some agents that claim 1.0."""
    if not isinstance(obj, dict):
        return
    page = obj.get("tasks")
    for holder in (obj, *obj.values(), *(page if isinstance(page, list) else ())):
        match holder:
            case {"status": {"state": "TASK_STATE_CANCELLED"} as status}:
                status["state"] = "TASK_STATE_CANCELED"


def is_whole_update(event: Message | None) -> bool:
    """Whether an event that had no unknown key, and was read without validation, lost nothing.

    All that it could have lost is a state or a role of an unknown name.
    """
    if not isinstance(event, StreamResponse):
        return False
    if event.HasField("artifact_update"):
        return True
    status = event.status_update.status
    return bool(status.state and (status.message.role or not status.HasField("message")))


def require_meaning(message: Message, keep_unknown: bool) -> None:
    """The same refusals for a message that came in binary form, which loses nothing."""
    try:
        _refuse_if_meaningless(codec.to_dict(message), type(message), keep_unknown)
    except EncodeError as error:
        raise DecodeError(error.problems) from None


def _refuse_if_meaningless(obj: Any, cls: type[Message], keep_unknown: bool) -> list[_Object]:
    """Gives the objects that it has looked at."""
    root = shape_of_class(cls)
    has_known_field = any(value is not None and key in root.by_key for key, value in obj.items())
    if not (has_known_field or (keep_unknown and cls in RESPONSES and obj)):
        raise refusal(_NO_PAYLOAD if cls in RESPONSES else _NO_KNOWN_FIELD)
    objects = _objects_in(obj, root)
    with Findings() as findings:
        for inner, shape, where in objects:
            if shape.name == "Task":
                for name in ("id", "status"):
                    if inner.get(name) in (None, ""):
                        findings.error((*where, name), _MISSING)
            elif shape.name == "TaskStatus":
                state = inner.get("state")
                if state is None and _has_unknown_key(inner, shape):
                    findings.error((*where, "state"), _NO_STATE)
                elif _is_unknown_name(state, TaskState) and not keep_unknown:
                    text = f"the agent's state {quote(str(state))} is in neither version of A2A"
                    findings.error((*where, "state"), Reason("unknown_enum", text))
    if findings.problems:
        raise DecodeError(findings.problems)
    return objects


def _objects_in(root: Any, root_shape: Shape) -> list[_Object]:
    """Each message in JSON that the codec has read, and whose types are therefore right."""
    objects: list[_Object] = [(root, root_shape, ())]
    for obj, shape, where in objects:  # the list grows as we go
        for key, value in obj.items():
            field = shape.by_key.get(key)
            # The codec itself only warns of the faults in a history.
            if field is None or field.kind != "message" or value is None or key == "history":
                continue
            if field.is_single:
                objects.append((value, field.shape, (*where, key)))
            elif field.is_list:
                objects += [(item, field.shape, (*where, key, at)) for at, item in enumerate(value)]
    return objects


def _would_lose(obj: dict[str, Any], shape: Shape) -> bool:
    if shape.name == "Message" and _is_unknown_name(obj.get("role"), Role):
        return True
    names = _CONTENT_FIELDS.get(shape.name)
    if names is None or not _has_unknown_key(obj, shape):
        return False
    return all(obj.get(name) in (None, []) for name in names)


def _has_unknown_key(obj: dict[str, Any], shape: Shape) -> bool:
    return not obj.keys() <= shape.by_key.keys()


def _is_unknown_name(value: Any, enum: Any) -> bool:
    return (
        isinstance(value, str)
        and not value.isdigit()
        and value not in enum.DESCRIPTOR.values_by_name
    )


def missing_state(message: Message) -> list[Problem]:
    """To the codec, a status with no state is only a warning. A caller should hear of it."""
    if isinstance(message, RESPONSES):
        message = getattr(message, message.WhichOneof("payload") or "message")
    if isinstance(message, (Task, TaskStatusUpdateEvent)) and not message.status.state:
        return [problem_at(("status", "state"), _MISSING, "warning")]
    return []


def advise_caller(error: DecodeError) -> None:
    """Keep only the hints that a caller can follow. The others are for the agent's author."""
    error.problems[:] = [p._replace(hint=_hint_for_caller(p)) for p in error.problems]


def _hint_for_caller(problem: Problem) -> str:
    if problem.code in ("too_large", "too_many_values"):
        return problem.hint
    if problem.code == "big_int":
        return 'pass big_ints="string" or "round"'
    return "pass keep_unknown=True to keep it" if problem.code == "unknown_enum" else ""


def told(problem: Problem) -> str:
    """A tolerated fault, as the log tells of it."""
    text = _WHAT_WAS_DONE.get(problem.code, problem.message)
    return f"{problem.path}: {text}" if problem.path else text

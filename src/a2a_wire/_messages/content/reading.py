"""Content as plain Python values. Nothing here changes a message."""

from collections.abc import Iterable
from itertools import count, takewhile
from typing import Any, Literal, TypeVar, overload

from google.protobuf import message as protobuf

from a2a_wire_pb import (
    Artifact,
    Message,
    Part,
    Role,
    SendMessageResponse,
    StreamResponse,
    Task,
    TaskArtifactUpdateEvent,
    TaskState,
    TaskStatus,
    TaskStatusUpdateEvent,
)

from ..._codec.protojson.codec import read_data
from ..._codec.schema.official import as_ours
from .events import ANSWERED, RESPONSES, TERMINAL_OR_INTERRUPTED, Event, payload_of
from .free_form import as_type
from .messages import require_holder

T = TypeVar("T")
_LONGEST_QUOTE = 200


class NoAnswerError(Exception):
    """`answer_of` was given a task that is not completed. The attribute `task` has it."""

    def __init__(self, task: Task) -> None:
        self.task = as_ours(task)
        super().__init__(self.task)  # the arguments are what pickle keeps

    def __str__(self) -> str:
        state, reason = self.task.status.state, text_of(self.task.status)
        name = TaskState.Name(state) if state in TaskState.values() else f"in state {state}"
        text = f"the task {self.task.id[:_LONGEST_QUOTE]!r} is {name}"
        return f"{text}: {reason[:_LONGEST_QUOTE]!r}" if reason else text


def answer_of(result: SendMessageResponse | StreamResponse | Task | Message) -> str:
    """The text of a completed task or of a direct message.

    Any other task raises `NoAnswerError`, since its text is a question or only part of an answer.
    """
    payload = payload_of(result)
    if not isinstance(payload, (Task, Message)):
        raise TypeError(f"a {type(payload).__name__} is no whole answer; use a TaskAssembler")
    if isinstance(payload, Task) and payload.status.state != TaskState.TASK_STATE_COMPLETED:
        raise NoAnswerError(payload)
    return text_of(payload)


def text_of(container: Event | Artifact | TaskStatus | Part) -> str:
    """The text parts of a message, artifact, status or event, joined with no separator.

    A task gives its artifacts' texts, with a line break between them. If they have no text, it
    gives the status message with which it ended or was interrupted, but never progress.

    A task with no artifacts gives its status message. If it is completed or interrupted without
    one, it gives the agent's last text in this turn's history, where some frameworks answer.

    Passing a `Part` that is not text raises ValueError.
    """
    if isinstance(container, (Message, Artifact)):
        return "".join([part.text for part in container.parts[:]])
    container = as_ours(container)
    if isinstance(container, Part):
        return _holding(container, "text").text
    if isinstance(container, TaskStatus):
        return text_of(container.message)
    payload = container if isinstance(container, Artifact) else payload_of(container)
    if isinstance(payload, TaskArtifactUpdateEvent):
        return text_of(payload.artifact)
    if isinstance(payload, TaskStatusUpdateEvent):
        return text_of(payload.status.message)
    if isinstance(payload, Task):
        return _text_of_task(payload)
    # A newer schema may have other kinds of event, whose text we cannot know.
    return text_of(payload) if isinstance(payload, (Message, Artifact)) else ""


def _text_of_task(task: Task) -> str:
    if task.artifacts:  # they are the result, so what the agent said on the way was only progress
        texts = (text_of_pieces(pieces) for pieces in pieces_by_id(task.artifacts).values())
        text = "\n".join(filter(None, texts))
        if text or task.status.state not in TERMINAL_OR_INTERRUPTED:
            return text
        return text_of(task.status)
    text = text_of(task.status)
    if text or task.status.state not in ANSWERED:
        return text
    return text_of(last_reply(reversed(task.history)))


def text_of_pieces(pieces: Iterable[Artifact]) -> str:
    return "".join([part.text for piece in pieces for part in piece.parts[:]])


def pieces_by_id(artifacts: Iterable[Artifact]) -> dict[str | int, list[Artifact]]:
    """Some agents store each chunk as an artifact of its own, under the same id.

    An artifact with no id stands alone, under its number among those.
    """
    pieces: dict[str | int, list[Artifact]] = {}
    numbers = count()
    for artifact in artifacts:
        pieces.setdefault(artifact.artifact_id or next(numbers), []).append(artifact)
    return pieces


def last_reply(newest_first: Iterable[Message]) -> Message:
    """The agent's last message with text since the user's last one, or else an empty message."""
    turn = takewhile(lambda message: message.role != Role.ROLE_USER, newest_first)
    return next(filter(text_of, turn), Message())


def raw_of(part: Part) -> bytes:
    """The bytes of a raw part. Another kind raises ValueError, where `part.raw` would be empty."""
    return _holding(part, "raw").raw


def url_of(part: Part) -> str:
    """The URL of a url part. Any other kind raises ValueError, where `part.url` would be empty."""
    return _holding(part, "url").url


@overload
def data_of(part: Part) -> Any: ...
@overload
def data_of(part: Part, cls: type[T]) -> T: ...
def data_of(part: Part, cls: Any = None) -> Any:
    """A data part's value as plain Python values, with integers as `int`, or else as `cls`.

    `cls` is a pydantic model, a dataclass or a protobuf message. A value that does not fit it
    raises `DecodeError`, and another kind of part raises `ValueError`.
    """
    value = read_data(_holding(part, "data").data, "data")
    return value if cls is None else as_type(value, cls, "data")


@overload
def metadata_of(holder: protobuf.Message) -> dict[str, Any]: ...
@overload
def metadata_of(holder: protobuf.Message, cls: type[T]) -> T: ...
def metadata_of(holder: Any, cls: Any = None) -> Any:
    """The metadata of a message, part, artifact, task or event, as a dict, or else as `cls`.

    `cls` is a pydantic model, a dataclass or a protobuf message. Metadata that does not fit it
    raises `DecodeError`.
    """
    if isinstance(as_ours(holder), RESPONSES):
        holder = payload_of(holder)
    if not hasattr(holder, "metadata"):
        raise TypeError(f"a {type(holder).__name__} has no metadata")
    value = read_data(holder.metadata, "metadata")
    return value if cls is None else as_type(value, cls, "metadata")


@overload
def extension_of(holder: Message | Artifact, uri: str) -> Any: ...
@overload
def extension_of(holder: Message | Artifact, uri: str, cls: type[T]) -> T | None: ...
def extension_of(holder: Message | Artifact, uri: str, cls: Any = None) -> Any:
    """The value under an extension's URI in `metadata`, or None if there is none.

    It is plain data, or a `cls`: a protobuf message, a pydantic model or a dataclass. A value that
    does not fit raises `DecodeError`. The URI need not be in `extensions`, which some peers omit.
    """
    require_holder(holder)
    if uri not in holder.metadata.fields:  # a bare look-up would insert the key
        return None
    value = read_data(holder.metadata.fields[uri], "metadata", uri)
    return value if cls is None else as_type(value, cls, "metadata", uri)


def _holding(part: Part, kind: Literal["text", "raw", "url", "data"]) -> Part:
    part = as_ours(part)
    if not isinstance(part, Part):
        raise TypeError(f"expected a Part, not {type(part).__name__}")
    if not part.HasField(kind):
        raise ValueError(f"the part holds {part.WhichOneof('content') or 'nothing'}, not {kind}")
    return part

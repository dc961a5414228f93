"""Building messages, artifacts and statuses."""

import os
from collections.abc import Iterable
from datetime import datetime, timezone
from typing import Any, NamedTuple

from google.protobuf.struct_pb2 import Struct

from a2a_wire_pb import Artifact, Message, Part, Role, TaskState, TaskStatus

from ..._codec.schema.official import as_ours
from ..._codec.schema.options import BigInts
from .events import Event, is_terminal, payload_of, task_id_of
from .free_form import fill

_NANOS_IN_A_MILLISECOND = 1_000_000
_USER, _AGENT = Role.ROLE_USER, Role.ROLE_AGENT  # protobuf looks an enum up anew each time


class ArtifactRef(NamedTuple):
    """An artifact that a message is about, and its task. `artifact_refs` gives these."""

    artifact_id: str
    task_id: str


def new_id() -> str:
    """A random UUID, as from `str(uuid4())` but quicker: a server needs several for each send."""
    digits = os.urandom(16).hex()
    variant = "89ab"[int(digits[16], 16) % 4]
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-{variant}{digits[17:20]}-{digits[20:]}"


def user_message(
    *parts: Part | str,
    message_id: str = "",
    context_id: str = "",
    task_id: str = "",
    reference_task_ids: Iterable[str] = (),
    extensions: Iterable[str] = (),
    metadata: Any = None,
    big_ints: BigInts = "refuse",
) -> Message:
    """A message from the client. Each part is a `Part`, or a string for a text part.

    Args:
        message_id: By default a fresh UUID.
        context_id: The conversation to continue.
        task_id: The task to continue. `reply` fills in both ids for you.
        reference_task_ids: Other tasks that the message refers to.
        extensions: The URIs of the extensions that it uses.
        metadata: A mapping, a dataclass or a pydantic model, with values as `data_part` takes.
        big_ints: What becomes of an integer in the metadata that a double would change.
    """
    message = _new_message(_USER, message_id, context_id, task_id, reference_task_ids)
    _add_content(message, parts, extensions, metadata, big_ints)
    return message


def agent_message(
    *parts: Part | str,
    message_id: str = "",
    context_id: str = "",
    task_id: str = "",
    reference_task_ids: Iterable[str] = (),
    extensions: Iterable[str] = (),
    metadata: Any = None,
    big_ints: BigInts = "refuse",
) -> Message:
    """A message from the agent. The arguments are those of `user_message`."""
    message = _new_message(_AGENT, message_id, context_id, task_id, reference_task_ids)
    _add_content(message, parts, extensions, metadata, big_ints)
    return message


def _new_message(
    role: Role.ValueType,
    message_id: str,
    context_id: str,
    task_id: str,
    reference_task_ids: Iterable[str],
) -> Message:
    message = Message()
    message.message_id, message.role = message_id or new_id(), role
    if context_id:
        message.context_id = context_id
    if task_id:
        message.task_id = task_id
    if reference_task_ids:
        message.reference_task_ids.extend(strings(reference_task_ids))
    return message


def new_artifact(
    *parts: Part | str,
    artifact_id: str = "",
    name: str = "",
    description: str = "",
    extensions: Iterable[str] = (),
    metadata: Any = None,
    big_ints: BigInts = "refuse",
) -> Artifact:
    """An artifact, by default with a fresh id. Each part is a `Part`, or a string for a text part.

    `name` and `description` are for people. The other arguments are as in `user_message`.
    """
    artifact = Artifact(artifact_id=artifact_id or new_id(), name=name, description=description)
    _add_content(artifact, parts, extensions, metadata, big_ints)
    return artifact


def strings(items: Iterable[str]) -> list[str]:
    """A lone string is one item, where protobuf would take it letter by letter."""
    return [items] if isinstance(items, str) else list(items)


def _add_content(
    holder: Message | Artifact,
    parts: tuple[Part | str, ...],
    extensions: Iterable[str],
    metadata: Any,
    big_ints: BigInts,
) -> None:
    if not parts:
        raise ValueError(f"a {type(holder).__name__} needs at least one part")
    for part in parts:
        if isinstance(part, str):
            holder.parts.add().text = part
        elif isinstance(ours := as_ours(part), Part):
            holder.parts.append(ours)
        else:
            raise TypeError(
                f"expected a Part or a str, not {type(part).__name__}; "
                "use data_part or raw_part, and * to pass a list of parts"
            )
    if extensions:
        holder.extensions.extend(strings(extensions))
    if metadata is not None:
        fill(holder.metadata, metadata, big_ints)


def set_extension(
    holder: Message | Artifact, uri: str, value: Any, *, big_ints: BigInts = "refuse"
) -> None:
    """Put a value under an extension's URI in `metadata`, and list it in `extensions` (4.6.2).

    The value is a protobuf message or anything else that `data_part` takes, and replaces an earlier
    one. What cannot be carried raises `EncodeError`, and leaves the holder as it was.
    """
    require_holder(holder)
    if not uri:
        raise ValueError("an extension needs a URI")
    entry = Struct()
    fill(entry, {uri: value}, big_ints)
    holder.metadata.fields[uri].CopyFrom(entry.fields[uri])
    if uri not in holder.extensions:
        holder.extensions.append(uri)


def require_holder(holder: object) -> None:
    if not isinstance(as_ours(holder), (Message, Artifact)):
        raise TypeError(f"expected a Message or an Artifact, not {type(holder).__name__}")


def new_status(
    state: TaskState.ValueType,
    message: Message | str | None = None,
    *,
    timestamp: datetime | None = None,
) -> TaskStatus:
    """A task's status, such as `new_status(TaskState.TASK_STATE_INPUT_REQUIRED, "Which one?")`.

    A string becomes a message from the agent. The timestamp is now by default, and is cut to
    milliseconds. One with no time zone raises `ValueError`.
    """
    if timestamp is not None and timestamp.utcoffset() is None:
        raise ValueError("the datetime has no time zone; give it one, such as timezone.utc")
    status = TaskStatus(state=state)
    if isinstance(message, str):
        message = agent_message(message)
    if message is not None:
        status.message.CopyFrom(as_ours(message))
    try:
        status.timestamp.FromDatetime(timestamp or datetime.now(timezone.utc))
    except OverflowError:
        raise ValueError("the timestamp is outside the years 1 to 9999") from None
    status.timestamp.nanos -= status.timestamp.nanos % _NANOS_IN_A_MILLISECOND
    return status


def reply(
    task: Event,
    *parts: Part | str,
    about: Artifact | str | None = None,
    message_id: str = "",
    context_id: str = "",
    task_id: str = "",
    reference_task_ids: Iterable[str] = (),
    extensions: Iterable[str] = (),
    metadata: Any = None,
    big_ints: BigInts = "refuse",
) -> Message:
    """The user's next message to a task, with its ids. `task` may also be an event or a message.

    A task that has ended takes no more messages (3.1.1), so the reply then stays in its context and
    only refers to it. `about` is an artifact or its id. It is noted in each part's metadata, where
    `artifact_refs` finds it. The other arguments are those of `user_message`.
    """
    source = payload_of(task)
    source_id = task_id_of(source)
    context_id = context_id or source.context_id
    message = _new_message(_USER, message_id, context_id, task_id, reference_task_ids)
    _add_content(message, parts, extensions, metadata, big_ints)
    if not is_terminal(source):
        message.task_id = task_id or source_id
    elif source_id not in message.reference_task_ids:
        message.reference_task_ids.append(source_id)
    if about is not None:
        artifact_id = about if isinstance(about, str) else about.artifact_id
        for part in message.parts:
            part.metadata.fields["artifactId"].string_value = artifact_id
            if source_id:
                part.metadata.fields["taskId"].string_value = source_id
    return message


def artifact_refs(message: Message) -> list[ArtifactRef]:
    """The artifacts that a message is about, each once, as `reply(about=...)` notes them."""
    refs = (
        ArtifactRef(artifact_id, _noted(part, "taskId") or message.task_id)
        for part in message.parts
        if (artifact_id := _noted(part, "artifactId"))
    )
    return list(dict.fromkeys(refs))


def _noted(part: Part, key: str) -> str:
    fields = part.metadata.fields
    return fields[key].string_value if key in fields else ""  # a bare look-up would insert the key

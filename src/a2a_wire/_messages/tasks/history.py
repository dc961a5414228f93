"""The history of a task that is being assembled. Its messages are kept serialized."""

from collections.abc import Iterator

from a2a_wire_pb import Message, Role, Task

from ..content.reading import last_reply, text_of
from .drafts import unknown_bytes

_LISTS = ("extensions", "reference_task_ids")


def _identity(message: Message) -> tuple[str, bytes]:
    """What makes two messages the same: their message id and their content.

    The task's ids do not count, since servers fill them in. The message id alone is not enough,
    since some agents reuse it.
    """
    content = [part.SerializeToString(deterministic=True) for part in message.parts[:]]
    if message.HasField("metadata"):
        content.append(message.metadata.SerializeToString(deterministic=True))
    return message.message_id, b"".join(content) + unknown_bytes(message)


def _listed_in(message: Message) -> set[tuple[str, str]]:
    return {(name, item) for name in _LISTS for item in getattr(message, name)[:]}


def _parse(stored: bytearray) -> Message:
    return Message.FromString(bytes(stored))


class History:
    def __init__(self) -> None:
        self._messages: list[bytearray] = []
        self._identities: set[tuple[str, bytes]] | None = None  # most streams never need them
        self._turn_start = 0  # the place after the user's last message
        self._last_reply = bytearray()
        self._listed: set[tuple[str, str]] = set()  # in that reply

    def __contains__(self, message: Message) -> bool:
        if self._identities is None:
            self._identities = set(map(_identity, self))
        return _identity(message) in self._identities

    def __iter__(self) -> Iterator[Message]:
        return map(_parse, self._messages)

    def __len__(self) -> int:
        return len(self._messages)

    def write_to(self, task: Task) -> None:
        for stored in self._messages:
            task.history.add().MergeFromString(bytes(stored))

    def last_reply(self) -> Message:
        """The agent's last text of this turn, without a search."""
        return _parse(self._last_reply)

    def add(self, message: Message, is_late: bool = False) -> None:
        """A late message goes before the agent's others of this turn, so as not to be the last."""
        stored = bytearray(message.SerializeToString())
        self._messages.insert(self._turn_start if is_late else len(self._messages), stored)
        if self._identities is not None:
            self._identities.add(_identity(message))
        if message.role == Role.ROLE_USER and not is_late:
            self._turn_start, self._last_reply = len(self._messages), bytearray()
        elif not (is_late and self._last_reply) and text_of(last_reply([message])):
            self._last_reply, self._listed = stored, _listed_in(message)

    def extend_last_reply(self, piece: Message) -> None:
        """Add a piece to the message. Each piece may repeat its extensions and references."""
        if piece.extensions or piece.reference_task_ids:
            piece = Message.FromString(piece.SerializeToString())
            for name in _LISTS:
                items = getattr(piece, name)
                items[:] = [item for item in items if (name, item) not in self._listed]
            self._listed |= _listed_in(piece)
        self._last_reply += piece.SerializeToString()  # in the binary form, appending merges

    def replace(self, messages: list[Message]) -> bool:
        """Take a snapshot's history, unless it is only the start of ours. Says whether it did."""
        pairs = zip(messages, self, strict=False)
        if len(messages) < len(self) and all(_identity(a) == _identity(b) for a, b in pairs):
            return False
        self._messages, self._identities = [], None
        self._turn_start, self._last_reply = 0, bytearray()
        for message in messages:
            self.add(message)
        return True

"""The messages of a task that is being assembled, each serialized."""

from collections.abc import Iterator

from a2a_wire_pb import Message, Role, Task

from .._content.reading import text_of
from .drafts import unknown_fields

_USER = Role.ROLE_USER
_LISTS = ("extensions", "reference_task_ids")
_Identity = tuple[str, bytes]


def _identity(message: Message) -> _Identity:
    """Servers fill in ids as they store a message, and some agents reuse a message id."""
    content = [part.SerializeToString(deterministic=True) for part in message.parts[:]]
    if message.HasField("metadata"):
        content.append(message.metadata.SerializeToString(deterministic=True))
    return message.message_id, b"".join(content) + unknown_fields(message)


def _stored(message: Message) -> bytearray:
    return bytearray(message.SerializeToString())


def _parse(stored: bytes | bytearray) -> Message:
    return Message.FromString(bytes(stored))


def _is_reply(message: Message) -> bool:
    return message.role != _USER and bool(text_of(message))


class _Seen:
    """A set of messages. A new id settles it, so content is compared only once an id repeats."""

    def __init__(self) -> None:
        self._first_with_id: dict[str, bytes | bytearray | None] = {}
        self._identities: set[_Identity] = set()

    def __contains__(self, message: Message) -> bool:
        if message.message_id not in self._first_with_id:
            return False
        if (first := self._first_with_id[message.message_id]) is not None:
            self._identities.add(_identity(_parse(first)))
            self._first_with_id[message.message_id] = None
        return _identity(message) in self._identities

    def add(self, message: Message, stored: bytes | bytearray) -> bool:
        """Say whether the message is new. `stored` is its binary form."""
        if message.message_id not in self._first_with_id:
            self._first_with_id[message.message_id] = stored
            return True
        is_new = message not in self
        self._identities.add(_identity(message))
        return is_new


class Reply:
    """A message of the history that further pieces with its id may continue."""

    def __init__(self, first: Message, stored: bytearray) -> None:
        self.id = first.message_id
        self._stored = stored
        self._listed = {name: set(getattr(first, name)) for name in _LISTS}

    def add(self, piece: Message) -> None:
        if piece.extensions or piece.reference_task_ids:  # each piece may repeat these
            piece = Message.FromString(piece.SerializeToString())
            for name, known in self._listed.items():
                items = getattr(piece, name)
                items[:] = [item for item in items if item not in known]
                known.update(items)
        self._stored += piece.SerializeToString()  # in the binary form, appending merges

    def whole(self) -> Message:
        return _parse(self._stored)


class History:
    def __init__(self) -> None:
        self._messages: list[bytearray] = []
        self._seen: _Seen | None = None  # most streams never need it
        self._turn_start = 0  # the place after the user's last message
        self._last_said = bytearray()  # what `last_reply` has found,
        self._searched = 0  # among this many messages

    def __contains__(self, message: Message) -> bool:
        return message in self._known()

    def __iter__(self) -> Iterator[Message]:
        return map(_parse, self._messages)

    def __len__(self) -> int:
        return len(self._messages)

    def _known(self) -> _Seen:
        if self._seen is None:
            self._seen = _Seen()
            for stored in self._messages:
                self._seen.add(_parse(stored), bytes(stored))
        return self._seen

    def write_to(self, task: Task) -> None:
        for message in self._messages:
            task.history.add().MergeFromString(bytes(message))

    def last_reply(self) -> Message:
        """The agent's last text of this turn. Every pause asks, so only what is new is searched."""
        for stored in reversed(self._messages[max(self._searched, self._turn_start) :]):
            if _is_reply(_parse(stored)):
                self._last_said = stored
                break
        self._searched = len(self._messages)
        return _parse(self._last_said)

    def add(self, message: Message) -> Reply:
        stored = _stored(message)
        if self._seen is not None:
            self._seen.add(message, bytes(stored))  # a copy, since the reply may grow
        self._append(message, stored)
        return Reply(message, stored)

    def add_once(self, message: Message) -> None:
        if self._known().add(message, stored := _stored(message)):
            self._append(message, stored)

    def add_late(self, message: Message) -> None:
        """Put a message before the agent's others of this turn, so that it is not their last."""
        if self._known().add(message, stored := _stored(message)):
            self._messages.insert(self._turn_start, stored)
            if not self._last_said and _is_reply(message):
                self._last_said = stored

    def replace(self, messages: list[Message]) -> bool:
        """Take a snapshot's history, unless it is only the start of ours. Says whether it did."""
        pairs = zip(messages, self, strict=False)
        if len(messages) < len(self) and all(_identity(a) == _identity(b) for a, b in pairs):
            return False
        self._messages, self._seen, self._turn_start = [], None, 0
        self._last_said, self._searched = bytearray(), 0
        for message in messages:
            self._append(message, _stored(message))
        return True

    def _append(self, message: Message, stored: bytearray) -> None:
        self._messages.append(stored)
        if message.role == _USER:
            self._turn_start, self._last_said = len(self._messages), bytearray()

"""The messages of a task that is being assembled, each serialized."""

from collections.abc import Iterator

from a2a_wire_pb import Message, Role, Task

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


def _parse(stored: bytearray) -> Message:
    return Message.FromString(bytes(stored))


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
        self._identities: set[_Identity] | None = None  # most streams never need them
        self._turn_start = 0  # the place after the user's last message

    def __contains__(self, message: Message) -> bool:
        return _identity(message) in self._known()

    def __iter__(self) -> Iterator[Message]:
        return map(_parse, self._messages)

    def __len__(self) -> int:
        return len(self._messages)

    def _known(self) -> set[_Identity]:
        if self._identities is None:
            self._identities = set(map(_identity, self.newest_first()))
        return self._identities

    def write_to(self, task: Task) -> None:
        for message in self._messages:
            task.history.add().MergeFromString(bytes(message))

    def newest_first(self) -> Iterator[Message]:
        return map(_parse, reversed(self._messages))

    def add(self, message: Message) -> Reply:
        if self._identities is not None:
            self._identities.add(_identity(message))
        self._append(message)
        return Reply(message, self._messages[-1])

    def add_once(self, message: Message) -> None:
        if self._learn(message):
            self._append(message)

    def add_late(self, message: Message) -> None:
        """Put a message before the agent's others of this turn, so that it is not their last."""
        if self._learn(message):
            self._messages.insert(self._turn_start, bytearray(message.SerializeToString()))

    def replace(self, messages: list[Message]) -> bool:
        """Take a snapshot's history, unless it is only the start of ours. Says whether it did."""
        pairs = zip(messages, self, strict=False)
        if len(messages) < len(self) and all(_identity(a) == _identity(b) for a, b in pairs):
            return False
        self._messages, self._identities, self._turn_start = [], None, 0
        for message in messages:
            self._append(message)
        return True

    def _learn(self, message: Message) -> bool:
        """Note a message's identity, and say whether it is new."""
        known, identity = self._known(), _identity(message)
        is_new = identity not in known
        known.add(identity)
        return is_new

    def _append(self, message: Message) -> None:
        self._messages.append(bytearray(message.SerializeToString()))
        if message.role == _USER:
            self._turn_start = len(self._messages)

"""The messages of a task that is being assembled, each serialized."""

from collections.abc import Iterator

from a2a_wire_pb import Message, Role

_USER = Role.ROLE_USER
_Identity = tuple[str, bytes]


def _identity(message: Message) -> _Identity:
    """Servers fill in ids as they store a message, and some agents reuse a message id."""
    content = [part.SerializeToString(deterministic=True) for part in message.parts[:]]
    if message.HasField("metadata"):
        content.append(message.metadata.SerializeToString(deterministic=True))
    return message.message_id, b"".join(content)


class History:
    def __init__(self) -> None:
        self.serialized: list[bytes] = []
        self._identities: set[_Identity] | None = None  # most streams never need them
        self._turn_start = 0  # the place after the user's last message

    def __contains__(self, message: Message) -> bool:
        return _identity(message) in self._known()

    def _known(self) -> set[_Identity]:
        if self._identities is None:
            self._identities = set(map(_identity, self.newest_first()))
        return self._identities

    def newest_first(self) -> Iterator[Message]:
        return map(Message.FromString, reversed(self.serialized))

    def add(self, message: Message) -> None:
        if self._identities is not None:
            self._identities.add(_identity(message))
        self._append(message)

    def add_once(self, message: Message) -> None:
        if self._learn(message):
            self._append(message)

    def add_late(self, message: Message) -> None:
        """Put a message before the agent's others of this turn, so that it is not their last."""
        if self._learn(message):
            self.serialized.insert(self._turn_start, message.SerializeToString())

    def replace(self, messages: list[Message]) -> bool:
        """Take a snapshot's history, unless it is only the start of ours. Says whether it did."""
        if len(messages) < len(self.serialized):
            ours = map(Message.FromString, self.serialized)
            if all(_identity(a) == _identity(b) for a, b in zip(messages, ours, strict=False)):
                return False
        self.serialized, self._identities, self._turn_start = [], None, 0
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
        self.serialized.append(message.SerializeToString())
        if message.role == _USER:
            self._turn_start = len(self.serialized)

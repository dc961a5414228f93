"""What the store holds of a task, as plain values."""

import hashlib
import time
from dataclasses import dataclass
from functools import lru_cache
from json.encoder import encode_basestring_ascii
from typing import NamedTuple

from a2a_wire_pb import StreamResponse, Task, TaskPushNotificationConfig, TaskStatus

from ...bindings import Version

DIRECT_ANSWER = 0  # in place of a state: it is no task, and only conversations show it
_LONGEST_KEY = 400  # an index takes no long values


class Record(NamedTuple):
    """What is known of a task without reading its content. Times are in microseconds."""

    id: str
    context_id: bytes
    owner: str
    is_private: bool  # False if a stranger could guess the context
    created: int
    state: int = 0
    updated: int = 0
    event_count: int = 0
    version: int = 0  # 0 until it is stored
    write_id: int = 0  # random for each write, and negative for a hand-over
    has_lease: bool = False

    @property
    def context_key(self) -> str:
        return key_of(self.owner, self.context_id.decode())

    @property
    def is_handed_over(self) -> bool:
        """Whether its worker has given it up to someone who has yet to write."""
        return self.write_id < 0

    @property
    def is_held(self) -> bool:
        """Whether a worker runs a function for it."""
        return self.has_lease and not self.is_handed_over

    def with_status(self, status: TaskStatus) -> "Record":
        # A status has milliseconds. The clock's microseconds order the tasks within one.
        timestamp, updated = status.timestamp, self.updated
        start = timestamp.seconds * 10**6 + timestamp.nanos // 1000
        if not start <= updated <= start + 999:
            updated = min(max(start, microseconds_now()), start + 999)
        return self._replace(state=status.state, updated=updated)

    def status_event(self, status: TaskStatus) -> bytes:
        event = StreamResponse()
        update = event.status_update
        update.task_id, update.context_id = self.id, self.context_id.decode()
        update.status.CopyFrom(status)
        return event.SerializeToString()


class Snapshot(NamedTuple):
    task: Task
    follow_ups: list[tuple[int, int]]  # (history length, artifact count) before each follow-up


@dataclass(frozen=True)
class Webhook:
    config: TaskPushNotificationConfig  # with its own id and its task's
    version: Version  # in which its caller spoke, and so its notifications are written


def key_of(*names: str) -> str:
    """Callers' names as JSON strings with a + between: one short text, safe in any database."""
    key = "+".join(map(encode_basestring_ascii, names))
    return key if len(key) <= _LONGEST_KEY else _hash_of(key)


@lru_cache(maxsize=1024)  # each new task needs it
def hash_of_owner(key: str) -> str:
    """What stands for an owner in the store once their tasks are deleted."""
    return _hash_of(key)


def _hash_of(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def microseconds_now() -> int:
    return time.time_ns() // 1000


def stamp(status: TaskStatus, earliest: int) -> None:
    """Give a status the present time in milliseconds, or `earliest` if this clock is behind it."""
    milliseconds = max(time.time_ns() // 10**6, earliest)
    timestamp = status.timestamp
    timestamp.seconds, timestamp.nanos = milliseconds // 1000, milliseconds % 1000 * 10**6

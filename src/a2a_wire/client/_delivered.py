"""What a caller has been given of a task, and so what a copy of the stored task adds to it."""

import a2a_wire_pb as pb

from .._messages.content.events import TERMINAL, TERMINAL_OR_INTERRUPTED, Event, as_stream_response
from .._messages.tasks.assembler import TaskAssembler, is_beginning_of, is_older
from .._messages.tasks.chunks import chunks_between

# Past this, only the status is remembered. The next copy then counts as new, which is harmless.
_MAX_HELD_BYTES = 8 * 2**20


class Delivered:
    """The events that a caller has had. Most streams never break, so they are folded on demand."""

    def __init__(self) -> None:
        self._assembler = TaskAssembler()
        self._unfolded: list[bytes] = []
        self._size = 0
        self._last_copy: pb.Task | None = None  # until a live event follows it

    def add(self, event: pb.StreamResponse) -> None:
        if self._size > _MAX_HELD_BYTES:
            self._assembler, self._size = TaskAssembler(pb.Task(status=self.status)), 0
        self._unfolded.append(wire := event.SerializeToString())
        self._size += len(wire)
        self._last_copy = None

    def add_if_new(self, snapshot: pb.StreamResponse) -> bool:
        """Add a whole task, and say whether it told the caller anything."""
        before = self._fold().task
        self.add(snapshot)
        return before != self._fold().task

    @property
    def status(self) -> pb.TaskStatus:
        return self._fold().status

    @property
    def task(self) -> pb.Task:
        return self._last_copy or self._fold().task or pb.Task()

    def is_ahead_of(self, copy: pb.Task) -> bool:
        """Whether the store has yet to learn of something that the caller has had."""
        if copy.status.state in TERMINAL:
            return False
        if is_older(copy.status, self.status):
            return True
        is_at_work = copy.status.state not in TERMINAL_OR_INTERRUPTED
        return is_at_work and is_beginning_of(copy.artifacts, self.task.artifacts)

    def catch_up(self, copy: pb.Task, as_updates: bool) -> list[pb.StreamResponse]:
        """The events that bring the caller up to a copy of the stored task.

        The first copy comes whole. With `as_updates`, a later one comes as what has changed. If it
        ends the turn, and holds more than updates can say, it then comes whole as well.
        """
        if copy == self._last_copy:
            return []
        updates = _updates(self._last_copy, copy) if self._last_copy and as_updates else None
        events = updates or []
        for event in events:
            self.add(event)
        may_add_more = updates is None or copy.status.state in TERMINAL_OR_INTERRUPTED
        if may_add_more and self.add_if_new(snapshot := as_stream_response(copy)):
            events.append(snapshot)
        self._last_copy = copy
        return events

    def _fold(self) -> TaskAssembler:
        for event in map(pb.StreamResponse.FromString, self._unfolded):
            try:
                self._assembler.apply(event)
            except ValueError:  # the agent has gone over to another task
                self._assembler = TaskAssembler()
                self._assembler.apply(event)
        self._unfolded = []
        return self._assembler


def _updates(before: pb.Task, after: pb.Task) -> list[pb.StreamResponse] | None:
    """The updates that lead from one copy of a task to a later one, or None if none can."""
    if (chunks := chunks_between(before, after)) is None:
        return None

    def update_to(status: pb.TaskStatus) -> pb.TaskStatusUpdateEvent:
        return pb.TaskStatusUpdateEvent(
            task_id=after.id, context_id=after.context_id, status=status
        )

    missed = [
        update_to(pb.TaskStatus(state=pb.TaskState.TASK_STATE_WORKING, message=message))
        for message in _missed_messages(before, after)
    ]
    updates: list[Event] = [*missed, *chunks]
    if missed or (after.status, after.metadata) != (before.status, before.metadata):
        updates.append(last := update_to(after.status))
        if after.metadata != before.metadata:
            last.metadata.CopyFrom(after.metadata)
    return [as_stream_response(update) for update in updates]


def _missed_messages(before: pb.Task, after: pb.Task) -> list[pb.Message]:
    """The messages of statuses that came and went between two polls. The history keeps them."""
    known = {
        message.SerializeToString(deterministic=True)
        for message in (*before.history, before.status.message, after.status.message)
    }
    return [
        message
        for message in after.history
        if message.role == pb.Role.ROLE_AGENT
        and message.SerializeToString(deterministic=True) not in known
    ]

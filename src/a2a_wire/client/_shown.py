"""What a caller has been given of a task, and so what a stored copy of that task adds."""

import time
from copy import deepcopy

import a2a_wire_pb as pb

from .._messages.content.events import INTERRUPTED, TERMINAL_OR_INTERRUPTED, as_stream_response
from .._messages.tasks.assembler import TaskAssembler, is_beginning_of, is_older
from .._messages.tasks.chunks import chunks_between
from ._phases import WORKING, Progress

_MAX_HELD_BYTES = 8 * 2**20  # past this we forget, and a snapshot counts as news, which is harmless


class Shown:
    """Most streams never break, so their events are only kept, and folded when that is needed."""

    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self.stored: pb.Task | None = None
        """The last stored task that was taken, while the caller has exactly its artifacts."""
        self._assembler = TaskAssembler()
        self._unfolded: list[bytes] = []
        self._size = 0
        self._began = time.time_ns()
        self._outdated: list[pb.Artifact] | None = None  # the last that the caller was past

    def add(self, event: pb.StreamResponse) -> None:
        if self._size > _MAX_HELD_BYTES:
            status_alone = pb.Task(status=self.status)
            self._assembler, self._size = TaskAssembler(status_alone), 0
        if self.stored and (event.HasField("artifact_update") or event.task.artifacts):
            self.stored = None
        self._unfolded.append(wire := event.SerializeToString())
        self._size += len(wire)

    def add_if_news(self, snapshot: pb.StreamResponse) -> bool:
        before = self.fold().task
        self.add(snapshot)
        return before != self.fold().task

    def fold(self) -> TaskAssembler:
        for event in map(pb.StreamResponse.FromString, self._unfolded):
            try:
                self._assembler.apply(event)
            except ValueError:  # the agent has gone over to another task
                self._assembler = TaskAssembler()
                self._assembler.apply(event)
        self._unfolded = []
        return self._assembler

    @property
    def status(self) -> pb.TaskStatus:
        return self.fold().status

    @property
    def task(self) -> pb.Task:
        return self.fold().task or pb.Task()

    def is_ahead_of(self, task: pb.Task) -> bool:
        artifacts = task.artifacts[:]
        if artifacts != self._outdated:  # a heartbeat may be the same old task each time
            if not is_beginning_of(artifacts, self.task.artifacts):
                return False
            self._outdated = deepcopy(artifacts)
        return True

    def has_content_of(self, task: pb.Task) -> bool:
        return is_beginning_of(task.artifacts, self.task.artifacts, or_all=True)

    def news_in_event(self, event: pb.StreamResponse) -> list[pb.StreamResponse]:
        """A subscription's event, unless it is a snapshot or a status that the caller has."""
        update = event.status_update
        is_same = update.status == self.status and not update.HasField("metadata")
        if update.HasField("status") and (is_same or is_older(update.status, self.status)):
            return []
        if not event.HasField("task"):
            self.add(event)
        elif not self.add_if_news(event):
            return []
        self.progress.see(event)
        return [event]

    def news_in_answered(self, task: pb.Task) -> list[pb.StreamResponse]:
        """A working status, if a follow-up has brought only chunks and the store has the old pause.

        That pause is from before we began. Since clocks differ, the history must show it too: it
        ends with the answer, and has the question if there still is one.
        """
        status, history = task.status, task.history
        has_only_chunks = self.progress.phase is WORKING and not self.status.state
        is_earlier = status.timestamp.ToNanoseconds() < self._began
        if not (has_only_chunks and is_earlier and status.state in INTERRUPTED):
            return []
        is_answered = history and history[-1].role == pb.Role.ROLE_USER
        if not is_answered or (status.HasField("message") and status.message not in history[:]):
            return []
        self.progress.old_pause = deepcopy(status)
        working = pb.TaskStatus(state=pb.TaskState.TASK_STATE_WORKING)
        return self.news_in_event(
            as_stream_response(pb.TaskStatusUpdateEvent(task_id=task.id, status=working))
        )

    def news_in_task(self, task: pb.Task, as_updates: bool) -> list[pb.StreamResponse]:
        """The events that bring the caller up to a stored task.

        The first copy comes whole. With `as_updates`, later ones come as what has changed, and
        whole only if they end the turn and hold more than updates can say, such as a history.
        """
        ends_turn = task.status.state in TERMINAL_OR_INTERRUPTED
        if not ends_turn and self.is_ahead_of(task):
            return []
        chunks = chunks_between(self.stored, task) if self.stored and as_updates else None
        news = list(map(as_stream_response, chunks or ()))
        if chunks is not None and task.status != self.status:
            update = pb.TaskStatusUpdateEvent(task_id=task.id, status=task.status)
            news.append(as_stream_response(update))
        for event in news:
            self.add(event)
        if (chunks is None or ends_turn) and self.add_if_news(snapshot := as_stream_response(task)):
            news.append(snapshot)
        for event in news:
            self.progress.see(event)
        self.stored = task
        return news

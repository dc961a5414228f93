"""Filling in the required fields that another agent left out.

The client takes an answer that lacks an id or a role, since real agents send such answers, but an
app sends nothing invalid. Between the two, the gateway adds what is missing and changes no content.
Ids decide what replaces what and which pieces are joined, so those that are made up here must lead
a `TaskAssembler` to the same task as their absence would.
"""

from google.protobuf import message as protobuf

import a2a_wire_pb as pb

from .._content.messages import new_id
from .._protojson.kept import unknown_of
from .._protojson.problems import EncodeError
from ..bindings import errors
from ._results import errors_in, paths_of, tasks_in


class Mender:
    """Mends the answer, or each of the events, of one call."""

    def __init__(self, context_id: str) -> None:
        self._context_id = context_id
        self._task_id = ""
        self._status = pb.TaskStatus()  # the stream's last
        self._has_seen_task = False
        self._artifact_ids: list[str] = []  # those given to artifacts that had none
        self._sealed: set[str] = set()  # the artifacts that take no more appends
        self._reply_id = ""  # the one given to the agent's messages that had none

    def mend(self, answer: protobuf.Message) -> None:
        if isinstance(answer, pb.StreamResponse) and answer.HasField("task"):
            self._task_id = answer.task.id
            self._context_id = answer.task.context_id or self._context_id
            self._status, self._has_seen_task = answer.task.status, True
        elif isinstance(answer, pb.StreamResponse) and answer.status_update.HasField("status"):
            self._status = answer.status_update.status
        for task in tasks_in(answer):
            _mend_history(task)
        if not isinstance(answer, pb.AgentCard) and errors_in(answer):
            self._mend(answer)
            if problems := errors_in(answer):
                raise errors.InvalidAgentResponseError(
                    f"The agent's answer is invalid at {paths_of(EncodeError(problems))}"
                )
        if isinstance(answer, pb.StreamResponse):
            update = answer.artifact_update
            if update.last_chunk:
                self._sealed.add(update.artifact.artifact_id)
            elif not update.append:
                self._sealed.discard(update.artifact.artifact_id)

    def _mend(self, message: protobuf.Message) -> None:
        if isinstance(message, (pb.StreamResponse, pb.SendMessageResponse)):
            name = message.WhichOneof("payload")
            if name == "message":
                self._name_reply(message.message)
            if name:
                self._mend(getattr(message, name))
        elif isinstance(message, pb.ListTasksResponse):
            for task in message.tasks:
                self._mend(task)
        elif isinstance(message, pb.Task):
            self._mend(message.status)
            self._name_artifacts(message)
            for artifact in message.artifacts:
                _mend_parts(artifact)
        elif isinstance(message, pb.TaskStatusUpdateEvent):
            self._mend_ids(message)
            if not message.HasField("status"):  # it brings only metadata
                message.status.CopyFrom(self._status)
            self._mend(message.status)
        elif isinstance(message, pb.TaskArtifactUpdateEvent):
            self._mend_ids(message)
            self._name_chunk(message)
            if message.artifact.parts:
                _mend_parts(message.artifact)
            elif not message.last_chunk:  # it only merges; with a part added, it would replace
                is_sealed = message.artifact.artifact_id in self._sealed
                message.append, message.last_chunk = not is_sealed, is_sealed
        elif isinstance(message, pb.TaskStatus) and message.HasField("message"):
            self._mend(message.message)
        elif isinstance(message, pb.Message):
            message.message_id = message.message_id or new_id()
            message.role = message.role or pb.Role.ROLE_AGENT
            _mend_parts(message)

    def _mend_ids(self, event: pb.TaskStatusUpdateEvent | pb.TaskArtifactUpdateEvent) -> None:
        self._task_id = event.task_id = event.task_id or self._task_id
        self._context_id = event.context_id = event.context_id or self._context_id or self._task_id

    def _name_reply(self, message: pb.Message) -> None:
        """Messages in a row with no id are pieces of one."""
        if not message.message_id and message.role != pb.Role.ROLE_USER:
            message.message_id = self._reply_id = self._reply_id or new_id()

    def _name_artifacts(self, task: pb.Task) -> None:
        """The same ids each time, so that chunks and later snapshots still belong together."""
        unnamed = [artifact for artifact in task.artifacts if not artifact.artifact_id]
        for number, artifact in enumerate(unnamed):
            artifact.artifact_id = f"artifact-{number}"
        self._artifact_ids[: len(unnamed)] = [artifact.artifact_id for artifact in unnamed]

    def _name_chunk(self, event: pb.TaskArtifactUpdateEvent) -> None:
        """With no id, an artifact is a new one, but an append continues the last."""
        if event.artifact.artifact_id:
            return
        ids = self._artifact_ids
        if not ids or (event.artifact.parts and not event.append):
            # Without the task, there is no knowing which numbers its earlier turns have taken.
            ids.append(f"artifact-{len(ids)}" if self._has_seen_task else new_id())
        event.artifact.artifact_id = ids[-1]


def _mend_history(task: pb.Task) -> None:
    """A fault in a history is only a warning, but v0.3 cannot write a message with no role."""
    for message in task.history:
        if not message.role and "role" not in unknown_of(message):
            message.role = pb.Role.ROLE_AGENT


def _mend_parts(holder: pb.Message | pb.Artifact) -> None:
    if not holder.parts:
        holder.parts.add()
    for part in holder.parts:
        if part.WhichOneof("content") is None and errors_in(part):  # not one of a newer kind
            part.text = ""


def mend_card(card: pb.AgentCard) -> None:
    """Make valid a card that the client could use despite its faults."""
    card.name = card.name or "Agent"
    if card.HasField("provider") and errors_in(card.provider):
        card.ClearField("provider")
    for number, skill in enumerate(card.skills):
        skill.id = skill.id or skill.name or f"skill-{number}"
        skill.name = skill.name or skill.id

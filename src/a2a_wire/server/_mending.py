"""Filling in the required fields that another agent left out.

The client takes an answer that lacks an id or a role, since real agents send such answers, but an
app sends nothing invalid. Between the two, the gateway adds what is missing and changes no content.
"""

from google.protobuf import message as protobuf

import a2a_wire_pb as pb

from .._content.messages import new_id
from .._protojson.problems import EncodeError
from ..bindings import errors
from ._results import errors_in, paths_of


class Mender:
    """Mends the answer, or each of the events, of one call."""

    def __init__(self, context_id: str) -> None:
        self._context_id = context_id
        self._task_id = ""

    def mend(self, answer: protobuf.Message) -> None:
        if isinstance(answer, pb.StreamResponse) and answer.HasField("task"):
            self._task_id = answer.task.id
            self._context_id = answer.task.context_id or self._context_id
        if isinstance(answer, pb.AgentCard) or not errors_in(answer):
            return
        self._mend(answer)
        if problems := errors_in(answer):
            raise errors.InvalidAgentResponseError(
                f"The agent's answer is invalid at {paths_of(EncodeError(problems))}"
            )

    def _mend(self, message: protobuf.Message) -> None:
        if isinstance(message, (pb.StreamResponse, pb.SendMessageResponse)):
            if name := message.WhichOneof("payload"):
                self._mend(getattr(message, name))
        elif isinstance(message, pb.ListTasksResponse):
            for task in message.tasks:
                self._mend(task)
        elif isinstance(message, pb.Task):
            self._mend(message.status)
            for number, artifact in enumerate(message.artifacts):
                _mend_artifact(artifact, number)
        elif isinstance(message, pb.TaskStatusUpdateEvent):
            self._mend_ids(message)
            self._mend(message.status)
        elif isinstance(message, pb.TaskArtifactUpdateEvent):
            self._mend_ids(message)
            _mend_artifact(message.artifact, 0)
        elif isinstance(message, pb.TaskStatus) and message.HasField("message"):
            self._mend(message.message)
        elif isinstance(message, pb.Message):
            message.message_id = message.message_id or new_id()
            message.role = message.role or pb.Role.ROLE_AGENT
            _mend_parts(message)

    def _mend_ids(self, event: pb.TaskStatusUpdateEvent | pb.TaskArtifactUpdateEvent) -> None:
        self._task_id = event.task_id = event.task_id or self._task_id
        self._context_id = event.context_id = event.context_id or self._context_id or self._task_id


def _mend_artifact(artifact: pb.Artifact, number: int) -> None:
    # The same id each time, so that chunks and later snapshots still belong together.
    artifact.artifact_id = artifact.artifact_id or f"artifact-{number}"
    _mend_parts(artifact)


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

"""Repairing an agent's events once, as they enter the client.

Every caller gets updates with their ids, and `lastChunk` flags that have not proved false.

A gateway needs more. The client takes an answer that lacks an id or a role, since real agents send
such answers, but an app sends nothing invalid. So for a gateway, all that is required is added, and
no content is changed. Ids decide what replaces what and which pieces are joined, so those that are
made up here must lead a `TaskAssembler` to the same task as their absence would.
"""

from typing import Any, TypeVar

from google.protobuf import message as protobuf

import a2a_wire_pb as pb

from .._codec.protojson.codec import errors_in, unknown_of
from .._codec.protojson.problems import paths_of
from .._messages.content.events import TERMINAL_OR_INTERRUPTED
from .._messages.content.messages import agent_message, new_id
from ..bindings.errors import InvalidAgentResponseError

M = TypeVar("M", bound=protobuf.Message)


class Repairer:
    """Repairs the answer, or each of the events, of one call."""

    def __init__(self, is_for_gateway: bool = False, context_id: str = "") -> None:
        self.is_for_gateway = is_for_gateway
        self._context_id = context_id
        self._task_id = ""
        self._finished: set[str] = set()  # the artifacts that have had their last chunk
        self._has_false_flags = False  # a chunk has followed one that was marked as the last
        self._status = pb.TaskStatus()  # the last that the stream reported
        self._has_seen_task = False
        self._artifact_ids: list[str] = []  # those given to artifacts that had none
        self._reply_id = ""  # the one given to the agent's messages that had none

    def repair(self, answer: M, task_id: str = "") -> M:
        """Change the answer in place, and return it. `task_id` is the task that we asked about."""
        kind, payload = "", None
        if isinstance(answer, pb.StreamResponse) and (kind := answer.WhichOneof("payload") or ""):
            payload = getattr(answer, kind)
            self._identify(kind, payload, task_id)
        if self.is_for_gateway:
            self._make_valid(answer)
        if kind == "artifact_update":
            self._check_flags(payload)
        return answer

    def closing_messages(self, final: pb.StreamResponse) -> list[pb.StreamResponse]:
        """v0.3 may end a stream in a working status. In v1.0, only a message can follow and end it.

        Without one, a gateway's caller would take the end for a break, so there it may be empty.
        """
        update = final.status_update
        if not update.HasField("status") or update.status.state in TERMINAL_OR_INTERRUPTED:
            return []
        if update.status.HasField("message"):
            return [pb.StreamResponse(message=update.status.message)]
        empty = agent_message("", task_id=update.task_id, context_id=update.context_id)
        return [pb.StreamResponse(message=empty)] if self.is_for_gateway else []

    def _identify(self, kind: str, payload: Any, task_id: str) -> None:
        """An update that leaves out its ids is of the stream's task."""
        if kind == "task":
            self._task_id, self._context_id = payload.id, payload.context_id or self._context_id
            self._has_seen_task = True
        elif kind in ("status_update", "artifact_update"):
            if not (payload.task_id and payload.context_id):
                payload.task_id = payload.task_id or self._task_id or task_id
                fallback = payload.task_id if self.is_for_gateway else ""
                payload.context_id = payload.context_id or self._context_id or fallback
            if not self._task_id:
                self._task_id, self._context_id = payload.task_id, payload.context_id
        if self.is_for_gateway and kind in ("task", "status_update") and payload.HasField("status"):
            self._status = payload.status

    def _check_flags(self, update: Any) -> None:
        """Some agents mark every chunk as the last. The second one shows that."""
        if not (self._finished or update.last_chunk):
            return
        key = update.artifact.artifact_id
        self._has_false_flags |= update.append and key in self._finished
        if self._has_false_flags and update.artifact.parts:
            update.last_chunk = False
        if update.last_chunk:
            self._finished.add(key)
        else:
            self._finished.discard(key)

    def _make_valid(self, answer: Any) -> None:
        if isinstance(answer, pb.AgentCard):  # the gateway makes its own
            return
        tasks = [answer] if isinstance(answer, pb.Task) else getattr(answer, "tasks", None)
        for task in [getattr(answer, "task", None)] if tasks is None else tasks:
            # A fault in a history is only a warning, but v0.3 cannot write a message with no role.
            for message in task.history[:] if isinstance(task, pb.Task) else ():
                if not message.role and "role" not in unknown_of(message):
                    message.role = pb.Role.ROLE_AGENT
        if errors_in(answer):
            self._complete(answer)
            if problems := errors_in(answer):
                paths = paths_of(problems)
                raise InvalidAgentResponseError(f"The agent's answer is invalid at {paths}")

    def _complete(self, message: protobuf.Message) -> None:
        if isinstance(message, (pb.StreamResponse, pb.SendMessageResponse)):
            name = message.WhichOneof("payload")
            if name == "message":
                self._name_reply(message.message)
            if name:
                self._complete(getattr(message, name))
        elif isinstance(message, pb.ListTasksResponse):
            for task in message.tasks:
                self._complete(task)
        elif isinstance(message, pb.Task):
            self._complete(message.status)
            self._name_artifacts(message)
            for artifact in message.artifacts:
                _complete_parts(artifact)
        elif isinstance(message, pb.TaskStatusUpdateEvent):
            if not message.HasField("status"):  # it brings only metadata
                message.status.CopyFrom(self._status)
            self._complete(message.status)
        elif isinstance(message, pb.TaskArtifactUpdateEvent):
            self._name_chunk(message)
            if message.artifact.parts:
                _complete_parts(message.artifact)
            elif not message.last_chunk:  # it only merges; with a part added, it would replace
                message.last_chunk = message.artifact.artifact_id in self._finished
                message.append = not message.last_chunk
        elif isinstance(message, pb.TaskStatus) and message.HasField("message"):
            self._complete(message.message)
        elif isinstance(message, pb.Message):
            message.message_id = message.message_id or new_id()
            message.role = message.role or pb.Role.ROLE_AGENT
            _complete_parts(message)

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


def _complete_parts(holder: pb.Message | pb.Artifact) -> None:
    if not holder.parts:
        holder.parts.add()
    for part in holder.parts:
        if part.WhichOneof("content") is None and errors_in(part):  # not one of a newer kind
            part.text = ""

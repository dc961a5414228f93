"""Assembling and trimming a handler's results."""

from copy import deepcopy
from typing import Any

import a2a_wire_pb as pb

from .._messages.content.events import Event
from .._messages.tasks.assembler import TaskAssembler


def assembled(events: list[Event]) -> pb.Task | pb.Message:
    """The answer to a plain send, from the events that a stream would have had."""
    assembler = TaskAssembler()
    for event in events:
        assembler.apply(event)
    answer = assembler.task or assembler.message
    if answer is None:
        raise RuntimeError("the stream ended with no event")
    return answer


def tasks_in(result: object) -> list[pb.Task]:
    if isinstance(result, pb.Task):
        return [result]
    if isinstance(result, (pb.StreamResponse, pb.SendMessageResponse)):
        return [result.task] if result.HasField("task") else []
    return list(result.tasks) if isinstance(result, pb.ListTasksResponse) else []


class Trimmer:
    """Leaves a result no more history and artifacts than its request asks for (3.1.4, 3.2.4)."""

    def __init__(self, request: Any) -> None:
        fields = request.DESCRIPTOR.fields_by_name
        self._drops_artifacts = "include_artifacts" in fields and not request.include_artifacts
        self._history_length: int | None = None
        if isinstance(request, pb.SendMessageRequest) and request.HasField("configuration"):
            request, fields = request.configuration, request.configuration.DESCRIPTOR.fields_by_name
        if "history_length" in fields and request.HasField("history_length"):
            self._history_length = request.history_length

    def trimmed(self, result: Any) -> Any:
        if (self._history_length is None and not self._drops_artifacts) or not tasks_in(result):
            return result
        result = deepcopy(result)  # it may be an object in the handler's store
        for task in tasks_in(result):
            if self._history_length is not None:
                del task.history[: max(0, len(task.history) - self._history_length)]
            if self._drops_artifacts:
                task.ClearField("artifacts")
        return result

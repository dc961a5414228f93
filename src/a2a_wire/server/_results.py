"""Trimming a handler's results to what the request asks for."""

from copy import deepcopy
from typing import Any

import a2a_wire_pb as pb


def _tasks_in(result: object) -> list[pb.Task]:
    if isinstance(result, pb.Task):
        return [result]
    if isinstance(result, (pb.StreamResponse, pb.SendMessageResponse)):
        return [result.task] if result.HasField("task") else []
    return list(result.tasks) if isinstance(result, pb.ListTasksResponse) else []


class Trimmer:
    """Applies a request's `historyLength` and `includeArtifacts` to results (3.1.4, 3.2.4)."""

    def __init__(self, request: Any) -> None:
        fields = request.DESCRIPTOR.fields_by_name
        self._drops_artifacts = "include_artifacts" in fields and not request.include_artifacts
        self._history_length: int | None = None
        if isinstance(request, pb.SendMessageRequest) and request.HasField("configuration"):
            request, fields = request.configuration, request.configuration.DESCRIPTOR.fields_by_name
        if "history_length" in fields and request.HasField("history_length"):
            self._history_length = request.history_length

    def trimmed(self, result: Any) -> Any:
        if (self._history_length is None and not self._drops_artifacts) or not _tasks_in(result):
            return result
        result = deepcopy(result)  # it may be an object in the handler's store
        for task in _tasks_in(result):
            if self._history_length is not None:
                del task.history[: max(0, len(task.history) - self._history_length)]
            if self._drops_artifacts:
                task.ClearField("artifacts")
        return result

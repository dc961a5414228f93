"""Making a handler's result fit to send, and writing it."""

from collections.abc import Callable
from typing import Any

from a2a_wire_pb import GetTaskRequest, ListTasksRequest, SendMessageRequest

from .._protojson.problems import EncodeError
from ..bindings import Request, errors
from ._results import copy_of, paths_of, require_valid, tasks_in

Write = Callable[[Request, Any], bytes]
"""A binding's function that writes a result or an event."""


class Writer:
    """Writes the result, or each of the events, of one call."""

    def __init__(self, request: Request, write: Write, validates: bool) -> None:
        self._request, self._write, self._validates = request, write, validates
        params = request.params
        self._history_length = _history_length_of(params)
        self._drops_artifacts = (
            isinstance(params, ListTasksRequest) and not params.include_artifacts
        )

    def write(self, result: Any) -> bytes:
        if (self._history_length is not None or self._drops_artifacts) and tasks_in(result):
            result = self._trimmed(result)
        if self._validates and result is not None:
            require_valid(result)
        try:
            return self._write(self._request, result)
        except EncodeError as error:
            if self._request.version == "1.0":
                raise
            raise errors.VersionNotSupportedError(
                f"A2A 0.3 cannot express the answer's {paths_of(error)}; call with version 1.0"
            ) from error

    def _trimmed(self, result: Any) -> Any:
        """The result with no more history and artifacts than the request asks for (3.1.4, 3.2.4).

        The result may be an object in the handler's store, so what is trimmed is a copy.
        """
        result = copy_of(result)
        for task in tasks_in(result):
            if self._history_length is not None:
                del task.history[: max(0, len(task.history) - self._history_length)]
            if self._drops_artifacts:
                task.ClearField("artifacts")
        return result


def _history_length_of(params: Any) -> int | None:
    if isinstance(params, SendMessageRequest) and params.HasField("configuration"):
        params = params.configuration
    elif not isinstance(params, (GetTaskRequest, ListTasksRequest)):
        return None
    return int(params.history_length) if params.HasField("history_length") else None

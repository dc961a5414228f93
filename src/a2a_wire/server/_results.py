"""Assembling, checking and trimming a handler's results."""

from typing import Any, TypeVar

from google.protobuf import message as protobuf

import a2a_wire_pb as pb

from .._content.events import Event
from .._protojson.codec import message_problems
from .._protojson.problems import DecodeError, EncodeError, Problem
from .._tasks.assembler import TaskAssembler

M = TypeVar("M", bound=protobuf.Message)


def assembled(events: list[Event]) -> pb.Task | pb.Message:
    """The answer to a plain send, from the events that a stream would have had."""
    assembler = TaskAssembler()
    for event in events:
        assembler.apply(event)
    answer = assembler.task or assembler.message
    if answer is None:
        raise RuntimeError("the stream ended with no event")
    return answer


def copy_of(message: M) -> M:
    copy = type(message)()
    copy.CopyFrom(message)
    return copy


def tasks_in(result: object) -> list[pb.Task]:
    if isinstance(result, pb.Task):
        return [result]
    if isinstance(result, (pb.StreamResponse, pb.SendMessageResponse)):
        return [result.task] if result.HasField("task") else []
    return list(result.tasks) if isinstance(result, pb.ListTasksResponse) else []


def errors_in(message: protobuf.Message) -> list[Problem]:
    return message_problems(message, warnings=False, keep_unknown=True)


def require_valid(message: protobuf.Message) -> None:
    if problems := errors_in(message):
        raise EncodeError(problems)


def paths_of(error: DecodeError | EncodeError) -> str:
    """Where the first problems are. Their texts may quote content, or advise a Python option."""
    return ", ".join(problem.path or "root" for problem in error.problems[:5])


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
        result = copy_of(result)  # it may be an object in the handler's store
        for task in tasks_in(result):
            if self._history_length is not None:
                del task.history[: max(0, len(task.history) - self._history_length)]
            if self._drops_artifacts:
                task.ClearField("artifacts")
        return result

"""Making a handler's result fit to send."""

from typing import Any, TypeVar

from google.protobuf import message as protobuf

from a2a_wire_pb import (
    ListTasksRequest,
    ListTasksResponse,
    Message,
    SendMessageRequest,
    SendMessageResponse,
    StreamResponse,
    Task,
)

from .._content.assembler import TaskAssembler
from .._content.events import Event
from .._protojson.codec import message_problems
from .._protojson.problems import DecodeError, EncodeError, Problem

M = TypeVar("M", bound=protobuf.Message)


def assembled(events: list[Event]) -> Task | Message:
    """The answer to a plain send, from the events that a stream would have had."""
    if len(events) == 1 and isinstance(events[0], (Task, Message)):
        return events[0]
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


def errors_in(message: protobuf.Message) -> list[Problem]:
    return message_problems(message, warnings=False, keep_unknown=True)


def require_valid(message: protobuf.Message) -> None:
    if problems := errors_in(message):
        raise EncodeError(problems)


def paths_of(error: DecodeError | EncodeError) -> str:
    """Where the first problems are. Their texts may quote content, or advise a Python option."""
    return ", ".join(problem.path or "root" for problem in error.problems[:5])


def trimmed(result: Any, request: Any) -> Any:
    """The result with no more history and artifacts than the request asks for (3.1.4, 3.2.4).

    The result may be an object in the handler's store, so what is trimmed is a copy.
    """
    tasks = _tasks_in(result)
    if not tasks:
        return result
    settings = request.configuration if isinstance(request, SendMessageRequest) else request
    has_limit = hasattr(settings, "history_length") and settings.HasField("history_length")
    drops_artifacts = isinstance(request, ListTasksRequest) and not request.include_artifacts
    if not (has_limit or drops_artifacts):
        return result

    result = copy_of(result)
    for task in _tasks_in(result):
        if has_limit:
            del task.history[: max(0, len(task.history) - settings.history_length)]
        if drops_artifacts:
            task.ClearField("artifacts")
    return result


def _tasks_in(result: Any) -> list[Task]:
    kind = type(result)
    if kind is Task:
        return [result]
    if kind is StreamResponse or kind is SendMessageResponse:
        return [result.task] if result.HasField("task") else []
    return list(result.tasks) if kind is ListTasksResponse else []

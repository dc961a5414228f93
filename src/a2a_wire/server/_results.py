"""Assembling, copying and checking a handler's results."""

from typing import TypeVar

from google.protobuf import message as protobuf

from a2a_wire_pb import ListTasksResponse, Message, SendMessageResponse, StreamResponse, Task

from .._content.events import Event
from .._protojson.codec import message_problems
from .._protojson.problems import DecodeError, EncodeError, Problem
from .._tasks.assembler import TaskAssembler

M = TypeVar("M", bound=protobuf.Message)


def assembled(events: list[Event]) -> Task | Message:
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


def tasks_in(result: object) -> list[Task]:
    if isinstance(result, Task):
        return [result]
    if isinstance(result, (StreamResponse, SendMessageResponse)):
        return [result.task] if result.HasField("task") else []
    return list(result.tasks) if isinstance(result, ListTasksResponse) else []


def errors_in(message: protobuf.Message) -> list[Problem]:
    return message_problems(message, warnings=False, keep_unknown=True)


def require_valid(message: protobuf.Message) -> None:
    if problems := errors_in(message):
        raise EncodeError(problems)


def paths_of(error: DecodeError | EncodeError) -> str:
    """Where the first problems are. Their texts may quote content, or advise a Python option."""
    return ", ".join(problem.path or "root" for problem in error.problems[:5])

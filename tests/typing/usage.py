"""The types that users see. The checkers read this file, and nothing runs it.

An ignore comment marks a mistake that they must find: one that is not needed is an error.
"""

# ruff: noqa: F403, F405
# pyright: reportWildcardImportFromLibrary=false
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel
from typing_extensions import assert_type

from a2a_wire import *
from a2a_wire import cards, v03
from a2a_wire.pydantic import Options, ProtoJSON


@dataclass
class Order:
    quantity: int


def codec(text: JsonText, task: Task, options: ReadOptions) -> None:
    assert_type(from_json(text, Task, **options), Task)
    assert_type(from_dict({}, Message, keep_unknown=True), Message)
    assert_type(from_binary(b"", Part), Part)
    assert_type(v03.from_json(text, Task, strict=True), Task)
    assert_type(to_json(task), str)
    assert_type(check(task)[0].code, str)
    assert_type(unknown_of(task), dict[str, Any])
    assert_type(next(iter(read_jsonl("tasks.jsonl", Task))), Task)
    from_json(text, Task, big_ints="keep")  # type: ignore[arg-type]  # pyright: ignore
    from_json(text, dict)  # type: ignore[type-var]  # pyright: ignore


def building(task: Task) -> None:
    assert_type(user_message("Hi", data_part(Order(1)), context_id="c"), Message)
    assert_type(reply(task, "Yes", about="a1", metadata={}), Message)
    assert_type(new_card("Boats", "Draws boats"), AgentCard)
    assert_type(redacted(task), Task)
    user_message("Hi", contextId="c")  # type: ignore[call-arg]  # pyright: ignore
    agent_message(b"Hi")  # type: ignore[arg-type]  # pyright: ignore


def reading(event: Event, message: Message) -> None:
    assert_type(payload_of(event), Payload)
    assert_type(timestamp_of(event), datetime | None)
    assert_type(data_of(message.parts[0], Order), Order)
    assert_type(metadata_of(message), dict[str, Any])
    assert_type(extension_of(message, "urn:orders", Order), Order | None)


def states(task: Task, state: TaskState.ValueType) -> None:
    assert_type(task.status.state, TaskState.ValueType)
    assert_type(new_status(state), TaskStatus)
    new_status(Role.ROLE_USER)  # type: ignore[arg-type]  # pyright: ignore
    new_status("working")  # type: ignore[arg-type]  # pyright: ignore


def agent_cards(text: str) -> None:
    card, problems = cards.read(text)
    assert_type(card, AgentCard)
    assert_type(problems, list[Problem])
    assert_type(cards.verify(card, {}, algorithms=["ES256"]), str)


class Job(BaseModel):
    task: ProtoJSON[Task]
    note: Annotated[Message, Options(strict=True)]


def models(job: Job) -> None:
    assert_type(job.task, Task)
    assert_type(job.note, Message)

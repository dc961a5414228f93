"""The wrapper around `json_format`. It defines the codec, and is the only source of problems.

Reading is `rules`, then `building`. Writing is `printing`. A message is valid if the rules pass
its JSON.
"""

from typing import Any, TypeVar

from google.protobuf.message import Message

from .._schema.shapes import Shape, shape_of
from .building import fill
from .printing import Printer
from .problems import DecodeError, EncodeError, Findings, Problem, Steps
from .rules import Rules, Settings

M = TypeVar("M", bound=Message)


def shape_of_class(cls: Any) -> Shape:
    if not (isinstance(cls, type) and issubclass(cls, Message)):
        raise TypeError(f"expected a message or its class, such as Task, not {cls!r:.60}")
    shape = shape_of(cls.DESCRIPTOR)
    if shape.kind != "message":
        raise TypeError(f"{shape.name} is not an A2A message")
    return shape


def find_problems(
    obj: Any, cls: type[Message], settings: Settings, warnings: bool
) -> list[Problem]:
    with Findings(warnings=warnings) as findings:
        Rules(findings, settings, builds=False).root(obj, shape_of_class(cls))
    return findings.problems


def parse(obj: Any, cls: type[M], settings: Settings, strict: bool) -> M:
    shape = shape_of_class(cls)
    with Findings(warnings=strict) as findings:
        draft = Rules(findings, settings, builds=True).root(obj, shape)
    if findings.problems:
        raise DecodeError(findings.problems)
    message = cls()
    fill(message, shape, draft)
    return message


def to_tree(message: Message, shape: Shape, millis: bool, where: Steps = ()) -> Any:
    with Findings() as findings:
        tree = Printer(millis, unwritable=findings).whole(message, shape, where)
    if findings.problems:
        raise EncodeError(findings.problems)
    return tree


def find_message_problems(
    message: Message, validate: bool, warnings: bool, keep_unknown: bool
) -> list[Problem]:
    """The problems that the message's JSON would have, and what JSON could not hold."""
    shape = shape_of_class(type(message))
    with Findings(warnings=warnings) as findings:
        printer = Printer(False, findings if validate else None, findings)
        tree = printer.whole(message, shape, ())
        settings = Settings(validate, "refuse", keep_unknown)
        Rules(findings, settings, builds=False, holds_kept=printer.found_kept).root(tree, shape)
    return findings.problems

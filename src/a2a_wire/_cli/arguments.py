"""The options that several commands share. Each command's module adds its own."""

import argparse
import sys
from importlib import import_module
from typing import Any, cast, get_args

from google.protobuf.message import Message

import a2a_wire_pb

from .._codec.protojson import texts
from .._codec.schema.options import BigInts, ReadOptions
from .._codec.schema.policy import MAX_BYTES

FORMATS = ("json", "jsonl", "binary", "delimited")
TYPE_HELP = "a message type, such as Task, or one of your own as package.module:Class"


def message_type(name: str) -> type[Message]:
    """The class that `Task` or `package.module:Class` names."""
    module_name, colon, path = name.rpartition(":")
    found: Any = _import_users_module(module_name) if colon else a2a_wire_pb
    for step in path.split("."):  # a nested message is Outer.Inner
        classes = {key: value for key, value in vars(found).items() if _is_message_class(value)}
        if step not in classes:
            usual = "" if colon else "; try Task, AgentCard, or package.module:Class for your own"
            hint = texts.did_you_mean(step, classes) or usual
            raise argparse.ArgumentTypeError(f"there is no message type {name!r}{hint}")
        found = classes[step]
    cls: type[Message] = found
    return cls


def _is_message_class(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Message) and value is not Message


def _import_users_module(name: str) -> object:
    # The current folder goes last, so that no file in it can stand in for an installed module.
    if "" not in sys.path:
        sys.path.append("")
    try:
        return import_module(name)
    except Exception as error:  # the module is the user's code, and may raise anything
        is_missing = isinstance(error, ModuleNotFoundError)
        hint = "; add the folder that holds it to PYTHONPATH" if is_missing else ""
        raise argparse.ArgumentTypeError(f"cannot import {name!r}: {error}{hint}") from None


def count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 0 < int(text) < 2**31):
        raise argparse.ArgumentTypeError(
            f"expected a whole number above 0 and below 2**31, not {text!r}"
        )
    return int(text)


def add_reading(parser: argparse.ArgumentParser) -> None:
    """The codec's options, which `read_options` collects."""
    add = parser.add_argument_group("reading").add_argument
    add("--strict", action="store_true", help="treat warnings as errors")
    add("--no-validate", dest="validate", action="store_false", help="allow missing fields")
    add("--keep-unknown", action="store_true", help="keep fields and names of a newer schema")
    add(
        "--big-ints",
        choices=get_args(BigInts),
        default="refuse",
        help="what becomes of an integer that a double would change (default: refuse)",
    )
    add(
        "--max-bytes", type=count, default=MAX_BYTES, metavar="N", help="a message's limit (64 MiB)"
    )


def read_options(args: argparse.Namespace) -> ReadOptions:
    return cast(ReadOptions, {name: getattr(args, name) for name in ReadOptions.__annotations__})


def add_input(parser: argparse.ArgumentParser) -> None:
    """What an input file holds."""
    add = parser.add_argument
    add("-t", "--type", type=message_type, help=f"{TYPE_HELP}; a JSON-RPC envelope needs none")
    add("--from", dest="source", choices=FORMATS, help="by default JSON or JSON Lines, as it shows")
    add("--upgrade", action="store_true", help="also read v0.3, and cards in the SDKs' own forms")


def add_indent(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--indent", type=int, choices=range(1, 9), metavar="N", help="pretty-print")

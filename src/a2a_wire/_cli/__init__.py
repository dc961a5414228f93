"""The `a2a-wire` command.

Each command is a module with `add_arguments(parser)` and `run(args)`, which returns the exit
status. Only the chosen one is imported, so that `convert` does not pay for httpx.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from .terminal import FAILED, MISUSED, UsageError, note

_COMMANDS = {
    "convert": "print canonical ProtoJSON, or change format or version",
    "check": "list problems; exit with 1 if there are errors",
    "schema": "print a message type's JSON Schema",
    "assemble": "turn a recorded SSE stream into its task",
    "send": "send a message and print the answer as it streams",
    "card": "show an agent card, its problems and its signatures",
    "generate": "write Python classes and stubs for your own .proto files",
    "export": "write a2a.proto and its imports, for buf, editors and other languages",
}


def main(argv: Sequence[str] | None = None) -> int:
    if sys.stdout is None:
        note("a2a-wire: standard output is closed")
        return MISUSED
    try:
        return _run(list(sys.argv[1:] if argv is None else argv))
    except BrokenPipeError:
        # The reader has all that it wants. Keep Python from complaining as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except (UsageError, ImportError) as error:
        text, status = str(error), MISUSED
    except OSError as error:
        text, status = (
            f"{error.filename}: {error.strerror}" if error.filename else str(error),
            MISUSED,
        )
    except ValueError as error:
        text, status = str(error), FAILED
    note(f"a2a-wire: {text}")
    return status


def _run(argv: list[str]) -> int:
    name, words = _choose_command(argv[:1]), argv[1:]
    command = import_module(f"{__name__}.{name}")
    parser = argparse.ArgumentParser(prog=f"a2a-wire {name}", description=_COMMANDS[name])
    command.add_arguments(parser)
    # Options may stand between files. On older Pythons, that way of parsing loses a "--".
    parse = parser.parse_args if "--" in words else parser.parse_intermixed_args
    status: int = command.run(parse(words))
    sys.stdout.flush()
    return status


def _choose_command(first_word: list[str]) -> str:
    parser = argparse.ArgumentParser(
        prog="a2a-wire", description="Convert, check and send A2A data."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in _COMMANDS.items():
        commands.add_parser(name, help=summary)
    return str(parser.parse_args(first_word).command)

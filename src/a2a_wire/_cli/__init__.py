"""The `a2a-wire` command.

A command NAME is two functions: `add_NAME_arguments(parser)`, and `run_NAME(args)`, which returns
the exit status. Only its module is imported, so that `convert` does not pay for httpx.
"""

import argparse
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from .._codec.protojson.codec import ACCELERATED, COMPILED
from .terminal import FAILED, MISUSED, OK, UsageError, error_text, note, say

_COMMANDS = {  # each with its module
    "convert": ("convert", "print canonical ProtoJSON, or change format or version"),
    "assemble": ("convert", "turn a recorded SSE stream into its task"),
    "check": ("check", "list problems; exit with 1 if there are errors"),
    "schema": ("check", "print a message type's JSON Schema"),
    "card": ("card", "show an agent card, its problems and its signatures"),
    "send": ("calls", "send a message and print the answer as it streams"),
    "chat": ("calls", "send each line that you type or pipe, in one conversation"),
    "task": ("calls", "get, list, cancel or watch an agent's tasks"),
    "generate": ("generate", "write Python classes for your own protos, or for a newer a2a.proto"),
    "export": ("generate", "write a2a.proto and its imports, for buf, editors and other languages"),
}


def main(argv: Sequence[str] | None = None) -> int:
    if sys.stdout is None:
        note("a2a-wire: standard output is closed")
        return MISUSED
    try:
        with _cleaning_up_when_terminated():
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
        text = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        status = MISUSED
    except ValueError as error:
        text, status = error_text(error), FAILED
    note(f"a2a-wire: {text}")
    return status


@contextmanager
def _cleaning_up_when_terminated() -> Iterator[None]:
    """By default SIGTERM ends Python at once, and temporary files would stay behind."""
    is_ours = threading.current_thread() is threading.main_thread()
    if not is_ours or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _run(argv: list[str]) -> int:
    if argv == ["--version"]:
        say(_version())
        return OK
    name, words = _choose_command(argv[:1]), argv[1:]
    module_name, summary = _COMMANDS[name]
    module = import_module(f"{__name__}.{module_name}")
    parser = argparse.ArgumentParser(prog=f"a2a-wire {name}", description=summary)
    getattr(module, f"add_{name}_arguments")(parser)
    args, left_over = parser.parse_known_args(words)
    # Options may stand between files. The parser for that is only a fallback, as it may lose "--".
    if left_over:
        args = parser.parse_intermixed_args(words)
    status: int = getattr(module, f"run_{name}")(args)
    sys.stdout.flush()
    return status


def _version() -> str:
    from importlib.metadata import version  # slow to import

    from .._codegen.installed import schema_in_use

    if ACCELERATED:
        codec = "compiled accelerator"
    elif COMPILED:
        codec = "wrapper alone, as A2A_WIRE_ACCELERATOR=0 asks"
    else:
        codec = "wrapper alone, in pure Python, which is slower"
    schema = f"schema from {folder}" if (folder := schema_in_use()) else "bundled schema"
    return f"a2a-wire {version('a2a-wire')} ({codec}; {schema})"


def _choose_command(first_word: list[str]) -> str:
    parser = argparse.ArgumentParser(
        prog="a2a-wire", description="Convert, check and send A2A data."
    )
    parser.add_argument("--version", action="store_true", help="show the version, codec and schema")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (_, summary) in _COMMANDS.items():
        commands.add_parser(name, help=summary)
    return str(parser.parse_args(first_word).command)

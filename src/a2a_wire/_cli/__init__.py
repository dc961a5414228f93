"""The `a2a-wire` command.

Each command is a module with `add_arguments(parser)` and `run(args)`, which returns the exit
status. Only the chosen one is imported, so that `convert` does not pay for httpx.
"""

import argparse
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from .._protojson.codec import COMPILED
from .hints import error_text
from .terminal import FAILED, MISUSED, OK, UsageError, note, say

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
        text, status = (
            f"{error.filename}: {error.strerror}" if error.filename else str(error),
            MISUSED,
        )
    except ValueError as error:
        text, status = error_text(error), FAILED
    note(f"a2a-wire: {text}")
    return status


@contextmanager
def _cleaning_up_when_terminated() -> Iterator[None]:
    """By default SIGTERM ends Python at once, and drafts of files would stay behind."""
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
    command = import_module(f"{__name__}.{name}")
    parser = argparse.ArgumentParser(prog=f"a2a-wire {name}", description=_COMMANDS[name])
    command.add_arguments(parser)
    # Options may stand between files. On older Pythons, that way of parsing loses a "--".
    parse = parser.parse_args if "--" in words else parser.parse_intermixed_args
    status: int = command.run(parse(words))
    sys.stdout.flush()
    return status


def _version() -> str:
    from importlib.metadata import version  # slow to import

    codec = "compiled transcoder" if COMPILED else "wrapper alone, in pure Python, which is slower"
    return f"a2a-wire {version('a2a-wire')} ({codec})"


def _choose_command(first_word: list[str]) -> str:
    parser = argparse.ArgumentParser(
        prog="a2a-wire", description="Convert, check and send A2A data."
    )
    parser.add_argument(
        "--version", action="store_true", help="show the version, and which codec is in use"
    )
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in _COMMANDS.items():
        commands.add_parser(name, help=summary)
    return str(parser.parse_args(first_word).command)

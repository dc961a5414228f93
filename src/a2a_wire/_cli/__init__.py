"""The `a2a-wire` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from .arguments import build_parser
from .terminal import FAILED, MISUSED, UsageError, note


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    if sys.stdout is None:
        note("a2a-wire: standard output is closed")
        return MISUSED
    try:
        return _run(args)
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


def _run(args: argparse.Namespace) -> int:
    # Each command is a module, loaded on demand so that `convert` does not pay for httpx.
    status: int = import_module(f"{__name__}.{args.command}").run(args)
    sys.stdout.flush()
    return status

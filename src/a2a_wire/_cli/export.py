"""`a2a-wire export`."""

import argparse
from pathlib import Path

from .._generator import output
from .._generator.installed import schema_with_imports
from .terminal import OK, UsageError, note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--out", type=Path, required=True, metavar="DIR", help="where the files go")
    add("--force", action="store_true", help="replace files that are there and differ")


def run(args: argparse.Namespace) -> int:
    changes = output.changes_to(args.out, schema_with_imports())
    taken = [str(args.out / path) for path in changes.paths if (args.out / path).exists()]
    if taken and not args.force:  # they may hold the user's own edits
        raise UsageError(f"this would change {', '.join(taken)}; pass --force to do so")
    output.apply(args.out, changes)
    for path in changes.paths:
        note(f"wrote {args.out / path}")
    return OK

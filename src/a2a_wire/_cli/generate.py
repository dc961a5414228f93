"""`a2a-wire generate`."""

import argparse
import itertools
from pathlib import Path

from .._generator import output
from .._generator.modules import is_installed, users_modules
from .._generator.sources import Compiled, compile_sources
from .._generator.tools import GeneratorError
from .terminal import FAILED, OK, UsageError, note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", nargs="+", metavar="FILE", help="a .proto file, or a folder of them")
    add("-o", "--out", type=Path, required=True, metavar="DIR", help="where the modules go")
    add(
        "-I",
        "--include",
        action="append",
        default=[],
        metavar="DIR",
        help="a folder that imports are relative to; a2a.proto and google/ need none",
    )
    add(
        "--package",
        metavar="NAME",
        help="the Python package that DIR is; by default its __init__.py files say",
    )
    add(
        "--no-imports",
        dest="imports",
        action="store_false",
        help="generate only the files named, and not those that they import",
    )
    add("--prune", action="store_true", help="remove what earlier runs wrote and this one does not")
    add("--check", action="store_true", help="change nothing, and exit with 1 if DIR is stale")


def run(args: argparse.Namespace) -> int:
    if args.out.exists() and not args.out.is_dir():
        raise UsageError(f"{args.out}: not a folder")
    try:
        compiled = compile_sources(args.sources, args.include)
    except GeneratorError as error:
        note(str(error))  # with nothing before it, editors can jump to the line
        return FAILED
    if compiled.warnings:
        note(compiled.warnings)
    names = [file.name for file in compiled.files] if args.imports else compiled.named
    package = _package_of(args.out) if args.package is None else args.package
    texts = users_modules(compiled.files, names, package)
    if not texts:
        raise UsageError(
            "there is nothing to generate: the classes of a2a.proto and of Google's common files "
            "are already installed"
        )

    changes = output.changes_to(args.out, texts, prune=args.prune)
    if args.check:
        for path in changes.paths:
            note(f"{args.out / path} is stale")
        return FAILED if changes.paths else OK
    output.apply(args.out, changes)
    for path in changes.paths:
        note(f"{'wrote' if path in changes.to_write else 'removed'} {args.out / path}")
    if changes.to_write and args.package is None and not package and _import_each_other(compiled):
        note(
            f"type checkers need {args.out} on their path; if you import it as a package, "
            "pass --package with that name"
        )
    return OK


def _import_each_other(compiled: Compiled) -> bool:
    """Whether one of the typed stubs imports another, which it has to do by its full name."""
    own = {file.name: file for file in compiled.files if not is_installed(file)}
    return any(file.service or not own.keys().isdisjoint(file.dependency) for file in own.values())


def _package_of(out: Path) -> str:
    """The dotted name of a folder that is a package, or lies directly in one."""
    out = out.resolve()
    above = list(itertools.takewhile(_is_package, out.parents))
    if not (above or _is_package(out)):
        return ""
    return ".".join(folder.name for folder in [*reversed(above), out])


def _is_package(folder: Path) -> bool:
    return folder.name.isidentifier() and (folder / "__init__.py").exists()

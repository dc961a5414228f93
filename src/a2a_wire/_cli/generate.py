"""`a2a-wire generate` and `a2a-wire export`."""

import argparse
import itertools
import re
from pathlib import Path

from .._codegen import output, schema
from .._codegen.installed import OUR_PACKAGE, is_from_google, schema_with_imports
from .._codegen.sources import Compiled, compile_sources
from .._codegen.tools import GeneratorError
from .._codegen.users import users_modules
from .terminal import FAILED, OK, UsageError, note


def add_generate_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "sources",
        nargs="+",
        metavar="FILE",
        help="a .proto file, also a newer a2a.proto, or a folder",
    )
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


def run_generate(args: argparse.Namespace) -> int:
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
    new_schema = _new_schema(compiled)
    texts = new_schema | users_modules(compiled.files, names, package, new_schema)
    if not texts:
        raise UsageError("there is nothing to generate: Google's common files are installed")

    changes = output.changes_to(args.out, texts, prune=args.prune)
    if args.check:
        for path in changes.paths:
            note(f"{args.out / path} is stale")
        return FAILED if changes.paths else OK
    output.apply(args.out, changes)
    if package == args.out.resolve().name and not _is_package(args.out.resolve()):
        (args.out / "__init__.py").touch()  # or mypy would give each module two names
    for path in changes.paths:
        note(f"{'wrote' if path in changes.to_write else 'removed'} {args.out / path}")
    note(f"the output needs {_requirements(texts)}")
    if new_schema:
        note(f"to use this schema, put {args.out} on PYTHONPATH; `a2a-wire --version` confirms it")
    if changes.to_write and args.package is None and not package and _import_each_other(texts):
        note(
            f"type checkers need {args.out} on their path; if you import it as a package, "
            "pass --package with that name"
        )
    return OK


def _new_schema(compiled: Compiled) -> dict[str, str]:
    """`a2a_wire_pb`, if an a2a.proto was named that stands alone or adds to the bundled one."""
    files = schema.files_of_schema(compiled.files)
    if not files or files[0].name not in compiled.named:
        return {}
    others = set(compiled.named) - {file.name for file in files}
    if not all(map(is_from_google, others)) and schema.names_in(files) <= schema.bundled_names():
        return {}  # a copy that lies among the user's files, for buf or an editor
    texts = schema.package_modules(compiled.files, files)
    for file in files:  # for extensions to import, and for `export`
        texts[f"{OUR_PACKAGE}/{schema.name_in_package(file)}"] = compiled.text_of(file.name)
    for line in schema.report(files):
        note(line)
    return texts


def _requirements(texts: dict[str, str]) -> str:
    """Generated code refuses to run on a library that is older than its generator."""
    code = "".join(texts.values())
    versions = {
        "protobuf": re.search(r"^# Protobuf Python Version: (\S+)", code, re.MULTILINE),
        "grpcio": re.search(r"^GRPC_GENERATED_VERSION = '(\S+)'", code, re.MULTILINE),
    }
    return " and ".join(f"{name}>={found[1]}" for name, found in versions.items() if found)


def _import_each_other(texts: dict[str, str]) -> bool:
    """Whether one of the modules imports another, which its typed stub does by a full name."""
    return any("\ntry:\n  from ." in text for text in texts.values())


def _package_of(out: Path) -> str:
    """The dotted name of a folder that is a package, or lies directly in one."""
    out = out.resolve()
    above = list(itertools.takewhile(_is_package, out.parents))
    if not (above or _is_package(out)):
        return ""
    return ".".join(folder.name for folder in [*reversed(above), out])


def _is_package(folder: Path) -> bool:
    return folder.name.isidentifier() and (folder / "__init__.py").exists()


def add_export_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--out", type=Path, required=True, metavar="DIR", help="where the files go")
    add("--force", action="store_true", help="replace files that are there and differ")


def run_export(args: argparse.Namespace) -> int:
    changes = output.changes_to(args.out, schema_with_imports())
    taken = [str(args.out / path) for path in changes.paths if (args.out / path).exists()]
    if taken and not args.force:  # they may hold the user's own edits
        raise UsageError(f"this would change {', '.join(taken)}; pass --force to do so")
    output.apply(args.out, changes)
    for path in changes.paths:
        note(f"wrote {args.out / path}")
    return OK

"""Write generated/ from the files in proto/, with the generator that users get."""

import argparse
import sys
import types
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorProto

ROOT = Path(__file__).resolve().parent.parent
PROTO, GENERATED = ROOT / "proto", ROOT / "generated"

# a2a_wire's own __init__ imports what is about to be written, so an empty package stands in for it.
sys.dont_write_bytecode = True
sys.modules["a2a_wire"] = types.ModuleType("a2a_wire")
sys.modules["a2a_wire"].__path__ = [str(ROOT / "src" / "a2a_wire")]

from a2a_wire._generator import installed, output, plugin, renaming  # noqa: E402
from a2a_wire._generator.modules import OUR_PACKAGE, modules  # noqa: E402
from a2a_wire._generator.sources import compile_sources  # noqa: E402
from a2a_wire._generator.tools import GeneratorError  # noqa: E402
from a2a_wire._schema import policy  # noqa: E402


def our_modules(files: list[FileDescriptorProto]) -> dict[str, str]:
    """All of generated/, by path. Each file of ours becomes a module inside `a2a_wire_pb`."""
    ours = [file for file in files if not installed.is_from_google(file.name)]
    a2a_files = [file for file in ours if file.package == policy.PACKAGE]
    check_policy(a2a_files)
    moves = {file.name: f"{OUR_PACKAGE}/{file.name}" for file in ours}
    texts = modules(
        renaming.with_files_moved(files, moves),
        list(moves.values()),
        prefixed={moves[file.name] for file in a2a_files},
    )
    init = f"{OUR_PACKAGE}/__init__.py"
    return texts | {
        init: output.marked(init, package_init(a2a_files)),
        f"{OUR_PACKAGE}/py.typed": "",
    }


def check_policy(files: list[FileDescriptorProto]) -> None:
    """A rule for a field that has been renamed or removed would silently stop applying."""
    members = {
        (message.name, name)
        for file in files
        for message in file.message_type
        for name in [*(f.name for f in message.field), *(o.name for o in message.oneof_decl)]
    }
    if lacking := sorted(set(policy.named_fields()) - members):
        names = ", ".join(f"{message}.{field}" for message, field in lacking)
        raise GeneratorError(f"src/a2a_wire/_schema/policy.py names what the schema lacks: {names}")


def package_init(files: list[FileDescriptorProto]) -> str:
    lines, exported = ['"""Every A2A message and enum."""', ""], []
    for file in files:
        names = sorted([*(m.name for m in file.message_type), *(e.name for e in file.enum_type)])
        module = file.name.removesuffix(".proto").replace("-", "_").replace("/", ".")
        if names:
            lines += [f"from .{module}_pb2 import (", *(f"    {name}," for name in names), ")"]
        exported += names
    lines += ["", "__all__ = [", *(f'    "{name}",' for name in sorted(exported)), "]", ""]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only fail if generated/ is stale")
    parser.add_argument("--plugin", action="store_true", help="act as a plugin, for buf.gen.yaml")
    args = parser.parse_args()
    if args.plugin:
        plugin.answer_request(lambda request: our_modules(list(request.proto_file)))
        return
    try:
        compiled = compile_sources([PROTO], [PROTO])
        changes = output.changes_to(GENERATED, our_modules(compiled.files), prune=True)
    except GeneratorError as error:
        sys.exit(str(error))
    if compiled.warnings:
        print(compiled.warnings, file=sys.stderr)
    if not args.check:
        output.apply(GENERATED, changes)
    elif changes.paths:
        sys.exit(f"stale in generated/: {', '.join(changes.paths)}; run `make generate`")


if __name__ == "__main__":
    main()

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

from a2a_wire._codegen import installed, output, plugin, schema  # noqa: E402
from a2a_wire._codegen.sources import compile_sources  # noqa: E402
from a2a_wire._codegen.tools import GeneratorError  # noqa: E402


def our_modules(files: list[FileDescriptorProto]) -> dict[str, str]:
    """All of generated/, by path. Each file of ours becomes a module inside `a2a_wire_pb`."""
    ours = [file for file in files if not installed.is_from_google(file.name)]
    texts = schema.package_modules(files, ours)
    for line in schema.report(ours):
        print(line, file=sys.stderr)
    return texts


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

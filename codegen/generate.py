"""Write generated/ from proto/a2a.proto, or with --check, fail if it is stale."""

import argparse
import filecmp
import importlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import types
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = "a2a_wire_pb"


def run_protoc(schema: str, out: Path, *outputs: str) -> None:
    """Compile a copy of the schema that has a file path of our own."""
    with tempfile.TemporaryDirectory() as stage:
        staged = Path(stage, PACKAGE, "a2a.proto")
        staged.parent.mkdir()
        staged.write_text(schema, encoding="utf-8")
        includes = [f"-I{stage}", f"-I{sysconfig.get_path('purelib')}"]
        flags = [f"--{name}_out={'quiet:' if 'mypy' in name else ''}{out}" for name in outputs]
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
        command = [sys.executable, "-m", "grpc_tools.protoc", *includes, *flags, str(staged)]
        if subprocess.run(command, env={**os.environ, "PATH": path}).returncode:
            sys.exit("protoc refused proto/a2a.proto")


def package_init(file: Any) -> str:
    names = sorted([*file.message_types_by_name, *file.enum_types_by_name])
    return "\n".join(
        [
            '"""Every A2A message and enum. Written by `make generate`; do not edit."""',
            "",
            "from .a2a_pb2 import (",
            *(f"    {name}," for name in names),
            ")",
            "",
            "__all__ = [",
            *(f'    "{name}",' for name in names),
            "]\n",
        ]
    )


def generate(out: Path) -> None:
    schema = (ROOT / "proto" / "a2a.proto").read_text(encoding="utf-8-sig")
    # The official SDK registers lf.a2a.v1 in protobuf's one pool, so our messages take a prefix.
    # The stubs keep the real package, because it is part of each gRPC path.
    prefixed = re.sub(
        r"(^\s*package\s+|[\s(<,]\.)(?=lf\.a2a\.)", r"\1a2a_wire.", schema, flags=re.M
    )
    run_protoc(prefixed, out, "python", "mypy")
    run_protoc(schema, out, "grpc_python", "mypy_grpc")

    # The emitters share a2a_wire._schema, but a2a_wire's own __init__ needs what they write.
    bare_package = sys.modules["a2a_wire"] = types.ModuleType("a2a_wire")
    bare_package.__path__ = [str(ROOT / "src" / "a2a_wire")]
    sys.path.insert(0, str(out))
    import json_readers
    import wire_walkers

    file = importlib.import_module(f"{PACKAGE}.a2a_pb2").DESCRIPTOR
    for name, text in {
        "__init__.py": package_init(file),
        "_readers.py": json_readers.Readers(file).module(),
        "_writers.py": wire_walkers.Writers(file).module(),
        "_checkers.py": wire_walkers.Checkers(file).module(),
        "py.typed": "",
    }.items():
        (out / PACKAGE / name).write_text(text, encoding="utf-8", newline="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    sys.dont_write_bytecode = True
    target = ROOT / "generated" / PACKAGE
    with tempfile.TemporaryDirectory() as out:
        generate(Path(out))
        fresh = Path(out, PACKAGE)
        if check:
            names = {path.name for folder in (fresh, target) for path in folder.glob("*.*")}
            _, changed, missing = filecmp.cmpfiles(fresh, target, sorted(names), shallow=False)
            if changed or missing:
                sys.exit(
                    f"stale in generated/: {', '.join(changed + missing)}; run `make generate`"
                )
        else:
            shutil.rmtree(target, ignore_errors=True)
            shutil.copytree(fresh, target)


if __name__ == "__main__":
    main()

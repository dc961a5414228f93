"""Compiles the transcoder with mypyc. With no C compiler, the package is installed uncompiled."""

import os
import sys
from pathlib import Path

from mypyc.build import mypycify
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py
from setuptools.errors import BaseError, CCompilerError

PACKAGE = Path("src/a2a_wire")
COMPILED = [
    *sorted(PACKAGE.glob("_codec/transcoder/[!_]*.py")),
    PACKAGE / "_codec/formats/times.py",
]
LIBRARY = "a2a_wire._codec.transcoder.compiled"
# Only the compiled modules are analysed. `make lint` checks the types of the whole package.
MYPY_FLAGS = ["--config-file=", "--follow-imports=skip", "--ignore-missing-imports"]
C_FLAGS = [
    "-ffp-contract=off",  # doubles must round as they do in Python
    "-finline-limit=400",  # mypyc's error handling makes the scanner's small methods look large
]


def go_on_uncompiled(error: BaseException) -> None:
    if os.environ.get("CIBUILDWHEEL"):  # a published wheel must be the fast one
        raise error
    print(f"warning: a2a-wire is installed uncompiled: {error}", file=sys.stderr)


class BuildAllOrNothing(build_ext):
    """The compiled modules share one library, so some of them without the rest would not import."""

    def run(self) -> None:
        try:
            super().run()
        except (BaseError, CCompilerError, OSError) as error:
            go_on_uncompiled(error)
            for extension in self.extensions:
                for folder in (self.build_lib, PACKAGE.parent):
                    Path(folder, self.get_ext_filename(extension.name)).unlink(missing_ok=True)
            self.extensions = []


class BuildWithSchema(build_py):
    """The generator compiles users' schemas against ours, so the wheel carries it."""

    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            self.copy_file("proto/a2a.proto", f"{self.build_lib}/a2a_wire/_codegen/a2a.proto")


def translate_to_c() -> list[Extension]:
    arguments = [*MYPY_FLAGS, *map(str, COMPILED)]
    try:
        extensions = mypycify(arguments, group_name=LIBRARY, debug_level="0")
    except SystemExit as error:  # a later mypyc may object to what today's accepts
        go_on_uncompiled(error)
        return []
    if sys.platform != "win32":
        for extension in extensions:
            extension.extra_compile_args = [*extension.extra_compile_args, *C_FLAGS]
    return extensions


setup(
    ext_modules=translate_to_c(),
    cmdclass={"build_ext": BuildAllOrNothing, "build_py": BuildWithSchema},
)

"""mypy and pyright on what `a2a-wire generate` writes. `make test-types` runs this file."""

import json
import os
import sys

import pytest

from support.processes import ROOT, run
from support.protos import AWKWARD, write_files, write_newer_schema

# Each ignored line is a mistake. A checker that misses it reports the comment as unused.
USER_CODE = """\
import grpc
import grpc.aio
from typing_extensions import assert_type

import a2a_wire
from gen import big_pb2, big_pb2_grpc, keywords_pb2, keywords_pb2_grpc, passes_on_pb2


def call(channel: grpc.Channel) -> None:
    stub = big_pb2_grpc.BigStub(channel)
    assert_type(stub.Call48(big_pb2.Ask48(part=a2a_wire.text_part("a"))), a2a_wire.Task)
    stub.Call48(big_pb2.Ask0())  # type: ignore[arg-type]
    answer = keywords_pb2_grpc.class_Stub(channel).import_(keywords_pb2.None_())
    assert_type(answer, keywords_pb2.None_.from_)
    assert_type(passes_on_pb2.Task().task.generation, int)
    print(passes_on_pb2.Task().id)  # type: ignore[attr-defined]


async def call_later(channel: grpc.aio.Channel) -> None:
    async for task in big_pb2_grpc.BigStub(channel).Call49(big_pb2.Ask49()):
        assert_type(task, a2a_wire.Task)
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A service of 50 RPCs and other awkward files, on a newer schema."""
    folder = tmp_path_factory.mktemp("project")
    write_files(AWKWARD, folder / "protos")
    write_newer_schema(folder / "newer/a2a.proto")
    generate = [sys.executable, "-m", "a2a_wire", "generate"]
    run(*generate, "newer/a2a.proto", "--out", "schema", cwd=folder)
    on_path = {**os.environ, "PYTHONPATH": "schema"}
    run(*generate, "protos", "--out", "gen", "--package", "gen", cwd=folder, env=on_path)
    (folder / "user.py").write_text(USER_CODE)
    return folder


def test_mypy(project):
    paths = {**os.environ, "MYPYPATH": os.pathsep.join(["schema", str(ROOT / "src")])}
    flags = ["--strict", "--follow-imports=silent"]  # the library's own source is `make lint`'s job
    run(sys.executable, "-m", "mypy", *flags, "user.py", "gen", "schema", cwd=project, env=paths)


def test_pyright(project):
    settings = {
        "extraPaths": ["schema", str(ROOT / "src")],
        "typeCheckingMode": "strict",
        "reportUnnecessaryTypeIgnoreComment": "error",
    }
    (project / "pyrightconfig.json").write_text(json.dumps(settings))
    run(sys.executable, "-m", "pyright", "--warnings", "--pythonpath", sys.executable, cwd=project)

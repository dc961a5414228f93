"""The example extension, from a wheel installed outside the checkout. Run `make test-install`."""

import json
import os
import shutil
import sys

import pytest

from support.processes import ROOT, run

pytestmark = [pytest.mark.install, pytest.mark.timeout(900)]

BESIDE_THE_OFFICIAL_SDK = """
import a2a.types, a2a_wire
from gen.invoice_pb2 import Invoice
import gen.invoice_pb2_grpc
assert type(Invoice().attachments.add()) is a2a_wire.Part
"""


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """The variables under which commands come from a new environment that holds the wheel."""
    folder = tmp_path_factory.mktemp("user")
    run(sys.executable, "-m", "venv", folder / "env")
    pip = folder / "env/bin/pip"
    run(pip, "wheel", "--no-deps", "-w", folder, ROOT)
    wheel = next(folder.glob("*.whl")).as_uri()
    run(pip, "install", f"a2a-wire[client,codegen] @ {wheel}", "a2a-sdk", "buf-bin", "mypy")
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return {**variables, "PATH": f"{pip.parent}{os.pathsep}{os.environ['PATH']}"}


@pytest.mark.parametrize(
    "commands",
    [
        ["a2a-wire generate proto/invoice.proto --out gen --package gen"],
        ["a2a-wire export --out third_party", "buf generate"],
    ],
    ids=["command", "buf"],
)
def test_the_example_extension(commands, environment, official_agent, tmp_path):
    project = tmp_path / "extension"
    leftovers = shutil.ignore_patterns("gen", "third_party")
    shutil.copytree(ROOT / "examples/extension", project, ignore=leftovers)

    def there(*command, **options):
        return run(*command, cwd=project, env=environment, **options)

    for command in commands:
        there(*command.split())
    # The command and buf write the very same files.
    there("a2a-wire", "generate", "proto", "--out", "gen", "--package", "gen", "--check")
    there("mypy", "--strict", "-m", "send_invoice", "-m", "gen.invoice_pb2_grpc")
    there("python", "-c", BESIDE_THE_OFFICIAL_SDK)

    returned = there("python", "send_invoice.py", official_agent)
    assert json.loads(returned) == {
        "id": "2027-001",
        "cents": "9007199254740993",
        "dueIn": "2592000s",
        "attachments": [{"text": "One translation"}],
    }
    assert there("a2a-wire", "convert", "-t", "gen.invoice_pb2:Invoice", input=returned) == returned

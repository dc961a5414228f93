"""The package as a user gets it, outside the checkout. Run `make test-install`."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from support.processes import ROOT, run
from support.protos import check_newer_schema
from support.samples import capture

pytestmark = [pytest.mark.install, pytest.mark.timeout(900)]

USER_CODE = """\
from a2a_wire import Task, from_json, user_message
from a2a_wire.client import AsyncClient, Client

from_json("{}", Task).contxt_id
user_message("hi", task="t")
with Client.connect("http://127.0.0.1") as agent:
    agent.get_task("t").stats
    agent.get_task(5)
    print(agent.get_task("t").status.state, [event.task.id for event in agent.stream_message("hi")])

async def main() -> None:
    async with AsyncClient.connect("http://127.0.0.1") as agent:
        print((await agent.get_task("t")).id, (await agent.get_task("t")).stats)
"""

BESIDE_THE_OFFICIAL_SDK = """
import a2a.types, a2a_wire
from gen.invoice_pb2 import Invoice
import gen.invoice_pb2_grpc
assert type(Invoice().attachments.add()) is a2a_wire.Part
"""


@pytest.fixture(scope="module", autouse=True)
def no_checkout_on_the_path():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONPATH", raising=False)
        yield


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """A folder with the sdist, and the wheel that is built from it."""
    folder = tmp_path_factory.mktemp("release")
    run(sys.executable, "-m", "venv", folder / "builder")
    run(folder / "builder/bin/pip", "install", "build")
    # Building writes beside the source, which other checks may be reading at the same time.
    for name in run("git", "ls-files", "-z", cwd=ROOT).split("\0")[:-1]:
        (folder / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / "source" / name)
    run(folder / "builder/bin/python", "-m", "build", "--outdir", folder, folder / "source")
    return folder


def file_in(folder, pattern):
    return next(folder.glob(pattern)).as_uri()


def install(location, folder, **environment):
    """The programs of a new environment with a plain install that works."""
    run(sys.executable, "-m", "venv", folder / "env")
    bin_dir = folder / "env/bin"
    run(bin_dir / "pip", "install", f"a2a-wire @ {location}", env={**os.environ, **environment})
    installed = {p["name"] for p in json.loads(run(bin_dir / "pip", "list", "--format=json"))}
    assert len(installed - {"pip", "setuptools", "typing_extensions"}) <= 9

    body = capture("py-v1.0-rest-files.response")["body"]
    converted = run(
        bin_dir / "a2a-wire", "convert", "--type", "SendMessageResponse", input=body, cwd=folder
    )
    assert json.loads(converted) == json.loads(body)
    return bin_dir


def test_installing_from_git_compiles(tmp_path):
    bin_dir = install(f"git+file://localhost{ROOT}", tmp_path)  # older pips want a host
    assert "(compiled " in run(bin_dir / "a2a-wire", "--version")


def test_installing_needs_no_compiler(release, tmp_path):
    bin_dir = install(file_in(release, "*.tar.gz"), tmp_path, CC="false")
    assert "wrapper alone" in run(bin_dir / "a2a-wire", "--version")


def test_a_wheel_is_compiled_and_typed(release, tmp_path):
    wheel = file_in(release, "*.whl")
    bin_dir = install(wheel, tmp_path)
    assert "(compiled " in run(bin_dir / "a2a-wire", "--version")

    run(bin_dir / "pip", "install", f"a2a-wire[typing] @ {wheel}", "mypy")
    (tmp_path / "user.py").write_text(USER_CODE)
    report = subprocess.run(
        [bin_dir / "mypy", "--strict", "user.py"], cwd=tmp_path, capture_output=True, text=True
    ).stdout
    lines = [line.split(":")[1] for line in report.splitlines() if ": error:" in line]
    assert lines == ["4", "5", "7", "8", "13"], report


@pytest.fixture(scope="module")
def with_extras(release, tmp_path_factory):
    """The programs of a new environment that holds the wheel and its extras."""
    folder = tmp_path_factory.mktemp("user")
    run(sys.executable, "-m", "venv", folder)
    wheel = f"a2a-wire[codegen,grpc] @ {file_in(release, '*.whl')}"
    run(folder / "bin/pip", "install", wheel, "a2a-sdk", "buf-bin", "mypy", "pytest", "uvicorn")
    return folder / "bin"


def test_a_newer_schema_needs_no_fork(with_extras, tmp_path):
    check_newer_schema(with_extras, tmp_path)


@pytest.mark.parametrize(
    "commands",
    [
        ["a2a-wire generate proto/invoice.proto --out gen --package gen"],
        ["a2a-wire export --out third_party", "buf generate"],
    ],
    ids=["command", "buf"],
)
def test_the_example_extension(commands, with_extras, official_agent, tmp_path):
    project = tmp_path / "extension"
    leftovers = shutil.ignore_patterns("gen", "third_party")
    shutil.copytree(ROOT / "examples/extension", project, ignore=leftovers)
    environment = {**os.environ, "PATH": f"{with_extras}{os.pathsep}{os.environ['PATH']}"}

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

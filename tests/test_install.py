"""The package as a user gets it, outside the checkout. Run `make test-install`."""

import json
import os
import subprocess
import sys

import pytest

from support.processes import ROOT, run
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


def location_of(source, folder):
    if source == "git":
        return f"git+file://localhost{ROOT}"  # older pips want a host
    run(sys.executable, "-m", "venv", folder / "builder")
    run(folder / "builder/bin/pip", "install", "build")
    # A wheel is built from the sdist, as a release is.
    only = ["--sdist"] if source == "sdist" else []
    run(folder / "builder/bin/python", "-m", "build", *only, "--outdir", folder, ROOT)
    return next(folder.glob("*.tar.gz" if source == "sdist" else "*.whl")).as_uri()


def install(source, folder, **environment):
    """A new environment with a plain install that works. Returns its programs and the source."""
    run(sys.executable, "-m", "venv", folder / "env")
    bin_dir = folder / "env/bin"
    location = location_of(source, folder)
    pip = [bin_dir / "pip", "install", f"a2a-wire @ {location}"]
    run(*pip, env={**os.environ, **environment})
    installed = {p["name"] for p in json.loads(run(bin_dir / "pip", "list", "--format=json"))}
    assert len(installed - {"pip", "setuptools"}) <= 9

    body = capture("py-v1.0-rest-files.response")["body"]
    converted = run(
        bin_dir / "a2a-wire", "convert", "--type", "SendMessageResponse", input=body, cwd=folder
    )
    assert json.loads(converted) == json.loads(body)
    return bin_dir, location


@pytest.mark.parametrize("source", ["sdist", "git"])
def test_installing_from_source_compiles(source, tmp_path):
    bin_dir, _ = install(source, tmp_path)
    assert "(compiled transcoder)" in run(bin_dir / "a2a-wire", "--version")


def test_installing_needs_no_compiler(tmp_path):
    bin_dir, _ = install("sdist", tmp_path, CC="false")
    assert "wrapper alone" in run(bin_dir / "a2a-wire", "--version")


def test_a_wheel_is_compiled_and_typed(tmp_path):
    bin_dir, location = install("wheel", tmp_path)
    assert "(compiled transcoder)" in run(bin_dir / "a2a-wire", "--version")

    run(bin_dir / "pip", "install", f"a2a-wire[typing] @ {location}", "mypy")
    (tmp_path / "user.py").write_text(USER_CODE)
    report = subprocess.run(
        [bin_dir / "mypy", "--strict", "user.py"], cwd=tmp_path, capture_output=True, text=True
    ).stdout
    lines = [line.split(":")[1] for line in report.splitlines() if ": error:" in line]
    assert lines == ["4", "5", "7", "8", "13"], report

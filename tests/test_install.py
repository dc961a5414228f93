"""The package as a user gets it, outside the checkout. Run `make test-install`."""

import json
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


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_new_environment(source, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "env")
    bin_dir = tmp_path / "env/bin"
    if source == "wheel":
        run(bin_dir / "pip", "wheel", "--no-deps", "-w", tmp_path, ROOT)
        location = next(tmp_path.glob("*.whl")).as_uri()
    else:
        location = f"git+file://localhost{ROOT}"  # older pips want a host
    run(bin_dir / "pip", "install", f"a2a-wire @ {location}")
    installed = {p["name"] for p in json.loads(run(bin_dir / "pip", "list", "--format=json"))}
    assert len(installed - {"pip", "setuptools"}) <= 8

    body = capture("py-v1.0-rest-files.response")["body"]
    converted = run(
        bin_dir / "a2a-wire", "convert", "--type", "SendMessageResponse", input=body, cwd=tmp_path
    )
    assert json.loads(converted) == json.loads(body)

    run(bin_dir / "pip", "install", f"a2a-wire[typing] @ {location}", "mypy")
    (tmp_path / "user.py").write_text(USER_CODE)
    report = subprocess.run(
        [bin_dir / "mypy", "--strict", "user.py"], cwd=tmp_path, capture_output=True, text=True
    ).stdout
    lines = [line.split(":")[1] for line in report.splitlines() if ": error:" in line]
    assert lines == ["4", "5", "7", "8", "13"], report

import sys
from importlib.machinery import EXTENSION_SUFFIXES

import pytest

from support.codec_paths import transcoder
from support.processes import ROOT, serving
from support.scripted import ScriptedServer


def pytest_configure(config):
    builds = [*(ROOT / "src").rglob(f"*{EXTENSION_SUFFIXES[0]}")]
    sources = [build.with_name(build.name.partition(".")[0] + ".py") for build in builds]
    changed = max((source.stat().st_mtime for source in sources if source.exists()), default=0)
    if builds and changed > max(build.stat().st_mtime for build in builds):
        raise pytest.UsageError("the compiled transcoder is stale; run `make build`")


@pytest.fixture(params=["transcoder", "wrapper"])
def both_paths(request):
    with transcoder(request.param == "transcoder"):
        yield


@pytest.fixture(scope="session")
def official_agent():
    with serving(sys.executable, ROOT / "tests/peers/official_agent.py") as server:
        yield server.url


@pytest.fixture(scope="session")
def example_agent():
    with serving(sys.executable, ROOT / "tests/peers/our_agent.py") as server:
        yield server.url


@pytest.fixture(scope="session")
def old_agent():
    with serving(ROOT / ".tools/v03/bin/python", ROOT / "tests/peers/old_agent.py") as server:
        yield server.url


@pytest.fixture
def scripted():
    with ScriptedServer() as server:
        yield server

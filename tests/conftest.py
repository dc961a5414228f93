import sys
from contextlib import ExitStack

import pytest

from support.processes import ROOT, serving
from support.scripted import ScriptedServer
from support.shortcuts import shortcuts_off


def pytest_addoption(parser):
    parser.addoption(
        "--no-shortcuts", action="store_true", help="send everything through the wrapper"
    )


@pytest.fixture(scope="session", autouse=True)
def _shortcuts_option(request):
    with ExitStack() as stack:
        if request.config.getoption("--no-shortcuts"):
            stack.enter_context(shortcuts_off())
        yield


@pytest.fixture(params=["shortcuts", "wrapper"])
def both_paths(request):
    with ExitStack() as stack:
        if request.param == "wrapper":
            stack.enter_context(shortcuts_off())
        yield


@pytest.fixture(scope="session")
def official_agent():
    with serving(sys.executable, ROOT / "tests/peers/official_agent.py") as server:
        yield server.url


@pytest.fixture(scope="session")
def example_agent():
    with serving(sys.executable, ROOT / "examples/agent.py") as server:
        yield server.url


@pytest.fixture(scope="session")
def old_agent():
    with serving(ROOT / ".tools/v03/bin/python", ROOT / "tests/peers/old_agent.py") as server:
        yield server.url


@pytest.fixture
def scripted():
    with ScriptedServer() as server:
        yield server

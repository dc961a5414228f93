"""The clients against live agent frameworks, with fake models: `make test-frameworks`."""

import sys

import pytest

from a2a_wire import TaskAssembler, is_terminal, text_of, user_message
from support.clients import both_clients, both_loopback_names, connected
from support.processes import ROOT, run, serving

QUESTION, ANSWER = "Where is my parcel?", "The parcel is in Oslo."
HERE = ROOT / "tests/frameworks"

pytestmark = both_loopback_names


@pytest.fixture(scope="module", params=sorted(path.stem for path in HERE.glob("*.txt")))
def framework(request):
    python = ROOT / ".tools/frameworks" / request.param / "bin/python"
    with serving(python, HERE / f"serve_{request.param.replace('-', '_')}.py") as server:
        yield server.url


@pytest.fixture
def url(framework, host):
    return framework.replace("127.0.0.1", host)


@both_clients
def test_send_and_get(cls, url):
    with connected(cls, url, timeout=30) as agent:
        task = agent.send_message(QUESTION)
        assert is_terminal(task)
        assert text_of(task).strip() == text_of(agent.get_task(task.id)).strip() == ANSWER
        again = agent.send_message(user_message(QUESTION, context_id=task.context_id))
        assert (again.context_id, text_of(again).strip()) == (task.context_id, ANSWER)


@both_clients
def test_stream(cls, url):
    assembler = TaskAssembler()
    with connected(cls, url, timeout=30) as agent:
        told = "".join(map(assembler.apply, agent.stream_message(QUESTION)))
    assert (told.strip(), told, assembler.finished) == (ANSWER, text_of(assembler.task), True)


@both_clients
def test_wait(cls, url):
    with connected(cls, url, timeout=30) as agent:
        task = agent.wait(agent.send_message(QUESTION, return_immediately=True))
    assert (text_of(task).strip(), is_terminal(task)) == (ANSWER, True)


def test_the_command(url):
    assert run(sys.executable, "-m", "a2a_wire", "send", url, QUESTION) == ANSWER + "\n"

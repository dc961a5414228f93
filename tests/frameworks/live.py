"""Both directions with live agent frameworks and fake models: `make test-frameworks`."""

import json
import sys

import pytest

from a2a_wire import TaskAssembler, answer_of, is_terminal, text_of, user_message
from a2a_wire.server import App
from support.apps import CARD, client_of, in_loop
from support.clients import both_clients, both_loopback_names, connected
from support.processes import ROOT, run, serving

QUESTION, ANSWER = "Where is my parcel?", "The parcel is in Oslo."
HERE = ROOT / "tests/frameworks"


def script(role, framework):
    python = ROOT / ".tools/frameworks" / framework / "bin/python"
    return python, HERE / f"{role}_{framework.replace('-', '_')}.py"


@pytest.fixture(scope="module", params=sorted(path.stem for path in HERE.glob("*.txt")))
def framework(request):
    with serving(*script("serve", request.param)) as server:
        yield server.url


@pytest.fixture
def url(framework, host):
    return framework.replace("127.0.0.1", host)


@both_loopback_names
@both_clients
def test_send_and_get(cls, url):
    with connected(cls, url, timeout=30) as agent:
        task = agent.send_message(QUESTION)
        assert is_terminal(task)
        assert text_of(task).strip() == text_of(agent.get_task(task.id)).strip() == ANSWER
        again = agent.send_message(user_message(QUESTION, context_id=task.context_id))
        assert (again.context_id, text_of(again).strip()) == (task.context_id, ANSWER)


@both_loopback_names
@both_clients
def test_stream(cls, url):
    assembler = TaskAssembler()
    with connected(cls, url, timeout=30) as agent:
        told = "".join(map(assembler.apply, agent.stream_message(QUESTION)))
    assert (told.strip(), told, assembler.finished) == (ANSWER, text_of(assembler.task), True)


@both_loopback_names
@both_clients
def test_wait(cls, url):
    with connected(cls, url, timeout=30) as agent:
        task = agent.wait(agent.send_message(QUESTION, return_immediately=True))
    assert (text_of(task).strip(), is_terminal(task)) == (ANSWER, True)


@in_loop
async def test_delegating(framework):
    async def front_desk(message, call):
        async for event in call.delegate(framework, message):
            yield event

    desk = await client_of(App(front_desk, CARD))
    assert answer_of(await desk.send_message(QUESTION)).strip() == ANSWER


@both_loopback_names
def test_the_command(url):
    assert run(sys.executable, "-m", "a2a_wire", "send", url, QUESTION) == ANSWER + "\n"


# Each turn of a conversation is its text, and then its files in hex.
LABEL = b"\x89PNG and so on"[::-1].hex()
RIGHT = {
    "string": [[ANSWER]],
    "tokens": [[ANSWER]],
    "question": [["Which parcel?"], ["Parcel 42 is in Oslo."]],
    "file": [["Here is its label.", LABEL]],
}
ANOTHER_TASK = [["Which parcel?"], ["This continues no task."]]
NO_FILE = [["Here is its label."]]
MODES = ("default", "streaming", "polling")
WRONG = {
    # It keeps each chunk as a part, and prints a line for each part. A closing Task would raise.
    ("strands-agents", "tokens", "default"): [["The parcel \nis in \nOslo."]],
    ("strands-agents", "tokens", "streaming"): [["The parcel \nis in \nOslo."]],
    # It sends neither a task's id nor a context's.
    **{("strands-agents", "question", mode): ANOTHER_TASK for mode in MODES},
    # `poll_task` takes no session, so the session never learns that the task has paused.
    ("agent-framework", "question", "polling"): ANOTHER_TASK,
    # Both send files, but read no file in an answer.
    **{(name, "file", mode): NO_FILE for name in ("strands-agents", "ag2") for mode in MODES},
}


@pytest.fixture(scope="module", params=["google-adk", "strands-agents", "agent-framework", "ag2"])
def caller(request):
    """A framework's name, and what its users got in each conversation with our agent."""
    with serving(sys.executable, HERE / "our_agent.py") as server:
        output = run(*script("call", request.param), server.url.rpartition(":")[2])
    return request.param, json.loads(output)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("case", RIGHT)
def test_their_client_and_our_agent(caller, case, mode):
    name, conversations = caller
    assert conversations[f"{mode} {case}"] == WRONG.get((name, case, mode), RIGHT[case])

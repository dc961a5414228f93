"""A pickle that a task queue or a cache stored has to load after an upgrade."""

import copy
import pickle
import re

import pytest

import a2a_wire as a2a
from a2a_wire import bindings, cards, client, push
from a2a_wire.bindings.headers import HeaderMap
from support.processes import ROOT

PROBLEM = a2a.Problem("parts[0]", "is empty", location=("parts", 0), code="empty_field")
HEADERS = HeaderMap({"Retry-After": "1"})
VALUES = [
    a2a.ArtifactRef("a", "t"),
    a2a.DecodeError([PROBLEM], line=3),
    a2a.EncodeError([PROBLEM]),
    a2a.NoAnswerError(a2a.Task(id="t")),
    bindings.CutStreamError([PROBLEM]),
    bindings.Request("GetTask", a2a.GetTaskRequest(id="t"), 7),
    cards.Reading(a2a.AgentCard(name="n"), [PROBLEM]),
    cards.SignatureError("no key"),
    client.IncompleteStreamError("cut", "t"),
    client.ResponseInfo(HEADERS, ["urn:x"]),
    client.TaskTimeoutError("slow", "t"),
    client.TransportError("refused"),
    client.UntrustedHostError("redirected", "example.com"),
    push.PushError("refused", 503, True, 1.5),
]


def contents(value):
    return type(value), str(value), value if isinstance(value, tuple) else vars(value)


@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_a_pickle_names_no_module_that_may_move(value):
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        data = pickle.dumps(value, protocol)
        assert contents(pickle.loads(data)) == contents(value)
        assert set(re.findall(rb"a2a_wire[a-z.]*\._[a-z]+", data)) <= {b"a2a_wire._pickling"}
    assert contents(copy.deepcopy(value)) == contents(value)


@pytest.mark.parametrize("release", ["0.3", "0.4"])
def test_what_a_release_pickled_loads(release):
    stored = pickle.loads((ROOT / f"tests/data/stored-{release}.pickle").read_bytes())
    assert list(map(contents, stored)) == list(map(contents, VALUES))

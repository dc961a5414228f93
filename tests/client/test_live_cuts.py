"""The official servers, behind a proxy that cuts every stream after a few events."""

import json
import os
import random
import sys
from contextlib import nullcontext
from itertools import islice

import httpx
import pytest

from a2a_wire import TaskState, text_of
from a2a_wire.bindings import errors
from a2a_wire.client import Client, _watch
from support.following import WAYS, follow, gateway_to
from support.processes import ROOT, serving

ROUNDS = int(os.environ.get("SIMULATION_SEEDS", "1"))


@pytest.fixture(autouse=True)
def _short_pauses():
    """Real servers get the real pauses."""


@pytest.fixture(scope="module")
def legacy_agent():
    with serving(sys.executable, ROOT / "tests/peers/official_agent.py", "--legacy") as server:
        yield server.url


@pytest.fixture(params=["official_agent", "legacy_agent", "old_agent"])
def agent(request):
    with Client.connect(request.getfixturevalue(request.param), "JSONRPC") as client:
        yield client


@pytest.fixture
def cuts(agent, scripted):
    """The proxy. Gives the method of each stream that it has cut."""
    rng, cut = random.Random(1), []

    def forward(handler):
        headers = {name: handler.headers[name] for name in ("a2a-version", "content-type")}
        with http.stream("POST", agent.interface.url, content=handler.body, headers=headers) as got:
            if not got.headers["content-type"].startswith("text/event-stream"):
                return handler.reply(got.read(), got.status_code)
            events = (f"{line}\n\n".encode() for line in got.iter_lines() if line[:5] == "data:")
            handler.stream(then="drop")
            for event in islice(events, rng.randint(1, 4)):
                handler.send_event(event)
            return cut.append(json.loads(handler.body)["method"])

    scripted.offer(("/rpc", "JSONRPC", agent.interface.protocol_version))
    scripted.routes["/rpc"] = forward
    with httpx.Client(timeout=60) as http:
        yield cut


@pytest.mark.parametrize("route", ["direct", "gateway"])
def test_a_follower_ends_with_the_stored_task(agent, cuts, route, scripted, capsys):
    with gateway_to(scripted.url) if route == "gateway" else nullcontext(scripted.url) as url:
        for way in WAYS * ROUNDS:
            try:
                shown, task = follow(way, url, "repeat", capsys)
            except errors.UnsupportedOperationError:  # a slow machine subscribes after the end
                assert way == "subscribe"
                continue
            assert shown == "100100001100", way
            if task is not None:
                stored = agent.get_task(task.id)
                assert (task.status, text_of(task)) == (stored.status, text_of(stored)), way
                assert stored.status.state == TaskState.TASK_STATE_COMPLETED
    assert len(cuts) >= 2 * ROUNDS


@pytest.mark.parametrize("way", ["wait", "subscribe"])
@pytest.mark.parametrize("seconds", [0.02, 0.6])
def test_joining_in_a_lull_shows_no_chunk_twice(legacy_agent, way, seconds, monkeypatch, capsys):
    monkeypatch.setattr(_watch, "GROWING_SECONDS", 0.4)
    shown, task = follow(way, legacy_agent, f"lull {seconds}", capsys)
    assert shown == text_of(task) == "01234"

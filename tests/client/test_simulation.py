"""Each kind of server, cut at each event, followed in each way: the result is the stored task."""

import os
import random
import threading
from contextlib import nullcontext

import pytest

import a2a_wire as a2a
from a2a_wire import text_of
from a2a_wire.bindings import errors, headers, jsonrpc
from support.following import WAYS, follow, gateway_to

# How a subscription opens: how many events its snapshot lacks, and how many it sends again.
KINDS = {
    "exact": (0, 0),
    "exact, with a store that lags": (2, 2),
    "ahead": (0, 2),
    "behind": (2, 0),
    "replaying": (0, 1000),
    "bare snapshots": (0, 0),
    "v0.3": (0, 0),
}
ENDS = ["COMPLETED"] * 3 + ["INPUT_REQUIRED", "FAILED"]
SEEDS = int(os.environ.get("SIMULATION_SEEDS", "1"))  # for each kind of server and way to follow


class Run:
    """One task. It takes a step for each event that is sent, and some between two requests."""

    def __init__(self, kind, seed, cut):
        self.kind, self.cut, self.id = kind, cut, f"t-{seed}-{cut}"
        self.rng = random.Random(f"{kind} {seed}")
        self.has_times, self.joins_parts = self.rng.random() < 0.5, self.rng.random() < 0.5
        self.events = []
        self.write_script()
        self.rng.seed(f"{kind} {seed} {cut}")
        self.done = 1  # how many of the events have happened
        self.is_watched = False
        self.subscriptions = self.polls = 0

    def write_script(self):
        rng, ids = self.rng, {"task_id": self.id, "context_id": "c"}

        def report(state, text=None):
            status = a2a.TaskStatus(state=f"TASK_STATE_{state}")
            if text:
                status.message.CopyFrom(a2a.agent_message(text))
            if self.has_times:
                status.timestamp.seconds = 1_800_000_000 + len(self.events)
            self.events.append(a2a.TaskStatusUpdateEvent(status=status, **ids))

        report("SUBMITTED")
        report("WORKING")
        for name in "ab"[: rng.randint(1, 2)]:
            for number in range(rng.randint(2, 4)):
                artifact = a2a.new_artifact(rng.choice(["0", "0", "0", "10"]), artifact_id=name)
                update = a2a.TaskArtifactUpdateEvent(artifact=artifact, append=number > 0, **ids)
                self.events.append(update)
                if rng.random() < 0.2:
                    report("WORKING", "busy")
        report(rng.choice(ENDS))

    def stored(self, count, is_bare=False):
        task, texts = a2a.Task(id=self.id, context_id="c"), {}
        for event in self.events[: max(count, 1)]:
            if isinstance(event, a2a.TaskStatusUpdateEvent):
                if task.status.HasField("message"):
                    task.history.append(task.status.message)
                task.status.CopyFrom(event.status)
            elif not is_bare:
                texts.setdefault(event.artifact.artifact_id, []).append(text_of(event))
        for name, tokens in texts.items():
            parts = ["".join(tokens)] if self.joins_parts else tokens
            task.artifacts.append(a2a.new_artifact(*parts, artifact_id=name))
        return task

    def go_on(self, steps):
        self.done = min(self.done + steps, len(self.events))

    def stream(self, opening, start, count):
        """The events of a connection that breaks after `count` of them."""
        sent = [opening]
        for place in range(max(start, 1), len(self.events))[: count - 1]:
            sent.append(self.events[place])
            self.done = max(self.done, place + 1)
            if self.kind == "bare snapshots" and self.done < len(self.events):
                sent.append(self.stored(self.done, is_bare=True))
        return sent

    def answer(self, method):
        """A result, or a list of events."""
        rng, (lag, overlap) = self.rng, KINDS[self.kind]
        if method == "SendStreamingMessage":
            self.is_watched = True
            return self.stream(self.stored(1), 1, self.cut)
        if method == "SendMessage":  # it returns at once, as some frameworks do
            self.done = min(self.cut, len(self.events) - 1)
            return self.stored(self.done)
        if self.is_watched:  # a task that has already ended cannot be subscribed to
            self.go_on(rng.randint(0, 2))
        if method == "GetTask":
            self.polls += 1  # the first may be a client's, and the second its gateway's
            self.is_watched = self.is_watched or self.polls > 1
            return self.stored(self.done - rng.randint(0, lag))
        self.is_watched, self.subscriptions = True, self.subscriptions + 1
        if a2a.is_terminal(self.stored(self.done)):
            raise errors.UnsupportedOperationError("The task has ended")
        if self.kind.startswith("exact"):  # its events go on from its snapshot, which catches up
            lag = overlap = rng.randint(0, lag)
        opening = self.stored(self.done - lag, self.kind == "bare snapshots")
        return self.stream(opening, self.done - overlap, rng.randint(1, 5) + min(overlap, 6))


@pytest.fixture
def runs(scripted, kind):
    """The agent's tasks. A message's text names the one that it starts."""
    runs, lock = {}, threading.Lock()

    def serve(handler):
        request = jsonrpc.read_request(handler.body, allow_v03=True)
        params, method = request.params, request.operation
        run = runs[text_of(params.message) if method.startswith("Send") else params.id]
        if method == "GetTask" and run.is_watched and run.rng.random() < 0.1:
            return handler.reply("", 429, retry_after=0)
        try:
            with lock:
                answer = run.answer(method)
        except errors.ProtocolError as error:
            return handler.reply(jsonrpc.write_error(error, request))
        if not isinstance(answer, list):
            return handler.reply(jsonrpc.write_response(request, answer))
        frames = [jsonrpc.write_event(request, event) for event in answer]
        is_whole = answer[-1] is run.events[-1]
        return handler.stream(*frames, then="end" if is_whole else run.rng.choice(["drop", "end"]))

    scripted.offer(("/rpc", "JSONRPC", "0.3" if kind == "v0.3" else "1.0"))
    scripted.routes["/rpc"] = serve
    if kind.startswith("exact"):
        scripted.headers[headers.SUBSCRIPTIONS] = headers.EXACT
    return runs


def contents(task):
    return task.status, [(artifact.artifact_id, text_of(artifact)) for artifact in task.artifacts]


@pytest.mark.parametrize("route", ["direct", "gateway"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_follower_ends_with_the_stored_task(kind, route, runs, scripted, capsys, clock):
    with gateway_to(scripted.url) if route == "gateway" else nullcontext(scripted.url) as url:
        # A gateway follows streams and subscriptions, and only passes the rest on.
        ways = ["stream", "subscribe"] if route == "gateway" and SEEDS == 1 else WAYS
        for number, way in enumerate(ways):
            for seed in range(number, len(WAYS) * SEEDS, len(WAYS)):
                for cut in range(1, len(Run(kind, seed, 0).events) + 1):
                    run = Run(kind, seed, cut)
                    runs[run.id] = run
                    shown, task = follow(way, url, run.id, capsys)
                    stored, case = run.stored(len(run.events)), (way, seed, cut)
                    assert shown == text_of(stored), case
                    assert task is None or contents(task) == contents(stored), case
                    assert kind != "v0.3" or not run.subscriptions, case

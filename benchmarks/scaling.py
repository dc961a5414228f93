"""How the time of each interface grows with ten times the input. Linear is 10x."""

import contextlib
import gc
import io
import json
import os
import tempfile
from pathlib import Path

import pydantic

import a2a_wire as a2a
import workloads
from a2a_wire import cards, v03
from a2a_wire._cli import main
from a2a_wire.bindings import Request, jsonrpc, rest
from a2a_wire.pydantic import ProtoJSON
from timing import best_times, duration, header, ratio, row


def _command(*args):
    with (
        Path(os.devnull).open("w") as void,
        contextlib.redirect_stdout(void),
        contextlib.redirect_stderr(void),
    ):
        assert main(list(map(str, args))) == 0


def _assemble(events):
    assembler = a2a.TaskAssembler()
    for event in events:
        assembler.apply(event)
    return assembler.task


def _work(n, folder):
    tree, data = workloads.task(n), workloads.rows(n)
    task = a2a.from_dict(tree, a2a.Task)
    text, wire, old = a2a.to_json(task).encode(), a2a.to_binary(task), v03.to_json(task)
    utf16, part = text.decode().encode("utf-16"), a2a.data_part(data)
    long_key = json.dumps({"data": {"k" * 100 * n: [0] * 10 * n}, "media_type": "a/b"})
    unique = {f"key-{at}": at for at in range(n)}
    ids = {"task_id": "t", "context_id": "c"}
    chunks = list(a2a.artifact_chunks(["token "] * n, **ids))
    artifacts = [
        a2a.TaskArtifactUpdateEvent(artifact=a2a.new_artifact("a"), **ids) for _ in range(n)
    ]
    statuses = [a2a.TaskStatusUpdateEvent(status=a2a.new_status(3, "a"), **ids) for _ in range(n)]
    request = Request(
        "SendStreamingMessage", a2a.SendMessageRequest(message=a2a.user_message(*["a"] * n)), 1
    )
    call = jsonrpc.write_request(*request[:2], id=1)
    frames = [jsonrpc.write_event(request, event) for event in [*chunks, statuses[0]]]
    big_frame = rest.write_event(request, task)
    card = json.dumps({**workloads.card(), "skills": workloads.card()["skills"] * (n // 5)})
    parsed_card, adapter = cards.from_json(card), pydantic.TypeAdapter(ProtoJSON[a2a.Task])
    lines, recording = folder / f"{n}.jsonl", folder / f"{n}.sse"
    a2a.write_jsonl(lines, task.history)
    recording.write_bytes(b"".join(frames))
    return {
        "`from_json`": lambda: a2a.from_json(text, a2a.Task),
        "`from_json`, UTF-16": lambda: a2a.from_json(utf16, a2a.Task),
        "`from_json`, long key over a long array": lambda: a2a.from_json(long_key, a2a.Part),
        "`from_dict`": lambda: a2a.from_dict(tree, a2a.Task),
        "`from_binary`": lambda: a2a.from_binary(wire, a2a.Task),
        "`to_json`": lambda: a2a.to_json(task),
        "`to_binary`": lambda: a2a.to_binary(task),
        "`check`, JSON": lambda: a2a.check(text, a2a.Task),
        "`check`, a data part": lambda: a2a.check(part),
        "`data_part`, no key twice": lambda: a2a.data_part(unique),
        "`data_part`, tuples": lambda: a2a.data_part(tuple(data)),
        "`data_of`": lambda: a2a.data_of(part),
        "`artifact_chunks`": lambda: list(a2a.artifact_chunks(["token "] * n, **ids)),
        "`TaskAssembler`, chunks": lambda: _assemble(chunks),
        "`TaskAssembler`, artifacts": lambda: _assemble(artifacts),
        "`TaskAssembler`, statuses": lambda: _assemble(statuses),
        "`read_jsonl`": lambda: list(a2a.read_jsonl(lines, a2a.Message)),
        "`write_jsonl`": lambda: a2a.write_jsonl(io.BytesIO(), task.history),
        "pydantic field": lambda: adapter.validate_json(text),
        "`jsonrpc.read_request`": lambda: jsonrpc.read_request(call),
        "`jsonrpc.write_event`": lambda: [jsonrpc.write_event(request, event) for event in chunks],
        "`jsonrpc.read_stream`": lambda: list(jsonrpc.read_stream(frames)),
        "`rest.read_stream`, one event in pieces": lambda: list(
            rest.read_stream(big_frame[at : at + 100] for at in range(0, len(big_frame), 100))
        ),
        "`v03.from_json`": lambda: v03.from_json(old, a2a.Task),
        "`v03.to_json`": lambda: v03.to_json(task),
        "`cards.from_json`": lambda: cards.from_json(card),
        "`cards.canonical`": lambda: cards.canonical(parsed_card),
        "`a2a-wire convert`": lambda: _command("convert", lines, "-t", "Message"),
        "`a2a-wire check`": lambda: _command("check", lines, "-t", "Message"),
        "`a2a-wire assemble`": lambda: _command("assemble", recording),
    }


def growth():
    header("Interface", "2,000 items", "20,000 items", "Growth")
    with tempfile.TemporaryDirectory() as folder:
        small, large = _work(2000, Path(folder)), _work(20_000, Path(folder))
        gc.freeze()  # or each full collection would walk the inputs of all the other rows
        for name in small:
            few, many = best_times(small[name], large[name], rounds=3)
            row(name, duration(few), duration(many), ratio(many / few))

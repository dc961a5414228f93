"""JSON Lines and the command, beside the loop that a user of the official SDK would write."""

import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from a2a.types import a2a_pb2 as official
from google.protobuf import json_format

import a2a_wire as a2a
import workloads
from a2a_wire._cli import main
from support.processes import ROOT, run, serving
from timing import best_times, duration, header, ratio, row


def command(*words):
    """The command in this process, so that Python's start-up does not hide its own cost."""

    def call():
        with Path(os.devnull).open("w") as sink, redirect_stdout(sink), redirect_stderr(sink):
            assert main(list(map(str, words))) == 0

    return call


def _json_lines(folder, count):
    tree = workloads.task(2)
    plain, packed, newer, out = (folder / name for name in ("a.jsonl", "a.gz", "b.jsonl", "out"))
    trees = [{**tree, "id": f"task-{number}"} for number in range(count)]
    ours = [a2a.from_dict(tree, a2a.Task) for tree in trees]
    theirs = [a2a.convert(task, official.Task) for task in ours]
    a2a.write_jsonl(plain, ours)
    a2a.write_jsonl(packed, ours)
    newer.write_text("".join(json.dumps({**tree, "cost": 1}) + "\n" for tree in trees))

    def read_officially(path=plain):
        with path.open(encoding="utf-8") as file:
            return [
                json_format.Parse(line, official.Task(), ignore_unknown_fields=True)
                for line in file
            ]

    def write_officially(tasks=theirs):
        with out.open("w", encoding="utf-8") as file:
            file.writelines(json_format.MessageToJson(task, indent=None) + "\n" for task in tasks)

    yield "`read_jsonl`", lambda: list(a2a.read_jsonl(plain, a2a.Task)), read_officially
    yield "`read_jsonl`, gzip", lambda: list(a2a.read_jsonl(packed, a2a.Task)), None
    yield "`write_jsonl`", lambda: a2a.write_jsonl(out, ours), write_officially
    yield "`write_jsonl`, gzip", lambda: a2a.write_jsonl(packed, ours), None
    for name, path in (("`convert`", plain), ("`convert`, a field dropped from each", newer)):
        yield (
            name,
            command("convert", path, "-t", "Task"),
            lambda path=path: write_officially(read_officially(path)),
        )
    yield (
        "`convert --keep-unknown`",
        command("convert", newer, "-t", "Task", "--keep-unknown"),
        None,
    )
    yield "`check`", command("check", plain, "-t", "Task"), None
    captured = folder / "c.jsonl"
    envelopes = ({"jsonrpc": "2.0", "id": 1, "result": tree} for tree in trees)
    captured.write_text("".join(json.dumps(envelope) + "\n" for envelope in envelopes))
    yield "`check`, in JSON-RPC envelopes", command("check", captured), None


def _stream(folder, count):
    events = [
        {"task": {"id": "t", "contextId": "c", "status": {"state": "TASK_STATE_WORKING"}}},
        *(
            {"artifactUpdate": a2a.to_dict(chunk)}
            for chunk in a2a.artifact_chunks(["word "] * count, task_id="t", context_id="c")
        ),
        {"statusUpdate": {"taskId": "t", "contextId": "c", "status": {"state": 3}}},
    ]
    path = folder / "stream.sse"
    path.write_text("".join(f"data: {json.dumps(event)}\n\n" for event in events))
    yield "`assemble`", command("assemble", path), None


def _generate(folder, count):
    sources = folder / f"protos-{count}"
    sources.mkdir()
    text = (ROOT / "examples/extension/proto/invoice.proto").read_text("utf-8")
    for number in range(count):
        (sources / f"f{number}.proto").write_text(text.replace("billing.v1", f"billing.v{number}"))
    return command("generate", sources, "--out", folder / "gen")


def _send(url, words):
    """The example agent echoes the words one by one, and its time is included."""
    return command("send", url, workloads.sentence(words))


def compare():
    header("Files and the command", "Size", "Ours", "Official SDK")
    with TemporaryDirectory() as name, serving(sys.executable, ROOT / "examples/agent.py") as agent:
        folder = Path(name)
        for count in (10, 2000):
            for label, ours, theirs in (*_json_lines(folder, count), *_stream(folder, count)):
                mine, *rival = best_times(*filter(None, (ours, theirs)), rounds=3)
                row(
                    label,
                    f"{count:,} messages",
                    duration(mine),
                    *[ratio(t / mine) for t in rival] or [""],
                )
        others = [
            ("`schema`", "Part", command("schema", "Part")),
            ("`schema`", "AgentCard", command("schema", "AgentCard")),
            ("`generate`", "1 file", _generate(folder, 1)),
            ("`generate`", "50 files", _generate(folder, 50)),
            ("`send`", "10 words", _send(agent.url, 10)),
            ("`send`", "2,000 words", _send(agent.url, 2000)),
            ("`export`", "", command("export", "--out", folder / "third_party")),
            (
                "Starting the command",
                "",
                lambda: run(sys.executable, "-m", "a2a_wire", "schema", "Part"),
            ),
        ]
        for label, size, ours in others:
            row(label, size, duration(best_times(ours, rounds=3)[0]), "")


if __name__ == "__main__":
    compare()

"""The layers above the codec, beside the official SDK's helpers."""

import compileall
import json
import sys

from a2a import helpers
from a2a.compat.v0_3 import conversions
from a2a.compat.v0_3 import types as old_types
from a2a.server.tasks.task_manager import append_artifact_to_task
from a2a.types import a2a_pb2 as official
from a2a.utils import signing
from a2a.utils.proto_utils import validate_proto_required_fields
from cryptography.hazmat.primitives.asymmetric import ec

import a2a_wire as a2a
import workloads
from a2a_wire import cards, v03
from support.processes import ROOT, run
from timing import best_times, duration, header, ratio, row


def _twins(tree, name):
    ours = a2a.from_dict(tree, getattr(a2a, name))
    return ours, a2a.convert(ours, getattr(official, name))


def _data(name, value):
    ours, theirs = _twins({"data": value}, "Part")
    yield (
        f"Build a data part, {name}",
        lambda: a2a.data_part(value),
        lambda: helpers.new_data_part(value),
    )
    yield (
        f"Read a data part, {name}",
        lambda: a2a.data_of(ours),
        lambda: helpers.get_data_parts([theirs]),
    )


def _assembly():
    trees = [workloads.token_chunk(workloads.sentence(1))["artifactUpdate"] for _ in range(2000)]
    trees[0]["append"] = False
    ours, theirs = zip(*(_twins(tree, "TaskArtifactUpdateEvent") for tree in trees), strict=True)

    def assemble():
        assembler = a2a.TaskAssembler()
        for event in ours:
            assembler.apply(event)
        return a2a.text_of(assembler.task)

    def assemble_officially():
        task = official.Task()
        for event in theirs:
            append_artifact_to_task(task, event)
        return helpers.get_artifact_text(task.artifacts[0], "")

    assert assemble() == assemble_officially()
    yield "Assemble 2,000 tokens", assemble, assemble_officially


def _tasks(count):
    ours, theirs = _twins(workloads.task(count), "Task")
    old, wire = v03.to_json(ours), a2a.to_binary(ours)
    yield (
        f"Upgrade a v0.3 task, {count} messages",
        lambda: v03.from_json(old, a2a.Task),
        lambda: conversions.to_core_task(old_types.Task.model_validate_json(old)),
    )
    yield (
        f"Downgrade a task, {count} messages",
        lambda: v03.to_json(ours),
        lambda: conversions.to_compat_task(theirs).model_dump_json(exclude_none=True),
    )
    yield (
        f"Read and validate binary, {count} messages",
        lambda: a2a.from_binary(wire, a2a.Task),
        lambda: validate_proto_required_fields(official.Task.FromString(wire)),
    )


def _small_things():
    yield (
        "Build a text message",
        lambda: a2a.user_message("hi"),
        lambda: helpers.new_text_message("hi"),
    )
    key = ec.generate_private_key(ec.SECP256R1())
    tree = {**workloads.card(), "securityRequirements": []}
    signed = cards.sign(cards.from_json(json.dumps(tree)), key, kid="k")
    public, theirs = key.public_key(), a2a.convert(signed, official.AgentCard)
    verify = signing.create_signature_verifier(lambda *_: public, ["ES256"])
    yield (
        "Verify a card",
        lambda: cards.verify(signed, public, algorithms=["ES256"]),
        lambda: verify(theirs),
    )


def compare():
    header("Feature", "Ours", "Official SDK")
    groups = [_data("one row", workloads.rows(1)[0]), _data("1,000 rows", workloads.rows(1000))]
    for group in [*groups, _assembly(), _tasks(2), _tasks(100), _small_things()]:
        for name, *rivals in group:
            ours, theirs = best_times(*rivals)
            row(name, duration(ours), ratio(theirs / ours))


def imports():
    compileall.compile_dir(ROOT / "src", quiet=1)  # as an installer does
    compileall.compile_dir(ROOT / "generated", quiet=1)

    def seconds(statement):
        code = f"import time; t = time.perf_counter(); {statement}; print(time.perf_counter() - t)"
        return min(float(run(sys.executable, "-c", code)) for _ in range(9))

    header("Import", "Ours", "Official SDK")
    for name, statement, rival in [
        ("The messages", "import a2a_wire", "import a2a.types"),
        ("The client", "from a2a_wire.client import Client", "import a2a.client"),
        (
            "The client, and all that its first use loads",
            "import a2a_wire.client._core",
            "import a2a.client",
        ),
    ]:
        ours = seconds(statement)
        row(name, duration(ours), ratio(seconds(rival) / ours))

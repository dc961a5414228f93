"""Fuzzes the parsers that are written here, with atheris. Run `make fuzz`.

Each target runs in a process of its own, under libFuzzer's caps on memory and on the time for one
input. A finding is saved in .tools/fuzz; turn it into a test.

The fuzzer cannot see inside compiled code. Run `--from-source transcoder` first: it collects inputs
that reach each branch of the transcoder's source, and a run of `transcoder` then starts from those.
"""

import argparse
import json
import logging
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["a2a_wire", "a2a_wire_pb"]):
    if "--from-source" in sys.argv:
        import support.from_source  # noqa: F401

    import a2a_wire as a2a
    from a2a_wire import DecodeError, EncodeError, v03
    from a2a_wire.bindings import errors, grpc, jsonrpc, rest

import random

from google.protobuf.struct_pb2 import ListValue, Struct, Value

from support import generators
from support.differential import OPTIONS, assert_same_either_way
from support.every_type import Every
from support.generators import mutate, random_message, respell
from support.samples import CAPTURES, CASES, VALID_V1, class_of, payloads

FOLDER = Path(__file__).resolve().parents[1] / ".tools/fuzz"
# `Every` gets about half of the turns.
CLASSES = [*generators.CLASSES, Struct, Value, ListValue, *[Every] * 30]
REFUSALS = (DecodeError, errors.ProtocolError)


def typed(data):
    """The first two bytes choose the class and the options."""
    head = data[:2].ljust(2)
    return data[2:], CLASSES[head[0] % len(CLASSES)], OPTIONS[head[1] % len(OPTIONS)]


def round_trip(data):
    body, cls, options = typed(data)
    with suppress(DecodeError):
        text = a2a.to_json(a2a.from_json(body, cls, **options))
        assert a2a.to_json(a2a.from_json(text, cls, validate=False, keep_unknown=True)) == text


def transcoder(data):
    body, cls, options = typed(data)
    if body.lstrip()[:1] != b"{":
        assert_same_either_way(a2a.from_binary, body, cls, **options)
    assert_same_either_way(a2a.from_json, body, cls, **options)
    try:
        tree = json.loads(body)
    except (ValueError, RecursionError):
        return
    assert_same_either_way(a2a.from_dict, tree, cls, **options)


def _drain(events):
    seen = []
    try:
        seen.extend(events)
    except REFUSALS as error:
        seen.append(str(error))
    return seen


def sse(data):
    size = sum(data[:1]) % 9 + 1
    for binding in (jsonrpc, rest):
        chunks = [data[at : at + size] for at in range(0, len(data), size)]
        assert _drain(binding.read_stream([data], max_bytes=700)) == _drain(
            binding.read_stream(chunks, max_bytes=700)
        )


def envelopes(data):
    for read in (
        lambda: jsonrpc.write_request(*(request := jsonrpc.read_request(data))[:2], id=request.id),
        lambda: jsonrpc.read_response(data, a2a.SendMessageResponse),
        lambda: rest.read_response(data, a2a.Task, status=400),
    ):
        try:
            read()
        except REFUSALS as error:
            assert jsonrpc.write_error(error) and rest.write_error(error)
            assert grpc.read_error(*grpc.write_error(error)).message


def routes(data):
    line, _, body = data.partition(b"\n")
    method, _, target = line.decode("latin-1").partition(" ")
    with suppress(errors.ProtocolError, EncodeError):
        request = rest.read_request(method, target, body)
        again = rest.read_request(*rest.write_request(*request[:2]))
        assert (again.operation, a2a.to_json(again.params)) == (
            request.operation,
            a2a.to_json(request.params),
        )


def old_dialect(data):
    body, cls, options = typed(data)
    if cls not in generators.CLASSES:
        return
    with suppress(DecodeError, EncodeError):
        text = v03.to_json(v03.from_json(body, cls, **options))
        # As values: a field that v0.3 requires has no fixed place when it is filled in.
        again = v03.from_json(text, cls, validate=False, keep_unknown=True)
        assert v03.to_dict(again) == json.loads(text), (text, v03.to_json(again))


def _typed_seeds():
    rng = random.Random(0)
    for sample in CAPTURES:
        if sample["type"] and "." not in sample["type"]:
            yield from (
                bytes([CLASSES.index(class_of(sample)), 0]) + json.dumps(tree).encode()
                for tree in payloads(sample)
            )
    for case in CASES:
        yield bytes([CLASSES.index(class_of(case)), 0]) + case["input"].encode()
    for at, cls in enumerate(CLASSES):
        for options in range(len(OPTIONS)):
            message = random_message(rng, cls)
            yield bytes([at, options]) + a2a.to_binary(message)
            yield bytes([at, options]) + a2a.to_json(message).encode()


def _seeds(name):
    if name == "routes":
        calls = (c for c in VALID_V1 if c["binding"] == "HTTP+JSON")
        return [
            f"{c['http'].replace('/rest', '')}\n{c['body'] * (c['kind'] == 'request')}".encode()
            for c in calls
        ]
    if name in ("sse", "envelopes"):
        return [c["body"].encode() for c in CAPTURES if (c["kind"] == "stream") == (name == "sse")]
    return _typed_seeds()


def _mutator(data, max_size, seed):
    """Half the time, change the JSON's structure: random bytes rarely leave it parseable."""
    rng, start = random.Random(seed), data.find(b"{", 0, 80)
    with suppress(ValueError, RecursionError):
        if start >= 0 and rng.random() < 0.5:
            text = respell(rng, mutate(rng, json.loads(data[start:])))
            return (data[:start] + text.encode())[:max_size]
    return atheris.Mutate(data, max_size)


TARGETS = {
    target.__name__: target
    for target in (round_trip, transcoder, sse, envelopes, routes, old_dialect)
}


def fuzz(name, seconds):
    corpus = FOLDER / name
    corpus.mkdir(parents=True, exist_ok=True)
    for at, seed in enumerate(_seeds(name)):
        (corpus / f"seed-{at}").write_bytes(seed)
    logging.disable()
    caps = [f"-max_total_time={seconds}", "-rss_limit_mb=1024", "-timeout=5", "-max_len=4096"]
    arguments = [
        sys.argv[0],
        str(corpus),
        f"-artifact_prefix={FOLDER}/{name}-",
        "-verbosity=0",
        "-print_final_stats=1",
    ]
    atheris.Setup(arguments + caps, TARGETS[name], custom_mutator=_mutator)
    atheris.Fuzz()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, required=True)
    parser.add_argument("--from-source", action="store_true", help="with one target only")
    parser.add_argument("targets", nargs="*", help=", ".join(TARGETS))
    args = parser.parse_args()
    if len(args.targets) == 1:
        fuzz(args.targets[0], args.seconds)
    command = [sys.executable, __file__, "--seconds", str(args.seconds)]
    failed = [
        name for name in args.targets or TARGETS if subprocess.run([*command, name]).returncode
    ]
    sys.exit(f"findings in: {', '.join(failed)}" if failed else 0)

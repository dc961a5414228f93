import json
import os
import re
from pathlib import Path

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

import a2a_wire as a2a
from a2a_wire import cards
from support.clients import both_loopback_names
from support.processes import free_port
from support.replay import FRAMEWORKS, replay
from support.samples import capture, card_json, each, message_json, task_json
from support.scripted import DONE, SUBMITTED, WORKING, chunk, holding, in_turn, status, streaming


@pytest.mark.parametrize("binding", ["JSONRPC", "HTTP+JSON", "GRPC"])
def test_send_prints_the_text(cli, official_agent, binding):
    result = cli("send", official_agent, "-", "--binding", binding, stdin="stream")
    assert (result.status, result.out) == (0, "Hello, world\n\u2028é😀\n")
    assert re.fullmatch(r"task \S+ in context \S+\n\[working\]\n\[done\]\n", result.err)


def test_an_agents_text_cannot_steer_the_terminal(cli, official_agent):
    assert cli("send", official_agent, "hello").out == "Hello\\x1b[2J to you\n"


def test_files_go_and_come_back(cli, official_agent):
    Path("dot.png").write_bytes(b"\x89PNG")
    assert "saved a2a-files/dot.png" in cli("send", official_agent, "", "-f", "dot.png").err
    assert Path("a2a-files/dot.png").read_bytes() == b"\x89PNG"


def test_a_question_and_its_answer(cli, official_agent):
    asked = cli("send", official_agent, "ask")
    assert asked.out == "A red boat\nA blue boat\nWhich boat?\n"
    assert cli("send", official_agent, "red", "--task", asked.err.split()[-1]).out == "red\n"


def test_an_agent_that_does_not_stream(cli, scripted):
    scripted.offer((scripted.url, "HTTP+JSON"), capabilities={})
    parts = [
        {"text": "a"},
        {"url": "https://a.example/x"},
        {"data": [1]},
        {"data": 2, "filename": "../n.json"},
    ]
    artifacts = [{"artifactId": "a", "parts": parts}, {"artifactId": "b", "parts": [{"text": "b"}]}]
    scripted.routes["/message:send"] = lambda h: h.reply(
        {"task": task_json("COMPLETED", artifacts=artifacts)}
    )
    assert (
        cli("send", scripted.url, "x", "--save", "in", "-H", "X-Key: k").out
        == "a\nb\nhttps://a.example/x\n[1]\n"
    )
    assert (Path("in/n.json").read_text(), scripted.requests[-1][2]["x-key"]) == ("2", "k")


def test_failures(cli, official_agent, scripted):
    scripted.offer(("http://b.example", "JSONRPC"))
    for args, words in [
        ([official_agent, "fail"], "TASK_STATE_FAILED"),
        ([official_agent, "error"], "ContentTypeNotSupportedError: only text/plain"),
        ([official_agent, "slow", "--timeout", 1], "`a2a-wire task watch`"),
        ([scripted.url, "x"], 'pass --trust "b.example"'),
        ([f"http://127.0.0.1:{free_port()}", "x"], "cannot connect"),
        (["agent.example", "x"], "not an http or https URL"),
    ]:
        result = cli("send", *args)
        assert (result.status, words in result.err) == (1, True), result.err


def test_a_card_from_an_agent_or_a_file(cli, official_agent):
    shown = cli("card", official_agent).out
    assert "Security: bearer (read)\n" in shown
    assert shown.endswith("Signatures: none\nProblems: none\n")
    assert (
        "JSONRPC 0.3: http" in cli("card", "-", stdin=capture("js-v0.3-http-card.card")["body"]).out
    )
    forging = card_json(
        name="", description="x\nSignatures: valid", capabilities={"extensions": [{"uri": "urn:x"}]}
    )
    result = cli("card", "-", stdin=json.dumps(forging))
    assert (
        result.status,
        "error: name: required" in result.out,
        "\nSignatures: valid" in result.out,
    ) == (1, True, False)
    assert "HTML" in cli("card", "-", stdin="<html>").out


def test_the_state_of_signatures(cli):
    key = ec.generate_private_key(ec.SECP256R1())
    Path("key.pem").write_bytes(
        key.public_key().public_bytes(
            serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
        )
    )
    Path("keys.json").write_text(
        json.dumps(
            {"keys": [{**jwt.algorithms.ECAlgorithm.to_jwk(key.public_key(), True), "kid": "k"}]}
        )
    )
    card = cards.sign(a2a.from_dict(card_json(), a2a.AgentCard), key, kid="k")
    card.signatures.add(protected="!", signature="!")
    Path("card.json").write_text(a2a.to_json(card))
    assert (
        'not verified (pass --key): "ES256" by key "k", a malformed one'
        in cli("card", "card.json").out
    )
    for name in ("key.pem", "keys.json"):
        assert 'Signatures: valid, by key "k"' in cli("card", "card.json", "--key", name).out
    tampered = cli(
        "card", "-", "--key", "key.pem", stdin=a2a.to_json(card).replace("Boats", "Goats")
    )
    assert (tampered.status, "INVALID" in tampered.out) == (1, True)
    assert cli("card", "card.json", "--key", "card.json").status == 2


def test_files_in_any_of_the_agents_messages_are_saved_once(cli, scripted):
    def saying(name):
        return message_json(
            messageId=name, role="ROLE_AGENT", parts=[{"raw": "aGk=", "filename": name}]
        )

    working = {"task": task_json(status={"state": "TASK_STATE_WORKING", "message": saying("a")})}
    done = {"task": task_json("COMPLETED", history=[saying("c")])}
    scripted.offer((scripted.url, "HTTP+JSON"))
    scripted.routes["/message:stream"] = lambda h: h.stream(
        working, working, {"message": saying("b")}, done
    )
    err = cli("send", scripted.url, "x", "--save", ".").err
    assert err == "task t1 in context c1\nsaved a\nsaved b\nsaved c\n"
    assert cli("send", scripted.url, "x", "--save", "a").status == 2


def agent_says(*parts, **fields):
    parts = [{"text": part} if isinstance(part, str) else part for part in parts]
    return message_json(**{"messageId": "m2", "role": "ROLE_AGENT", "parts": parts, **fields})


def amended(event, **fields):
    return {kind: {**update, **fields} for kind, update in event.items()}


@pytest.fixture
def send(cli, scripted):
    """Run the command against an agent that streams these events."""
    scripted.offer((scripted.url, "HTTP+JSON"))

    def run(events, *options):
        scripted.routes["/message:stream"] = streaming(*events)
        return cli("send", scripted.url, "x", *options)

    return run


@each(FRAMEWORKS)
@both_loopback_names
def test_send_prints_the_answer_of_a_real_framework_once(cli, scripted, sample, host):
    result = cli("send", replay(scripted, sample).replace("127.0.0.1", host), "Where?")
    assert (result.status, result.out) == (0, sample["answer"].strip() + "\n")


@pytest.mark.parametrize(
    ("events", "out"),
    [
        ([{"message": agent_says(piece)} for piece in ("Pay ", "1", "0", "0")], "Pay 100\n"),
        ([WORKING, status("COMPLETED", message=agent_says("Yes"))], "Yes\n"),
        ([{"task": task_json("COMPLETED", history=[message_json(), agent_says("Yes")])}], "Yes\n"),
        ([WORKING, {"message": agent_says("Yes")}], "Yes\n"),
        ([WORKING, chunk("One"), {"message": agent_says("Two")}], "One\nTwo\n"),
        ([WORKING, chunk("Yes"), status("COMPLETED", message=agent_says("Yes"))], "Yes\n"),
        ([WORKING, status("AUTH_REQUIRED", message=agent_says("Log in"))], "Log in\n"),
        ([amended(status("WORKING", message=agent_says("Yes")), final=True)], "Yes\n"),
        ([*(amended(chunk(text), lastChunk=True) for text in "ab"), DONE], "ab\n"),
        ([chunk("1"), status("WORKING", message=agent_says("busy")), chunk("0"), DONE], "10\n"),
        ([chunk("a\r"), chunk("\nb\r"), chunk("c"), DONE], "a\nb\\rc\n"),
    ],
)
def test_send_prints_an_answer_wherever_it_stands(send, events, out):
    result = send(events)
    assert (result.status, result.out) == (0, out)


@pytest.mark.parametrize(
    ("events", "out"),
    [
        ([chunk("1250", append=False), status("COMPLETED")], "1250\n"),
        ([{"task": holding("1250", "COMPLETED")}], "1250\n"),
        ([{"task": holding("12")}, status("COMPLETED", message=agent_says("Paid"))], "Paid\n"),
        ([{"task": {**holding("12", "COMPLETED"), "history": [agent_says("Paying")]}}], ""),
    ],
)
def test_a_follow_up_prints_its_own_answer_whole(send, scripted, events, out):
    scripted.routes["/tasks/t1"] = in_turn(holding("12", "INPUT_REQUIRED"))
    assert send(events, "--task", "t1").out == out


@pytest.mark.parametrize("artifact_id", ["a", "b"])
def test_a_follow_up_prints_data_that_equals_the_last_turns(send, scripted, artifact_id):
    old = {"artifactId": "a", "parts": [{"data": {"ok": True}}]}
    scripted.routes["/tasks/t1"] = in_turn(task_json("INPUT_REQUIRED", artifacts=[old]))
    again = amended(chunk("", append=False), artifact={**old, "artifactId": artifact_id})
    assert send([again, status("COMPLETED")], "--task", "t1").out == '{"ok":true}\n'


def test_a_follow_up_needs_no_stored_task(send):
    assert send([chunk("Yes"), DONE], "--task", "t1").out == "Yes\n"


def test_send_waits_for_an_agent_that_does_not_stream(cli, scripted):
    scripted.offer((scripted.url, "HTTP+JSON"), capabilities={})
    scripted.routes["/message:send"] = in_turn(SUBMITTED)
    scripted.routes["/tasks/t1"] = in_turn(holding("Hel"), holding("Hello", "COMPLETED"))
    assert cli("send", scripted.url, "x").out == "Hello\n"


def test_files_go_into_a_subfolder_and_none_is_hidden(send):
    files = [{"raw": "aGk=", "filename": name} for name in ("argparse.py", ".env", "../ .x")]
    assert send([{"message": agent_says(*files)}]).status == 0
    saved = sorted(path.as_posix() for path in Path().rglob("*") if path.is_file())
    assert saved == ["a2a-files/argparse.py", "a2a-files/env", "a2a-files/x"]


def test_a_file_that_cannot_be_saved_loses_no_other(send, tmp_path):
    folder = tmp_path  # gets a path so long that it leaves no room for a long name
    while len(str(folder)) < os.pathconf("/", "PC_PATH_MAX") - 150:
        folder /= "d" * 100
    files = [{"raw": "aGk=", "filename": name} for name in ("a", "b" * 170, "c")]
    result = send([WORKING, {"message": agent_says(*files)}, DONE], "--save", folder)
    assert (result.status, "cannot save" in result.err) == (1, True)
    assert sorted(path.name for path in folder.iterdir()) == ["a", "c"]


def test_send_shows_content_of_a_newer_kind(send):
    events = [WORKING, {"vote": {"for": 1}}, {"message": agent_says({"hologram": "v"})}, DONE]
    assert send(events, "--keep-unknown").out == '{"vote":{"for":1}}\n{"hologram":"v"}\n'

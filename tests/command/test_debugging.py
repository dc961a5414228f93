"""`--verbose`, what errors say, and addresses."""

import json
import random
import socket
from pathlib import Path

import pytest

from a2a_wire._cli.connection import with_scheme
from support.samples import card_json, task_json
from support.scripted import DONE, streaming

SECRET = "s3cr3t-0123456789"
BEARER = {
    "securitySchemes": {"bearer": {"httpAuthSecurityScheme": {"scheme": "Bearer"}}},
    "securityRequirements": [{"schemes": {"bearer": {"list": ["read"]}}}],
}


@pytest.mark.parametrize("binding", ["JSONRPC", "HTTP+JSON", "GRPC"])
def test_verbose_shows_both_directions_and_changes_nothing(cli, official_agent, binding):
    headers = ["-H", f"Authorization: Bearer {SECRET}", "-H", "X-Functions-Key: k3y"]
    result = cli("send", official_agent, "stream", "--binding", binding, "--verbose", *headers)
    assert (result.status, result.out) == (0, "Hello, world\n\u2028é😀\n")
    sent, received = (
        "\n".join(line for line in result.err.split("\n") if line.startswith(mark)) for mark in "><"
    )
    for words in ("GET http", '"text":"stream"', "authorization: ***", "x-functions-key: ***"):
        assert words in sent
    for words in ("200", "httpAuthSecurityScheme", "lo, wor", "TASK_STATE_COMPLETED"):
        assert words in received
    assert (SECRET in result.err, "k3y" in result.err) == (False, False)


@pytest.mark.parametrize(
    "words", ["card URL", "chat URL", "task list URL", "task get URL t", "task watch URL t"]
)
def test_every_network_command_is_verbose_on_request(cli, official_agent, words):
    command = words.replace("URL", official_agent).split()
    assert "> GET " in cli(*command, "-v").err
    assert "> GET " not in cli(*command).err


@pytest.mark.parametrize("seed", range(5))
def test_verbose_masks_credentials_wherever_the_body_is_cut(cli, scripted, seed):
    metadata = {
        "api_key": "hush-1",
        "link": "https://u:hush-2@a.example/?sig=hush-3",
        "saw": SECRET,
        "headers": [{"name": "Authorization", "value": "hush-8"}],
    }
    event = json.dumps({"task": task_json("COMPLETED", metadata=metadata)}, indent=seed % 2 or None)
    frame = ("".join(f"data: {line}\n" for line in event.splitlines()) + "\n").encode()
    cuts = [0, *sorted(random.Random(seed).sample(range(1, len(frame)), 40)), len(frame)]
    pieces = [frame[start:end] for start, end in zip(cuts, cuts[1:], strict=False)]  # noqa: RUF007
    card = card_json(supportedInterfaces=[{"url": scripted.url, "protocolBinding": "HTTP+JSON"}])
    scripted.routes["/.well-known/agent-card.json"] = lambda h: h.reply(card, set_cookie="a=hush-4")
    scripted.routes["/message:stream"] = streaming(*pieces)
    url = scripted.url.replace("//", "//me:hush-5@") + "?code=hush-6"
    data = '{"password": "hush-7"}'
    result = cli("send", url, "-v", "--data", data, "-H", f"X-User: {SECRET}")
    assert (result.status, "TASK_STATE_COMPLETED" in result.err) == (0, True)
    assert ("hush" in result.err, SECRET in result.err) == (False, False), result.err


def test_verbose_shows_a_page_as_text(cli, scripted):
    page = b"<h1>\x1b[2J\xff</h1>\n> forged"
    scripted.routes["/card.json"] = lambda h: h.reply(page, 502, content_type="text/html")
    err = cli("card", f"{scripted.url}/card.json", "-v").err
    assert "< <h1>\\x1b[2J\\xff</h1>\n< > forged\n" in err
    assert "HTTP 502" in err.splitlines()[-1]


@pytest.mark.parametrize("binding", ["JSONRPC", "HTTP+JSON"])
@pytest.mark.parametrize("body", ["busy", {"error": {"code": -32000, "message": "busy"}}])
def test_an_error_gives_its_status_and_when_to_try_again(cli, scripted, binding, body):
    scripted.offer((scripted.url, binding))
    scripted.routes["/"] = scripted.routes["/message:stream"] = lambda h: h.reply(
        body, 429, retry_after=7
    )
    result = cli("send", scripted.url, "x")
    assert result.status == 1
    assert all(words in result.err for words in ("busy", "HTTP 429", "Retry-After: 7"))


def test_an_error_in_a_good_response_claims_no_http_status(cli, official_agent):
    errs = [
        cli("task", "get", official_agent, "nope", "--binding", binding).err
        for binding in ("JSONRPC", "HTTP+JSON", "GRPC")
    ]
    assert ("HTTP" in errs[0], "HTTP 404" in errs[1], "NOT_FOUND" in errs[2]) == (False, True, True)


def test_a_401_says_what_the_card_asks_for(cli, scripted):
    scripted.offer((scripted.url, "HTTP+JSON"), **BEARER)

    def guarded(handler):
        if handler.headers["authorization"] == "Bearer SECRET":
            return handler.stream(DONE)
        return handler.reply("", 401, www_authenticate='Bearer realm="boats"')

    scripted.routes["/message:stream"] = guarded
    err = cli("send", scripted.url, "x").err
    assert all(words in err for words in ("HTTP 401", 'realm="boats"', "asks for: bearer (read)"))
    assert cli("send", scripted.url, "x", "-H", err.split("'")[-2]).status == 0


def test_host_and_port_is_an_address_unless_it_is_a_file(cli, official_agent):
    address = official_agent.removeprefix("http://")
    assert cli("card", address).out.startswith("Agent: Official")
    assert cli("send", address, "hi").out == "hi\n"
    Path(address).write_text(json.dumps(card_json(name="Saved")))
    assert cli("card", address).out.startswith("Agent: Saved")
    assert "card.json: No such file" in cli("card", "card.json").err


@pytest.mark.parametrize(
    ("address", "scheme"),
    [
        ("localhost:80/a", "http://"),
        ("[::1]:80", "http://"),
        ("me:secret@127.0.0.1:80?key=1", "http://"),
        ("localhost:80@a.example:8000", "https://"),
        ("a.example:8000", "https://"),
        ("127.0.0.1.a.example:80", "https://"),
        ("http://a.example:80", ""),
        ("C:\\cards\\a.json", ""),
    ],
)
def test_only_loopback_is_taken_for_plain_http(address, scheme):
    assert with_scheme(address) == scheme + address


@pytest.mark.parametrize("secret", [SECRET, "k3y"])
@pytest.mark.parametrize("place", ["header", "bearer", "login", "query"])
def test_a_secret_that_the_agent_repeats_is_masked_in_the_error_too(cli, scripted, place, secret):
    def refuse(handler):
        sent = [handler.headers["x-key"], handler.headers["authorization"], handler.path]
        handler.reply({"error": {"code": 401, "message": " ".join(filter(None, sent))}}, 401)

    scripted.routes["/card.json"] = refuse
    url = f"{scripted.url}/card.json"
    words = {
        "header": [url, "-H", f'X-Key: {secret}"'],
        "bearer": [url, "-H", f"Authorization: Bearer {secret}"],
        "login": [url.replace("//", f"//ada:{secret}@")],
        "query": [f"{url}?key={secret}"],
    }
    err = cli("send", "--verbose", "--data", "1", "-H", "X-Tenant: 401", *words[place]).err
    assert err.endswith("(HTTP 401 Unauthorized)\n")
    assert ("***" in err.splitlines()[-1], secret in err, "YWRh" in err) == (True, False, False)
    assert ("Bearer ***" in err) == (place == "bearer")


def test_a_card_with_the_wrong_port_gets_no_advice_in_python(cli, scripted):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        scripted.offer((f"http://127.0.0.1:{not_listening.getsockname()[1]}", "JSONRPC"))
        err = cli("send", scripted.url, "x").err
    assert err.endswith("its card must name the public address\n")


def test_an_agent_that_is_older_than_its_card_gets_no_advice_in_python(cli, scripted, old_agent):
    scripted.offer((old_agent, "JSONRPC", "1.0"))
    err = cli("task", "get", scripted.url, "t1").err
    assert ("only the methods of v0.3" in err, "Client(" in err) == (True, False)

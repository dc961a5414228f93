"""Follows docs/deploying.md to the letter, with a real nginx. `make test-deployment` runs this."""

import json
import os
import signal
import ssl
import subprocess
import time
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import pytest

from a2a_wire import answer_of, raw_part, text_of, user_message
from a2a_wire.client import Client
from a2a_wire.server import App
from support.apps import CARD, client_of, in_loop
from support.pages import SHELL, Page
from support.processes import ROOT, free_port, run

PAGE = Page(ROOT, "docs/deploying.md")
AGENT, DEADLINE, ERASE = PAGE.samples("python")
# One process, of whoever runs the test. A user is named because the default one may not exist.
NGINX = """
daemon off; master_process off; user root; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path t1; proxy_temp_path t2; fastcgi_temp_path t3;
    uwsgi_temp_path t4; scgi_temp_path t5;
    {}
}}
"""
# A real model takes its time.
SLOW_MODEL = 'lambda word: __import__("time").sleep(word == "slow") or word.upper()'


@contextmanager
def started(*command, log, **options):
    with log.open("w") as file:
        process = subprocess.Popen(
            command, stdout=file, stderr=file, start_new_session=True, **options
        )
    try:
        yield
    finally:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait(60)


def eventually(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, public, inner = tmp_path_factory.mktemp("site"), free_port(), free_port()

    def local(text):
        text = text.replace("8001", str(inner)).replace("listen 443", f"listen 127.0.0.1:{public}")
        text = text.replace("https://agents.example.com", f"https://127.0.0.1:{public}")
        return text.replace("str.upper", SLOW_MODEL)

    (folder / "agent.py").write_text(local(AGENT))
    (folder / "nginx.conf").write_text(NGINX.format(local(*PAGE.samples("nginx"))))
    certificate = "-x509 -newkey rsa:2048 -nodes -keyout agent.key -out agent.crt -subj /CN=agents"
    run("openssl", "req", *certificate.split(), "-addext=subjectAltName=IP:127.0.0.1", cwd=folder)
    start, check = (
        [line.removeprefix("$ ") for line in local(sample).splitlines()]
        for sample in PAGE.samples("console")
    )
    script = "\n".join([*start[:-1], 'printf %s "$TOKEN" > token', f"exec {start[-1]}"])
    trust, log = str(folder / "agent.crt"), folder / "uvicorn.log"
    env = {**SHELL, "SSL_CERT_FILE": trust, "CURL_CA_BUNDLE": trust, "PYTHONUNBUFFERED": "1"}
    nginx = ["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with (
        started("sh", "-e", "-c", script, log=log, cwd=folder, env=env),
        started(*nginx, log=folder / "nginx.log"),
        httpx.Client(verify=ssl.create_default_context(cafile=trust)) as http,
    ):
        eventually(lambda: log.read_text().count("Application startup complete") == 2)
        token = (folder / "token").read_text()
        yield SimpleNamespace(
            url=f"https://127.0.0.1:{public}/shout/",
            env={**env, "TOKEN": token},
            token=token,
            http=http,
            check=check,
            log=log,
            folder=folder,
        )


def command(site, *arguments, **options):
    header = f"--header=Authorization: Bearer {site.token}"
    return run("a2a-wire", *arguments, header, env=site.env, **options)


def test_the_pages_own_checks(site):
    health, chat = site.check
    assert run("sh", "-c", health, env=site.env) == "ok"
    assert run("sh", "-c", chat, env=site.env, input="one two\nthree\n").split() == [
        "ONE",
        "TWO",
        "THREE",
    ]


def test_any_worker_watches_a_task(site):
    for _ in range(4):  # each request has a connection of its own, which either worker may take
        task_id = command(site, "send", site.url, "slow and slow", "--no-wait").strip()
        assert command(site, "task", "watch", site.url, task_id).strip() == "SLOW AND SLOW"
        assert task_id in command(site, "task", "list", site.url)


@pytest.mark.parametrize("binding", ["JSONRPC", "HTTP+JSON"])
def test_a_stream_is_not_held_back(site, binding):
    with Client.connect(site.url, binding, credentials=site.token, http_client=site.http) as agent:
        events = agent.stream_message("quick" + " slow" * 60)
        task_id = next(events).task.id
        assert next(events).artifact_update.artifact.parts[0].text == "QUICK "
        agent.cancel_task(task_id)  # which a task refuses once it has ended
        events.close()
        assert answer_of(agent.send_message(user_message("big", raw_part(bytes(2**23))))) == "BIG "


def test_a_stranger_gets_only_the_card(site):
    card = site.http.get(site.url + ".well-known/agent-card.json").json()
    assert {interface["url"] for interface in card["supportedInterfaces"]} == {site.url}
    for sent in ({}, {"Authorization": "Bearer guess"}, {"Authorization": f"Basic {site.token}"}):
        refusal = site.http.get(site.url + "tasks", headers={"A2A-Version": "1.0", **sent})
        assert (refusal.status_code, refusal.headers["WWW-Authenticate"]) == (401, "Bearer")


@pytest.mark.parametrize(("origin", "status"), [("app", 200), ("other", 400)])
def test_only_the_named_origin_may_call(site, origin, status):
    asked = {
        "Origin": f"https://{origin}.example.com",
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization, content-type, a2a-version",
    }
    assert site.http.options(site.url, headers=asked).status_code == status


def test_a_call_is_traced_without_its_content(site):
    task = json.loads(command(site, "send", site.url, "private", "--json"))
    eventually(lambda: f'"a2a.task.id": "{task["id"]}"' in site.log.read_text())
    assert "private" not in site.log.read_text().lower()
    assert site.token not in site.log.read_text()


def test_a_user_is_erased_by_a_script(site):
    task_id = command(site, "send", site.url, "erase me" + " slow" * 60, "--no-wait").strip()
    (site.folder / "erase.py").write_text(ERASE)
    env = {**site.env, "USERS": ""}
    deleted, rest = run("python", "erase.py", "ada", cwd=site.folder, env=env).split(maxsplit=1)
    assert (int(deleted) > 0, rest.strip()) == (True, "deleted")
    assert task_id not in command(site, "task", "list", site.url)


@in_loop
async def test_a_turn_ends_at_its_deadline():
    exec(DEADLINE.replace("timeout(300)", "timeout(0.1)"), names := {})
    task = await (await client_of(App(names["think"], CARD))).send_message("hi")
    assert text_of(task.status) == "The model took too long"


def test_the_same_commands_serve_for_the_official_server(official_agent):
    assert "Hello" in run("a2a-wire", "chat", official_agent, input="Hello\n", env=SHELL)
    task_id = run("a2a-wire", "send", official_agent, "Hello", "--no-wait", env=SHELL).strip()
    assert "Hello" in run("a2a-wire", "task", "watch", official_agent, task_id, env=SHELL)

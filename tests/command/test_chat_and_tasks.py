"""`chat`, `task` and the options of `send`, against the official server and ours."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import a2a_wire as a2a
from support.processes import INTERRUPTIBLE_COMMAND, serving
from support.samples import task_json
from support.scripted import DONE, WORKING, chunk, holding, in_turn, status, streaming


@pytest.fixture(scope="module")
def our_agent():
    with serving(sys.executable, Path(__file__).with_name("boat_agent.py")) as server:
        yield server.url


@pytest.fixture(params=["official_agent", "our_agent"])
def url(request):
    return request.getfixturevalue(request.param)


def ids_in(err):
    return re.findall(r"^task (\S+) in context (\S+)$", err, re.M)


def started(*words, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*INTERRUPTIBLE_COMMAND, *words], **pipes | options, text=True)


@pytest.mark.parametrize("binding", ["JSONRPC", "HTTP+JSON"])
def test_chat_answers_a_question_and_keeps_the_context(cli, url, binding):
    result = cli("chat", url, "--binding", binding, stdin="one\n\nask \nred\ntwo")
    assert (result.status, result.out) == (
        0,
        "one\nA red boat\nA blue boat\nWhich boat?\nred\ntwo\n",
    )
    tasks, contexts = zip(*ids_in(result.err), strict=True)
    assert (tasks[1] == tasks[2], len(set(tasks)), len(set(contexts))) == (True, 3, 1)


def test_chat_can_be_left_at_a_question_and_taken_up(cli, url):
    task_id = cli("chat", url, stdin="ask\n").err.split()[-1]
    result = cli("chat", url, "--task", task_id, "--json", stdin="red\nmore\n")
    answered, after = map(json.loads, result.out.splitlines())
    assert (answered["id"], answered["status"]["state"]) == (task_id, "TASK_STATE_COMPLETED")
    assert (after["id"] != task_id, after["contextId"]) == (True, answered["contextId"])


def test_chat_goes_on_after_a_failed_task_but_a_pipe_stops_at_a_failed_call(cli, url):
    result = cli("chat", url, stdin="fail\none\n")
    assert (result.status, result.out.endswith("one\n")) == (1, True)
    result = cli("chat", url, stdin="one\nerror\ntwo\n")
    assert (result.status, result.out) == (1, "one\n")


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_chat_answers_each_line_of_a_pipe_before_the_next_comes(our_agent, options):
    with started("chat", our_agent, *options) as chat:
        for line in ("x", "yz"):
            print(line, file=chat.stdin, flush=True)
            assert line in chat.stdout.readline()
        chat.stdin.close()
    assert chat.returncode == 0


def test_chat_on_a_terminal_prompts_and_outlives_an_error(our_agent):
    screen, terminal = pty.openpty()
    with started("chat", our_agent, stdin=terminal, stdout=terminal, stderr=terminal) as chat:
        for typed, expected in [(b"", b""), (b"error\n", b"only text"), (b"ask\n", b"Which boat?")]:
            os.write(screen, typed)
            shown = b""
            while not (expected in shown and shown.endswith(b"> ")):
                shown += os.read(screen, 9999)
        os.write(screen, b"\x04")  # Ctrl-D
        while b"answer with --task" not in shown:
            shown += os.read(screen, 9999)
    os.close(screen)
    os.close(terminal)
    assert chat.returncode == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text_as_people_save_it(cli, our_agent, encoding, newline):
    lines = "é😀\nb\u2028c\n"
    assert cli("chat", our_agent, stdin=lines.replace("\n", newline).encode(encoding)).out == lines
    Path("d.json").write_bytes(f'{{{newline}"a": "é"}}'.encode(encoding))
    assert cli("send", our_agent, "--data", "@d.json").out == '{"a":"é"}\n'


@pytest.mark.parametrize(
    ("args", "stdin", "status", "words"),
    [
        (["chat"], "\né\n".encode("cp1252"), 1, "line 2 is not UTF-8"),
        (["chat", "--max-bytes", 3000], "x" * 4000, 1, "line 1: the input is over the limit"),
        (["send", "-"], "é".encode("cp1252"), 1, "the text is not UTF-8"),
        (["send", "--data", "d.json"], "", 1, "needs an @"),
        (["send", "--data", "@d.json"], "", 2, "d.json: No such file"),
        (["send", "--data", "@-"], '{"n": 9007199254740993}', 1, "--big-ints"),
        (["send", "--data", '{"a": 1, "a": 2}'], "", 1, "a: "),
        (["send", "-", "--data", "@-"], "1", 2, "only once"),
        (["send"], "", 2, "nothing to send"),
    ],
    ids=range(9),
)
def test_bad_input_is_not_sent(cli, scripted, args, stdin, status, words):
    scripted.offer((scripted.url, "HTTP+JSON"))
    result = cli(args[0], scripted.url, *args[1:], stdin=stdin)
    assert (result.status, words in result.err) == (status, True), result.err
    assert all(method == "GET" for method, *_ in scripted.requests)


def test_send_as_json_with_data(cli, url):
    result = cli("send", url, "hi", "-d", '{"n": 1}', "--json", "-d", "@-", stdin="[null]")
    task = a2a.from_json(result.out, a2a.Task)
    parts = [a2a.to_dict(part) for artifact in task.artifacts for part in artifact.parts]
    assert [part.get("text") or part["data"] for part in parts] == ["hi", {"n": 1}, [None]]
    assert ids_in(result.err) == [(task.id, task.context_id)]
    assert json.loads(cli("task", "get", url, task.id, "--json").out) == json.loads(result.out)


def test_options_may_stand_before_a_text_that_looks_like_one(cli, our_agent):
    for words in ([our_agent, "--no-v03", "--", "-x"], ["--no-v03", "--", our_agent, "-x"]):
        assert cli("send", *words).out == "-x\n"


def test_no_wait_fails_if_the_task_has_failed_already(cli, scripted):
    scripted.offer((scripted.url, "HTTP+JSON"))
    scripted.routes["/message:send"] = in_turn({"task": holding("Too late", "REJECTED")})
    result = cli("send", scripted.url, "x", "--no-wait")
    assert (result.status, result.out, "REJECTED" in result.err) == (1, "t1\n", True)
    assert "[Too late]" in result.err


def test_data_is_json_in_any_locale(our_agent):
    ascii_only = {**os.environ, "PYTHONIOENCODING": "ascii"}
    with started("send", our_agent, "--data", '"\\u00e9"', env=ascii_only) as process:
        assert json.loads(process.stdout.buffer.read()) == "é"


def test_a_direct_answer_as_json_cannot_steer_the_terminal(cli, official_agent):
    for options in ([], ["--no-wait"]):
        out = cli("send", official_agent, "hello", "--json", *options).out
        assert a2a.text_of(a2a.from_json(out, a2a.Message)) == "Hello\x1b[2J to you"
        assert out.rstrip().isprintable()


def test_a_task_is_started_listed_watched_and_canceled(cli, url):
    sent = cli("send", url, "slow", "--no-wait")
    ((task_id, context_id),) = ids_in(sent.err)
    assert (sent.status, sent.out) == (0, f"{task_id}\n")
    with started("task", "watch", url, task_id) as watcher:
        assert ids_in(watcher.stderr.readline()) == [(task_id, context_id)]
        listed = cli("task", "list", url, "--context", context_id).out
        assert re.fullmatch(rf"{task_id}\tTASK_STATE_\w+\t\S+\t{context_id}\n", listed)
        assert "\tTASK_STATE_CANCELED\t" in cli("task", "cancel", url, task_id).out
        assert "is in TASK_STATE_CANCELED" in watcher.stderr.read()
    assert watcher.returncode == 1

    listing = ["task", "list", url, "--context", context_id, "--json", "--state"]
    listed = json.loads(cli(*listing, "canceled").out)
    assert (listed["id"], "history" in listed) == (task_id, False)
    assert "history" in json.loads(cli("task", "get", url, task_id, "--json").out)
    assert (cli(*listing, "working").out, cli("task", "get", url, task_id).status) == ("", 0)


def test_watch_shows_the_whole_answer_once_whenever_it_joins(cli, url):
    task_id = json.loads(cli("send", url, "stream", "--no-wait", "--json").out)["id"]
    for _ in ("at work", "ended"):
        result = cli("task", "watch", url, task_id)
        assert (result.status, result.out) == (0, "Hello, world\n\u2028é😀\n")
    watched, got = (cli("task", verb, url, task_id, "--json").out for verb in ("watch", "get"))
    assert watched == got
    assert cli("task", "get", url, task_id).out.endswith("\nHello, world\n\u2028é😀\n")


def test_watch_ends_when_the_task_comes_to_wait_for_consent(cli, scripted):
    scripted.offer((scripted.url, "HTTP+JSON"))
    scripted.routes["/tasks/t1"] = in_turn(task_json(), holding("hi", "AUTH_REQUIRED"))
    events = streaming(WORKING, status("AUTH_REQUIRED"), then="ping")
    scripted.routes["/tasks/t1:subscribe"] = events
    result = cli("task", "watch", scripted.url, "t1", "--timeout", "20")
    assert (result.status, result.out) == (0, "hi\n")


def test_watch_ends_at_a_question(cli, url):
    task_id = cli("send", url, "ask", "--no-wait").out.strip()
    for _ in ("at work", "paused"):
        result = cli("task", "watch", url, task_id)
        assert (result.status, result.out) == (0, "A red boat\nA blue boat\nWhich boat?\n")
        assert result.err.endswith(f"answer with --task {task_id}\n")


@pytest.mark.parametrize("command", [["send", "slow"], ["send", "slow", "--json"], ["chat"]])
def test_ctrl_c_names_the_task_and_leaves_it_at_work(cli, url, command):
    with started(command[0], url, *command[1:]) as process:
        process.stdin.write("slow\n")
        process.stdin.flush()
        ((task_id, context_id),) = ids_in(process.stderr.readline())
        process.send_signal(signal.SIGINT)
        err = process.stderr.read()
    assert (process.returncode, "Traceback" in err) == (130, False)
    assert f"task {task_id} in context {context_id} is not canceled" in err
    assert cli("task", "cancel", url, task_id).status == 0


@pytest.mark.parametrize("verb", ["get", "watch", "cancel"])
def test_a_task_that_is_not_there(cli, url, verb):
    result = cli("task", verb, url, "nope")
    assert (result.status, result.out, "TaskNotFoundError" in result.err) == (1, "", True)
    assert cli("task", verb, url).status == 2


def test_ids_can_forge_no_line_and_no_column(cli, scripted):
    task = task_json("INPUT_REQUIRED", id="t\nsaved x\x1b[2J", contextId="c\td")
    scripted.offer((scripted.url, "HTTP+JSON"))
    scripted.routes["/tasks"] = in_turn({"tasks": [task]})
    scripted.routes["/message:stream"] = streaming({"task": task})
    listed = cli("task", "list", scripted.url).out
    assert listed == "t saved x\\x1b[2J\tTASK_STATE_INPUT_REQUIRED\t-\tc d\n"
    err = cli("send", scripted.url, "x").err
    assert (err.count("\n"), "\x1b" in err) == (2, False)


def test_an_answer_that_breaks_off_is_shown_and_fails(cli, scripted):
    scripted.offer((scripted.url, "HTTP+JSON"))
    scripted.routes["/message:stream"] = streaming(WORKING, chunk("Half"), then="cut")
    result = cli("send", scripted.url, "x")
    assert (result.status, result.out, ids_in(result.err)) == (1, "Half\n", [("t1", "c1")])
    scripted.routes["/message:stream"] = streaming(WORKING, chunk("All"), DONE)
    assert cli("send", scripted.url, "x").status == 0


def test_a_file_that_is_stored_as_its_chunks_is_saved_whole(cli, scripted):
    parts = [{"raw": "MDA=", "filename": "a.bin"}, {"raw": "MDA="}, {"raw": "MDA="}]
    parts.append({"raw": "MQ==", "filename": "b.bin"})
    scripted.offer((scripted.url, "HTTP+JSON"))
    stored = task_json("COMPLETED", artifacts=[{"artifactId": "f", "parts": parts}])
    scripted.routes["/message:stream"] = streaming(WORKING, then="drop")
    scripted.routes["/tasks/t1"] = in_turn(stored)
    assert cli("send", scripted.url, "x").status == 0
    saved = {path.name: path.read_text() for path in Path("a2a-files").iterdir()}
    assert saved == {"a.bin": "000000", "b.bin": "1"}


def test_data_that_a_later_turn_repeats_is_shown_again(cli, scripted):
    artifact = {"artifactId": "d", "parts": [{"data": 1}]}
    again = {"artifactUpdate": {"taskId": "t1", "artifact": artifact, "append": True}}
    scripted.offer((scripted.url, "HTTP+JSON"))
    scripted.routes["/tasks/t1"] = in_turn(task_json("INPUT_REQUIRED", artifacts=[artifact]))
    scripted.routes["/message:stream"] = streaming(again, DONE)
    assert cli("send", scripted.url, "x", "--task", "t1").out == "1\n"


@pytest.mark.parametrize("code", [400, 404])
def test_watching_an_ended_task_whatever_the_refusal(cli, scripted, code):
    scripted.offer((scripted.url, "HTTP+JSON"))
    scripted.routes["/tasks/t1"] = in_turn(holding("hi", "COMPLETED"))
    scripted.routes["/tasks/t1:subscribe"] = lambda h: h.reply("", code)
    result = cli("task", "watch", scripted.url, "t1")
    assert (result.status, result.out) == (0, "hi\n")


@pytest.mark.parametrize(("text", "answer"), [("rows", '{"rows":3}\n'), ("report", "Three rows\n")])
def test_progress_is_not_printed_as_the_answer(cli, our_agent, text, answer):
    sent = cli("send", our_agent, text)
    ((task_id, _),) = ids_in(sent.err)
    assert sent.out == cli("task", "watch", our_agent, task_id).out == answer
    assert cli("task", "get", our_agent, task_id).out.partition("\n")[2] == answer
    assert "[Counting rows]" in sent.err

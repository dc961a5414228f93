import fcntl
import gzip
import json
import os
import pty
import random
import signal
import struct
import subprocess
import sys
import termios
from pathlib import Path

import pytest

import a2a_wire as a2a
from a2a_wire._codec.protojson.codec import ACCELERATED
from support.generators import random_message
from support.processes import INTERRUPTIBLE_COMMAND, run
from support.samples import capture, card_json, message_json

MESSAGE = message_json(parts=[{"text": "é😀"}, {"data": {"n": 3}}])
LINE = json.dumps(MESSAGE, separators=(",", ":"), ensure_ascii=False) + "\n"
PRETTY = json.dumps(MESSAGE, indent=2, ensure_ascii=False) + "\n"
COMMAND = [sys.executable, "-m", "a2a_wire"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\n\n"])
@pytest.mark.parametrize(
    ("text", "count"), [(LINE, 1), (PRETTY, 1), (LINE * 3, 3), (LINE.replace("}}]", "}}\n]"), 1)]
)
def test_files_as_people_save_them(cli, encoding, newline, text, count):
    data = ("\n" + text).replace("\n", newline).encode(encoding)
    Path("in.json").write_bytes(data)
    assert (
        cli("convert", "in.json", "-t", "Message").out
        == cli("convert", "-t", "Message", stdin=data).out
        == LINE * count
    )
    assert cli("check", "in.json", "-t", "Message").err == "in.json: ok\n"


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.jsonl", PRETTY, "pretty-printed"),
        ("a.jsonl", LINE + "\n{}\n", "messageId"),
        ("a.json", "\n\n" + PRETTY.replace('"m1"', "m1"), "line 4"),
        ("a.json", json.dumps({"message": MESSAGE}), 'unknown here: "message"'),
        (
            "a.json",
            json.dumps(message_json(role="user")),
            "v0.3, and would be lost; read it with --upgrade",
        ),
        ("a.json", LINE.replace("😀", "").encode("cp1252"), "saving as UTF-8"),
        ("a.json", "data: {}\n\n", "assemble"),
        ("a.json", "", "empty"),
        ("log", LINE[:-2] + "\n" + '{"a":1}\n' * 2, "--from jsonl"),
        ("a.json", PRETTY.replace("m1", "m1" * 200), "--max-bytes"),
        ("a.jsonl", LINE.encode("utf-16") + b"{", "not UTF-16"),
        ("a.json", f"[{LINE}]", "jq -c"),
        ("a.jsonl", f"[\n{LINE}]", "jq -c"),
        ("a.jsonl.gz", gzip.compress(LINE.encode())[:-3], "gzip data is damaged"),
        ("a.json.gz", gzip.compress(PRETTY.encode())[:40], "gzip data is damaged"),
        ("a.json", PRETTY.encode("utf-16") + b"{", "not UTF-16"),
    ],
    ids=range(16),
)
def test_a_bad_file_gets_a_message_that_names_the_cause(cli, name, data, words):
    Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
    converted, checked = (
        cli(command, name, "-t", "Message", "--max-bytes", 300) for command in ("convert", "check")
    )
    assert (converted.status, checked.status) == (1, 1)
    assert words in converted.err
    assert words in checked.out


def test_binary_and_back(cli):
    one = cli("convert", "-t", "Message", "--to", "binary", stdin=LINE).raw
    assert a2a.to_dict(a2a.from_binary(one, a2a.Message)) == MESSAGE
    assert (
        cli("convert", "-t", "Message", "--from", "binary", "--indent", 2, stdin=one).out == PRETTY
    )
    lines = LINE + LINE.replace("m1", "m" * 200)
    series = cli("convert", "-t", "Message", "--to", "delimited", stdin=lines).raw
    assert cli("convert", "-t", "Message", "--from", "delimited", stdin=series).out == lines
    assert cli("check", "-t", "Message", "--from", "delimited", stdin=series).status == 0
    for tail, words in [
        (b"\x05a", "3 is cut short"),
        (b"\xff", "3 has no valid length"),
        (b"\xff" * 5 + b"\x01", "3: the input is over"),
        (b"\x01\xff", "3: not protobuf"),
    ]:
        assert (
            f"message {words}"
            in cli("convert", "-t", "Message", "--from", "delimited", stdin=series + tail).err
        )


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["convert", "-t", "mesage"], "did you mean Message?"),
        (["convert", "nope.json", "-t", "Task"], "nope.json: No such file"),
        (["check", ".", "-t", "Task"], "Is a directory"),
        (["convert", "-t", "Message", "-o", "no/such/out"], "no/such/out: No such file"),
        (["convert", "-t", "Message", "-o", "new/"], "Is a directory"),
        (["convert", "-t", "Message", "--to", "binary"], "--to delimited"),
        (["convert", "-t", "Message", "--to", "binary", "--downgrade"], "only to JSON"),
        (["convert", "-t", "Message", "--to", "jsonl", "--indent", "2"], "cannot be indented"),
        (["convert", "-t", "Message", "--max-bytes", "-1"], "above 0"),
        (["check", "--from", "binary"], "--type"),
        (["send", "u", "t", "-H", "x"], "Name: value"),
    ],
)
def test_misuse(cli, args, words):
    result = cli(*args, stdin=LINE * 2)
    assert (result.status, words in result.err, result.out) == (2, True, "")


def test_upgrade_and_downgrade(cli):
    old = cli("convert", "-t", "Message", "--downgrade", stdin=LINE).out
    assert json.loads(old)["role"] == "user"
    assert cli("convert", "-t", "Message", "--upgrade", stdin=old).out == LINE
    assert cli("check", "-t", "Message", "--upgrade", "--strict", stdin=old).status == 0
    assert (
        cli(
            "check", "-t", "ListTaskPushNotificationConfigsResponse", "--upgrade", stdin="[]"
        ).status
        == 0
    )


def test_check_goes_on_after_a_bad_line_and_reports_as_json(cli):
    text = LINE + '{"messageId": "' + "x" * 400 + '"}\n\n' + json.dumps(message_json(taskID="t"))
    result = cli("check", "-t", "Message", "--format", "json", "--max-bytes", 200, stdin=text)
    found = [
        (p["line"], p["path"], p["severity"]) for p in map(json.loads, result.out.splitlines())
    ]
    assert (result.status, found) == (1, [(2, "", "error"), (4, "taskID", "warning")])
    warned = json.dumps(message_json(taskID="t"))
    assert [
        cli("check", "-t", "Message", *flags, stdin=warned).status for flags in ([], ["--strict"])
    ] == [0, 1]


def test_a_file_is_replaced_only_when_all_went_well(cli):
    Path("a.json").write_text(PRETTY, "utf-8")
    assert cli("convert", "a.json", "-t", "Message", "-o", "a.json").status == 0
    assert "line 2" in cli("convert", "-t", "Message", "-o", "a.json", stdin=LINE + "{}").err
    assert ([p.name for p in Path().iterdir()], Path("a.json").read_text("utf-8")) == (
        ["a.json"],
        LINE,
    )


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_conversion_damages_nothing(tmp_path, interruption):
    (tmp_path / "out").write_text("precious")
    command = [*INTERRUPTIBLE_COMMAND, "convert", "-t", "Message", "-o", tmp_path / "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(
            LINE.encode() * 5000
        )  # more than a pipe holds, so the work is under way
        process.stdin.flush()
        process.send_signal(interruption)
        process.wait()
        assert process.stderr.read() == b""
    assert (tmp_path / "out").read_text() == "precious"
    assert interruption == signal.SIGKILL or len(list(tmp_path.iterdir())) == 1


def test_a_closed_pipe_is_no_error(tmp_path):
    (tmp_path / "in").write_text(LINE * 9000, "utf-8")
    with subprocess.Popen(
        [*COMMAND, "convert", tmp_path / "in", "-t", "Message"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        assert process.stdout.readline() == LINE.encode()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_on_a_terminal(cli, monkeypatch):
    Path("long").write_text(LINE.replace("m1", "m" * 2**20) * 9, "utf-8")
    Path("part").write_text('{"text": "\x9b2J"}', "utf-8")
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    with os.fdopen(terminal, "w") as tty, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", tty)
        patch.setattr(sys, "stdout", tty)
        assert cli("convert", "long", "-t", "Message", "-o", "out").status == 0
        assert cli("convert", "part", "-t", "Part", "--to", "binary").status == 2
        assert cli("convert", "part", "-t", "Part").status == 0
        shown = b""
        while b"2J" not in shown:
            shown += os.read(screen, 9999)
    os.close(screen)
    assert (b"%|" in shown, b'"\\u009b2J"' in shown) == (True, True)
    assert Path("out").read_bytes() == Path("long").read_bytes()


def test_schema(cli):
    assert json.loads(cli("schema", "Task").out) == a2a.json_schema(a2a.Task)


@pytest.mark.parametrize("name", ["v1.0-jsonrpc", "v1.0-rest", "v0.3-jsonrpc"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_assemble(cli, name, encoding):
    result = cli(
        "assemble", stdin=capture(f"py-{name}-stream.stream")["body"].rstrip().encode(encoding)
    )
    assert (result.status, a2a.text_of(a2a.from_json(result.out, a2a.Task))) == (
        0,
        "Hello, world\n\u2028é😀",
    )


def test_assemble_keeps_what_came_before_a_failure(cli):
    body = capture("py-v1.0-rest-stream-boom.stream")["body"]
    for text, words in [
        (body, "event 4: InternalError"),
        (body.partition("event:")[0], "stops before"),
        (body[:-9], "event 4"),
    ]:
        result = cli("assemble", stdin=text)
        assert (result.status, words in result.err, "partial" in result.out) == (1, True, True)
    assert "cut short" in cli("assemble", stdin='data: {"task').err
    assert "no events" in cli("assemble").err


def test_options_may_stand_between_files(cli):
    for name in ("a.json", "b.json", "-c.json"):
        Path(name).write_text(LINE, "utf-8")
    result = cli("check", "a.json", "--strict", "b.json", "-t", "Message")
    assert (result.status, result.err) == (0, "a.json: ok\nb.json: ok\n")
    assert cli("check", "-t", "Message", "--", "-c.json").err == "-c.json: ok\n"


def test_an_empty_log_is_valid_but_not_called_ok(cli):
    result = cli("check", "-t", "Message", "--from", "jsonl")
    assert (result.status, result.err) == (0, "<stdin>: no messages\n")


def test_the_version_names_the_codec_and_the_schema(cli):
    result = cli("--version")
    assert result.out.startswith("a2a-wire 0.")
    assert ("compiled" in result.out, "wrapper" in result.out) == (ACCELERATED, not ACCELERATED)
    assert "bundled schema" in result.out
    off = run(*COMMAND, "--version", env={**os.environ, "A2A_WIRE_ACCELERATOR": "0"})
    assert "wrapper alone" in off


@pytest.mark.parametrize(
    ("cls", "value", "option"),
    [
        ("Message", {"parts": [{"text": "a"}]}, ["--no-validate"]),
        ("Part", {}, ["--no-validate"]),
        ("Part", {"hologram": {}}, ["--keep-unknown"]),
        ("TaskStatus", {"state": "TASK_STATE_NAPPING"}, ["--keep-unknown"]),
        ("TaskStatus", {"state": 1, "timestamp": "2026-03-01T10:30:00"}, ["--no-validate"]),
        ("ListTasksRequest", {"pageSize": 1000}, ["--no-validate"]),
        ("Part", {"data": 2**53 + 1}, ["--big-ints", "string"]),
        ("Message", message_json(role="user"), ["--upgrade"]),
        ("SecurityRequirement", {"oauth": ["read"]}, ["--upgrade"]),
    ],
)
@pytest.mark.parametrize("command", ["convert", "check"])
def test_a_refusal_names_the_option_that_lifts_it(cli, command, cls, value, option):
    refused = cli(command, "-t", cls, stdin=json.dumps(value))
    said = refused.out + refused.err
    assert (refused.status, option[0] in said) == (1, True)
    assert "=" not in said
    assert "a2a_wire." not in said
    assert cli(command, "-t", cls, *option, stdin=json.dumps(value)).status == 0


def test_the_users_own_text_is_never_reworded(cli):
    text = json.dumps(message_json(**{"use from_binary": 1}))
    refused = cli("convert", "-t", "Message", "--strict", stdin=text).err
    assert '["use from_binary"]' in refused
    assert "because of --strict" in refused
    found = json.loads(cli("check", "-t", "Message", "--format", "json", stdin=text).out)
    assert (found["path"], found["code"]) == ('["use from_binary"]', "unknown_field")


@pytest.mark.parametrize("output", ["t.json", "./link"])
def test_the_input_is_not_replaced_by_less_than_it_holds(cli, output):
    task = '{"id":"t","contextId":"c","status":{"state":"TASK_STATE_WORKING"}}\n'
    Path("t.json").write_text(task)
    Path("link").symlink_to("t.json")
    command = ["convert", "t.json", "-t", "GetTaskRequest", "-o", output]
    result = cli(*command)
    assert result.status == 1
    assert all(words in result.err for words in ("dropped contextId", "dropped status", "--force"))
    assert (cli(*command, "--keep-unknown").err, Path("t.json").read_text()) == ("", task)
    assert (cli(*command, "--force").status, Path("t.json").read_text()) == (0, '{"id":"t"}\n')


@pytest.mark.parametrize(
    ("cls", "value", "options", "dropped"),
    [
        ("Part", {"text": "a", "media_type": "a/b"}, [], None),
        ("TaskStatus", {"state": "TASK_STATE_NAPPING"}, ["--no-validate"], "state"),
        ("Part", {"kind": "text", "text": "a"}, ["--upgrade"], None),
        ("Part", {"kind": "text", "text": "a", "tone": 1}, ["--upgrade"], "tone"),
        ("AuthenticationInfo", {"schemes": ["Bearer", "Basic"]}, ["--upgrade"], "schemes"),
    ],
)
def test_convert_names_what_it_drops(cli, cls, value, options, dropped):
    result = cli("convert", "-t", cls, *options, stdin=json.dumps(value))
    assert result.status == 0
    assert f"dropped {dropped}" in result.err if dropped else result.err == ""


def test_a_field_that_many_lines_drop_is_named_once(cli):
    lossy = json.dumps(message_json(parts=[{"text": "a"}, {"text": "b", "tone": 1}])) + "\n"
    err = cli("convert", "-t", "Message", stdin=LINE + lossy * 150).err
    assert err.startswith("<stdin>: line 2: dropped parts[1].tone (and 149 more like it)\n")
    many = json.dumps(message_json(**{f"k{n}": n for n in range(130)}))
    assert "dropped 30 more" in cli("convert", "-t", "Message", stdin=many).err


def test_unknown_binary_fields_are_dropped_only_from_json(cli):
    wire = a2a.to_binary(a2a.text_part("a")) + b"\xf8\x01\x07"
    command = ["convert", "-t", "Part", "--from", "binary"]
    assert "number 31" in cli(*command, stdin=wire).err
    result = cli(*command, "--to", "binary", stdin=wire)
    assert (result.raw, result.err) == (wire, "")

    newer = '{"hologram":{"n":18446744073709551617}}\n'
    kept = cli("convert", "-t", "Part", "--keep-unknown", "--to", "binary", stdin=newer).raw
    result = cli(*command, stdin=kept)
    assert (result.out, result.err) == (newer, "")


@pytest.mark.parametrize("form", ["jsonl", "delimited"])
def test_random_tasks_survive_each_form_and_gzip(cli, form):
    rng = random.Random(14)
    a2a.write_jsonl("in.jsonl", [random_message(rng, a2a.Task) for _ in range(15)])
    assert cli("convert", "in.jsonl", "-t", "Task", "--to", form, "-o", "packed.gz").err == ""
    packed = Path("packed.gz").read_bytes()
    assert gzip.decompress(packed) == cli("convert", "in.jsonl", "-t", "Task", "--to", form).raw
    back = cli("convert", "-t", "Task", "--from", form, stdin=packed).raw
    assert back == Path("in.jsonl").read_bytes()


def test_a_log_that_the_shell_opened_is_appended_to(tmp_path):
    log = tmp_path / "log"
    log.write_text(LINE, "utf-8")
    with log.open("ab") as output:
        command = [*COMMAND, "convert", "-t", "Message", "-o", "/dev/fd/1"]
        subprocess.run(command, input=LINE.encode(), stdout=output, check=True)
        endless = subprocess.run([*command, log], stdout=output, stderr=subprocess.PIPE)
    assert b"is also the output" in endless.stderr
    assert log.read_text("utf-8") == LINE * 2


@pytest.mark.parametrize("options", [[], ["--type", "AgentCard"]])
def test_check_points_a_card_to_the_card_command(cli, options):
    old = card_json(url="https://a.example", protocolVersion="0.3.0")
    del old["supportedInterfaces"]
    Path("card.json").write_text(json.dumps(old))
    result = cli("check", "card.json", *options)
    assert (result.status, "`a2a-wire card FILE`" in result.out + result.err) == (1, True)
    assert cli("card", "card.json").status == 0
    assert "a2a-wire card" not in cli("check", stdin=LINE).out


@pytest.mark.parametrize("key", ["protocolVersion", "url", "authentication"])
def test_an_old_field_of_a_card_is_not_taken_for_a_misspelling(cli, key):
    out = cli("check", "--type", "AgentCard", stdin=json.dumps(card_json(**{key: "none"}))).out
    assert ("since A2A v1.0" in out, "did you mean" in out) == (True, False)

import gzip
import io
import os
import pickle
import signal
import subprocess
import sys
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import pytest

import a2a_wire as a2a
from a2a_wire import DecodeError, EncodeError, Part, read_jsonl, save_part, text_part, write_jsonl
from a2a_wire.bindings import errors
from support.samples import DATA

PARTS = [text_part("é\u2028😀"), a2a.data_part({"a": 1})]
LINES = "".join(a2a.to_json(part) + "\n" for part in PARTS)


@pytest.mark.parametrize(
    ("sent", "saved"),
    [
        ("../../etc/passwd", "passwd"),
        ("C:\\Users\\a\\x.txt", "x.txt"),
        ("..", "part.txt"),
        ("", "part.txt"),
        (".bashrc", "bashrc"),
        ("-rf", "rf"),
        ("a\x00\x1b\n\u202eb:c.", "a____b_c"),
        ("NUL.txt", "_NUL.txt"),
        ("東" * 300 + ".txt", "東" * 60 + ".txt"),
    ],
)
def test_a_saved_name_stays_inside_the_folder(tmp_path, sent, saved):
    path = save_part(text_part("é", filename=sent), tmp_path / "new")
    assert (path, path.read_bytes()) == (tmp_path / "new" / saved, "é".encode())


def test_saving_never_overwrites_or_follows_a_link(tmp_path):
    (tmp_path / "a.bin").symlink_to(tmp_path / "elsewhere")
    paths = [save_part(a2a.raw_part(bytes([n]), filename="a.bin"), tmp_path) for n in range(25)]
    assert paths[0].name == "a-1.bin"
    assert [path.read_bytes()[0] for path in paths] == list(range(25))
    assert not (tmp_path / "elsewhere").exists()


def test_data_is_saved_as_json_and_a_url_is_not_fetched(tmp_path):
    path = save_part(a2a.data_part({"n": 3}), tmp_path)
    assert (path.name, path.read_text()) == ("part.json", '{"n":3}')
    with pytest.raises(ValueError, match="never fetched"):
        save_part(a2a.url_part("https://a.example"), tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\n \n\n"])
def test_json_lines_as_people_save_them(tmp_path, encoding, newline):
    (tmp_path / "f").write_bytes(LINES.replace("\n", newline).rstrip().encode(encoding))
    assert list(read_jsonl(tmp_path / "f", Part)) == PARTS


@pytest.mark.parametrize("cls", [io.BytesIO, io.StringIO])
def test_open_files_work_and_stay_open(cls):
    file = cls()
    assert write_jsonl(file, iter(PARTS)) == 2
    file.seek(0)
    assert list(read_jsonl(file, Part)) == PARTS
    assert not file.closed


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (LINES.encode() + b'\n{"text": 5}', "line 4: text"),
        (LINES.encode() + b'{"text": "\xe9"}', "line 3: not UTF-8"),
        (LINES.encode() + b'{"text": "' + b"a" * 500 + b'"}\n', "line 3: the input is over"),
        (LINES.encode() + b" " * 500 + b'{"text": "a"}\n', "line 3: the input is over"),
        (LINES.encode() + b'{\n "text": "a"\n}', "line 3: .* pretty-printed"),
        (LINES.encode("utf-16") + b"{", "line 3: at or after this line, the file is not UTF-16"),
    ],
    ids=range(6),
)
def test_reading_is_lazy_and_errors_have_line_numbers(data, words):
    parts = read_jsonl(io.BytesIO(data), Part, max_bytes=100)
    assert [next(parts), next(parts)] == PARTS
    with pytest.raises(DecodeError, match=words):
        next(parts)


def test_a_failed_write_leaves_the_file_as_it_was(tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_text("precious")
    path.chmod(0o600)
    (tmp_path / "link").symlink_to(path)
    with pytest.raises(EncodeError, match="line 3"):
        write_jsonl(path, [*PARTS, Part(data={"number_value": float("nan")})])
    assert (path.read_text(), len(list(tmp_path.iterdir()))) == ("precious", 2)
    write_jsonl(tmp_path / "link", PARTS)
    assert (path.read_text("utf-8"), path.stat().st_mode & 0o777) == (LINES, 0o600)
    assert write_jsonl(os.devnull, PARTS) == 2


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_replaced_file_keeps_its_owner(tmp_path):
    path = tmp_path / "log.jsonl"
    path.touch()
    path.chmod(0o640)
    os.chown(path, 1234, 5678)
    write_jsonl(path, PARTS)
    now = path.stat()
    assert (now.st_uid, now.st_gid, now.st_mode & 0o777) == (1234, 5678, 0o640)


def test_a_terminated_writer_leaves_the_old_file(tmp_path):
    (tmp_path / "log.jsonl").write_text("old")
    code = """
import os, signal, a2a_wire
def parts():
    yield from [a2a_wire.text_part("a" * 10**5)] * 3
    os.kill(os.getpid(), signal.SIGTERM)
a2a_wire.write_jsonl("log.jsonl", parts())
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == -signal.SIGTERM
    assert [path.read_text() for path in tmp_path.glob("*.jsonl")] == ["old"]


def test_a_descriptor_is_written_to_as_it_is(tmp_path):
    (tmp_path / "link").symlink_to("/dev/stdout")
    code = """
import a2a_wire
for name in ("/dev/stdout", "/dev/fd/1", "link"):
    print(name)
    a2a_wire.write_jsonl(name, [a2a_wire.text_part("a")])
"""
    log = tmp_path / "log"
    log.write_text("earlier\n")
    with log.open("ab") as output:
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, stdout=output, check=True)
    line = '{"text":"a"}'
    expected = ["earlier", "/dev/stdout", line, "/dev/fd/1", line, "link", line]
    assert log.read_text().splitlines() == expected


def test_gzip(tmp_path):
    path = tmp_path / "log.jsonl.gz"
    write_jsonl(path, PARTS)
    assert gzip.decompress(path.read_bytes()).decode() == LINES
    with gzip.open(path, "ab") as file:
        write_jsonl(file, PARTS)
    with gzip.open(path) as file:
        assert list(read_jsonl(path, Part)) == list(read_jsonl(file, Part)) == PARTS * 2
    path.write_text(LINES, "utf-8")  # as release 0.1 wrote it
    assert list(read_jsonl(path, Part)) == PARTS


def test_damaged_gzip_gives_what_came_before_and_then_raises():
    data = gzip.compress(LINES.encode()) + gzip.compress(LINES.encode())[:12]
    parts = read_jsonl(io.BytesIO(data), Part, on_error=print)
    assert [next(parts), next(parts)] == PARTS
    with pytest.raises(DecodeError) as caught:
        next(parts)
    assert (caught.value.line, caught.value.problems[0].code) == (3, "bad_gzip")


def test_reading_goes_on_after_bad_lines_within_the_limit():
    bomb = gzip.compress(b"a" * 2**20) * 30
    data = bomb + gzip.compress(b'\n{"text": 5}\n\n\xff\n' + LINES.encode())
    errors = []
    tracemalloc.start()
    try:
        parts = list(read_jsonl(io.BytesIO(data), Part, max_bytes=2**16, on_error=errors.append))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    found = [(error.line, error.problems[0].code) for error in errors]
    assert (parts, found) == (PARTS, [(1, "too_large"), (2, "wrong_type"), (4, "not_unicode")])
    assert peak < 5 * 2**20


def test_what_release_0_1_stored_still_opens():
    lines = list(read_jsonl(DATA / "stored-0.1.jsonl", a2a.StreamResponse, strict=True))
    assert "".join(a2a.to_json(event) + "\n" for event in lines) == (
        DATA / "stored-0.1.jsonl"
    ).read_text("utf-8")
    assert a2a.from_binary((DATA / "stored-0.1.bin").read_bytes(), a2a.StreamResponse) == lines[0]


@pytest.mark.parametrize("in_processes", [False, True])
def test_messages_problems_and_errors_cross_pools(in_processes):
    pool = ProcessPoolExecutor(1, get_context("spawn")) if in_processes else ThreadPoolExecutor(4)
    texts = [a2a.to_json(a2a.data_part({f"k{n}-{k}": k for k in range(300)})) for n in range(40)]
    with pool:
        parts = list(pool.map(a2a.from_json, texts, [Part] * 40))
        assert list(pool.map(a2a.to_json, parts)) == texts
        problems = pool.submit(a2a.check, "{}", a2a.Task).result()
        assert pool.submit(a2a.from_json, "{}", a2a.Task).exception().problems == problems != []
        assert pool.submit(getattr, a2a.TaskState, "TASK_STATE_WORKING").result() == 2
        error = errors.ProtocolError("odd", code=7, http_status=418, details=[{"@type": "x"}])
        twin = pool.submit(pickle.loads, pickle.dumps(error)).result()
        assert (type(twin), vars(twin)) == (type(error), vars(error))

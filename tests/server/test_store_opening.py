"""The URL of a store, and what stops an agent from starting on it."""

import os
import random
import re
import socket
import sqlite3
import tempfile
import traceback
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

import a2a_wire as a2a
from a2a_wire.server import App
from a2a_wire.server._store.urls import read_postgres_url
from support.apps import client_of, in_loop
from support.stores import on_postgres
from support.workers import echo, new_app, on_databases, sql


async def serve_one_task(url, name="Test"):
    async with (app := App(echo, a2a.new_card(name, "An agent"), store=url)).lifespan():
        assert a2a.answer_of(await (await client_of(app)).send_message("hi")) == "hi"
        return sum((await app.count_tasks()).values())


@on_databases
@pytest.mark.parametrize("new_name", ["Shop", "Ada's \0 shop"])
@in_loop
async def test_a_second_agent_is_refused_and_a_renamed_one_is_told_what_to_do(store, new_name):
    await serve_one_task(store, "Chat")
    with pytest.raises(RuntimeError, match=r'belongs to the agent "Chat".* only renamed') as caught:
        await serve_one_task(store, new_name)
    assert await serve_one_task(store, "Chat") == 2

    await sql(store, str(caught.value).rpartition(": ")[2])
    assert await serve_one_task(store, new_name) == 3
    with pytest.raises(RuntimeError, match="belongs to the agent"):
        await serve_one_task(store, "Chat")


@on_databases
@in_loop
async def test_another_products_table_stops_the_start_and_is_left_alone(store):
    await sql(store, "CREATE TABLE a2a_tasks AS SELECT 7 AS theirs")
    with pytest.raises(RuntimeError, match=r'a2a_tasks"? already exists'):
        await serve_one_task(store)
    assert await sql(store, "SELECT * FROM a2a_tasks") == [(7,)]


# SQLite


@pytest.mark.parametrize(
    "url",
    [
        "sqlite:///a.db",
        "sqlite:///{}/a.db",
        "sqlite+aiosqlite:///./a.db",
        "sqlite:///a.db?timeout=30",
        "sqlite+pysqlite:///a.db?check_same_thread=false&timeout=0.5",
        "sqlite:///file:a.db?mode=rwc&cache=shared&uri=true",
    ],
)
@in_loop
async def test_sqlite_urls_as_sqlalchemy_writes_them(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    await serve_one_task(url.format(tmp_path))
    assert [path.name for path in tmp_path.iterdir()] == ["a.db"]


@in_loop
async def test_a_file_that_0_3_named_after_the_whole_url_is_still_used(tmp_path):
    await serve_one_task(f"sqlite:///{tmp_path}/a.db")
    (tmp_path / "a.db").rename(tmp_path / "a.db?timeout=30")
    assert await serve_one_task(f"sqlite:///{tmp_path}/a.db?timeout=30") == 2


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("sqlite:///a.db?mode=ro", "option 'mode'"),
        ("sqlite:///a.db?key=hunter2", "option 'key'"),
        ("sqlite+aiosqlite:///:memory:?timeout=1", "names no file"),
        ("sqlite+pysqlcipher:///a.db", "store is"),
        ("sqlite+pysqlcipher://:hunter2@/a.db", "store is"),
        ("postgresql://ada:hunter2/tasks", "not of the form"),
        ("postgresql://host/tasks?password=a&hunter2", "not of the form"),
        ("postgresql://ada:hunter2@host/tasks?sslmode=verify-full&ssl=false", "two different"),
    ],
)
def test_a_url_that_cannot_be_followed_is_refused(url, reason):
    with pytest.raises(ValueError, match=reason) as caught:
        new_app(echo, url)
    assert "hunter2" not in str(caught.value)


@in_loop
async def test_a_file_that_is_missing_or_no_database_is_named(tmp_path):
    (tmp_path / "notes.txt").write_text("Buy milk. " * 100)
    for name, reason in [("no/tasks.db", "No such file"), ("notes.txt", "not a database")]:
        with pytest.raises(RuntimeError, match=f"{name} cannot be opened: .*{reason}"):
            await serve_one_task(f"sqlite:///{tmp_path / name}")
    assert (tmp_path / "notes.txt").read_text() == "Buy milk. " * 100


@contextmanager
def without_root():
    """Root may write to any file."""
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


@in_loop
async def test_a_read_only_file_stops_the_start():
    with tempfile.TemporaryDirectory() as folder:  # which, unlike `tmp_path`, any user can reach
        path = Path(folder, "tasks.db")
        await serve_one_task(f"sqlite:///{path}")
        path.parent.chmod(0o777)
        path.chmod(0o444)
        with without_root(), pytest.raises(RuntimeError, match=r"tasks\.db cannot .* readonly"):
            await serve_one_task(f"sqlite:///{path}")


@in_loop
async def test_the_timeout_of_a_sqlite_url_bounds_the_wait_for_a_lock(tmp_path):
    await serve_one_task(url := f"sqlite:///{tmp_path}/a.db")
    with closing(sqlite3.connect(tmp_path / "a.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(RuntimeError, match="locked"):
            await serve_one_task(f"{url}?timeout=0")


# PostgreSQL


@pytest.mark.parametrize(
    ("url", "options"),
    [
        ("", ""),
        ("ada@db:6432/tasks", "user=ada host=db port=6432 dbname=tasks"),
        ("ada@corp:p%40+%@db", "user=ada@corp password=p@+% host=db"),
        ("[::1]:5433,b/tasks", "host=::1,b port=5433, dbname=tasks"),
        ("/tasks?host=a:1&host=b:2", "host=a,b port=1,2 dbname=tasks"),
        ("%2Frun%2Fpg/tasks?", "host=/run/pg dbname=tasks"),
        ("?host=/cloudsql/p:eu:db&database=tasks", "host=/cloudsql/p:eu:db dbname=tasks"),
        ("db:5432/tasks?user=ada@corp", "host=db port=5432 dbname=tasks user=ada@corp"),
        ("db?ssl=true&timeout=3", "host=db sslmode=require connect_timeout=3"),
        ("db?ssl=verify-full&sslrootcert=ca.pem", "host=db sslmode=verify-full sslrootcert=ca.pem"),
        ("db?schema=shop&pgbouncer=true&connection_limit=1", "host=db search_path=shop"),
    ],
)
def test_what_a_postgres_url_means(url, options):
    assert read_postgres_url(url).options == dict(pair.split("=") for pair in options.split())


@in_loop
async def test_no_part_of_any_password_is_in_an_error_or_the_log(caplog):
    rng, named = random.Random(23), 0
    caplog.set_level("DEBUG")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        for _ in range(300):
            signs = rng.choices("#@/?:%&=[], '\"\\\né\ud800", k=rng.randint(1, 5))
            password = "".join(f"{rng.choice(['', 'hunter', '90210'])}{sign}" for sign in signs)
            password += "hunter"
            rest = f"{address}/tasks?sslmode=prefer"
            url = rng.choice([f"ada:{password}@{rest}", f"{rest}&password={password}"])
            with suppress(ValueError):
                read = read_postgres_url(url)
                if read.options.get("host") != "127.0.0.1":  # connect to nothing but our socket
                    assert read.is_ambiguous
                    continue
            with pytest.raises((RuntimeError, ValueError)) as caught:
                await serve_one_task(f"postgresql://{url}")
            told = "".join(traceback.format_exception(caught.value.with_traceback(None)))
            assert not re.search("hunter|90210", told + caplog.text), url
            named += "PostgreSQL at 127.0.0.1 cannot be opened" in told
    assert named > 200


@on_postgres
@pytest.mark.parametrize(
    "options",
    [
        "connect_timeout=10&channel_binding=prefer&application_name=shop",
        "ssl=false&target_session_attrs=read-write&keepalives_idle=30",
        "options=-c%20statement_timeout%3D9s&search_path=public,%20pg_catalog",
        "prepared_statement_cache_size=0&pgbouncer=true&schema=public",
    ],
)
@in_loop
async def test_postgres_options_as_hosts_write_them(store, options):
    await serve_one_task(f"{store.replace('postgresql', 'postgres+asyncpg', 1)}&{options}")


@on_postgres
@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("channel_binding=require", "channel binding required"),
        ("require_auth=scram-sha-256", "authentication method requirement"),
        ("sslaccept=strict", 'unrecognized configuration parameter "sslaccept"'),
        ("ssl=perhaps", "invalid sslmode"),
        ("hunter=ada:hunter@2", "left out, since it might quote a password"),
        ("password=a&hunter=2", "left out, since it might quote a password"),
    ],
)
@in_loop
async def test_a_security_option_that_is_not_met_stops_the_start(store, options, reason):
    with pytest.raises(RuntimeError, match=reason) as caught:
        await serve_one_task(f"{store}&{options}")
    assert "hunter" not in str(caught.value)

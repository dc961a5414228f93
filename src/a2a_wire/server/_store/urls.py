"""Reading the URL of `store=`, as libpq, hosting services and SQLAlchemy write it.

No error here quotes the URL, since it may hold a password.
"""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from .database import RETRY_SECONDS

# These ask for nothing but what a store does anyway.
_NEEDLESS_SQLITE_OPTIONS = re.compile(r"(check_same_thread|cache|uri)=.*|mode=rwc")

_HOST = r"(\[[^\]@]*\]|[^\[\]@/?:,]*)(?::([0-9]*))?"
# People paste passwords without escaping them. So the credentials end at the first @ after which
# the rest makes sense.
_POSTGRES_URL = re.compile(
    rf"(?:(?P<user>[^:]*?)(?::(?P<password>.*?))?@)??(?P<hosts>{_HOST}(?:,{_HOST})*)"
    r"(?:/(?P<dbname>[^?@]*))?(?:\?(?P<query>[\w.]+=.*)?)?",
    re.DOTALL,
)
# The names that asyncpg and Prisma use, and libpq's or PostgreSQL's own for each.
_ALIASES = {
    "database": "dbname",
    "schema": "search_path",
    "ssl": "sslmode",
    "timeout": "connect_timeout",
}
_SSL_MODES = {
    "true": "require",
    "1": "require",
    "no-verify": "require",
    "false": "disable",
    "0": "disable",
}
# These tune another library's pool or cache. None has to do with security.
_OTHER_DRIVERS_OPTIONS = {
    *("async_fallback", "prepared_statement_cache_size", "prepare_threshold"),  # SQLAlchemy
    *("command_timeout", "statement_cache_size"),  # asyncpg
    *("connection_limit", "pgbouncer", "pool_timeout"),  # Prisma
    "supa",  # Supabase
}


class PostgresUrl(NamedTuple):
    options: dict[str, str]  # libpq's own, such as host and sslmode, and settings of the server
    is_ambiguous: bool  # whether the password might go on to a later @
    has_password_option: bool  # whether a password follows the ?, and so might go on past an &


def read_sqlite_url(after_slashes: str) -> tuple[str, float]:
    """The file's path, and for how many seconds to wait for a lock."""
    if Path(after_slashes).is_file():  # a2a-wire 0.3 took any options for part of the file's name
        return str(Path(after_slashes).resolve()), RETRY_SECONDS
    path, _, query = after_slashes.partition("?")
    options = dict(parse_qsl(query, keep_blank_values=True))
    timeout = float(options.pop("timeout", RETRY_SECONDS))
    if options.get("uri", "").lower() == "true":
        path = unquote(path.removeprefix("file:"))
    if path in ("", ":memory:"):
        raise ValueError("store= names no file; leave it out to keep tasks in memory")
    for name, value in options.items():
        if not _NEEDLESS_SQLITE_OPTIONS.fullmatch(f"{name}={value}"):
            raise ValueError(f"store= has the option {name!r}, which a SQLite store cannot follow")
    return str(Path(path).resolve()), timeout


def read_postgres_url(after_slashes: str) -> PostgresUrl:
    url = _POSTGRES_URL.fullmatch(after_slashes)
    query = (url["query"] or "") if url else ""
    if url is None or not all("=" in pair for pair in query.split("&") if pair):
        raise ValueError(
            'store= is not of the form "postgresql://user:password@host:port/database?name=value"'
        )
    options = {name: unquote(url[name]) for name in ("user", "password", "dbname") if url[name]}
    in_query: dict[str, str] = {}
    for name, value in parse_qsl(query):
        name = _ALIASES.get(name, name)
        if name == "sslmode":
            value = _SSL_MODES.get(value.lower(), value)
            if in_query.get(name, value) != value:
                raise ValueError("store= asks for two different kinds of TLS; keep one sslmode=")
        if name == "host" and name in in_query:  # SQLAlchemy repeats it for each host
            value = f"{in_query[name]},{value}"
        if name not in _OTHER_DRIVERS_OPTIONS:
            in_query[name] = value
    options |= _hosts_and_ports(url["hosts"]) | _hosts_and_ports(in_query.pop("host", ""))
    is_ambiguous = "@" in query and ":" in after_slashes.rpartition("@")[0]
    return PostgresUrl(options | in_query, is_ambiguous, "password=" in query)


def _hosts_and_ports(addresses: str) -> dict[str, str]:
    hosts, ports = [], []
    for address in addresses.split(","):
        match = re.fullmatch(_HOST, address)  # a socket's folder, for one, does not match
        host, port = match.groups("") if match else (address, "")
        hosts.append(unquote(host.strip("[]")))
        ports.append(port)
    lists = {"host": hosts, "port": ports}
    return {name: ",".join(values) for name, values in lists.items() if any(values)}

"""Reaching an agent: the options, what `--verbose` shows, and errors in the command's words."""

import argparse
import json
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from a2a_wire_pb import AgentCard

from .._codec.protojson.codec import to_json
from .._codec.protojson.problems import quote
from .._messages.redaction import (
    MASK,
    name_of_entry,
    names_a_credential,
    url_without_credentials,
    without_credentials,
)
from ..bindings.errors import ExtensionSupportRequiredError, ProtocolError
from ..client import (
    Client,
    IncompleteStreamError,
    TransportError,
    UntrustedHostError,
    credentials_for,
)
from ..client._clients import card_as_sent
from ..client._credentials import basic
from ..client._options import TRAFFIC, Traffic
from .arguments import count, read_options
from .display import describe_security
from .terminal import note, one_line

_HOST_AND_PORT = re.compile(r"([^/?#@]*@)?(?P<host>[\w.-]+|\[[\da-fA-F:]+\]):\d+([/?].*)?")
_THIS_MACHINE = re.compile(r"localhost|127(\.\d+){3}|\[::1?\]|0\.0\.0\.0")
_LONG_WORD = 8  # from this length on, a word is unlikely to occur in unrelated text
# The client ends some errors with a clause on how to build a `Client`, which is of no use here.
_ADVICE_IN_PYTHON = re.compile(r"; [^;]*: Client\(url[^)]*\)")


def add_network(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("connecting").add_argument
    add("-H", "--header", type=_header, action="append", default=[], help="send 'Name: value'")
    add("--trust", action="append", default=[], metavar="HOST", help="allow this host too")
    add("--timeout", type=count, metavar="SECONDS", help="give up after this much silence")
    add("-v", "--verbose", action="store_true", help="show requests and responses")


def _header(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not colon:
        raise argparse.ArgumentTypeError("expected 'Name: value'")
    return name.strip(), value.strip()


def with_scheme(address: str) -> str:
    """`host:port` means TLS, except on this machine, so no credential travels in clear unasked."""
    if match := _HOST_AND_PORT.fullmatch(address):
        return f"{'http' if _THIS_MACHINE.fullmatch(match['host']) else 'https'}://{address}"
    return address


class Connection:
    """Calls the agent that the arguments name."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._url = with_scheme(args.url)
        self._options: dict[str, Any] = {"headers": dict(args.header), "trust": args.trust}
        self._options |= read_options(args) | ({"timeout": args.timeout} if args.timeout else {})
        self._secrets = _Secrets(dict(args.header), self._url)
        self._log = _TrafficLog(self._secrets) if args.verbose else None
        self._card: AgentCard | None = None
        self._status = ""  # of the last response

    def fetch_card(self) -> bytes:
        with self.explaining_errors(), Client(self._url, **self._options) as agent:
            return card_as_sent(agent)

    @contextmanager
    def open(self, **options: Any) -> Iterator[Client]:
        with (
            self.explaining_errors(),
            Client.connect(self._url, **self._options, **options) as agent,
        ):
            self._card = agent.card
            yield agent

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Turn the client's errors into failures of the command, with advice in its own options."""
        listening = TRAFFIC.set(self._notice)
        try:
            yield
        except ProtocolError as error:
            raise ValueError(self._explain(error)) from None
        except IncompleteStreamError as error:
            cause = error.__cause__
            why = f"\n{self._explain(cause)}" if isinstance(cause, ProtocolError) else ""
            advice = "; `a2a-wire task watch` picks the task up" if error.task_id else ""
            raise ValueError(self._secrets.mask(error.reason) + advice + why) from None
        except UntrustedHostError as error:
            advice = f"to send requests and credentials there, pass --trust {quote(error.host)}"
            raise ValueError(f"{error.reason}; {advice}") from None
        except TransportError as error:
            raise ValueError(_ADVICE_IN_PYTHON.sub("", str(error))) from None
        finally:
            TRAFFIC.reset(listening)
            if self._log:
                self._log.flush()

    def _notice(self, traffic: Traffic) -> None:
        if traffic.line:
            self._status = "" if traffic.is_sent else traffic.line
        if self._log:
            self._log.add(traffic)

    def _explain(self, error: ProtocolError) -> str:
        facts = []
        if type(error) is ProtocolError and error.code and str(error.code) not in self._status:
            facts.append(f"JSON-RPC code {error.code}")
        if self._status and self._status.split()[0] not in ("200", "OK"):
            facts.append(f"{'HTTP' if self._status[0].isdigit() else 'gRPC'} {self._status}")
        for name in ("Retry-After", "WWW-Authenticate"):
            if name in error.headers:
                facts.append(f"{name}: {error.headers[name]}")
        if isinstance(error, ExtensionSupportRequiredError):
            facts.append("see --extension")
        first = _ADVICE_IN_PYTHON.sub("", f"{type(error).__name__}: {error}")
        lines = [self._secrets.mask(f"{first} ({'; '.join(facts)})" if facts else first)]
        if self._card and (error.http_status == 401 or self._status.startswith("401")):
            needs, *schemes = describe_security(self._card)
            lines += [f"The card asks for: {needs}", *schemes]
            with suppress(ValueError):  # the card has no one scheme for a single secret
                for name, value in credentials_for(self._card, "SECRET").headers.items():
                    if "SECRET" in value:  # it is not, if it has to be encoded
                        lines.append(f"Send it with --header {shlex.quote(f'{name}: {value}')}")
        return "\n".join(map(one_line, lines))


class _Secrets:
    """Masks what the user gave in headers and in the URL, since an agent may repeat it.

    Any header may be secret, so every long word is masked. A short word, such as the "1" of
    `X-Tenant: 1`, also occurs in unrelated text. It is masked only if it was given under a name
    such as `password`, and only where it stands alone.
    """

    def __init__(self, headers: Mapping[str, str], url: str) -> None:
        self.header_names = {name.lower() for name in headers}
        given = [*headers.items()]
        with suppress(ValueError):  # the client says what is wrong with the URL
            parts = urlsplit(url)
            given += [pair.partition("=")[::2] for pair in parts.query.split("&")]
            if parts.username is not None:
                password = parts.password or ""
                login = basic(unquote(f"{parts.username}:{password}"))
                given += [("password", password), ("authorization", login)]
        words = set()
        for name, value in given:
            words |= {word for word in re.split("[ ;=]", value) if len(word) >= _LONG_WORD}
            if names_a_credential(name) or name.lower().endswith("key"):
                # The last word of each item: not the "Bearer" before a token, or a cookie's name.
                words |= {*re.findall("[^ ;=]+(?==*(?:;|$))", value)}
        forms = {form for word in words for form in (word, unquote(word), json.dumps(word)[1:-1])}
        self._patterns = [
            re.escape(form) if len(form) >= _LONG_WORD else rf"(?<!\w){re.escape(form)}(?!\w)"
            for form in sorted(forms, key=len, reverse=True)
        ]

    def mask(self, text: str) -> str:
        for pattern in self._patterns:
            text = re.sub(pattern, MASK, text)
        return text


class _TrafficLog:
    """Shows requests after `>` and responses after `<`, with credentials masked."""

    def __init__(self, secrets: _Secrets) -> None:
        self._secrets = secrets
        self._mark = ">"
        self._pending = bytearray()  # a secret may be split between two pieces of a body
        self._is_document = False  # otherwise the body is shown line by line, as it comes

    def add(self, traffic: Traffic) -> None:
        if traffic.line:
            self.flush()
            self._mark = ">" if traffic.is_sent else "<"
            self._show(traffic.line)
            headers = {name.lower(): value for name, value in traffic.headers.items()}
            self._is_document = headers.get("content-type", "").partition(";")[0].endswith("json")
            for name, value in headers.items():
                is_secret = name in self._secrets.header_names or names_a_credential(name)
                is_url = name == "location"
                value = url_without_credentials(value) if is_url else value
                self._show(f"{name}: {MASK if is_secret else value}")
        body = traffic.body
        piece = body if isinstance(body, bytes) else f"{to_json(body)}\n".encode()
        complete, line_feed, rest = piece.rpartition(b"\n")
        self._pending += complete + line_feed
        if line_feed and not self._is_document:
            last_line_at = self._pending.rfind(b"\n", 0, -1) + 1
            if not self._pending.startswith(b"data:", last_line_at):  # an event may have more lines
                self.flush()
        self._pending += rest
        if traffic.is_sent:
            self.flush()

    def flush(self) -> None:
        text = self._pending.decode(errors="backslashreplace")
        self._pending.clear()
        for piece in [text] if self._is_document else re.findall(r"(?:data:.*\n?)+|.+", text):
            self._show(_with_json_masked(piece))

    def _show(self, text: str) -> None:
        for line in self._secrets.mask(text).split("\n"):
            if line.strip():
                note(f"{self._mark} {line.rstrip()}")


def _with_json_masked(text: str) -> str:
    """A body, a line or an event's data. It stays as it was sent, unless it holds a credential."""
    prefix = "data:" if text.startswith("data:") else ""
    try:
        value = json.loads(re.sub("(?m)^data:", "", text))
        masked = _masked(value)
    except (ValueError, RecursionError):
        return text
    return text if masked == value else prefix + json.dumps(masked, ensure_ascii=False)


def _masked(value: Any, name: str = "") -> Any:
    if value and names_a_credential(name):
        return MASK
    if isinstance(value, dict) and name not in ("securitySchemes", "schemes"):  # a card's own names
        return {key: _masked(item, name_of_entry(value, key)) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_masked, value))
    return without_credentials(value) if isinstance(value, str) else value

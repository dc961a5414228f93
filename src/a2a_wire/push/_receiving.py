"""Checking and reading a notification."""

import hashlib
import hmac
from collections.abc import Container, Iterable, Mapping

from a2a_wire_pb import StreamResponse

from .. import v03
from .._codec.protojson.problems import DecodeError
from .._codec.schema.options import ReadOptions, Unpack
from .._messages.content.events import payload_of, task_id_of
from ..bindings import errors
from ..bindings.headers import HeaderMap

TOKEN_HEADER = "X-A2A-Notification-Token"


def receive(
    body: bytes,
    headers: Mapping[str, str] | Iterable[tuple[str, str]] | Iterable[tuple[bytes, bytes]],
    *,
    token: str,
    task_id: str | Container[str],
    **options: Unpack[ReadOptions],
) -> StreamResponse:
    """The event in a webhook's request, of v1.0 or v0.3, if it is authentic and expected.

    Anything else raises a `ProtocolError` whose `http_status` is the one to answer with: 401 for
    a wrong token, 400 for a bad body, and 404 for another task.

    Args:
        body: The request's body, as it arrived.
        headers: The request's headers, as any framework's mapping or as pairs.
        token: The secret that the push config gave the agent, as its `token` or as the
            `credentials` of its `authentication`.
        task_id: The expected task, or a container of the expected ones, such as a set or a dict.

    The other options are those of `from_json`.
    """
    if not token:
        raise ValueError("token must not be empty: anyone could post to the webhook")
    sent = HeaderMap(headers)
    credentials = sent.get("authorization", "").partition(" ")[2].strip()
    if not any([_is_same(sent.get(TOKEN_HEADER, ""), token), _is_same(credentials, token)]):
        raise errors.ProtocolError("The notification's token is missing or wrong", http_status=401)

    try:
        event = v03.from_json(body, StreamResponse, **options)
    except DecodeError as error:
        first = error.problems[0]
        raise errors.InvalidParamsError(f"{first.path or 'The body'}: {first.message}") from error

    expected = {task_id} if isinstance(task_id, str) else task_id
    named = task_id_of(payload_of(event)) if event.WhichOneof("payload") else ""
    if not named or named not in expected:
        raise errors.TaskNotFoundError("The notification is not about an expected task")
    return event


def _is_same(sent: str, token: str) -> bool:
    """Compare digests in constant time, so that the time does not reveal the token's length."""
    first, second = (
        hashlib.sha256(text.encode(errors="replace")).digest() for text in (sent, token)
    )
    return hmac.compare_digest(first, second)

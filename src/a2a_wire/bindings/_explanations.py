"""Finding the words in which a server, its framework or a proxy explains a failure."""

import json
import re
from typing import Any

# Where RFC 9457, FastAPI, OAuth, Google's APIs and GraphQL put their text, the most telling first.
_TEXT_KEYS = (
    "detail", "message", "msg", "error_description", "description", "fieldViolations", "errors",
    "title", "error", "value",
)  # fmt: skip
_MAX_LENGTH = 1000
_MAX_ITEMS = 10
_MAX_DEPTH = 5


def explanation_in(value: Any, depth: int = 0) -> str:
    """The text in an error's JSON that was written for people, or "" if there is none."""
    if isinstance(value, str):
        return _shortened(value)
    if depth == _MAX_DEPTH:
        return ""
    if isinstance(value, list):
        said = (explanation_in(item, depth + 1) for item in value[:_MAX_ITEMS])
        return _shortened("; ".join(filter(None, said)))
    if not isinstance(value, dict):
        return ""
    said = (explanation_in(value.get(key), depth + 1) for key in _TEXT_KEYS)
    text = next(filter(None, said), "")
    place = value.get("loc") or value.get("field")
    if isinstance(place, list):  # pydantic's path
        place = ".".join(map(str, place))
    return _shortened(f"{place}: {text}") if text and isinstance(place, str) else text


def describe_json(value: Any) -> str:
    """The explanation, or else the JSON itself, which is all that the server has said."""
    return explanation_in(value) or (_shortened(json.dumps(value)) if value else "")


def describe_body(body: bytes) -> str:
    """What to say of a body that is not JSON."""
    text = body[: 4 * _MAX_LENGTH].decode(errors="replace").strip()
    if not is_markup(body):
        return f'"{_shortened(text)}"' if text else "an empty body"
    title = re.search(r"<title>([^<]*)", text, re.I)
    return f'an HTML page titled "{_shortened(title[1].strip())}"' if title else "an HTML page"


def is_markup(body: bytes) -> bool:
    return body.lstrip().startswith(b"<")


def _shortened(text: str) -> str:
    return text if len(text) <= _MAX_LENGTH else text[:_MAX_LENGTH] + "..."

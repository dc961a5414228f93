"""JSON text to a tree of Python values, and back."""

import json
from collections import Counter
from collections.abc import Callable
from typing import Any

import jiter
import msgspec.json

from . import texts
from .data import is_unicode
from .problems import DecodeError, Findings, Problem, Steps, refusal

MAX_BYTES = 64 * 2**20
JsonText = str | bytes | bytearray | memoryview

_MAX_NESTING = 200  # jiter's own limit
_NOT_JSON = object()
_OTHER_FORMATS = {
    ("<",): "this is HTML or XML, not JSON",
    ("```",): "this is a Markdown code fence; keep only the JSON inside it",
    ("data:", "event:"): "this is an SSE stream, not JSON; use read_stream, or `a2a-wire assemble`",
}

dump_json = msgspec.json.Encoder().encode


def print_json(tree: Any, indent: int | None) -> str:
    text = dump_json(tree)
    return (text if indent is None else msgspec.json.format(text, indent=indent)).decode()


def parse_json(
    data: JsonText,
    max_bytes: int = MAX_BYTES,
    other_problems: Callable[..., list[Problem]] | None = None,
    settings: tuple[Any, ...] = (),
) -> Any:
    """Tokenise. A refusal also lists `other_problems(tree, *settings)`, if a tree can be built."""
    if type(data) is not bytes:
        if not isinstance(data, (str, bytes, bytearray, memoryview)):
            raise TypeError(f"expected JSON as str or bytes, not {type(data).__name__}")
        if len(data) > max_bytes:
            raise refusal(texts.too_large(max_bytes))
        data = data.encode("utf-8", "surrogatepass") if isinstance(data, str) else bytes(data)
    if len(data) > max_bytes:
        raise refusal(texts.too_large(max_bytes))
    try:
        return jiter.from_json(
            data, allow_inf_nan=False, cache_mode="keys", catch_duplicate_keys=True
        )
    except ValueError:
        pass

    # The standard library reads every Unicode encoding, and lets us find the path of each fault.
    tree = _load_leniently(data)
    findings = Findings()
    with findings:
        _find_faults(tree, (), findings)
    if not findings.problems:
        return tree
    named = {problem.location for problem in findings.problems}
    others = other_problems(tree, *settings) if other_problems else []
    raise DecodeError(findings.problems + [p for p in others if p.location not in named])


class _WithDuplicates(dict[str, Any]):
    duplicates: list[str]


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) == len(pairs):
        return members
    marked = _WithDuplicates(members)
    marked.duplicates = [key for key, count in Counter(k for k, _ in pairs).items() if count > 1]
    return marked


def _load_leniently(data: bytes) -> Any:
    try:
        return json.loads(data, object_pairs_hook=_build_object, parse_constant=lambda _: _NOT_JSON)
    except json.JSONDecodeError as error:
        text = _explain(error)
    except UnicodeDecodeError as error:
        text = f"not {error.encoding.upper()} text at byte {error.start}"
        text += "; it is binary, or in an old encoding and needs saving as UTF-8"
    except RecursionError:
        text = texts.TOO_DEEP
    except ValueError:
        text = "holds an integer with too many digits to read"
    raise refusal(text)


def _explain(error: json.JSONDecodeError) -> str:
    start = error.doc.lstrip()[:6]
    place = (
        f"line {error.lineno} column {error.colno}"
        if "\n" in error.doc.strip()
        else f"column {error.colno}"
    )
    if not start:
        return "the input is empty"
    if any(character < " " and character not in "\t\r\n" for character in error.doc[:40]):
        return "this looks like binary, not JSON; use from_binary"
    for opening, explanation in _OTHER_FORMATS.items():
        if start.startswith(opening):
            return explanation
    rest = error.doc[error.pos : error.pos + 80].lstrip()
    if rest.startswith(("//", "/*", "#")):
        return f"there is a comment at {place}, and JSON has none"
    if "trailing comma" in error.msg or (
        rest[:1] in ("}", "]") and error.doc[: error.pos].rstrip().endswith(",")
    ):
        return "there is a comma before a closing bracket, which JSON forbids, near " + place
    if error.msg == "Extra data":
        return f"more follows the JSON value at {place}; JSON Lines has one value a line"
    if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
        return f"the JSON is cut short at {place}"
    return f"not valid JSON at {place}: {error.msg.removesuffix(' at')}"


def _find_faults(value: Any, where: Steps, findings: Findings) -> None:
    if value is _NOT_JSON:
        findings.error(where, texts.NOT_FINITE)
    elif isinstance(value, str):
        if not is_unicode(value):
            findings.error(where, texts.SURROGATE)
    elif isinstance(value, (dict, list)):
        if len(where) >= _MAX_NESTING:
            raise refusal(texts.TOO_DEEP, *where[:8])
        for key in getattr(value, "duplicates", ()):
            findings.error((*where, key), "the key is sent more than once")
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            _find_faults(step, (*where, step), findings)
            _find_faults(item, (*where, step), findings)

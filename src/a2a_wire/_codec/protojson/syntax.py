"""JSON text to a tree of Python values, within the limits, and back.

jiter parses. When it refuses, the standard library parses again, because its hooks let us find
the path of each fault.
"""

import json
from collections import Counter
from collections.abc import Callable
from typing import Any

from ..formats.json_text import count_json_values, load_json, msgspec_json
from ..formats.json_text import dump_json as dump_json
from ..schema.policy import MAX_BYTES, MAX_NESTING, value_limit, value_surcharge
from ..transcoder.entry import split_object as split_object
from . import texts
from .data import is_ordinary, is_unicode
from .problems import MAX_PROBLEMS, DecodeError, Findings, Problem, Reason, refusal

JsonText = str | bytes | bytearray | memoryview
"""JSON as a string, or as bytes in UTF-8, UTF-16 or UTF-32."""

_LARGE_INPUT = 2**22
_NOT_JSON = object()
_OTHER_FORMATS = {
    ("<",): texts.JSON_IS_MARKUP,
    ("```",): texts.JSON_IS_FENCED,
    ("data:", "event:"): texts.JSON_IS_SSE,
}


def print_json(tree: Any, indent: int | None) -> str:
    return indented(dump_json(tree), indent)


def indented(text: bytes, indent: int | None) -> str:
    if indent is not None:
        text = msgspec_json().format(text, indent=indent)
    return text.decode()


def as_utf8(data: JsonText, max_bytes: int) -> bytes:
    """The text in UTF-8 with no byte order mark, if it is within the size limit."""
    if type(data) is bytes and len(data) <= max_bytes and data.startswith(b'{"'):
        return data  # the usual case, which can only be UTF-8
    if not isinstance(data, (str, bytes, bytearray, memoryview)):
        raise TypeError(f"expected JSON as str or bytes, not {type(data).__name__}")
    if len(data) > max_bytes:
        raise refusal(texts.too_large(max_bytes))
    text = data.encode("utf-8", "surrogatepass") if isinstance(data, str) else bytes(data)
    if len(text) > max_bytes:
        raise refusal(texts.too_large(max_bytes))
    encoding = json.detect_encoding(text)
    return text if encoding == "utf-8" else _decode(text, encoding).encode("utf-8", "surrogatepass")


def _decode(text: bytes, encoding: str) -> str:
    try:
        return text.decode(encoding, "surrogatepass")
    except UnicodeDecodeError as error:
        reason = texts.not_unicode(error)
    raise refusal(reason)  # outside the handler, whose exception holds the input


def parse_json(
    data: JsonText,
    max_bytes: int = MAX_BYTES,
    other_problems: Callable[[Any], list[Problem]] | None = None,
) -> Any:
    """Parse JSON. A refusal also lists `other_problems(tree)`, if a tree can be built."""
    return parse_utf8(as_utf8(data, max_bytes), max_bytes, other_problems)


def limit_json_values(text: bytes, max_bytes: int) -> None:
    """Checked before anything is built. A value is an array's item or an object's member."""
    limit = value_limit(max_bytes)
    if len(text) > limit and count_json_values(text, limit, value_surcharge(max_bytes)) > limit:
        raise refusal(texts.too_many_values(limit))


def parse_utf8(
    text: bytes, max_bytes: int, other_problems: Callable[[Any], list[Problem]] | None
) -> Any:
    limit_json_values(text, max_bytes)
    try:
        return load_json(text)
    except ValueError:
        pass

    tree = _load_leniently(_decode(text, "utf-8"))
    with Findings() as findings:
        _find_faults(tree, [], findings)
    if not findings.problems:
        return tree
    named = {problem.location for problem in findings.problems}
    # A large input has been parsed twice by now, so it gets only its syntax errors listed.
    if other_problems and findings.errors < MAX_PROBLEMS and len(text) < _LARGE_INPUT:
        others = [problem for problem in other_problems(tree) if problem.location not in named]
        with findings:
            findings.add(others)
    raise DecodeError(findings.problems)


class _WithDuplicates(dict[str, Any]):
    duplicates: list[str]


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) == len(pairs):
        return members
    marked = _WithDuplicates(members)
    counts = Counter(key for key, _ in pairs)
    marked.duplicates = [key for key, count in counts.items() if count > 1]
    return marked


def _load_leniently(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_build_object, parse_constant=lambda _: _NOT_JSON)
    except json.JSONDecodeError as error:
        reason = _explain(error)
    except RecursionError:
        reason = texts.TOO_DEEP
    except ValueError:
        reason = texts.TOO_MANY_DIGITS
    raise refusal(reason)


def _explain(error: json.JSONDecodeError) -> Reason:
    start = error.doc.lstrip()[:6]
    place = (
        f"line {error.lineno} column {error.colno}"
        if "\n" in error.doc.strip()
        else f"column {error.colno}"
    )
    if not start:
        return texts.EMPTY_INPUT
    if any(character < " " and character not in "\t\r\n" for character in error.doc[:40]):
        return texts.JSON_IS_BINARY
    for opening, explanation in _OTHER_FORMATS.items():
        if start.startswith(opening):
            return explanation
    rest = error.doc[error.pos : error.pos + 80].lstrip()
    if rest.startswith(("//", "/*", "#")):
        return Reason("not_json", f"there is a comment at {place}, and JSON has none")
    # The standard library's errors have no codes, so here alone their wording is read.
    if "trailing comma" in error.msg or (
        rest[:1] in ("}", "]") and error.doc[: error.pos].rstrip().endswith(",")
    ):
        text = f"there is a comma before a closing bracket, which JSON forbids, near {place}"
        return Reason("not_json", text)
    if error.msg == "Extra data":
        text = f"more follows the JSON value at {place}; JSON Lines has one value a line"
        return Reason("extra_data", text)
    if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
        return Reason("cut_short", f"the JSON is cut short at {place}")
    return Reason("not_json", f"not valid JSON at {place}: {error.msg.removesuffix(' at')}")


def _find_faults(value: Any, path: list[str | int], findings: Findings) -> None:
    """`path` is one list for the whole walk, since a tuple for each value would cost the most."""
    if value is _NOT_JSON:
        findings.error((*path,), texts.NOT_FINITE)
    elif isinstance(value, str):
        if not is_unicode(value):
            findings.error((*path,), texts.SURROGATE)
    elif isinstance(value, (dict, list)):
        if len(path) >= MAX_NESTING:
            raise refusal(texts.TOO_DEEP, *path[:8])
        for key in value.duplicates if type(value) is _WithDuplicates else ():
            findings.error((*path, key), texts.DUPLICATE_KEY)
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(step, str) and not step.isascii() and not is_unicode(step):
                findings.error((*path, step), texts.SURROGATE)
            if item and (type(item) is dict or not is_ordinary(item)):
                path.append(step)
                _find_faults(item, path, findings)
                path.pop()

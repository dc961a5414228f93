"""HTTP+JSON paths and queries, to and from a request's JSON."""

import re
from contextlib import suppress
from functools import cache
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode

from google.protobuf.message import Message

from .._protojson import problems
from .._protojson.codec import to_dict
from .._protojson.problems import DecodeError, EncodeError, Reason, problem_at, refusal
from .._protojson.syntax import print_json
from .._schema.shapes import Field, shape_of
from ._operations import OPERATIONS, Operation, Route
from .errors import MethodNotFoundError
from .headers import VERSION

_VARIABLE = re.compile(r"\{(\w+)(?:=\*)?\}")
_MAX_TARGET = 65536
_ROUTES = [(operation, route) for operation in OPERATIONS.values() for route in operation.routes]
_FIRST_SEGMENTS = {
    route.template.split("/")[1] for _, route in _ROUTES if "{" in route.template[2:]
}

_EMPTY_IN_URL = Reason("empty_field", "required for the URL, but empty")
_OTHER_ROUTE = Reason("ambiguous_url", "would read as another route in a URL")
_URL_TOO_LONG = Reason("url_too_long", f"the URL is over the limit of {_MAX_TARGET} characters")
_BAD_ESCAPES = Reason("bad_url", "the URL is not percent-encoded UTF-8")
_REPEATED = Reason("repeated_parameter", "the parameter is sent more than once")


@cache
def _variables(operation: str, template: str) -> list[Field]:
    shape = shape_of(OPERATIONS[operation].request_type.DESCRIPTOR)
    return [shape.by_key[name] for name in _VARIABLE.findall(template)]


def build(operation: Operation[Any, Any], params: Message) -> tuple[Route, str]:
    """The route that puts the most of `params` into its path, and the path and query for it."""
    choices = [(route, _variables(operation.name, route.template)) for route in operation.routes]
    usable = [choice for choice in choices if all(getattr(params, f.name) for f in choice[1])]
    if not usable:
        empty = (field for field in choices[0][1] if not getattr(params, field.name))
        raise EncodeError(problem_at((field.json_name,), _EMPTY_IN_URL) for field in empty)
    route, fields = max(usable, key=lambda choice: len(choice[1]))
    if route.template.startswith("/{") and getattr(params, fields[0].name) in _FIRST_SEGMENTS:
        raise EncodeError([problem_at((fields[0].json_name,), _OTHER_ROUTE)])

    segments = (_segment(getattr(params, field.name)) for field in fields)
    path = _VARIABLE.sub(lambda _: next(segments), route.template)
    if route.has_body:
        return route, path
    in_path = {field.json_name for field in fields}
    query = {key: _query_value(v) for key, v in to_dict(params).items() if key not in in_path}
    return route, f"{path}?{urlencode(query, doseq=True, quote_via=quote)}" if query else path


def refuse_ambiguous(operation: Operation[Any, Any], method: str, target: str) -> None:
    """Refuse a target that reaches another operation if it is decoded before it is routed."""
    path = target.partition("?")[0]
    decoded = path.replace("%2F", "/").replace("%3A", ":")
    with suppress(MethodNotFoundError, DecodeError):
        if decoded != path and (reached := match(method, decoded)[0]) is not operation:
            text = f"an id in the URL could be taken for {reached.name}"
            raise EncodeError([problem_at((), Reason("ambiguous_url", text))])


def _segment(value: str) -> str:
    return value.replace(".", "%2E") if value in (".", "..") else quote(value, safe="")


def _query_value(value: Any) -> str | list[str]:
    if isinstance(value, list):
        return [str(_query_value(item)) for item in value]
    return value if isinstance(value, str) else print_json(value, None)


@cache
def _patterns() -> list[tuple[re.Pattern[str], Operation[Any, Any], Route]]:
    # Routes without a tenant go first, and among them those that end in a verb such as `:cancel`.
    ordered = sorted(
        _ROUTES, key=lambda pair: (pair[1].template[1] == "{", ":" not in pair[1].template)
    )
    return [
        (
            re.compile("([^/]+)".join(map(re.escape, _VARIABLE.split(route.template)[::2]))),
            operation,
            route,
        )
        for operation, route in ordered
    ]


def match(
    method: str, target: str, with_unknown: bool = False
) -> tuple[Operation[Any, Any], dict[str, Any], dict[Field, str]]:
    """A target's operation, its query as JSON, and the fields that its path gives.

    An unknown parameter may be an API key, which must not travel on inside a message. It is left
    out, unless `with_unknown` asks for it in order to refuse it.
    """
    if len(target) > _MAX_TARGET:
        raise refusal(_URL_TOO_LONG)
    path, _, query = target.partition("?")
    for pattern, operation, route in _patterns():
        if route.method == method and (found := pattern.fullmatch(path)):
            try:
                values = [unquote(value, errors="strict") for value in found.groups()]
                pairs = parse_qsl(query, errors="strict") if query else []
            except UnicodeDecodeError:
                raise refusal(_BAD_ESCAPES) from None
            fields = _variables(operation.name, route.template)
            params = _query_json(operation, pairs, with_unknown)
            return operation, params, dict(zip(fields, values, strict=True))
    raise MethodNotFoundError(f"There is no route {problems.quote(f'{method} {path}')}")


def _query_json(
    operation: Operation[Any, Any], pairs: list[tuple[str, str]], with_unknown: bool
) -> dict[str, Any]:
    fields = shape_of(operation.request_type.DESCRIPTOR).by_key
    obj: dict[str, Any] = {}
    for key, text in pairs:
        field = fields.get(key)
        if field is None:
            if with_unknown and key.lower() != VERSION.lower():
                obj[key] = text
        elif field.is_list:
            obj.setdefault(key, []).append(text)
        elif key in obj:
            raise refusal(_REPEATED, key)
        else:
            obj[key] = (
                {"true": True, "false": False}.get(text, text) if field.kind == "bool" else text
            )
    return obj

"""HTTP+JSON paths and queries, to and from a request's JSON."""

import re
from functools import cache
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode

from .._protojson import problems
from .._protojson.problems import EncodeError, problem_at, refusal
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


@cache
def _variables(operation: str, template: str) -> list[Field]:
    shape = shape_of(OPERATIONS[operation].request_type.DESCRIPTOR)
    return [shape.by_key[name] for name in _VARIABLE.findall(template)]


def build(operation: Operation, params: dict[str, Any]) -> tuple[Route, str]:
    """The route that puts the most of `params` into its path, and the path and query for it."""
    choices = [(route, _variables(operation.name, route.template)) for route in operation.routes]
    usable = [choice for choice in choices if all(params.get(f.json_name) for f in choice[1])]
    if not usable:
        empty = (field.json_name for field in choices[0][1] if not params.get(field.json_name))
        raise EncodeError(problem_at((name,), "required for the URL, but empty") for name in empty)
    route, fields = max(usable, key=lambda choice: len(choice[1]))
    if route.template.startswith("/{") and params[fields[0].json_name] in _FIRST_SEGMENTS:
        raise EncodeError(
            [problem_at((fields[0].json_name,), "would read as another route in a URL")]
        )

    segments = (_segment(str(params[field.json_name])) for field in fields)
    path = _VARIABLE.sub(lambda _: next(segments), route.template)
    in_path = {field.json_name for field in fields}
    rest = (
        {}
        if route.has_body
        else {k: _query_value(v) for k, v in params.items() if k not in in_path}
    )
    return route, f"{path}?{urlencode(rest, doseq=True, quote_via=quote)}" if rest else path


def _segment(value: str) -> str:
    return value.replace(".", "%2E") if value in (".", "..") else quote(value, safe="")


def _query_value(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


@cache
def _patterns() -> list[tuple[re.Pattern[str], Operation, Route]]:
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


def match(method: str, target: str) -> tuple[Operation, dict[str, Any], dict[Field, str]]:
    """A target's operation, its query as JSON, and the fields that its path gives."""
    if len(target) > _MAX_TARGET:
        raise refusal(f"the URL is over the limit of {_MAX_TARGET} characters")
    path, _, query = target.partition("?")
    for pattern, operation, route in _patterns():
        if route.method == method and (found := pattern.fullmatch(path)):
            try:
                values = [unquote(value, errors="strict") for value in found.groups()]
                pairs = parse_qsl(query, errors="strict")
            except UnicodeDecodeError:
                raise refusal("the URL is not percent-encoded UTF-8") from None
            fields = _variables(operation.name, route.template)
            return operation, _query_json(operation, pairs), dict(zip(fields, values, strict=True))
    raise MethodNotFoundError(f"There is no route {problems.quote(f'{method} {path}')}")


def _query_json(operation: Operation, pairs: list[tuple[str, str]]) -> dict[str, Any]:
    fields = shape_of(operation.request_type.DESCRIPTOR).by_key
    obj: dict[str, Any] = {}
    for key, text in pairs:
        field = fields.get(key)
        if field is None:
            if key.lower() != VERSION.lower():
                obj[key] = text
        elif field.is_list:
            obj.setdefault(key, []).append(text)
        elif key in obj:
            raise refusal("the parameter is sent more than once", key)
        else:
            obj[key] = (
                {"true": True, "false": False}.get(text, text) if field.kind == "bool" else text
            )
    return obj

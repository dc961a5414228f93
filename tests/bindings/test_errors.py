import json
import pickle

import pytest
from a2a.utils import errors as official

import a2a_wire as a2a
from a2a_wire.bindings import errors, grpc, jsonrpc, rest

KINDS = [getattr(errors, name) for name in errors.__all__ if name != "ProtocolError"]
OWN_DETAIL = {"@type": "example.com/Quota", "left": 0}


def raised(read, *args, **options):
    with pytest.raises(errors.ProtocolError) as caught:
        read(*args, **options)
    return caught.value


def through_each_binding(error):
    status, body = rest.write_error(error)
    return [
        raised(jsonrpc.read_response, jsonrpc.write_error(error), a2a.Task),
        raised(rest.read_response, body, a2a.Task, status=status),
        grpc.read_error(*grpc.write_error(error)),
    ]


@pytest.mark.parametrize("cls", KINDS)
def test_each_error_matches_the_official_table_and_survives_each_binding(cls):
    theirs = getattr(official, cls.__name__)
    assert cls.code == official.JSON_RPC_ERROR_CODE_MAP[theirs]
    if cls not in (errors.JSONParseError, errors.MethodNotFoundError):
        assert (cls.http_status, cls.grpc_status, cls.reason) == official.A2A_ERROR_MAPPING[theirs]
    for twin in through_each_binding(cls("é", details=[OWN_DETAIL])):
        assert (type(twin), twin.message, twin.details[1:]) == (cls, "é", [OWN_DETAIL])


def test_a_decode_error_becomes_invalid_params():
    for twin in through_each_binding(a2a.DecodeError(a2a.check("{}", a2a.Task))):
        assert type(twin) is errors.InvalidParamsError
        assert [v["field"] for v in twin.details[1]["fieldViolations"]] == ["id", "status"]


def test_unknown_codes_and_details_are_kept():
    body = json.dumps(
        {"id": 1, "error": {"code": 4711, "message": "\x1b[2J", "data": "why"}}
    ).encode()
    error = raised(jsonrpc.read_response, body, a2a.Task)
    assert (type(error), error.code, error.details[0]["value"], str(error)) == (
        errors.ProtocolError,
        4711,
        "why",
        "\\x1b[2J",
    )
    assert through_each_binding(error)[0].code == 4711

    binary = {"@type": "example.com/Opaque", "@bytes": "CAE="}
    error = errors.ProtocolError(
        "who?", http_status=401, grpc_status="UNAUTHENTICATED", details=[binary]
    )
    by_rpc, by_rest, by_grpc = through_each_binding(error)
    assert (by_rpc.code, by_rest.http_status, by_grpc.http_status) == (-32000, 401, 401)
    assert by_rpc.details == by_rest.details == by_grpc.details == [binary]


def test_a_grpc_status_keeps_its_type_whatever_its_details():
    info = {
        "@type": "type.googleapis.com/google.rpc.ErrorInfo",
        "reason": "TASK_NOT_FOUND",
        "metadata": {"a": [1]},
    }
    status = grpc.write_error(
        errors.TaskNotFoundError("é" * 9000, details=[info, {**OWN_DETAIL, "x": "x" * 9000}])
    )
    assert len(status.trailing_metadata[0][1]) < 4100
    twin = grpc.read_error(*status)
    assert (type(twin), twin.details[1:]) == (errors.TaskNotFoundError, [info])
    assert (
        grpc.read_error("NOT_FOUND", "", [("grpc-status-details-bin", b"\xff")]).http_status == 404
    )


@pytest.mark.parametrize("binding", [jsonrpc, rest])
@pytest.mark.parametrize(
    ("status", "body", "cls", "words"),
    [
        (
            400,
            {"type": "https://a2a-protocol.org/errors/version-not-supported", "detail": "0.5"},
            errors.VersionNotSupportedError,
            "0.5",
        ),
        (404, {"detail": "Not Found"}, errors.ProtocolError, "HTTP 404: Not Found"),
        (401, {"error": "invalid_token"}, errors.ProtocolError, "invalid_token"),
        (403, {"error": {"message": "no"}}, errors.ProtocolError, "no"),
        (
            502,
            "<html><title>Bad Gateway</title>",
            errors.ProtocolError,
            'HTTP 502: an HTML page titled "Bad Gateway"',
        ),
        (503, "", errors.ProtocolError, "HTTP 503"),
        (200, "<!doctype html>", errors.InvalidAgentResponseError, "an HTML page"),
    ],
)
def test_bodies_that_others_wrote(binding, status, body, cls, words):
    data = (body if isinstance(body, str) else json.dumps(body)).encode()
    error = raised(binding.read_response, data, a2a.Task, status=status)
    assert (type(error), words in str(error)) == (cls, True)
    assert status in (200, error.http_status)


@pytest.mark.parametrize("binding", [jsonrpc, rest])
@pytest.mark.parametrize(
    "body", [b"event: error\ndata: it broke\n\n", b'data: {"error": "it broke"}\n\n', b"it broke"]
)
def test_plain_errors_on_a_stream(binding, body):
    assert "it broke" in str(raised(list, binding.read_stream([body])))


def test_the_status_that_was_seen_is_kept():
    body = json.dumps({"error": {"code": -32603, "data": {"a": 1}, "details": "x"}})
    error = raised(jsonrpc.read_response, body.encode(), a2a.Task, status=429)
    assert (type(error), error.http_status, error.details[0]["value"]) == (
        errors.InternalError,
        429,
        {"a": 1},
    )
    for twin in through_each_binding(errors.ProtocolError("\ud800", http_status=401))[1:]:
        assert (twin.http_status, twin.grpc_status, twin.message) == (
            401,
            "UNAUTHENTICATED",
            "\\ud800",
        )


def test_details_with_numbers_that_a_double_cannot_hold():
    value = {"@type": "type.googleapis.com/google.protobuf.Value", "value": 10**400}
    error = errors.InternalError(details=[value, {"n": float("inf")}])
    assert grpc.read_error(*grpc.write_error(error)).details[1:] == [
        {**value, "value": str(10**400)}
    ]


@pytest.mark.parametrize(
    ("code", "status"), [("FAILED_PRECONDITION", 400), ("OUT_OF_RANGE", 400), ("ABORTED", 409)]
)
def test_a_grpc_status_outside_the_table(code, status):
    error = grpc.read_error(code, "no")
    assert (error.http_status, error.grpc_status) == (status, code)
    assert errors.ProtocolError(http_status=400).grpc_status == "INVALID_ARGUMENT"


@pytest.mark.parametrize("code", [{"code": 5}, {"code": 404, "status": "NOT_FOUND"}])
def test_a_status_that_is_not_wrapped(code):
    info = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "TASK_NOT_FOUND"}
    body = json.dumps({**code, "message": "gone", "details": [info]}).encode()
    for error in (
        raised(rest.read_response, body, a2a.Task, status=404),
        raised(rest.read_response, body, a2a.ListTasksResponse),
        raised(jsonrpc.read_response, body, a2a.Task, id=1),
        raised(list, rest.read_stream([b"data: " + body + b"\n\n"])),
    ):
        assert (type(error), error.message, error.details) == (
            errors.TaskNotFoundError,
            "gone",
            [info],
        )
    bare = raised(rest.read_response, b'{"code": 3, "message": "bad"}', a2a.Task, status=400)
    assert type(bare) is errors.InvalidParamsError


WHY = "the model is over its quota for today, and will take further requests after midnight"


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (500, WHY),
        (500, json.dumps(WHY)),
        (422, {"detail": [{"loc": ["body", 0], "msg": WHY, "input": "x"}]}),
        (400, {"detail": {"message": WHY}}),
        (400, {"errors": [{"message": WHY}]}),
        (400, {"error": {"detail": WHY}}),
        (400, {"error": {"cause": WHY}}),
        (400, {"cause": WHY}),
        (200, {"detail": WHY}),
        (200, {"error": "failed", "message": WHY}),
        (200, {"id": 1, "error": {"code": -32603, "message": "Internal error", "data": WHY}}),
        (200, {"id": 1, "error": {"code": -32602, "message": "Invalid", "data": [{"msg": WHY}]}}),
        (200, {"id": 2, "error": {"code": -32603, "message": WHY}}),
    ],
    ids=range(13),
)
def test_an_error_keeps_the_explanation(status, body):
    data = (body if isinstance(body, str) else json.dumps(body)).encode()
    assert str(raised(jsonrpc.read_response, data, a2a.Task, id=1, status=status)).count(WHY) == 1


def test_an_explanation_is_not_repeated():
    for twin in through_each_binding(a2a.DecodeError(a2a.check("{}", a2a.Task))):
        assert str(twin) == twin.message


def test_the_headers_of_an_error():
    error = errors.InternalError(
        headers=[(b"Retry-After", b"5"), ("Set-Cookie", "a"), ("set-cookie", "b")]
    )
    assert (error.headers["retry-after"], error.headers.get("SET-COOKIE")) == ("5", "a, b")
    assert pickle.loads(pickle.dumps(error)).headers == error.headers
    assert "5" not in repr(error.headers)
    assert errors.InternalError().headers == {}
    metadata = [("retry-after", "5"), ("trace-bin", b"\xff")]
    assert grpc.read_error("UNAVAILABLE", "", metadata).headers == {"retry-after": "5"}

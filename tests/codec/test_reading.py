import enum
import json
import pickle
import tracemalloc
from collections import OrderedDict

import pytest
from google.protobuf import json_format

import a2a_wire as a2a
from a2a_wire import (
    AgentCard,
    DecodeError,
    Message,
    Part,
    Task,
    TaskStatus,
    check,
    from_dict,
    from_json,
    to_dict,
    to_json,
)
from support.samples import card_json, message_json, nested, problems_of, task_json

pytestmark = pytest.mark.usefixtures("both_paths")


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
@pytest.mark.parametrize("container", [bytes, bytearray, memoryview])
def test_every_unicode_encoding(encoding, container):
    assert from_json(container('{"text": "é😀"}\r\n'.encode(encoding)), Part) == Part(text="é😀")


@pytest.mark.parametrize(
    ("data", "path", "words"),
    [
        ('{"text": "é"}'.encode("cp1252"), "", "UTF-8"),
        ("<html>", "", "HTML"),
        ("```json\n{}\n```", "", "Markdown"),
        ('{"text": "a" // why\n}', "", "comment"),
        ('{"text": "a",\n}', "", "comma before"),
        (b"\n\x02m1 \x01", "", "binary"),
        ("data: {}\n\n", "", "SSE"),
        ('{"text": "a"}\n{"text": "b"}', "", "JSON Lines"),
        ("{'text': 1}", "", "column 2"),
        ('{\n"text": "a",\n', "", "cut short"),
        ('{"data": ' + "9" * 5000 + "}", "", "too many digits"),
        ("[" * 100_000, "", "30 levels"),
        ('{"x":' + "[" * 300 + "]" * 300 + "}", "x[0][0][0][0][0][0][0]", "30 levels"),
        ('{"text": "\\ud800"}', "text", "surrogate"),
        ('{"text": "\ud800"}', "text", "surrogate"),
        ('{"data": {"a": [{"k": 1, "k": 2}]}}', "data.a[0].k", "more than once"),
        ('{"data": {"a.b\\u001b": -Infinity}}', 'data["a.b\\u001b"]', "NaN"),
        ('{"data": 1000000000000000000001}', "data", "would change"),
        ('{"data": 9223372036854775808}', "data", "would change"),
        ('{"raw": "+_=="}', "raw", "base64"),
        ('{"raw": "aGk=aGk="}', "raw", "base64"),
        ('{"raw": "aG k"}', "raw", "base64"),
        ('{"raw": "aQ="}', "raw", "base64"),
        ('{"text": "", "metadata": []}', "metadata", "an object"),
        ('{"file": {"fileWithUri": "x"}}', "file", "REST and gRPC dialect"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_refusal_names_its_place_and_cause(data, path, words):
    assert words in problems_of(from_json, data, Part)[path]


def test_syntax_faults_and_rule_breaks_are_listed_together():
    text = (
        '{"role": "ROLE_USER", "role": "ROLE_USER", "parts": [{"data": [NaN, 9007199254740993]}]}'
    )
    paths = {"role", "parts[0].data[0]", "parts[0].data[1]", "messageId"}
    assert problems_of(from_json, text, Message).keys() == paths


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-01 10:30:00Z",
        "2026-03-01t10:30:00z",
        "2026-02-30T10:30:00Z",
        "2026-03-01T24:00:00Z",
        "2026-03-01T10:30:60Z",
        "2026-03-01T10:30:00.Z",
        "2026-03-01T10:30:00.1234567891Z",
        "2026-03-01T10:30:00+0100",
        "0001-01-01T00:00:00+01:00",
        "２026-03-01T10:30:00Z",
        "2026-03-01T10:30:00Z\n",
        "2026-03-01",
    ],
)
def test_bad_timestamps(text):
    assert (
        "form 2026"
        in problems_of(from_dict, {"state": 1, "timestamp": text}, TaskStatus)["timestamp"]
    )


def test_a_negative_offset_with_minutes():
    status = from_dict(
        {"state": "TASK_STATE_WORKING", "timestamp": "1969-12-31T20:00:00.1-03:30"}, TaskStatus
    )
    assert to_dict(status)["timestamp"] == "1969-12-31T23:30:00.100Z"


@pytest.mark.parametrize(("sent", "read"), [("1e2", 100), (1e2, 100), ("7.0", 7), ("-0", 0)])
def test_integer_spellings(sent, read):
    assert from_dict({"id": "t", "historyLength": sent}, a2a.GetTaskRequest).history_length == read


@pytest.mark.parametrize("sent", ["1_0", " 1", "+1", "1e999", "٣", True, 1.5, -1, float("nan"), []])
def test_bad_integers(sent):
    assert "historyLength" in problems_of(
        from_dict, {"id": "t", "historyLength": sent}, a2a.GetTaskRequest
    )


def test_python_subclasses_and_tuples_are_read_by_value():
    class Word(str, enum.Enum):
        HI = "hi"
        RAW = "raw"

    assert from_dict({Word.RAW: "aGk=", "media_type": "a/b"}, Part).raw == b"hi"

    data = OrderedDict({Word.HI: (Word.HI, enum.IntEnum("N", "one").one)})
    message = from_dict(message_json(parts=({"text": Word.HI}, {"data": data})), Message)
    assert to_dict(message)["parts"] == [{"text": "hi"}, {"data": {"hi": ["hi", 1]}}]


def test_python_values_that_json_lacks():
    cycle = []
    cycle += [cycle, cycle]
    tree = {
        "data": {"c": cycle, "b": b"x", "k": {1: 2}, "\ud800": 1, "deep": nested(100_000)},
        5: 6,
    }
    found = problems_of(from_dict, tree, Part)
    assert found.keys() == {
        "",
        "data.c[0]",
        "data.c[1]",
        "data.b",
        "data.k",
        'data["\\ud800"]',
        "data.deep" + ".a" * 29,
    }
    assert "too large" in problems_of(from_dict, {"data": 10**400}, Part, big_ints="round")["data"]


def test_data_at_the_depth_limit_survives_the_deepest_place_in_the_schema():
    message = message_json(parts=[{"data": nested(30)}])
    tree = {"tasks": [task_json(status={"state": "TASK_STATE_WORKING", "message": message})]}
    page = from_dict(tree, a2a.ListTasksResponse)
    assert (
        to_dict(a2a.from_binary(a2a.to_binary(page), a2a.ListTasksResponse))["tasks"]
        == tree["tasks"]
    )


def test_an_envelopes_id_is_not_taken_for_a_tasks():
    envelope = {"jsonrpc": "2.0", "id": "rpc-1", "method": "GetTask", "params": {"id": "t1"}}
    assert "envelope" in problems_of(from_dict, envelope, a2a.GetTaskRequest, validate=False)[""]


@pytest.mark.parametrize(
    ("cls", "tree", "path"),
    [
        (Message, {"content": [{"text": "x"}], "parts": []}, "content"),
        (a2a.StreamResponse, {"kind": "task", "id": "t"}, "kind"),
        (TaskStatus, {"state": "TASK_STATE_CANCELLED"}, "state"),
        (
            a2a.TaskPushNotificationConfig,
            {"push_notification_config": {"url": "u"}},
            "push_notification_config",
        ),
        (a2a.AuthenticationInfo, {"schemes": ["Bearer"]}, "schemes"),
        (a2a.AgentCard, {"url": "u"}, "url"),
        (
            a2a.AgentCard,
            card_json(supportsAuthenticatedExtendedCard=True),
            "supportsAuthenticatedExtendedCard",
        ),
        (a2a.AgentSkill, {"security": [{"o": []}], "securityRequirements": []}, "security"),
        (a2a.SecurityScheme, {"type": "mutualTLS"}, "type"),
        (a2a.SecurityScheme, {"scheme": {"$case": "mtlsSecurityScheme", "value": {}}}, "scheme"),
        (a2a.SecurityRequirement, {"oauth": ["read"]}, ""),
        (a2a.SecurityRequirement, {"schemes": {"o": {"scopes": ["read"]}}}, "schemes.o"),
        (Task, task_json(history=[message_json(role="user")]), "history[0].role"),
    ],
)
def test_old_content_is_never_dropped(cls, tree, path):
    assert "0.3" in problems_of(from_dict, tree, cls, validate=False)[path]


def test_old_keys_that_lose_nothing_are_only_unknown():
    assert (
        from_dict({"blocking": True}, a2a.SendMessageConfiguration)
        == a2a.SendMessageConfiguration()
    )
    assert from_dict(
        card_json(security=[], supportsAuthenticatedExtendedCard=False), a2a.AgentCard
    ).name
    assert from_dict({"raw": "", "file": {"bytes": ""}}, Part).HasField("raw")


def test_what_is_only_a_warning():
    card = card_json(
        securitySchemes={"q": {"quantumSecurityScheme": {}}}, skills=[{"id": "a", "name": "b"}]
    )
    assert {p.severity for p in check(card, a2a.AgentCard)} == {"warning"}
    assert [p.path for p in check(from_dict(card, a2a.AgentCard))] == [
        "securitySchemes.q",
        "skills[0].description",
        "skills[0].tags",
    ]
    task = task_json(history=[{"role": "ROLE_ROBOT"}])
    assert to_dict(from_dict(task, Task))["history"] == task["history"]
    assert [p.path for p in check(task, Task)] == [
        f"history[0].{k}" for k in ("role", "messageId", "parts")
    ]


def test_only_a_chunk_may_lack_parts():
    event = {"taskId": "t", "contextId": "c", "artifact": {"artifactId": "a"}}
    assert "artifact.parts" in problems_of(from_dict, event, a2a.TaskArtifactUpdateEvent)
    closing = from_dict({**event, "last_chunk": True}, a2a.TaskArtifactUpdateEvent)
    assert check(closing) == []
    closing.last_chunk = False
    assert [p.path for p in check(closing)] == ["artifact.parts"]


def test_credentials_are_not_echoed():
    for tree in [
        {"token": ["s3cret"]},
        {"authentication": "Bearer s3cret"},
        {"token": "s3cret\ud800"},
    ]:
        for text in (json.dumps(tree), json.dumps(tree)[:-2]):
            with pytest.raises(DecodeError) as caught:
                from_json(text, a2a.TaskPushNotificationConfig)
            assert "s3cret" not in repr(caught.value) + str(caught.value) + repr(
                caught.value.__context__
            )


def test_problems_are_capped_and_warnings_do_not_crowd_out_errors():
    tree = {**{f"x{n}": 1 for n in range(5000)}, **message_json(parts=[5] * 5000, taskId="t")}
    assert len(check(tree, Message)) == 101
    problems = check(message_json(parts=[{"text": "", "x": 1}] * 500 + [5]), Message)
    assert (len(problems), problems[-1].path) == (102, "parts[500]")


@pytest.mark.parametrize(
    "data", ['{"text": "1234567"}', b'{"text": "1234567"}', '{"text": "éééé"}']
)
def test_the_size_limit_counts_bytes(data):
    assert "limit of 18" in problems_of(from_json, data, Part, max_bytes=18)[""]
    assert from_json(data, Part, max_bytes=20).text
    assert "limit" in check(data, Part, max_bytes=18)[0].message


def test_a_long_key_is_not_copied_for_each_item_below_it():
    text = json.dumps({"data": {"k" * 500_000: [1] * 5000 + [2**53 + 1] * 200}})
    tracemalloc.start()
    with pytest.raises(DecodeError) as caught:
        from_json(text, Part)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * len(text)
    assert len(str(caught.value)) < 50_000


def test_binary_input_gets_the_same_checks():
    assert "looks like JSON" in problems_of(a2a.from_binary, b'{"text": "a"}', Part)[""]
    assert "limit" in problems_of(a2a.from_binary, b"\n\x01a", Part, max_bytes=2)[""]
    assert problems_of(a2a.from_binary, b"", Message).keys() == {"messageId", "role", "parts"}
    assert a2a.from_binary(bytearray(), Message, validate=False) == Message()
    assert "really a Part" in problems_of(a2a.from_binary, b"\n\x01a\x30\x01", Part)["filename"]
    newer = b"\n\x01a\xc0\x3e\x01"
    assert a2a.to_binary(a2a.from_binary(newer, Part)) == newer
    assert "number 1000" in problems_of(a2a.from_binary, newer, Part, strict=True)[""]


def test_mistakes_in_the_call_are_not_blamed_on_the_input():
    for call in (
        lambda: from_json({"text": "a"}, Part),
        lambda: from_json("{}", "Part"),
        lambda: from_json("{}", dict),
        lambda: from_json(bytearray(b"{}"), Part()),
        lambda: check("{}"),
        lambda: check(Part(), Task),
        lambda: a2a.to_json({"text": "a"}),
        lambda: a2a.convert(Part(), Task),
    ):
        with pytest.raises(TypeError):
            call()
    with pytest.raises(ValueError, match="big_ints"):
        from_json('{"text": ""}', Part, big_ints="keep")


def test_errors_pickle():
    error = DecodeError(check("{}", Message), line=3)
    twin = pickle.loads(pickle.dumps(error))
    assert (twin.problems, twin.line, str(twin)) == (error.problems, 3, str(error))


def test_binary_of_another_type_is_refused_without_validation_too():
    wire = a2a.to_binary(a2a.user_message("a"))
    assert "really a Task" in problems_of(a2a.from_binary, wire, Task, validate=False)["artifacts"]
    not_a_number = a2a.to_binary(Part(data={"number_value": float("nan")}))
    assert a2a.from_binary(not_a_number, Part, validate=False).HasField("data")


def test_a_status_with_no_state_is_a_warning_unless_it_may_be_misspelt():
    task = from_dict(task_json(status={}), Task)
    assert to_dict(a2a.from_binary(a2a.to_binary(task), Task))["status"] == {}
    assert [(p.path, p.severity) for p in check(task)] == [("status.state", "warning")]
    misspelt = {"stat": "TASK_STATE_WORKING"}
    assert '"stat"' in problems_of(from_dict, misspelt, TaskStatus)["state"]


def test_a_problem_has_a_code_and_its_advice_apart():
    (problem,) = check('{"data": 9007199254740993}', Part)
    assert (problem.code, "big_ints" in problem.message) == ("big_int", False)
    assert str(problem) == f"data: {problem.message}; {problem.hint}"
    assert 'big_ints="string"' in problem.hint


def test_a_refusal_names_the_option_that_lifts_it_once():
    with pytest.raises(DecodeError) as caught:
        from_json("{}", Message)
    assert str(caught.value).count("validate=False") == 1
    with pytest.raises(DecodeError, match="strict=True"):
        from_dict(message_json(later=1), Message, strict=True)


@pytest.mark.parametrize(
    "text",
    [
        '{"text":"a","x":1,"\\u0078":2}',
        '{"text":"a","t\\u0065xt":"b"}',
        '{"text":"a","x":[{"k":1,"k":1}]}',
        '{"data":{' + "".join(f'"key{n}":0,' for n in range(40)) + '"key7":0}}',
        '{"text":"a","x":"\\udc00"}',
        '{"text":"\\ud83d\\u0041"}',
        '{"text":"\\x41"}',
        '{"text":"\\u00g0"}',
        '{"text":"a\tb"}',
        '{"text":"a",}',
        '{"data":[1,]}',
        '{"text" "a"}',
        '{"data":nul}',
        '{"data":tru}',
        '{"text":"a"}x',
        '{"text":"a"\x0c}',
        b'{"text":"\xc3"}',
        b'{"text":"a","x":"\xed\xa0\x80"}',
        b'{"text":"a","\xff":1}',
    ],
)
def test_faults_in_the_grammar_are_found_wherever_they_stand(text):
    assert problems_of(from_json, text, Part)


@pytest.mark.parametrize("size", [7, 8, 126, 127, 128, 1020, 1023, 1024, 2050, 40_000])
@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_strings_of_every_length_with_an_escape_anywhere(size, ensure_ascii):
    for odd in ("", "\n", '"', "\\", "é", "😀"):
        for text in ("a" * size + odd, odd + "a" * size, "a" * size + odd + "b" * size):
            tree = message_json(parts=[{"text": text}, {"data": {text: text}}, {"text": "z"}])
            message = from_json(json.dumps(tree, ensure_ascii=ensure_ascii), Message)
            assert message.parts[0].text == text
            assert json.loads(a2a.to_json(message)) == tree


def test_large_files_between_small_parts():
    parts = [Part(raw=bytes([at]) * size) for at, size in enumerate([40_000, 1, 70_000, 32_768])]
    task = Task(id="t", status=TaskStatus(state=1), history=[a2a.user_message(*parts)] * 2)
    text = a2a.to_json(task)
    assert from_json(text, Task) == json_format.Parse(text, Task()) == task


def test_a_key_or_a_name_with_needless_escapes_is_still_known():
    text = '{"\\u006dessageId":"m","role":"ROLE_\\u0055SER","parts":[{"text":""}]}'
    assert from_json(text, Message, strict=True).role == a2a.Role.ROLE_USER


@pytest.mark.parametrize(
    ("authentication", "is_a_demand"),
    [
        ({"schemes": ["Bearer"]}, True),
        ({"schemes": [{"type": "apiKey"}]}, True),
        ({"schemes": [], "required": True}, True),
        ({"apiKey": "header"}, True),
        ("bearer", True),
        ({"schemes": ["none"]}, False),
        ({"schemes": []}, False),
        ({"type": "None"}, False),
        ({"schemes": ["Bearer"], "required": False}, False),
    ],
)
def test_an_old_cards_demand_never_reads_as_needing_nothing(authentication, is_a_demand):
    problems = check({"authentication": authentication}, AgentCard, validate=False)
    assert [p.code for p in problems] == ["v03_content" if is_a_demand else "unknown_field"]


@pytest.mark.parametrize("tail", ["", "\n", "\n" + "é" * 40_000])
def test_long_strings_at_any_depth(tail):
    text = "ö" * 20_000 + tail
    tree = {"text": text, "metadata": {text: [text, {"a": text}]}, "filename": text}
    assert json.loads(to_json(from_dict(tree, Part))) == tree

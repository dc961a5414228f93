"""The compact `repr`, and redacted copies."""

import random
from datetime import datetime, timezone

import pytest
from a2a import types as official
from google.protobuf import text_format
from google.protobuf.wrappers_pb2 import StringValue

import a2a_wire as a2a
from a2a_wire import Part, redacted
from support.every_type import Every

WEBHOOK = a2a.TaskPushNotificationConfig(
    id="w1",
    url="https://me:s3cret@hooks.example/in/s3cret?key=s3cret",
    token="s3cret",
    authentication={"scheme": "Bearer", "credentials": "s3cret"},
)
SECRET_DATA = {
    "X-Api-Key": "s3cret",
    "nested": [{"accessToken": {"value": "s3cret"}, "link": "https://a.example/f?sig=s3cret"}],
    "max_tokens": 5,
    "apiKeys": ["s3cret"],
    "tokens": {"github": "s3cret"},
    "headers": [{"name": "X-Api-Key", "value": "s3cret"}, {"name": "Accept", "value": "image/*"}],
    "environment": [{"key": "DB_PASSWORD", "value": "s3cret"}],
    "database": "postgresql+psycopg://me:s3cret@db.example/tasks",
}
REQUEST = a2a.SendMessageRequest(
    message=a2a.user_message(
        "private",
        a2a.raw_part(b"private", filename="private.pdf", media_type="application/pdf"),
        a2a.url_part("https://a.example/private#s3cret"),
        a2a.data_part({"private": SECRET_DATA}),
        message_id="m1",
        metadata={"note": "private", "password": "s3cret"},
    ),
    configuration={"task_push_notification_config": WEBHOOK},
)


def test_a_repr_is_one_line_of_names_and_plain_data():
    message = a2a.user_message(
        "Hi\n", a2a.data_part({"n": 3, "a": [0.5, None, True, {}]}), message_id="m"
    )
    assert repr(message) == (
        "Message(message_id='m', role=ROLE_USER, parts=[Part(text='Hi\\n'), "
        "Part(data={'a': [0.5, None, True, {}], 'n': 3})])"
    )
    assert text_format.Parse(str(message), a2a.Message()) == message
    moment = datetime(2026, 3, 1, tzinfo=timezone.utc)
    assert repr(a2a.new_status(a2a.TaskState.TASK_STATE_WORKING, timestamp=moment)) == (
        "TaskStatus(state=TASK_STATE_WORKING, timestamp='2026-03-01T00:00:00Z')"
    )
    assert repr(official.Part(text="hi")) == 'text: "hi"\n'


def test_a_repr_is_short_whatever_the_message():
    assert repr(a2a.raw_part(b"x" * 2**20)) == f"Part(raw=b'{'x' * 24}'... (1048576 bytes))"
    assert repr(a2a.data_part(list(range(500)))).endswith("8, 9, ... 490 more])")
    draw = random.Random(1)

    def tree(depth):
        if not depth:
            return "\0" * draw.randrange(300)
        return {f"{'k' * draw.randrange(200)}{at}": tree(depth - 1) for at in range(11)}

    deep = Part()
    value = deep.data
    for _ in range(500):
        value = value.list_value.values.add()
    for message in (deep, a2a.Task(history=[a2a.user_message(a2a.data_part(tree(3)))] * 20)):
        assert len(repr(message)) < 2000


def test_an_invalid_message_has_a_repr():
    status = a2a.TaskStatus(state=77, timestamp={"seconds": 2**60})
    status.message.parts.add().data.number_value = float("nan")
    status.message.metadata.fields["unset"].Clear()
    assert repr(status) == (
        "TaskStatus(state=77, message=Message(parts=[Part(data=nan)], metadata={'unset': None}), "
        f"timestamp=Timestamp(seconds={2**60}, nanos=0))"
    )


def test_a_repr_shows_no_credential():
    kept = a2a.from_dict({"text": "hi", "newKey": "s3cret"}, Part, keep_unknown=True)
    assert repr(kept) == "Part(text='hi', <unknown fields>)"
    assert repr(WEBHOOK) == (
        "TaskPushNotificationConfig(id='w1', url='https://***@hooks.example/***?***', token='***', "
        "authentication=AuthenticationInfo(scheme='Bearer', credentials='***'))"
    )
    assert "s3cret" not in repr(REQUEST)
    assert "'max_tokens': 5" in repr(REQUEST)
    assert "/token" in repr(a2a.OAuthFlows(password={"token_url": "https://a.example/token"}))
    assert "page_token='next'" in repr(a2a.ListTasksRequest(page_token="next"))


@pytest.mark.parametrize("key", SECRET_DATA)
def test_each_way_to_hold_a_credential_in_data_is_masked(key):
    part = a2a.data_part({key: SECRET_DATA[key]})
    for text in (repr(part), a2a.to_json(redacted(part, keep_content=True))):
        assert "s3cret" not in text
        assert ("image/*" in text) == (key == "headers")


def test_a_redacted_copy_keeps_only_the_outline():
    before = a2a.to_binary(REQUEST)
    copy = redacted(a2a.SendMessageRequest.FromString(before + b"\xfa\x07\x06s3cret"))
    assert b"s3cret" not in a2a.to_binary(copy)
    assert a2a.check(copy) == []
    assert a2a.to_dict(copy.message) == {
        "messageId": "m1",
        "role": "ROLE_USER",
        "parts": [
            {"text": "***"},
            {"raw": "Kioq", "filename": "***", "mediaType": "application/pdf"},
            {"url": "***"},
            {"data": "***"},
        ],
        "metadata": {"note": "***", "password": "***"},
    }
    redacted(REQUEST)
    assert a2a.to_binary(REQUEST) == before


def test_a_redacted_copy_may_keep_content():
    copy = redacted(REQUEST, keep_content=True)
    assert b"s3cret" not in a2a.to_binary(copy)
    assert a2a.text_of(copy.message) == "private"
    assert a2a.data_of(copy.message.parts[3])["private"]["max_tokens"] == 5
    assert redacted(a2a.convert(WEBHOOK, official.TaskPushNotificationConfig)).token == "***"
    with pytest.raises(TypeError, match="not dict"):
        redacted({})


def test_credentials_are_found_wherever_a_users_message_holds_them():
    inner = Every(
        map_of_string={"Authorization": "s3cret", "Accept": "text/plain"},
        map_of_stringvalue={"token": StringValue(value="s3cret")},
        many_string=["https://a.example/f?sig=s3cret"],
    )
    inner.one_any.Pack(WEBHOOK)
    message = Every(many_any=[{}, {"type_url": "a/no.Such", "value": b"s3cret"}], many_int32=[1])
    message.many_any[0].Pack(inner)
    copy = redacted(message, keep_content=True)
    assert b"s3cret" not in a2a.to_binary(copy)
    opened = a2a.to_dict(copy)["manyAny"][0]
    assert opened["mapOfString"] == {"Authorization": "***", "Accept": "text/plain"}
    assert opened["oneAny"]["id"] == "w1"


@pytest.mark.parametrize("keep_content", [False, True])
def test_all_that_stands_under_a_credentials_name_is_masked(keep_content):
    message = a2a.from_dict(
        {
            "mapOfValue": {"password": ["s3cret"], "cookie": 4711},
            "mapOfStruct": {"credentials": {"user": "s3cret"}},
            "mapOfAny": {"token": {"@type": "a/lf.a2a.v1.Task", "id": "s3cret"}},
            "mapOfInt64": {"secret": "4711", "count": "3"},
        },
        Every,
        validate=False,
    )
    line = a2a.to_json(redacted(message, keep_content=keep_content))
    assert ("s3cret" in line, "4711" in line, '"count":"3"' in line) == (False, False, True)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:s3cret/s3cret@db.example/tasks",
        "https://me:s3cret?s3cret@a.example",
        "https://me:s3cret#s3cret@a.example",
        "jdbc:postgresql://db.example/tasks?password=s3cret",
        " https://a.example/f?sig=s3cret\n",
    ],
)
def test_an_untidy_url_is_masked_as_a_value_and_as_a_key(url):
    part = a2a.url_part(url, metadata={"link": url, url: 1})
    for shown in (repr(part), str(redacted(part)), str(redacted(part, keep_content=True))):
        assert "s3cret" not in shown
    assert 1 in a2a.metadata_of(redacted(part, keep_content=True)).values()


@pytest.mark.parametrize("url", ["https://a.example:8443/@me", "http://[::1]/@me", "s3://a/b:c/@d"])
def test_a_url_with_no_credential_stays(url):
    assert redacted(a2a.url_part(url), keep_content=True).url == url


def test_a_redacted_card_is_still_the_card():
    flows = {"client_credentials": {"token_url": "https://a.example", "scopes": {"secrets": "All"}}}
    scheme = a2a.SecurityScheme(oauth2_security_scheme={"flows": flows})
    card = a2a.new_card("Vault", "Keeps things", security_schemes={"token": scheme})
    assert redacted(card) == card

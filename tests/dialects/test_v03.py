import copy
import json
import random
import re

import pytest
from a2a.compat.v0_3 import conversions
from a2a.compat.v0_3 import types as old_types
from a2a.types import Task as OfficialTask
from a2a.types import a2a_pb2 as official
from google.protobuf.empty_pb2 import Empty

import a2a_wire as a2a
from a2a_wire import DecodeError, EncodeError, Message, Part, Task, v03
from a2a_wire.bindings import errors
from a2a_wire.client import Client
from support.clients import both_clients, connected
from support.generators import CLASSES, mutate, random_v1_message
from support.processes import ROOT, run
from support.samples import (
    VALID_V1,
    captures,
    class_of,
    each,
    message_json,
    payloads,
    problems_of,
    task_json,
)

OLD = [c for c in captures(version="0.3", binding="JSONRPC") if c["kind"] != "error"]
V1_CLASSES = [cls for cls in CLASSES if hasattr(official, cls.__name__)]
OLD_MODELS = {
    a2a.Part: "Part",
    a2a.Message: "Message",
    a2a.Task: "Task",
    a2a.TaskStatusUpdateEvent: "TaskStatusUpdateEvent",
    a2a.TaskArtifactUpdateEvent: "TaskArtifactUpdateEvent",
    a2a.SendMessageRequest: "MessageSendParams",
    a2a.GetTaskRequest: "TaskQueryParams",
    a2a.CancelTaskRequest: "TaskIdParams",
    a2a.TaskPushNotificationConfig: "TaskPushNotificationConfig",
    a2a.GetTaskPushNotificationConfigRequest: "GetTaskPushNotificationConfigParams",
    a2a.DeleteTaskPushNotificationConfigRequest: "DeleteTaskPushNotificationConfigParams",
    a2a.ListTaskPushNotificationConfigsRequest: "ListTaskPushNotificationConfigParams",
    a2a.AgentCard: "AgentCard",
}


def old_message(*parts):
    return message_json(role="user", parts=list(parts))


def without_flags(tree):
    """Less `final`, which the state says, and flags that are false, which is their default."""
    if not isinstance(tree, dict):
        return tree or {}
    return {key: value for key, value in tree.items() if key != "final" and value is not False}


@each(OLD)
def test_captures_are_read_without_loss(sample):
    for tree in payloads(sample):
        before = copy.deepcopy(tree)
        message = v03.from_dict(tree, class_of(sample), strict=True)
        assert tree == before
        assert without_flags(v03.to_dict(message)) == without_flags(tree)
        if isinstance(tree, dict) and tree.get("kind") == "task":
            theirs = conversions.to_core_task(old_types.Task.model_validate(tree))
            ours = a2a.convert(v03.from_dict(tree, Task), OfficialTask)
            assert (ours.id, ours.status.state, len(ours.history)) == (
                theirs.id,
                theirs.status.state,
                len(theirs.history),
            )


@each(
    captures(version="0.3", binding="JSONRPC", kind="error")
    + captures(version="0.3", endsInError=True)
)
def test_captured_errors_keep_their_code_and_message(sample):
    sent = json.loads(sample["body"].rpartition("data: ")[2])["error"]
    with pytest.raises(errors.ProtocolError) as caught:
        list(v03.read_stream([sample["body"].encode()]))
    assert type(caught.value) is not errors.ProtocolError
    assert (caught.value.code, caught.value.message) == (sent["code"], sent["message"])


@each(captures(version="0.3", binding="HTTP+JSON"))
def test_the_rest_dialect_is_refused(sample):
    with pytest.raises(DecodeError, match="REST and gRPC dialect"):
        v03.from_dict(payloads(sample)[0], class_of(sample))


def test_v1_passes_through():
    for sample in VALID_V1:
        for tree in payloads(sample) if sample["kind"] != "card" else ():
            assert v03.from_json(json.dumps(tree), class_of(sample)) == a2a.from_dict(
                tree, class_of(sample)
            )
    part = {"data": {"value": 1}, "metadata": {"data_part_compat": True}}
    tree = task_json(
        history=[message_json(parts=[part])], artifacts=[{"artifactId": "a", "parts": [part]}]
    )
    assert a2a.to_dict(v03.from_dict(tree, Task)) == tree


def expressible(rng, cls):
    """A random message, less whatever the downgrade says that v0.3 cannot express."""
    text = a2a.to_json(random_v1_message(rng, cls))
    # Empty metadata cannot be told from none once it has carried the mark of wrapped data.
    text = text.replace('"metadata":{}', '"metadata":null')
    tree = json.loads(re.sub(r'"location":"\w+"', '"location":"query"', text))
    for _ in range(3):
        message = a2a.from_dict(tree, cls, validate=False)
        try:
            v03.to_json(message)
            return message if not a2a.check(message) else None
        except EncodeError as error:
            for *steps, last in (
                problem.location for problem in error.problems if problem.location
            ):
                holder = tree
                for step in steps:
                    holder = holder.get(step, {}) if isinstance(holder, dict) else holder[step]
                holder.pop(last, None)
    return None


@pytest.mark.parametrize("cls", V1_CLASSES, ids=lambda cls: cls.__name__)
def test_down_and_up_again_loses_nothing_and_damage_is_only_refused(cls):
    rng = random.Random(cls.__name__)
    for _ in range(12):
        assert v03.from_dict(a2a.to_dict(new := random_v1_message(rng, cls)), cls) == new
        if (message := expressible(rng, cls)) is None:
            continue
        if cls is a2a.SendMessageRequest:
            message.configuration.SetInParent()
        assert v03.from_json(v03.to_json(message), cls) == message
        for _ in range(10):
            try:
                assert not [
                    p
                    for p in a2a.check(v03.from_dict(mutate(rng, v03.to_dict(message)), cls))
                    if p.severity == "error" and "state" not in p.path
                ]
            except DecodeError as error:
                assert error.problems


def test_a_real_0_3_release_understands_all_that_we_write():
    rng = random.Random(3)
    messages = filter(None, (expressible(rng, cls) for cls in OLD_MODELS for _ in range(15)))
    pairs = [(OLD_MODELS[type(message)], v03.to_dict(message)) for message in messages]
    assert {name for name, _ in pairs} == set(OLD_MODELS.values())
    understood = json.loads(
        run(
            ROOT / ".tools/v03/bin/python",
            ROOT / "tests/peers/old_models.py",
            input=json.dumps(pairs),
        )
    )
    for (_, tree), theirs in zip(pairs, understood, strict=True):
        tree.pop("supportedInterfaces", None)
        assert theirs == tree


@pytest.mark.parametrize(
    ("cls", "tree", "expected"),
    [
        (
            Part,
            {"file": {"uri": "u", "mime_type": "a/b", "name": None}},
            {"url": "u", "mediaType": "a/b"},
        ),
        (
            Part,
            {"data": {"value": None}, "metadata": {"data_part_compat": True, "k": 1}},
            {"data": None, "metadata": {"k": 1}},
        ),
        (Part, {"kind": "data", "data": {"value": 1}}, {"data": {"value": 1}}),
        (a2a.StreamResponse, old_message({"text": "hi"}), {"message": message_json()}),
        (
            a2a.StreamResponse,
            {"task": task_json(status={"state": "working"})},
            {"task": task_json()},
        ),
        (a2a.SendMessageConfiguration, {"blocking": False}, {"returnImmediately": True}),
        (a2a.AuthenticationInfo, {"schemes": ["Bearer"]}, {"scheme": "Bearer"}),
        (
            a2a.AgentInterface,
            {"url": "u", "transport": "GRPC"},
            {"url": "u", "protocolBinding": "GRPC", "protocolVersion": "0.3"},
        ),
        (Empty, None, {}),
    ],
)
def test_upgrades(cls, tree, expected):
    assert a2a.to_dict(v03.from_dict(tree, cls, strict=True)) == expected


@pytest.mark.parametrize(
    ("cls", "tree", "path"),
    [
        (a2a.StreamResponse, old_message({"file": {"bytes": "!"}}), "parts[0].file.bytes"),
        (Message, old_message({"kind": "text", "file": {"uri": "u"}}), "parts[0].kind"),
        (Message, old_message({"kind": "text", "data": None}), "parts[0]"),
        (
            Message,
            old_message({"file": {"uri": "u", "name": "a"}, "filename": "b"}),
            "parts[0].file.name",
        ),
        (
            Part,
            {"data": {"value": [2**53 + 1]}, "metadata": {"data_part_compat": True}},
            "data.value[0]",
        ),
        (Task, {"kind": "message"}, "kind"),
        (a2a.SendMessageResponse, {"kind": "status-update"}, "kind"),
        (a2a.SendMessageConfiguration, {"blocking": "no"}, "blocking"),
        (
            a2a.SendMessageConfiguration,
            {"pushNotificationConfig": {"url": 5}},
            "pushNotificationConfig.url",
        ),
        (
            a2a.ListTaskPushNotificationConfigsResponse,
            [{"pushNotificationConfig": {}}],
            "[0].pushNotificationConfig.url",
        ),
        (a2a.AuthenticationInfo, {"schemes": [5]}, "schemes[0]"),
        (a2a.GetTaskRequest, {"id": "t", "metadata": {"k": 1}}, "metadata"),
        (a2a.GetTaskRequest, {"name": "tasks/t"}, "name"),
        (a2a.DeleteTaskPushNotificationConfigRequest, {"id": "t"}, "pushNotificationConfigId"),
    ],
)
def test_problem_paths_point_into_the_input(cls, tree, path):
    assert problems_of(v03.from_dict, tree, cls).keys() == {path}


@pytest.mark.parametrize(
    ("message", "path"),
    [
        (a2a.user_message(a2a.text_part("a", media_type="text/markdown")), "parts[0].mediaType"),
        (a2a.user_message(Part()), "parts[0]"),
        (a2a.data_part(1, metadata={"data_part_compat": False}), "metadata.data_part_compat"),
        (Message(), "role"),
        (a2a.TaskStatus(state=42), "state"),
        (a2a.GetTaskRequest(tenant="acme"), "tenant"),
        (a2a.StreamResponse(), ""),
        (a2a.ListTasksRequest(), ""),
        (a2a.SecurityScheme(), ""),
        (a2a.OAuthFlows(device_code={}), "deviceCode"),
    ],
    ids=range(10),
)
def test_what_v0_3_cannot_express_is_refused(message, path):
    assert problems_of(v03.to_json, message, raises=EncodeError).keys() == {path}


def test_final_follows_the_state():
    events = [a2a.TaskStatusUpdateEvent(status={"state": state}) for state in range(9)]
    assert [v03.to_dict(event)["final"] for event in events] == [False] * 3 + [True] * 6


@both_clients
def test_conversing_with_a_real_0_3_server(cls, old_agent):
    with connected(cls, old_agent, extensions=["urn:x"]) as agent:
        assert a2a.text_of(agent.send_message("hello")) == "Hello urn:x"
        parts = [
            a2a.raw_part(b"\xff", filename="a", media_type="a/b"),
            a2a.data_part([1]),
            a2a.url_part("u"),
        ]
        assert list(agent.send_message(a2a.user_message(*parts)).artifacts[0].parts) == parts

        # The question is not streamed: this server's clean-up after a stream races the next turn.
        question = agent.send_message("ask")
        *_, last = agent.stream_message(a2a.reply(question, "red"))
        assert (a2a.is_terminal(last), a2a.text_of(agent.get_task(question.id))) == (True, "red")

        task = agent.send_message("slow", return_immediately=True)
        authentication = {"scheme": "Bearer", "credentials": "c"}
        config = a2a.TaskPushNotificationConfig(
            task_id=task.id, id="w", url=old_agent, authentication=authentication
        )
        assert agent.create_push_config(config) == agent.get_push_config(task.id, "w") == config
        assert list(agent.list_push_configs(task.id)) == [config]
        agent.delete_push_config(task.id, "w")
        assert a2a.is_terminal(agent.cancel_task(task.id))
        assert agent.get_extended_card() == agent.card
        with pytest.raises(errors.TaskNotFoundError):
            list(agent.subscribe_to_task("nope"))
        with pytest.raises(errors.UnsupportedOperationError, match="0.3"):
            agent.list_tasks_page()


def test_a_version_that_the_client_does_not_speak(old_agent):
    with pytest.raises(errors.VersionNotSupportedError):
        Client(old_agent, "HTTP+JSON", version="0.3")


def test_a_filled_in_configuration_survives_another_round():
    old = v03.to_dict(a2a.SendMessageRequest(metadata={}))
    assert old == {"metadata": {}, "configuration": {"blocking": True}}
    assert v03.to_dict(v03.from_dict(old, a2a.SendMessageRequest, validate=False)) == old


@pytest.mark.parametrize(
    ("cls", "tree", "path"),
    [
        (a2a.AuthenticationInfo, {"schemes": ["Bearer", "Basic"]}, "schemes[1]"),
        (
            a2a.AuthenticationInfo,
            {"scheme": "Bearer", "schemes": ["Basic", "Bearer"]},
            "schemes[0]",
        ),
        (
            a2a.StreamResponse,
            {"taskId": "t", "contextId": "c", "status": {"state": "working"}, "final": True},
            "final",
        ),
    ],
)
def test_what_is_dropped_is_a_warning(cls, tree, path):
    assert not a2a.check(v03.from_dict(tree, cls))
    assert [(p.path, p.severity, p.code) for p in v03.check(json.dumps(tree), cls)] == [
        (path, "warning", "dropped")
    ]
    assert problems_of(v03.from_dict, tree, cls, strict=True).keys() == {path}


def test_all_problems_are_listed_at_once():
    parts = [{"kind": "data", "text": "a"}, {"file": 5}, {"file": {"bytes": "!"}}]
    text = json.dumps({"kind": "message", "role": "user", "parts": parts})
    paths = {"parts[0].kind", "parts[1].file", "parts[2].file.bytes", "messageId"}
    assert problems_of(v03.from_json, text, a2a.StreamResponse).keys() == paths
    assert {problem.path for problem in v03.check(text, a2a.StreamResponse)} == paths
    twice = text.replace('"role"', '"role": "user", "role"')
    assert problems_of(v03.from_json, twice, a2a.StreamResponse).keys() == paths | {"role"}
    assert len(problems_of(v03.from_dict, old_message(*[{"file": 5}] * 150), Message)) == 101


def test_an_unknown_state_can_be_stored_and_read_again():
    task = v03.from_dict(task_json(status={"state": "unknown"}), Task)
    assert v03.to_dict(a2a.from_json(a2a.to_json(task), Task))["status"] == {"state": "unknown"}


def test_a_timestamp_with_no_zone_is_utc():
    tree = {"state": "working", "timestamp": "2025-04-02T16:59:25.331844"}
    status = v03.from_dict(tree, a2a.TaskStatus, strict=True)
    assert a2a.to_dict(status)["timestamp"] == "2025-04-02T16:59:25.331844Z"


@pytest.mark.parametrize(
    ("part", "old"),
    [
        (a2a.text_part("a", media_type="text/plain"), {"kind": "text", "text": "a"}),
        (a2a.text_part("a", media_type="Text/Plain; charset=UTF-8"), {"kind": "text", "text": "a"}),
        (a2a.data_part({}, media_type="application/json"), {"kind": "data", "data": {}}),
    ],
)
def test_a_media_type_that_says_nothing_new_downgrades(part, old):
    assert v03.to_dict(part) == old


def test_unknown_fields_survive_both_ways():
    parts = [{"kind": "file", "file": {"uri": "u", "size": 2**70}, "tone": "dry"}]
    tree = {"kind": "message", **old_message(*parts), "mood": {"a": None}}
    assert v03.to_dict(v03.from_dict(tree, a2a.StreamResponse, keep_unknown=True)) == tree
    newer = {"kind": "video", "frames": 5}
    assert a2a.to_dict(v03.from_dict(newer, Part, keep_unknown=True)) == newer
    beside = a2a.from_dict(
        {"message": message_json(kind="x"), "trace": 1}, a2a.StreamResponse, keep_unknown=True
    )
    assert (v03.to_dict(beside)["kind"], v03.to_dict(beside)["trace"]) == ("message", 1)

"""Messages, tasks, events and parameters from v0.3 to v1.0. What is v1.0 already stays as it is.

The busiest translators copy their object themselves, since `on_copy` would cost another call.
"""

import re
from functools import partial
from typing import Any

from .._codec.protojson import texts
from .._codec.protojson.problems import Findings, Reason, SentAs, Steps, quote
from .._codec.schema import policy
from .._translation import (
    Obj,
    Translate,
    child,
    children,
    drop,
    key_in,
    move_in,
    on_copy,
    snake_case,
)
from .names import FILE_KEYS, FINAL_STATES, PAYLOAD_KEYS, UNKNOWN_IN_FILE, WRAPPED_DATA

_ROLES, _STATES = policy.V03_ENUMS["Role"], policy.V03_ENUMS["TaskState"]
_FILE_KEYS = {
    old: SentAs(new, "file", old) for old, new in {**FILE_KEYS, "mime_type": "mediaType"}.items()
}
_FROM_BLOCKING = SentAs("returnImmediately", "blocking")
_PART_KINDS = {"text": "text", "data": "data", "raw": "file", "url": "file"}
_lacks_zone = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?", re.ASCII).fullmatch
_NO_METADATA = Reason("not_in_v1", "v1.0 has no metadata on this request")


def _check_kind(kind: Any, expected: str, where: Steps, findings: Findings) -> None:
    if kind is not None and kind != expected:
        found = quote(kind) if isinstance(kind, str) else texts.type_name(kind)
        reason = Reason("wrong_kind", f'expected "{expected}", found {found}')
        findings.error((*where, "kind"), reason)


def _part(obj: Any, where: Steps, findings: Findings, is_old: bool = True) -> Any:
    if not isinstance(obj, dict):
        return obj
    part = dict(obj)
    if (file := part.pop("file", None)) is not None:
        _flatten_file(part, file, where, findings)
    for key, kind in _PART_KINDS.items():
        if part.get(key) is not None:
            is_old |= "kind" in part
            _check_kind(part.pop("kind", None), kind, where, findings)
            break
    else:
        if part.get("kind", "data") != "data":
            part.pop("data", None)  # a null beside missing text is no data part
        if part.get("kind") in (None, *_PART_KINDS.values()):  # a newer kind is an unknown field
            part.pop("kind", None)

    data, metadata = part.get("data"), part.get("metadata")
    is_flagged = is_old and isinstance(metadata, dict) and metadata.get(WRAPPED_DATA) is True
    if is_flagged and isinstance(data, dict) and data.keys() == {"value"}:
        del part["data"]
        part[SentAs("data", "data", "value")] = data["value"]
        part["metadata"] = {k: v for k, v in part["metadata"].items() if k != WRAPPED_DATA} or None
    return part


def _flatten_file(part: Obj, file: Any, where: Steps, findings: Findings) -> None:
    if not isinstance(file, dict):
        findings.error((*where, "file"), texts.expected("an object", file))
    elif policy.is_v03_proto_dialect("file", file):
        findings.error((*where, "file"), texts.V03_PROTO_DIALECT)
    else:
        for key, value in file.items():
            moved = _FILE_KEYS.get(key) or SentAs(f"{UNKNOWN_IN_FILE}{key}", "file", str(key))
            move_in(part, moved, value, where, findings)


def _parts(holder: Obj, is_old: bool, where: Steps, findings: Findings) -> None:
    """Unless `is_old`, the holder is plainly v1.0, so data that looks wrapped is not unwrapped."""
    sent = holder.get("parts")
    if isinstance(sent, (list, tuple)):
        parts = holder["parts"] = []
        for part in sent:
            is_text = type(part) is dict and "text" in part
            if is_text and (len(part) == 1 or (len(part) == 2 and part.get("kind") == "text")):
                parts.append({"text": part["text"]})  # by far the most common
            else:
                parts.append(_part(part, (*where, "parts", len(parts)), findings, is_old))


def _message(obj: Any, where: Steps, findings: Findings) -> Any:
    if not isinstance(obj, dict):
        return obj
    message = obj.copy()
    if (kind := message.pop("kind", None)) != "message":
        _check_kind(kind, "message", where, findings)
    role = message.get("role")
    if is_old := role == "user" or role == "agent":
        message["role"] = _ROLES[role]
    _parts(message, is_old, where, findings)
    return message


def _artifact(obj: Any, where: Steps, findings: Findings, is_old: bool = True) -> Any:
    if isinstance(obj, dict):
        obj = obj.copy()
        _parts(obj, is_old, where, findings)
    return obj


_new_artifact = partial(_artifact, is_old=False)


def _status(obj: Any, where: Steps, findings: Findings) -> Any:
    if not isinstance(obj, dict):
        return obj
    status = obj.copy()
    state = status.get("state")
    if isinstance(state, str):
        status["state"] = _STATES.get(state, state)
    timestamp = status.get("timestamp")
    if isinstance(timestamp, str) and _lacks_zone(timestamp):  # as in v0.3's own examples
        status["timestamp"] = timestamp + "Z"
    if "message" in status:
        status["message"] = _message(status["message"], (*where, "message"), findings)
    return status


def _task(obj: Any, where: Steps, findings: Findings) -> Any:
    if not isinstance(obj, dict):
        return obj
    task = obj.copy()
    if (kind := task.pop("kind", None)) != "task":
        _check_kind(kind, "task", where, findings)
    sent = task.get("status")
    task["status"] = status = _status(sent, (*where, "status"), findings)
    is_old = isinstance(sent, dict) and status.get("state") is not sent.get("state")
    children(task, "artifacts", _artifact if is_old else _new_artifact, where, findings)
    children(task, "history", _message, where, findings)
    return task


@on_copy
def _status_update(event: Obj, where: Steps, findings: Findings) -> None:
    _check_kind(event.pop("kind", None), "status-update", where, findings)
    final = event.pop("final", None)
    child(event, "status", _status, where, findings)
    status = event.get("status")
    if final and isinstance(status, dict) and str(status.get("state")) not in FINAL_STATES:
        drop((*where, "final"), "in v1.0 only the state can end a stream", findings)


@on_copy
def _artifact_update(event: Obj, where: Steps, findings: Findings) -> None:
    is_old = "kind" in event
    _check_kind(event.pop("kind", None), "artifact-update", where, findings)
    child(event, "artifact", _artifact if is_old else _new_artifact, where, findings)


_BY_KIND: dict[str, Translate] = {
    "task": _task,
    "message": _message,
    "status-update": _status_update,
    "artifact-update": _artifact_update,
}
# By kind: its key in v1.0, which is no step in a path into v0.3, and its translator.
_PAYLOADS = {kind: (SentAs(key), _BY_KIND[kind]) for kind, key in PAYLOAD_KEYS.items()}
_BY_V1_KEY = {
    spelling: payload
    for key, payload in _PAYLOADS.values()
    for spelling in (str(key), snake_case(key))
}


def _kind_by_shape(obj: Obj) -> str | None:
    if "status" in obj:
        return "task" if "id" in obj else "status-update"
    return "artifact-update" if "artifact" in obj else "message" if "role" in obj else None


def _response(*kinds: str) -> Translate:
    def translate(obj: Any, where: Steps, findings: Findings) -> Any:
        if not isinstance(obj, dict):
            return obj
        kind_by_shape = _kind_by_shape(obj)
        if not kind_by_shape:
            keys = [key for key in obj if key in _BY_V1_KEY and obj[key] is not None]
            if keys:
                return obj | {k: _BY_V1_KEY[k](obj[k], (*where, k), findings) for k in keys}
        kind = obj.get("kind") or kind_by_shape
        if kind is None:
            return obj
        if kind not in kinds:
            reason = Reason("wrong_kind", f"expected one of {', '.join(kinds)}")
            return findings.error((*where, "kind"), reason)
        key, payload = _PAYLOADS[kind]
        return {key: payload(obj, where, findings)}

    return translate


@on_copy
def _authentication(info: Obj, where: Steps, findings: Findings) -> None:
    schemes = info.pop("schemes", None)
    if schemes is not None and not isinstance(schemes, (list, tuple)):
        findings.error((*where, "schemes"), texts.expected("an array", schemes))
    elif schemes is not None:
        if not info.get("scheme"):
            first = SentAs("scheme", "schemes", 0) if schemes else SentAs("scheme", "schemes")
            move_in(info, first, schemes[0] if schemes else "", where, findings)
        for at, scheme in enumerate(schemes):
            if scheme != info["scheme"]:
                drop((*where, "schemes", at), "v1.0 has room for one scheme", findings)


@on_copy
def _push_config(config: Obj, where: Steps, findings: Findings) -> None:
    child(config, "authentication", _authentication, where, findings)
    outer = key_in(config, "pushNotificationConfig")
    nested = config.pop(outer, None)
    if isinstance(nested, dict):
        nested = {"url": None, **nested}
        child(nested, "authentication", _authentication, (*where, outer), findings)
        for key, value in nested.items():
            move_in(config, SentAs(str(key), outer, str(key)), value, where, findings)
    elif nested is not None:
        findings.error((*where, outer), texts.expected("an object", nested))


def _page(key: str, item: Translate, obj: Any, where: Steps, findings: Findings) -> Any:
    if not isinstance(obj, (dict, list, tuple)):
        return obj
    name = key if isinstance(obj, dict) else SentAs(key)  # v0.3 sends a bare list
    page = dict(obj) if isinstance(obj, dict) else {name: obj}
    children(page, name, item, where, findings)
    return page


def _configuration(obj: Any, where: Steps, findings: Findings) -> Any:
    if not isinstance(obj, dict):
        return obj
    config = obj.copy()
    blocking = config.pop("blocking", None)
    if blocking is True and not config:  # by far the most common, and v1.0's default
        return config
    if isinstance(blocking, bool):
        move_in(config, _FROM_BLOCKING, not blocking, where, findings)
    elif blocking is not None:
        findings.error((*where, "blocking"), texts.expected("true or false", blocking))
    old = key_in(config, "pushNotificationConfig")
    if old in config:
        child(config, old, _push_config, where, findings)
        move_in(config, SentAs("taskPushNotificationConfig", old), config.pop(old), where, findings)
    return config


@on_copy
def _send_request(request: Obj, where: Steps, findings: Findings) -> None:
    child(request, "message", _message, where, findings)
    child(request, "configuration", _configuration, where, findings)


def _task_request(request: Obj, where: Steps, findings: Findings) -> None:
    """Over REST and gRPC, v0.3 has a resource name in place of a task's id."""
    for key in ("name", "parent"):
        if key in request and "id" not in request and key_in(request, "taskId") not in request:
            findings.error((*where, key), texts.V03_PROTO_DIALECT)


def _request_without_metadata(request: Obj, where: Steps, findings: Findings) -> None:
    _task_request(request, where, findings)
    if request.pop("metadata", None) not in (None, {}):
        findings.error((*where, "metadata"), _NO_METADATA)


def _push_configs_request(request: Obj, where: Steps, findings: Findings) -> None:
    """In v0.3, `id` is the task's."""
    _request_without_metadata(request, where, findings)
    if key_in(request, "taskId") not in request:
        request[SentAs("taskId", "id")] = request.pop("id", None)


def _push_config_request(request: Obj, where: Steps, findings: Findings) -> None:
    _push_configs_request(request, where, findings)
    old = key_in(request, "pushNotificationConfigId")
    if old in request or "id" not in request:
        move_in(request, SentAs("id", old), request.pop(old, None), where, findings)


BY_TYPE: dict[str, Translate] = {
    "Part": _part,
    "Message": _message,
    "Artifact": _artifact,
    "TaskStatus": _status,
    "Task": _task,
    "TaskStatusUpdateEvent": _status_update,
    "TaskArtifactUpdateEvent": _artifact_update,
    "StreamResponse": _response(*_PAYLOADS),
    "SendMessageResponse": _response("task", "message"),
    "AuthenticationInfo": _authentication,
    "TaskPushNotificationConfig": _push_config,
    "ListTaskPushNotificationConfigsResponse": partial(_page, "configs", _push_config),
    "ListTasksResponse": partial(_page, "tasks", _task),
    "SendMessageConfiguration": _configuration,
    "SendMessageRequest": _send_request,
    "GetTaskRequest": on_copy(_request_without_metadata),
    "CancelTaskRequest": on_copy(_task_request),
    "SubscribeToTaskRequest": on_copy(_request_without_metadata),
    "GetTaskPushNotificationConfigRequest": on_copy(_push_config_request),
    "DeleteTaskPushNotificationConfigRequest": on_copy(_push_config_request),
    "ListTaskPushNotificationConfigsRequest": on_copy(_push_configs_request),
    "GetExtendedAgentCardRequest": lambda obj, *_: {} if obj is None else obj,
    "google.protobuf.Empty": lambda obj, *_: {} if obj is None else obj,
}

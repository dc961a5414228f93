"""Messages, tasks, events and parameters from v1.0 to v0.3, by editing `to_dict`'s output."""

import re
from typing import Any

from a2a_wire_pb import Part

from .._codec.protojson.problems import Findings, Steps
from .._codec.schema import policy
from .._translation import Obj, Translate, cannot_express, child, children, refuse
from .names import FILE_KEYS, FINAL_STATES, UNKNOWN_IN_FILE, WRAPPED_DATA

_ROLES = {new: old for old, new in policy.V03_ENUMS["Role"].items()}
_STATES = {new: old for old, new in policy.V03_ENUMS["TaskState"].items()}
_CONTENT_KEYS = {field.json_name for field in Part.DESCRIPTOR.oneofs_by_name["content"].fields}
# A part's kind says as much as these media types do.
_IMPLIED_TYPES = {"text": "text/plain", "data": "application/json"}
_UTF8 = re.compile(r';\s*charset="?utf-8"?$')


def _part(part: Obj, where: Steps, findings: Findings) -> Any:
    if len(part) == 1 and "text" in part:  # by far the most common
        return {"kind": "text", "text": part["text"]}
    part.pop("kind", None)  # a kept one would contradict ours
    if "raw" in part or "url" in part:
        file = {old: part.pop(new) for old, new in FILE_KEYS.items() if new in part}
        for key in [key for key in part if key.startswith(UNKNOWN_IN_FILE)]:
            if (name := key.removeprefix(UNKNOWN_IN_FILE)) not in FILE_KEYS:
                file[name] = part.pop(key)
        return {"kind": "file", "file": file, **part} | {"file": file}
    if "text" not in part and "data" not in part:
        newer = next((key for key in part if key in _CONTENT_KEYS), None)
        what = f"a part of the kind {newer}" if newer else "a part with no content"
        return findings.error(where, cannot_express(what))
    kind = "text" if "text" in part else "data"
    _move_labels(part, kind, where, findings)
    if kind == "data":
        _wrap_data(part, where, findings)
    return {"kind": kind, **part}


def _move_labels(part: Obj, kind: str, where: Steps, findings: Findings) -> None:
    """Only a file has a name and a media type in v0.3. Other parts keep theirs as metadata."""
    if _UTF8.sub("", part.get("mediaType", "").lower()).strip() == _IMPLIED_TYPES[kind]:
        del part["mediaType"]
    for key in ("filename", "mediaType"):
        if key in part:
            label = part.pop(key)
            has_room = part.setdefault("metadata", {}).setdefault(key, label) == label
            report = findings.warn if has_room else findings.error
            report((*where, key), cannot_express(f"this on a {kind} part"))


def _wrap_data(part: Obj, where: Steps, findings: Findings) -> None:
    data, metadata = part["data"], part.get("metadata", {})
    if not isinstance(data, dict) or data.keys() == {"value"}:
        what = " key, which marks wrapped data"
        refuse(metadata, (WRAPPED_DATA,), (*where, "metadata"), findings, what)
    if not isinstance(data, dict):
        part["data"], part["metadata"] = {"value": data}, {**metadata, WRAPPED_DATA: True}


def _with_kind(kind: str, required: Obj, obj: Obj) -> Obj:
    """The object with its kind first, and with the fields that v0.3 requires even if empty."""
    marked = {"kind": kind, **required, **obj}
    marked["kind"] = kind  # a kept one would contradict ours
    return marked


def _message(message: Obj, where: Steps, findings: Findings) -> Any:
    role = _ROLES.get(message.get("role", ""))
    if role is None:
        findings.error((*where, "role"), cannot_express("a role other than user or agent"))
    children(message, "parts", _part, where, findings)
    message["role"] = role
    return _with_kind("message", {"messageId": "", "role": role, "parts": []}, message)


def _artifact(artifact: Obj, where: Steps, findings: Findings) -> Any:
    children(artifact, "parts", _part, where, findings)
    return {"artifactId": "", "parts": [], **artifact}


def _status(status: Obj, where: Steps, findings: Findings) -> Any:
    state = status.pop("state", "TASK_STATE_UNSPECIFIED")
    if state not in _STATES:
        findings.error((*where, "state"), cannot_express("this state"))
    child(status, "message", _message, where, findings)
    return {"state": _STATES.get(state), **status}


def _task(task: Obj, where: Steps, findings: Findings) -> Any:
    task = _with_kind("task", {"id": "", "contextId": "", "status": {}}, task)
    child(task, "status", _status, where, findings)
    children(task, "artifacts", _artifact, where, findings)
    children(task, "history", _message, where, findings)
    return task


def _status_update(event: Obj, where: Steps, findings: Findings) -> Any:
    event = _with_kind("status-update", {"taskId": "", "contextId": "", "status": {}}, event)
    event["final"] = event["status"].get("state") in FINAL_STATES
    child(event, "status", _status, where, findings)
    return event


def _artifact_update(event: Obj, where: Steps, findings: Findings) -> Any:
    event = _with_kind("artifact-update", {"taskId": "", "contextId": "", "artifact": {}}, event)
    child(event, "artifact", _artifact, where, findings)
    return event


_PAYLOADS: dict[str, Translate] = {
    "task": _task,
    "message": _message,
    "statusUpdate": _status_update,
    "artifactUpdate": _artifact_update,
}


def _response(response: Obj, where: Steps, findings: Findings) -> Any:
    for key, payload in _PAYLOADS.items():
        if key in response:
            old = payload(response.pop(key), (*where, key), findings)
            # v0.3 has nothing around a payload, so unknown fields that were kept there move in.
            refuse(response, tuple(old) if response else (), where, findings)
            return old | response if response else old
    return findings.error(where, cannot_express("a response that holds no task, message or update"))


def _authentication(info: Obj, where: Steps, findings: Findings) -> Any:
    info.pop("schemes", None)  # a kept one may be out of date
    return {"schemes": [info.pop("scheme")] if "scheme" in info else [], **info}


def _webhook(config: Obj, where: Steps, findings: Findings) -> Any:
    refuse(config, ("tenant", "taskId"), where, findings)
    child(config, "authentication", _authentication, where, findings)
    return {"url": "", **config}


def _push_config(config: Obj, where: Steps, findings: Findings) -> Any:
    return {
        "taskId": config.pop("taskId", ""),
        "pushNotificationConfig": _webhook(config, where, findings),
    }


def _push_configs(page: Obj, where: Steps, findings: Findings) -> Any:
    refuse(page, tuple(key for key in page if key != "configs"), where, findings)
    children(page, "configs", _push_config, where, findings)
    return page.get("configs", [])


def _configuration(config: Obj, where: Steps, findings: Findings) -> Any:
    child(config, "taskPushNotificationConfig", _webhook, where, findings)
    if "taskPushNotificationConfig" in config:
        config["pushNotificationConfig"] = config.pop("taskPushNotificationConfig")
    config["blocking"] = not config.pop("returnImmediately", False)
    return config


def _request(request: Obj, where: Steps, findings: Findings) -> Any:
    refuse(request, ("tenant", "pageSize", "pageToken"), where, findings)
    return request


def _send_request(request: Obj, where: Steps, findings: Findings) -> Any:
    request.setdefault("configuration", {})  # v0.3 servers disagree on what no `blocking` means
    child(request, "message", _message, where, findings)
    child(request, "configuration", _configuration, where, findings)
    return _request(request, where, findings)


def _push_request(request: Obj, where: Steps, findings: Findings) -> Any:
    if "id" in request:
        request["pushNotificationConfigId"] = request.pop("id")
    return {"id": request.pop("taskId", ""), **_request(request, where, findings)}


def _no_twin(obj: Obj, where: Steps, findings: Findings) -> Any:
    return findings.error(where, cannot_express("a listing of tasks over JSON-RPC"))


BY_TYPE: dict[str, Translate] = {
    "Part": _part,
    "Message": _message,
    "Artifact": _artifact,
    "TaskStatus": _status,
    "Task": _task,
    "TaskStatusUpdateEvent": _status_update,
    "TaskArtifactUpdateEvent": _artifact_update,
    "StreamResponse": _response,
    "SendMessageResponse": _response,
    "AuthenticationInfo": _authentication,
    "TaskPushNotificationConfig": _push_config,
    "ListTaskPushNotificationConfigsResponse": _push_configs,
    "SendMessageConfiguration": _configuration,
    "SendMessageRequest": _send_request,
    "GetTaskRequest": _request,
    "CancelTaskRequest": _request,
    "SubscribeToTaskRequest": _request,
    "GetExtendedAgentCardRequest": _request,
    "GetTaskPushNotificationConfigRequest": _push_request,
    "DeleteTaskPushNotificationConfigRequest": _push_request,
    "ListTaskPushNotificationConfigsRequest": _push_request,
    "ListTasksRequest": _no_twin,
    "ListTasksResponse": _no_twin,
    "google.protobuf.Empty": lambda *_: None,
}

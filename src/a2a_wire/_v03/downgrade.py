"""Messages, tasks, events and parameters from v1.0 to v0.3, by editing `to_dict`'s output."""

from typing import Any

from a2a_wire_pb import TaskState

from .._content.events import INTERRUPTED, TERMINAL
from .._protojson.problems import Findings, Steps
from .._schema import policy
from .names import FILE_KEYS, WRAPPED_DATA
from .trees import Obj, Translate, child, children

_ROLES = {new: old for old, new in policy.V03_ENUMS["Role"].items()}
_STATES = {new: old for old, new in policy.V03_ENUMS["TaskState"].items()}
_FINAL = {TaskState.Name(state) for state in TERMINAL | INTERRUPTED}


def refuse(obj: Obj, keys: tuple[str, ...], where: Steps, findings: Findings, on: str = "") -> None:
    for key in keys:
        if key in obj:
            findings.error((*where, key), f"v0.3 cannot express this{on}")


def _part(part: Obj, where: Steps, findings: Findings) -> Any:
    if "raw" in part or "url" in part:
        file = {old: part.pop(new) for old, new in FILE_KEYS.items() if new in part}
        return {"kind": "file", "file": file, **part}
    if "text" not in part and "data" not in part:
        return findings.error(where, "v0.3 cannot express a part with no content")
    kind = "text" if "text" in part else "data"
    refuse(part, ("filename", "mediaType"), where, findings, f" on a {kind} part")
    if kind == "data":
        data, metadata = part["data"], part.get("metadata", {})
        if not isinstance(data, dict) or data.keys() == {"value"}:
            refuse(
                metadata,
                (WRAPPED_DATA,),
                (*where, "metadata"),
                findings,
                " key, which marks wrapped data",
            )
        if not isinstance(data, dict):
            part["data"], part["metadata"] = {"value": data}, {**metadata, WRAPPED_DATA: True}
    return {"kind": kind, **part}


def _message(message: Obj, where: Steps, findings: Findings) -> Any:
    if message.get("role") not in _ROLES:
        findings.error((*where, "role"), "v0.3 has only the roles of user and agent")
    children(message, "parts", _part, where, findings)
    role = _ROLES.get(message.get("role", ""))
    return {"kind": "message", "messageId": "", "role": role, "parts": [], **message} | {
        "role": role
    }


def _artifact(artifact: Obj, where: Steps, findings: Findings) -> Any:
    children(artifact, "parts", _part, where, findings)
    return {"artifactId": "", "parts": [], **artifact}


def _status(status: Obj, where: Steps, findings: Findings) -> Any:
    state = status.pop("state", "TASK_STATE_UNSPECIFIED")
    if state not in _STATES:
        findings.error((*where, "state"), "v0.3 cannot express this state")
    child(status, "message", _message, where, findings)
    return {"state": _STATES.get(state), **status}


def _task(task: Obj, where: Steps, findings: Findings) -> Any:
    task = {"kind": "task", "id": "", "contextId": "", "status": {}, **task}
    child(task, "status", _status, where, findings)
    children(task, "artifacts", _artifact, where, findings)
    children(task, "history", _message, where, findings)
    return task


def _status_update(event: Obj, where: Steps, findings: Findings) -> Any:
    event = {"kind": "status-update", "taskId": "", "contextId": "", "status": {}, **event}
    event["final"] = event["status"].get("state") in _FINAL
    child(event, "status", _status, where, findings)
    return event


def _artifact_update(event: Obj, where: Steps, findings: Findings) -> Any:
    event = {"kind": "artifact-update", "taskId": "", "contextId": "", "artifact": {}, **event}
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
            return payload(response[key], (*where, key), findings)
    return findings.error(where, "v0.3 cannot express a response without one of its four payloads")


def _authentication(info: Obj, where: Steps, findings: Findings) -> Any:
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
    refuse(page, ("nextPageToken",), where, findings)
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
    return findings.error(where, "v0.3's JSON-RPC dialect cannot list tasks")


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

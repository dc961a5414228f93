"""The binary form to ProtoJSON values. Written by `make generate`; do not edit.

Each function walks `wire[at:end]` as protobuf has just serialized it. `size` is the varint after a
tag: a length, or the value of a number, flag or enum. At anything unusual a function raises, and
the wrapper takes over.
"""

from collections.abc import Callable
from typing import Any

from a2a_wire._leaves import base64, timestamps, values
from a2a_wire._leaves.varints import read_entry, read_long_varint

from . import a2a_pb2 as pb

_TASK_STATE = {
    0: "TASK_STATE_UNSPECIFIED",
    1: "TASK_STATE_SUBMITTED",
    2: "TASK_STATE_WORKING",
    3: "TASK_STATE_COMPLETED",
    4: "TASK_STATE_FAILED",
    5: "TASK_STATE_CANCELED",
    6: "TASK_STATE_INPUT_REQUIRED",
    7: "TASK_STATE_REJECTED",
    8: "TASK_STATE_AUTH_REQUIRED",
}
_ROLE = {
    0: "ROLE_UNSPECIFIED",
    1: "ROLE_USER",
    2: "ROLE_AGENT",
}
_AGENT_CARD_ORDER = ["name", "description", "supportedInterfaces", "provider", "version", "documentationUrl", "capabilities", "securitySchemes", "securityRequirements", "defaultInputModes", "defaultOutputModes", "skills", "signatures", "iconUrl"]
_AGENT_SKILL_ORDER = ["id", "name", "description", "tags", "examples", "inputModes", "outputModes", "securityRequirements"]
_AUTHORIZATION_CODE_OAUTH_FLOW_ORDER = ["authorizationUrl", "tokenUrl", "refreshUrl", "scopes", "pkceRequired"]
_CLIENT_CREDENTIALS_OAUTH_FLOW_ORDER = ["tokenUrl", "refreshUrl", "scopes"]
_DEVICE_CODE_OAUTH_FLOW_ORDER = ["deviceAuthorizationUrl", "tokenUrl", "refreshUrl", "scopes"]
_LIST_TASKS_RESPONSE_ORDER = ["tasks", "nextPageToken", "pageSize", "totalSize"]
_LIST_TASK_PUSH_NOTIFICATION_CONFIGS_REQUEST_ORDER = ["tenant", "taskId", "pageSize", "pageToken"]


def write_send_message_configuration(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    item: Any
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # accepted_output_modes
            item = wire[at : (at := at + size)].decode()
            if "acceptedOutputModes" in out:
                out["acceptedOutputModes"].append(item)
            else:
                out["acceptedOutputModes"] = [item]
        elif tag == 18:  # task_push_notification_config
            out["taskPushNotificationConfig"] = write_task_push_notification_config(wire, at, (at := at + size), millis)
        elif tag == 24:  # history_length
            out["historyLength"] = size if size < 2**63 else size - 2**64
        elif tag == 32:  # return_immediately
            out["returnImmediately"] = size != 0
        else:
            raise NotImplementedError
    return out


def write_task(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    item: Any
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # id
            out["id"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # context_id
            out["contextId"] = wire[at : (at := at + size)].decode()
        elif tag == 26:  # status
            out["status"] = write_task_status(wire, at, (at := at + size), millis)
        elif tag == 34:  # artifacts
            item = write_artifact(wire, at, (at := at + size), millis)
            if "artifacts" in out:
                out["artifacts"].append(item)
            else:
                out["artifacts"] = [item]
        elif tag == 42:  # history
            item = write_message(wire, at, (at := at + size), millis)
            if "history" in out:
                out["history"].append(item)
            else:
                out["history"] = [item]
        elif tag == 50:  # metadata
            out["metadata"] = values.wire_to_struct(wire, at, (at := at + size))
        else:
            raise NotImplementedError
    return out


def write_task_status(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 8:  # state
            out["state"] = _TASK_STATE[size]
        elif tag == 18:  # message
            out["message"] = write_message(wire, at, (at := at + size), millis)
        elif tag == 26:  # timestamp
            out["timestamp"] = timestamps.wire_to_text(wire[at : (at := at + size)], millis)
        else:
            raise NotImplementedError
    return out


def write_part(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # text
            out["text"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # raw
            out["raw"] = base64.encode(memoryview(wire)[at : (at := at + size)])
        elif tag == 26:  # url
            out["url"] = wire[at : (at := at + size)].decode()
        elif tag == 34:  # data
            out["data"] = values.wire_to_value(wire, at, (at := at + size))
        elif tag == 42:  # metadata
            out["metadata"] = values.wire_to_struct(wire, at, (at := at + size))
        elif tag == 50:  # filename
            out["filename"] = wire[at : (at := at + size)].decode()
        elif tag == 58:  # media_type
            out["mediaType"] = wire[at : (at := at + size)].decode()
        else:
            raise NotImplementedError
    return out


def write_message(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    item: Any
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # message_id
            out["messageId"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # context_id
            out["contextId"] = wire[at : (at := at + size)].decode()
        elif tag == 26:  # task_id
            out["taskId"] = wire[at : (at := at + size)].decode()
        elif tag == 32:  # role
            out["role"] = _ROLE[size]
        elif tag == 42:  # parts
            item = write_part(wire, at, (at := at + size), millis)
            if "parts" in out:
                out["parts"].append(item)
            else:
                out["parts"] = [item]
        elif tag == 50:  # metadata
            out["metadata"] = values.wire_to_struct(wire, at, (at := at + size))
        elif tag == 58:  # extensions
            item = wire[at : (at := at + size)].decode()
            if "extensions" in out:
                out["extensions"].append(item)
            else:
                out["extensions"] = [item]
        elif tag == 66:  # reference_task_ids
            item = wire[at : (at := at + size)].decode()
            if "referenceTaskIds" in out:
                out["referenceTaskIds"].append(item)
            else:
                out["referenceTaskIds"] = [item]
        else:
            raise NotImplementedError
    return out


def write_artifact(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    item: Any
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # artifact_id
            out["artifactId"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # name
            out["name"] = wire[at : (at := at + size)].decode()
        elif tag == 26:  # description
            out["description"] = wire[at : (at := at + size)].decode()
        elif tag == 34:  # parts
            item = write_part(wire, at, (at := at + size), millis)
            if "parts" in out:
                out["parts"].append(item)
            else:
                out["parts"] = [item]
        elif tag == 42:  # metadata
            out["metadata"] = values.wire_to_struct(wire, at, (at := at + size))
        elif tag == 50:  # extensions
            item = wire[at : (at := at + size)].decode()
            if "extensions" in out:
                out["extensions"].append(item)
            else:
                out["extensions"] = [item]
        else:
            raise NotImplementedError
    return out


def write_task_status_update_event(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # task_id
            out["taskId"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # context_id
            out["contextId"] = wire[at : (at := at + size)].decode()
        elif tag == 26:  # status
            out["status"] = write_task_status(wire, at, (at := at + size), millis)
        elif tag == 34:  # metadata
            out["metadata"] = values.wire_to_struct(wire, at, (at := at + size))
        else:
            raise NotImplementedError
    return out


def write_task_artifact_update_event(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # task_id
            out["taskId"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # context_id
            out["contextId"] = wire[at : (at := at + size)].decode()
        elif tag == 26:  # artifact
            out["artifact"] = write_artifact(wire, at, (at := at + size), millis)
        elif tag == 32:  # append
            out["append"] = size != 0
        elif tag == 40:  # last_chunk
            out["lastChunk"] = size != 0
        elif tag == 50:  # metadata
            out["metadata"] = values.wire_to_struct(wire, at, (at := at + size))
        else:
            raise NotImplementedError
    return out


def write_authentication_info(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # scheme
            out["scheme"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # credentials
            out["credentials"] = wire[at : (at := at + size)].decode()
        else:
            raise NotImplementedError
    return out


def write_agent_interface(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # url
            out["url"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # protocol_binding
            out["protocolBinding"] = wire[at : (at := at + size)].decode()
        elif tag == 26:  # tenant
            out["tenant"] = wire[at : (at := at + size)].decode()
        elif tag == 34:  # protocol_version
            out["protocolVersion"] = wire[at : (at := at + size)].decode()
        else:
            raise NotImplementedError
    return out


def write_agent_card(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {"description": "", "version": "", "defaultInputModes": [], "defaultOutputModes": [], "skills": []}
    item: Any
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # name
            out["name"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # description
            out["description"] = wire[at : (at := at + size)].decode()
        elif tag == 26:  # supported_interfaces
            item = write_agent_interface(wire, at, (at := at + size), millis)
            if "supportedInterfaces" in out:
                out["supportedInterfaces"].append(item)
            else:
                out["supportedInterfaces"] = [item]
        elif tag == 34:  # provider
            out["provider"] = write_agent_provider(wire, at, (at := at + size), millis)
        elif tag == 42:  # version
            out["version"] = wire[at : (at := at + size)].decode()
        elif tag == 50:  # documentation_url
            out["documentationUrl"] = wire[at : (at := at + size)].decode()
        elif tag == 58:  # capabilities
            out["capabilities"] = write_agent_capabilities(wire, at, (at := at + size), millis)
        elif tag == 66:  # security_schemes
            name, start = read_entry(wire, at, (at := at + size))
            out.setdefault("securitySchemes", {})[name] = write_security_scheme(wire, start, at, millis)
        elif tag == 74:  # security_requirements
            item = write_security_requirement(wire, at, (at := at + size), millis)
            if "securityRequirements" in out:
                out["securityRequirements"].append(item)
            else:
                out["securityRequirements"] = [item]
        elif tag == 82:  # default_input_modes
            item = wire[at : (at := at + size)].decode()
            if "defaultInputModes" in out:
                out["defaultInputModes"].append(item)
            else:
                out["defaultInputModes"] = [item]
        elif tag == 90:  # default_output_modes
            item = wire[at : (at := at + size)].decode()
            if "defaultOutputModes" in out:
                out["defaultOutputModes"].append(item)
            else:
                out["defaultOutputModes"] = [item]
        elif tag == 98:  # skills
            item = write_agent_skill(wire, at, (at := at + size), millis)
            if "skills" in out:
                out["skills"].append(item)
            else:
                out["skills"] = [item]
        elif tag == 106:  # signatures
            item = write_agent_card_signature(wire, at, (at := at + size), millis)
            if "signatures" in out:
                out["signatures"].append(item)
            else:
                out["signatures"] = [item]
        elif tag == 114:  # icon_url
            out["iconUrl"] = wire[at : (at := at + size)].decode()
        else:
            raise NotImplementedError
    if "securitySchemes" in out:
        out["securitySchemes"] = dict(sorted(out["securitySchemes"].items()))
    return {key: out[key] for key in _AGENT_CARD_ORDER if key in out}


def write_agent_provider(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # url
            out["url"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # organization
            out["organization"] = wire[at : (at := at + size)].decode()
        else:
            raise NotImplementedError
    return out


def write_agent_capabilities(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    item: Any
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 8:  # streaming
            out["streaming"] = size != 0
        elif tag == 16:  # push_notifications
            out["pushNotifications"] = size != 0
        elif tag == 26:  # extensions
            item = write_agent_extension(wire, at, (at := at + size), millis)
            if "extensions" in out:
                out["extensions"].append(item)
            else:
                out["extensions"] = [item]
        elif tag == 32:  # extended_agent_card
            out["extendedAgentCard"] = size != 0
        else:
            raise NotImplementedError
    return out


def write_agent_extension(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # uri
            out["uri"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # description
            out["description"] = wire[at : (at := at + size)].decode()
        elif tag == 24:  # required
            out["required"] = size != 0
        elif tag == 34:  # params
            out["params"] = values.wire_to_struct(wire, at, (at := at + size))
        else:
            raise NotImplementedError
    return out


def write_agent_skill(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {"description": "", "tags": []}
    item: Any
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # id
            out["id"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # name
            out["name"] = wire[at : (at := at + size)].decode()
        elif tag == 26:  # description
            out["description"] = wire[at : (at := at + size)].decode()
        elif tag == 34:  # tags
            item = wire[at : (at := at + size)].decode()
            if "tags" in out:
                out["tags"].append(item)
            else:
                out["tags"] = [item]
        elif tag == 42:  # examples
            item = wire[at : (at := at + size)].decode()
            if "examples" in out:
                out["examples"].append(item)
            else:
                out["examples"] = [item]
        elif tag == 50:  # input_modes
            item = wire[at : (at := at + size)].decode()
            if "inputModes" in out:
                out["inputModes"].append(item)
            else:
                out["inputModes"] = [item]
        elif tag == 58:  # output_modes
            item = wire[at : (at := at + size)].decode()
            if "outputModes" in out:
                out["outputModes"].append(item)
            else:
                out["outputModes"] = [item]
        elif tag == 66:  # security_requirements
            item = write_security_requirement(wire, at, (at := at + size), millis)
            if "securityRequirements" in out:
                out["securityRequirements"].append(item)
            else:
                out["securityRequirements"] = [item]
        else:
            raise NotImplementedError
    return {key: out[key] for key in _AGENT_SKILL_ORDER if key in out}


def write_agent_card_signature(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # protected
            out["protected"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # signature
            out["signature"] = wire[at : (at := at + size)].decode()
        elif tag == 26:  # header
            out["header"] = values.wire_to_struct(wire, at, (at := at + size))
        else:
            raise NotImplementedError
    return out


def write_task_push_notification_config(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # tenant
            out["tenant"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # id
            out["id"] = wire[at : (at := at + size)].decode()
        elif tag == 26:  # task_id
            out["taskId"] = wire[at : (at := at + size)].decode()
        elif tag == 34:  # url
            out["url"] = wire[at : (at := at + size)].decode()
        elif tag == 42:  # token
            out["token"] = wire[at : (at := at + size)].decode()
        elif tag == 50:  # authentication
            out["authentication"] = write_authentication_info(wire, at, (at := at + size), millis)
        else:
            raise NotImplementedError
    return out


def write_string_list(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    item: Any
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # list
            item = wire[at : (at := at + size)].decode()
            if "list" in out:
                out["list"].append(item)
            else:
                out["list"] = [item]
        else:
            raise NotImplementedError
    return out


def write_security_requirement(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # schemes
            name, start = read_entry(wire, at, (at := at + size))
            out.setdefault("schemes", {})[name] = write_string_list(wire, start, at, millis)
        else:
            raise NotImplementedError
    if "schemes" in out:
        out["schemes"] = dict(sorted(out["schemes"].items()))
    return out


def write_security_scheme(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # api_key_security_scheme
            out["apiKeySecurityScheme"] = write_api_key_security_scheme(wire, at, (at := at + size), millis)
        elif tag == 18:  # http_auth_security_scheme
            out["httpAuthSecurityScheme"] = write_http_auth_security_scheme(wire, at, (at := at + size), millis)
        elif tag == 26:  # oauth2_security_scheme
            out["oauth2SecurityScheme"] = write_oauth2_security_scheme(wire, at, (at := at + size), millis)
        elif tag == 34:  # open_id_connect_security_scheme
            out["openIdConnectSecurityScheme"] = write_open_id_connect_security_scheme(wire, at, (at := at + size), millis)
        elif tag == 42:  # mtls_security_scheme
            out["mtlsSecurityScheme"] = write_mutual_tls_security_scheme(wire, at, (at := at + size), millis)
        else:
            raise NotImplementedError
    return out


def write_api_key_security_scheme(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # description
            out["description"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # location
            out["location"] = wire[at : (at := at + size)].decode()
        elif tag == 26:  # name
            out["name"] = wire[at : (at := at + size)].decode()
        else:
            raise NotImplementedError
    return out


def write_http_auth_security_scheme(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # description
            out["description"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # scheme
            out["scheme"] = wire[at : (at := at + size)].decode()
        elif tag == 26:  # bearer_format
            out["bearerFormat"] = wire[at : (at := at + size)].decode()
        else:
            raise NotImplementedError
    return out


def write_oauth2_security_scheme(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # description
            out["description"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # flows
            out["flows"] = write_oauth_flows(wire, at, (at := at + size), millis)
        elif tag == 26:  # oauth2_metadata_url
            out["oauth2MetadataUrl"] = wire[at : (at := at + size)].decode()
        else:
            raise NotImplementedError
    return out


def write_open_id_connect_security_scheme(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # description
            out["description"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # open_id_connect_url
            out["openIdConnectUrl"] = wire[at : (at := at + size)].decode()
        else:
            raise NotImplementedError
    return out


def write_mutual_tls_security_scheme(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # description
            out["description"] = wire[at : (at := at + size)].decode()
        else:
            raise NotImplementedError
    return out


def write_oauth_flows(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # authorization_code
            out["authorizationCode"] = write_authorization_code_oauth_flow(wire, at, (at := at + size), millis)
        elif tag == 18:  # client_credentials
            out["clientCredentials"] = write_client_credentials_oauth_flow(wire, at, (at := at + size), millis)
        elif tag == 26:  # implicit
            out["implicit"] = write_implicit_oauth_flow(wire, at, (at := at + size), millis)
        elif tag == 34:  # password
            out["password"] = write_password_oauth_flow(wire, at, (at := at + size), millis)
        elif tag == 42:  # device_code
            out["deviceCode"] = write_device_code_oauth_flow(wire, at, (at := at + size), millis)
        else:
            raise NotImplementedError
    return out


def write_authorization_code_oauth_flow(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {"scopes": {}}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # authorization_url
            out["authorizationUrl"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # token_url
            out["tokenUrl"] = wire[at : (at := at + size)].decode()
        elif tag == 26:  # refresh_url
            out["refreshUrl"] = wire[at : (at := at + size)].decode()
        elif tag == 34:  # scopes
            name, start = read_entry(wire, at, (at := at + size))
            out.setdefault("scopes", {})[name] = wire[start:at].decode()
        elif tag == 40:  # pkce_required
            out["pkceRequired"] = size != 0
        else:
            raise NotImplementedError
    if "scopes" in out:
        out["scopes"] = dict(sorted(out["scopes"].items()))
    return {key: out[key] for key in _AUTHORIZATION_CODE_OAUTH_FLOW_ORDER if key in out}


def write_client_credentials_oauth_flow(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {"scopes": {}}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # token_url
            out["tokenUrl"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # refresh_url
            out["refreshUrl"] = wire[at : (at := at + size)].decode()
        elif tag == 26:  # scopes
            name, start = read_entry(wire, at, (at := at + size))
            out.setdefault("scopes", {})[name] = wire[start:at].decode()
        else:
            raise NotImplementedError
    if "scopes" in out:
        out["scopes"] = dict(sorted(out["scopes"].items()))
    return {key: out[key] for key in _CLIENT_CREDENTIALS_OAUTH_FLOW_ORDER if key in out}


def write_implicit_oauth_flow(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # authorization_url
            out["authorizationUrl"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # refresh_url
            out["refreshUrl"] = wire[at : (at := at + size)].decode()
        elif tag == 26:  # scopes
            name, start = read_entry(wire, at, (at := at + size))
            out.setdefault("scopes", {})[name] = wire[start:at].decode()
        else:
            raise NotImplementedError
    if "scopes" in out:
        out["scopes"] = dict(sorted(out["scopes"].items()))
    return out


def write_password_oauth_flow(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # token_url
            out["tokenUrl"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # refresh_url
            out["refreshUrl"] = wire[at : (at := at + size)].decode()
        elif tag == 26:  # scopes
            name, start = read_entry(wire, at, (at := at + size))
            out.setdefault("scopes", {})[name] = wire[start:at].decode()
        else:
            raise NotImplementedError
    if "scopes" in out:
        out["scopes"] = dict(sorted(out["scopes"].items()))
    return out


def write_device_code_oauth_flow(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {"scopes": {}}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # device_authorization_url
            out["deviceAuthorizationUrl"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # token_url
            out["tokenUrl"] = wire[at : (at := at + size)].decode()
        elif tag == 26:  # refresh_url
            out["refreshUrl"] = wire[at : (at := at + size)].decode()
        elif tag == 34:  # scopes
            name, start = read_entry(wire, at, (at := at + size))
            out.setdefault("scopes", {})[name] = wire[start:at].decode()
        else:
            raise NotImplementedError
    if "scopes" in out:
        out["scopes"] = dict(sorted(out["scopes"].items()))
    return {key: out[key] for key in _DEVICE_CODE_OAUTH_FLOW_ORDER if key in out}


def write_send_message_request(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # tenant
            out["tenant"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # message
            out["message"] = write_message(wire, at, (at := at + size), millis)
        elif tag == 26:  # configuration
            out["configuration"] = write_send_message_configuration(wire, at, (at := at + size), millis)
        elif tag == 34:  # metadata
            out["metadata"] = values.wire_to_struct(wire, at, (at := at + size))
        else:
            raise NotImplementedError
    return out


def write_get_task_request(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # tenant
            out["tenant"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # id
            out["id"] = wire[at : (at := at + size)].decode()
        elif tag == 24:  # history_length
            out["historyLength"] = size if size < 2**63 else size - 2**64
        else:
            raise NotImplementedError
    return out


def write_list_tasks_request(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # tenant
            out["tenant"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # context_id
            out["contextId"] = wire[at : (at := at + size)].decode()
        elif tag == 24:  # status
            out["status"] = _TASK_STATE[size]
        elif tag == 32:  # page_size
            out["pageSize"] = size if size < 2**63 else size - 2**64
        elif tag == 42:  # page_token
            out["pageToken"] = wire[at : (at := at + size)].decode()
        elif tag == 48:  # history_length
            out["historyLength"] = size if size < 2**63 else size - 2**64
        elif tag == 58:  # status_timestamp_after
            out["statusTimestampAfter"] = timestamps.wire_to_text(wire[at : (at := at + size)], millis)
        elif tag == 64:  # include_artifacts
            out["includeArtifacts"] = size != 0
        else:
            raise NotImplementedError
    return out


def write_list_tasks_response(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {"tasks": [], "nextPageToken": "", "pageSize": 0, "totalSize": 0}
    item: Any
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # tasks
            item = write_task(wire, at, (at := at + size), millis)
            if "tasks" in out:
                out["tasks"].append(item)
            else:
                out["tasks"] = [item]
        elif tag == 18:  # next_page_token
            out["nextPageToken"] = wire[at : (at := at + size)].decode()
        elif tag == 24:  # page_size
            out["pageSize"] = size if size < 2**63 else size - 2**64
        elif tag == 32:  # total_size
            out["totalSize"] = size if size < 2**63 else size - 2**64
        else:
            raise NotImplementedError
    return {key: out[key] for key in _LIST_TASKS_RESPONSE_ORDER if key in out}


def write_cancel_task_request(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # tenant
            out["tenant"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # id
            out["id"] = wire[at : (at := at + size)].decode()
        elif tag == 26:  # metadata
            out["metadata"] = values.wire_to_struct(wire, at, (at := at + size))
        else:
            raise NotImplementedError
    return out


def write_get_task_push_notification_config_request(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # tenant
            out["tenant"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # task_id
            out["taskId"] = wire[at : (at := at + size)].decode()
        elif tag == 26:  # id
            out["id"] = wire[at : (at := at + size)].decode()
        else:
            raise NotImplementedError
    return out


def write_delete_task_push_notification_config_request(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # tenant
            out["tenant"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # task_id
            out["taskId"] = wire[at : (at := at + size)].decode()
        elif tag == 26:  # id
            out["id"] = wire[at : (at := at + size)].decode()
        else:
            raise NotImplementedError
    return out


def write_subscribe_to_task_request(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # tenant
            out["tenant"] = wire[at : (at := at + size)].decode()
        elif tag == 18:  # id
            out["id"] = wire[at : (at := at + size)].decode()
        else:
            raise NotImplementedError
    return out


def write_list_task_push_notification_configs_request(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 34:  # tenant
            out["tenant"] = wire[at : (at := at + size)].decode()
        elif tag == 10:  # task_id
            out["taskId"] = wire[at : (at := at + size)].decode()
        elif tag == 16:  # page_size
            out["pageSize"] = size if size < 2**63 else size - 2**64
        elif tag == 26:  # page_token
            out["pageToken"] = wire[at : (at := at + size)].decode()
        else:
            raise NotImplementedError
    return {key: out[key] for key in _LIST_TASK_PUSH_NOTIFICATION_CONFIGS_REQUEST_ORDER if key in out}


def write_get_extended_agent_card_request(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # tenant
            out["tenant"] = wire[at : (at := at + size)].decode()
        else:
            raise NotImplementedError
    return out


def write_send_message_response(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # task
            out["task"] = write_task(wire, at, (at := at + size), millis)
        elif tag == 18:  # message
            out["message"] = write_message(wire, at, (at := at + size), millis)
        else:
            raise NotImplementedError
    return out


def write_stream_response(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # task
            out["task"] = write_task(wire, at, (at := at + size), millis)
        elif tag == 18:  # message
            out["message"] = write_message(wire, at, (at := at + size), millis)
        elif tag == 26:  # status_update
            out["statusUpdate"] = write_task_status_update_event(wire, at, (at := at + size), millis)
        elif tag == 34:  # artifact_update
            out["artifactUpdate"] = write_task_artifact_update_event(wire, at, (at := at + size), millis)
        else:
            raise NotImplementedError
    return out


def write_list_task_push_notification_configs_response(wire: bytes, at: int, end: int, millis: bool) -> dict[str, Any]:
    out: dict[str, Any] = {}
    item: Any
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # configs
            item = write_task_push_notification_config(wire, at, (at := at + size), millis)
            if "configs" in out:
                out["configs"].append(item)
            else:
                out["configs"] = [item]
        elif tag == 18:  # next_page_token
            out["nextPageToken"] = wire[at : (at := at + size)].decode()
        else:
            raise NotImplementedError
    return out


WRITERS: dict[type, Callable[[bytes, int, int, bool], dict[str, Any]]] = {
    pb.SendMessageConfiguration: write_send_message_configuration,
    pb.Task: write_task,
    pb.TaskStatus: write_task_status,
    pb.Part: write_part,
    pb.Message: write_message,
    pb.Artifact: write_artifact,
    pb.TaskStatusUpdateEvent: write_task_status_update_event,
    pb.TaskArtifactUpdateEvent: write_task_artifact_update_event,
    pb.AuthenticationInfo: write_authentication_info,
    pb.AgentInterface: write_agent_interface,
    pb.AgentCard: write_agent_card,
    pb.AgentProvider: write_agent_provider,
    pb.AgentCapabilities: write_agent_capabilities,
    pb.AgentExtension: write_agent_extension,
    pb.AgentSkill: write_agent_skill,
    pb.AgentCardSignature: write_agent_card_signature,
    pb.TaskPushNotificationConfig: write_task_push_notification_config,
    pb.StringList: write_string_list,
    pb.SecurityRequirement: write_security_requirement,
    pb.SecurityScheme: write_security_scheme,
    pb.APIKeySecurityScheme: write_api_key_security_scheme,
    pb.HTTPAuthSecurityScheme: write_http_auth_security_scheme,
    pb.OAuth2SecurityScheme: write_oauth2_security_scheme,
    pb.OpenIdConnectSecurityScheme: write_open_id_connect_security_scheme,
    pb.MutualTlsSecurityScheme: write_mutual_tls_security_scheme,
    pb.OAuthFlows: write_oauth_flows,
    pb.AuthorizationCodeOAuthFlow: write_authorization_code_oauth_flow,
    pb.ClientCredentialsOAuthFlow: write_client_credentials_oauth_flow,
    pb.ImplicitOAuthFlow: write_implicit_oauth_flow,
    pb.PasswordOAuthFlow: write_password_oauth_flow,
    pb.DeviceCodeOAuthFlow: write_device_code_oauth_flow,
    pb.SendMessageRequest: write_send_message_request,
    pb.GetTaskRequest: write_get_task_request,
    pb.ListTasksRequest: write_list_tasks_request,
    pb.ListTasksResponse: write_list_tasks_response,
    pb.CancelTaskRequest: write_cancel_task_request,
    pb.GetTaskPushNotificationConfigRequest: write_get_task_push_notification_config_request,
    pb.DeleteTaskPushNotificationConfigRequest: write_delete_task_push_notification_config_request,
    pb.SubscribeToTaskRequest: write_subscribe_to_task_request,
    pb.ListTaskPushNotificationConfigsRequest: write_list_task_push_notification_configs_request,
    pb.GetExtendedAgentCardRequest: write_get_extended_agent_card_request,
    pb.SendMessageResponse: write_send_message_response,
    pb.StreamResponse: write_stream_response,
    pb.ListTaskPushNotificationConfigsResponse: write_list_task_push_notification_configs_response,
}

"""Parsed JSON to the binary form. Written by `make generate`; do not edit.

A reader takes valid input in the usual spelling, and with `strict`, only input without warnings.
At anything else it raises, and the wrapper takes over. `items` and `utf8` check types by failing.
"""

from collections.abc import Callable
from typing import Any

from a2a_wire._leaves import base64, timestamps, values
from a2a_wire._leaves.varints import SHORT, VARINTS, delimited, varint
from a2a_wire._schema.shapes import shape_of

from . import a2a_pb2 as pb

items: Callable[[Any], Any] = dict.items
utf8 = str.encode
join = b"".join

_REQUIRED_TASK_STATE = {
    "TASK_STATE_SUBMITTED": varint(1),
    "TASK_STATE_WORKING": varint(2),
    "TASK_STATE_COMPLETED": varint(3),
    "TASK_STATE_FAILED": varint(4),
    "TASK_STATE_CANCELED": varint(5),
    "TASK_STATE_INPUT_REQUIRED": varint(6),
    "TASK_STATE_REJECTED": varint(7),
    "TASK_STATE_AUTH_REQUIRED": varint(8),
}
_REQUIRED_ROLE = {
    "ROLE_USER": varint(1),
    "ROLE_AGENT": varint(2),
}
_TASK_STATE = {
    "TASK_STATE_UNSPECIFIED": varint(0),
    "TASK_STATE_SUBMITTED": varint(1),
    "TASK_STATE_WORKING": varint(2),
    "TASK_STATE_COMPLETED": varint(3),
    "TASK_STATE_FAILED": varint(4),
    "TASK_STATE_CANCELED": varint(5),
    "TASK_STATE_INPUT_REQUIRED": varint(6),
    "TASK_STATE_REJECTED": varint(7),
    "TASK_STATE_AUTH_REQUIRED": varint(8),
}


def read_send_message_configuration(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    for key, value in items(obj):
        if value is None and key in {"acceptedOutputModes", "taskPushNotificationConfig", "historyLength", "returnImmediately"}:
            pass
        elif key == "acceptedOutputModes":
            if type(value) is not list:
                raise NotImplementedError
            for item in value:
                size = len(body := utf8(item))
                out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "taskPushNotificationConfig":
            size = len(body := read_task_push_notification_config(value, strict))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "historyLength":
            if type(value) is not int or not 0 <= value <= 2147483647:
                raise NotImplementedError
            out += b"\x18", varint(value)
        elif key == "returnImmediately":
            if type(value) is not bool:
                raise NotImplementedError
            out.append(b"\x20\x01" if value else b"\x20\x00")
        elif strict or type(key) is not str or key in {"accepted_output_modes", "task_push_notification_config", "history_length", "return_immediately", "jsonrpc"}:
            raise NotImplementedError
        elif key in {"blocking", "pushNotificationConfig", "push_notification_config"} and shape_of(pb.SendMessageConfiguration.DESCRIPTOR).would_lose(key, obj):
            raise NotImplementedError
    return join(out)


def read_task(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 2
    for key, value in items(obj):
        if value is None and key in {"id", "contextId", "status", "artifacts", "history", "metadata"}:
            pass
        elif key == "id":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "contextId":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "status":
            size = len(body := read_task_status(value, strict))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1
        elif key == "artifacts":
            if type(value) is not list:
                raise NotImplementedError
            for item in value:
                size = len(body := read_artifact(item, strict))
                out += b"\x22", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "history":
            if type(value) is not list:
                raise NotImplementedError
            for item in value:
                size = len(body := read_message(item, strict))
                out += b"\x2a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "metadata":
            size = len(body := values.struct_to_wire(value))
            out += b"\x32", VARINTS[size] if size < SHORT else varint(size), body
        elif strict or type(key) is not str or key in {"context_id", "jsonrpc"}:
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_task_status(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 1
    for key, value in items(obj):
        if value is None and key in {"state", "message", "timestamp"}:
            pass
        elif key == "state":
            out += b"\x08", _REQUIRED_TASK_STATE[value]
            missing -= 1
        elif key == "message":
            size = len(body := read_message(value, strict))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "timestamp":
            if strict and value[-1] != "Z":
                raise NotImplementedError
            size = len(body := timestamps.text_to_wire(value))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
        elif strict or type(key) is not str or key in {"jsonrpc"}:
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_part(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    content_count = 0
    for key, value in items(obj):
        if value is None and key in {"text", "raw", "url", "data", "metadata", "filename", "mediaType"}:
            pass
        elif key == "text":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
            content_count += 1
        elif key == "raw":
            size = len(body := base64.decode(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
            content_count += 1
        elif key == "url":
            size = len(body := utf8(value))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
            content_count += 1
        elif key == "data":
            size = len(body := values.value_to_wire(value))
            out += b"\x22", VARINTS[size] if size < SHORT else varint(size), body
            content_count += 1
        elif key == "metadata":
            size = len(body := values.struct_to_wire(value))
            out += b"\x2a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "filename":
            size = len(body := utf8(value))
            out += b"\x32", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "mediaType":
            size = len(body := utf8(value))
            out += b"\x3a", VARINTS[size] if size < SHORT else varint(size), body
        elif strict or type(key) is not str or key in {"media_type", "jsonrpc"}:
            raise NotImplementedError
        elif key in {"file"} and shape_of(pb.Part.DESCRIPTOR).would_lose(key, obj):
            raise NotImplementedError
    if content_count != 1:
        if content_count or "data" not in obj:
            raise NotImplementedError
        out.append(delimited(b"\x22", values.value_to_wire(None)))
    return join(out)


def read_message(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 3
    for key, value in items(obj):
        if value is None and key in {"messageId", "contextId", "taskId", "role", "parts", "metadata", "extensions", "referenceTaskIds"}:
            pass
        elif key == "messageId":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "contextId":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "taskId":
            size = len(body := utf8(value))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "role":
            out += b"\x20", _REQUIRED_ROLE[value]
            missing -= 1
        elif key == "parts":
            if type(value) is not list:
                raise NotImplementedError
            for item in value:
                size = len(body := read_part(item, strict))
                out += b"\x2a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "metadata":
            size = len(body := values.struct_to_wire(value))
            out += b"\x32", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "extensions":
            if type(value) is not list:
                raise NotImplementedError
            for item in value:
                size = len(body := utf8(item))
                out += b"\x3a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "referenceTaskIds":
            if type(value) is not list:
                raise NotImplementedError
            for item in value:
                size = len(body := utf8(item))
                out += b"\x42", VARINTS[size] if size < SHORT else varint(size), body
        elif strict or type(key) is not str or key in {"message_id", "context_id", "task_id", "reference_task_ids", "jsonrpc"}:
            raise NotImplementedError
        elif key in {"content"} and shape_of(pb.Message.DESCRIPTOR).would_lose(key, obj):
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_artifact(obj: Any, strict: bool, in_chunk: Any = False) -> bytes:
    out: list[bytes] = []
    missing = 1
    for key, value in items(obj):
        if value is None and key in {"artifactId", "name", "description", "parts", "metadata", "extensions"}:
            pass
        elif key == "artifactId":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "name":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "description":
            size = len(body := utf8(value))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "parts":
            if type(value) is not list:
                raise NotImplementedError
            for item in value:
                size = len(body := read_part(item, strict))
                out += b"\x22", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "metadata":
            size = len(body := values.struct_to_wire(value))
            out += b"\x2a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "extensions":
            if type(value) is not list:
                raise NotImplementedError
            for item in value:
                size = len(body := utf8(item))
                out += b"\x32", VARINTS[size] if size < SHORT else varint(size), body
        elif strict or type(key) is not str or key in {"artifact_id", "jsonrpc"}:
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    if not (in_chunk or obj.get("parts")):
        raise NotImplementedError
    return join(out)


def read_task_status_update_event(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 3
    for key, value in items(obj):
        if value is None and key in {"taskId", "contextId", "status", "metadata"}:
            pass
        elif key == "taskId":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "contextId":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "status":
            size = len(body := read_task_status(value, strict))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1
        elif key == "metadata":
            size = len(body := values.struct_to_wire(value))
            out += b"\x22", VARINTS[size] if size < SHORT else varint(size), body
        elif strict or type(key) is not str or key in {"task_id", "context_id", "jsonrpc"}:
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_task_artifact_update_event(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 3
    for key, value in items(obj):
        if value is None and key in {"taskId", "contextId", "artifact", "append", "lastChunk", "metadata"}:
            pass
        elif key == "taskId":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "contextId":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "artifact":
            size = len(body := read_artifact(value, strict, obj.get("append") or obj.get("lastChunk")))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1
        elif key == "append":
            if type(value) is not bool:
                raise NotImplementedError
            out.append(b"\x20\x01" if value else b"\x20\x00")
        elif key == "lastChunk":
            if type(value) is not bool:
                raise NotImplementedError
            out.append(b"\x28\x01" if value else b"\x28\x00")
        elif key == "metadata":
            size = len(body := values.struct_to_wire(value))
            out += b"\x32", VARINTS[size] if size < SHORT else varint(size), body
        elif strict or type(key) is not str or key in {"task_id", "context_id", "last_chunk", "jsonrpc"}:
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_authentication_info(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 1
    for key, value in items(obj):
        if value is None and key in {"scheme", "credentials"}:
            pass
        elif key == "scheme":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "credentials":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
        elif strict or type(key) is not str or key in {"jsonrpc"}:
            raise NotImplementedError
        elif key in {"schemes"} and shape_of(pb.AuthenticationInfo.DESCRIPTOR).would_lose(key, obj):
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_agent_interface(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 3
    for key, value in items(obj):
        if value is None and key in {"url", "protocolBinding", "tenant", "protocolVersion"}:
            pass
        elif key == "url":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "protocolBinding":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "tenant":
            size = len(body := utf8(value))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "protocolVersion":
            size = len(body := utf8(value))
            out += b"\x22", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif strict or type(key) is not str or key in {"protocol_binding", "protocol_version", "jsonrpc"}:
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_agent_card(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 3
    for key, value in items(obj):
        if value is None and key in {"name", "description", "supportedInterfaces", "provider", "version", "documentationUrl", "capabilities", "securitySchemes", "securityRequirements", "defaultInputModes", "defaultOutputModes", "skills", "signatures", "iconUrl"}:
            pass
        elif key == "name":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "description":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "supportedInterfaces":
            if type(value) is not list:
                raise NotImplementedError
            for item in value:
                size = len(body := read_agent_interface(item, strict))
                out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "provider":
            size = len(body := read_agent_provider(value, strict))
            out += b"\x22", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "version":
            size = len(body := utf8(value))
            out += b"\x2a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "documentationUrl":
            size = len(body := utf8(value))
            out += b"\x32", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "capabilities":
            size = len(body := read_agent_capabilities(value, strict))
            out += b"\x3a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1
        elif key == "securitySchemes":
            for name, item in items(value):
                entry = delimited(b"\x0a", utf8(name))
                entry += delimited(b"\x12", read_security_scheme(item, strict))
                out.append(delimited(b"\x42", entry))
        elif key == "securityRequirements":
            if type(value) is not list:
                raise NotImplementedError
            for item in value:
                size = len(body := read_security_requirement(item, strict))
                out += b"\x4a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "defaultInputModes":
            if type(value) is not list:
                raise NotImplementedError
            for item in value:
                size = len(body := utf8(item))
                out += b"\x52", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "defaultOutputModes":
            if type(value) is not list:
                raise NotImplementedError
            for item in value:
                size = len(body := utf8(item))
                out += b"\x5a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "skills":
            if type(value) is not list:
                raise NotImplementedError
            for item in value:
                size = len(body := read_agent_skill(item, strict))
                out += b"\x62", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "signatures":
            if type(value) is not list:
                raise NotImplementedError
            for item in value:
                size = len(body := read_agent_card_signature(item, strict))
                out += b"\x6a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "iconUrl":
            size = len(body := utf8(value))
            out += b"\x72", VARINTS[size] if size < SHORT else varint(size), body
        elif strict or type(key) is not str or key in {"supported_interfaces", "documentation_url", "security_schemes", "security_requirements", "default_input_modes", "default_output_modes", "icon_url", "jsonrpc"}:
            raise NotImplementedError
        elif key in {"url", "supportsAuthenticatedExtendedCard", "supports_authenticated_extended_card", "security"} and shape_of(pb.AgentCard.DESCRIPTOR).would_lose(key, obj):
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    if strict and not obj.get("description"):
        raise NotImplementedError
    if strict and not obj.get("version"):
        raise NotImplementedError
    if strict and not obj.get("defaultInputModes"):
        raise NotImplementedError
    if strict and not obj.get("defaultOutputModes"):
        raise NotImplementedError
    if strict and not obj.get("skills"):
        raise NotImplementedError
    return join(out)


def read_agent_provider(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 2
    for key, value in items(obj):
        if value is None and key in {"url", "organization"}:
            pass
        elif key == "url":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "organization":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif strict or type(key) is not str or key in {"jsonrpc"}:
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_agent_capabilities(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    for key, value in items(obj):
        if value is None and key in {"streaming", "pushNotifications", "extensions", "extendedAgentCard"}:
            pass
        elif key == "streaming":
            if type(value) is not bool:
                raise NotImplementedError
            out.append(b"\x08\x01" if value else b"\x08\x00")
        elif key == "pushNotifications":
            if type(value) is not bool:
                raise NotImplementedError
            out.append(b"\x10\x01" if value else b"\x10\x00")
        elif key == "extensions":
            if type(value) is not list:
                raise NotImplementedError
            for item in value:
                size = len(body := read_agent_extension(item, strict))
                out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "extendedAgentCard":
            if type(value) is not bool:
                raise NotImplementedError
            out.append(b"\x20\x01" if value else b"\x20\x00")
        elif strict or type(key) is not str or key in {"push_notifications", "extended_agent_card", "jsonrpc"}:
            raise NotImplementedError
    return join(out)


def read_agent_extension(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    for key, value in items(obj):
        if value is None and key in {"uri", "description", "required", "params"}:
            pass
        elif key == "uri":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "description":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "required":
            if type(value) is not bool:
                raise NotImplementedError
            out.append(b"\x18\x01" if value else b"\x18\x00")
        elif key == "params":
            size = len(body := values.struct_to_wire(value))
            out += b"\x22", VARINTS[size] if size < SHORT else varint(size), body
        elif strict or type(key) is not str or key in {"jsonrpc"}:
            raise NotImplementedError
    return join(out)


def read_agent_skill(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 2
    for key, value in items(obj):
        if value is None and key in {"id", "name", "description", "tags", "examples", "inputModes", "outputModes", "securityRequirements"}:
            pass
        elif key == "id":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "name":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "description":
            size = len(body := utf8(value))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "tags":
            if type(value) is not list:
                raise NotImplementedError
            for item in value:
                size = len(body := utf8(item))
                out += b"\x22", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "examples":
            if type(value) is not list:
                raise NotImplementedError
            for item in value:
                size = len(body := utf8(item))
                out += b"\x2a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "inputModes":
            if type(value) is not list:
                raise NotImplementedError
            for item in value:
                size = len(body := utf8(item))
                out += b"\x32", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "outputModes":
            if type(value) is not list:
                raise NotImplementedError
            for item in value:
                size = len(body := utf8(item))
                out += b"\x3a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "securityRequirements":
            if type(value) is not list:
                raise NotImplementedError
            for item in value:
                size = len(body := read_security_requirement(item, strict))
                out += b"\x42", VARINTS[size] if size < SHORT else varint(size), body
        elif strict or type(key) is not str or key in {"input_modes", "output_modes", "security_requirements", "jsonrpc"}:
            raise NotImplementedError
        elif key in {"security"} and shape_of(pb.AgentSkill.DESCRIPTOR).would_lose(key, obj):
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    if strict and not obj.get("description"):
        raise NotImplementedError
    if strict and not obj.get("tags"):
        raise NotImplementedError
    return join(out)


def read_agent_card_signature(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 2
    for key, value in items(obj):
        if value is None and key in {"protected", "signature", "header"}:
            pass
        elif key == "protected":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "signature":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "header":
            size = len(body := values.struct_to_wire(value))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
        elif strict or type(key) is not str or key in {"jsonrpc"}:
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_task_push_notification_config(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 1
    for key, value in items(obj):
        if value is None and key in {"tenant", "id", "taskId", "url", "token", "authentication"}:
            pass
        elif key == "tenant":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "id":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "taskId":
            size = len(body := utf8(value))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "url":
            size = len(body := utf8(value))
            out += b"\x22", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "token":
            size = len(body := utf8(value))
            out += b"\x2a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "authentication":
            size = len(body := read_authentication_info(value, strict))
            out += b"\x32", VARINTS[size] if size < SHORT else varint(size), body
        elif strict or type(key) is not str or key in {"task_id", "jsonrpc"}:
            raise NotImplementedError
        elif key in {"pushNotificationConfig", "push_notification_config"} and shape_of(pb.TaskPushNotificationConfig.DESCRIPTOR).would_lose(key, obj):
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_string_list(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    for key, value in items(obj):
        if value is None and key in {"list"}:
            pass
        elif key == "list":
            if type(value) is not list:
                raise NotImplementedError
            for item in value:
                size = len(body := utf8(item))
                out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
        else:
            raise NotImplementedError
    return join(out)


def read_security_requirement(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    for key, value in items(obj):
        if value is None and key in {"schemes"}:
            pass
        elif key == "schemes":
            for name, item in items(value):
                entry = delimited(b"\x0a", utf8(name))
                entry += delimited(b"\x12", read_string_list(item, strict))
                out.append(delimited(b"\x0a", entry))
        else:
            raise NotImplementedError
    return join(out)


def read_security_scheme(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    scheme_count = 0
    for key, value in items(obj):
        if value is None and key in {"apiKeySecurityScheme", "httpAuthSecurityScheme", "oauth2SecurityScheme", "openIdConnectSecurityScheme", "mtlsSecurityScheme"}:
            pass
        elif key == "apiKeySecurityScheme":
            size = len(body := read_api_key_security_scheme(value, strict))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
            scheme_count += 1
        elif key == "httpAuthSecurityScheme":
            size = len(body := read_http_auth_security_scheme(value, strict))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
            scheme_count += 1
        elif key == "oauth2SecurityScheme":
            size = len(body := read_oauth2_security_scheme(value, strict))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
            scheme_count += 1
        elif key == "openIdConnectSecurityScheme":
            size = len(body := read_open_id_connect_security_scheme(value, strict))
            out += b"\x22", VARINTS[size] if size < SHORT else varint(size), body
            scheme_count += 1
        elif key == "mtlsSecurityScheme":
            size = len(body := read_mutual_tls_security_scheme(value, strict))
            out += b"\x2a", VARINTS[size] if size < SHORT else varint(size), body
            scheme_count += 1
        elif strict or type(key) is not str or key in {"api_key_security_scheme", "http_auth_security_scheme", "oauth2_security_scheme", "open_id_connect_security_scheme", "mtls_security_scheme", "jsonrpc"}:
            raise NotImplementedError
        elif key in {"type", "scheme"} and shape_of(pb.SecurityScheme.DESCRIPTOR).would_lose(key, obj):
            raise NotImplementedError
    if scheme_count != 1:
        raise NotImplementedError
    return join(out)


def read_api_key_security_scheme(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 2
    for key, value in items(obj):
        if value is None and key in {"description", "location", "name"}:
            pass
        elif key == "description":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "location":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "name":
            size = len(body := utf8(value))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif strict or type(key) is not str or key in {"jsonrpc"}:
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_http_auth_security_scheme(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 1
    for key, value in items(obj):
        if value is None and key in {"description", "scheme", "bearerFormat"}:
            pass
        elif key == "description":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "scheme":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "bearerFormat":
            size = len(body := utf8(value))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
        elif strict or type(key) is not str or key in {"bearer_format", "jsonrpc"}:
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_oauth2_security_scheme(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 1
    for key, value in items(obj):
        if value is None and key in {"description", "flows", "oauth2MetadataUrl"}:
            pass
        elif key == "description":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "flows":
            size = len(body := read_oauth_flows(value, strict))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1
        elif key == "oauth2MetadataUrl":
            size = len(body := utf8(value))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
        elif strict or type(key) is not str or key in {"oauth2_metadata_url", "jsonrpc"}:
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_open_id_connect_security_scheme(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 1
    for key, value in items(obj):
        if value is None and key in {"description", "openIdConnectUrl"}:
            pass
        elif key == "description":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "openIdConnectUrl":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif strict or type(key) is not str or key in {"open_id_connect_url", "jsonrpc"}:
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_mutual_tls_security_scheme(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    for key, value in items(obj):
        if value is None and key in {"description"}:
            pass
        elif key == "description":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
        elif strict or type(key) is not str or key in {"jsonrpc"}:
            raise NotImplementedError
    return join(out)


def read_oauth_flows(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    flow_count = 0
    for key, value in items(obj):
        if value is None and key in {"authorizationCode", "clientCredentials", "implicit", "password", "deviceCode"}:
            pass
        elif key == "authorizationCode":
            size = len(body := read_authorization_code_oauth_flow(value, strict))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
            flow_count += 1
        elif key == "clientCredentials":
            size = len(body := read_client_credentials_oauth_flow(value, strict))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
            flow_count += 1
        elif key == "implicit":
            size = len(body := read_implicit_oauth_flow(value, strict))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
            flow_count += 1
        elif key == "password":
            size = len(body := read_password_oauth_flow(value, strict))
            out += b"\x22", VARINTS[size] if size < SHORT else varint(size), body
            flow_count += 1
        elif key == "deviceCode":
            size = len(body := read_device_code_oauth_flow(value, strict))
            out += b"\x2a", VARINTS[size] if size < SHORT else varint(size), body
            flow_count += 1
        elif strict or type(key) is not str or key in {"authorization_code", "client_credentials", "device_code", "jsonrpc"}:
            raise NotImplementedError
    if flow_count != 1:
        raise NotImplementedError
    return join(out)


def read_authorization_code_oauth_flow(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 2
    for key, value in items(obj):
        if value is None and key in {"authorizationUrl", "tokenUrl", "refreshUrl", "scopes", "pkceRequired"}:
            pass
        elif key == "authorizationUrl":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "tokenUrl":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "refreshUrl":
            size = len(body := utf8(value))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "scopes":
            for name, item in items(value):
                entry = delimited(b"\x0a", utf8(name))
                entry += delimited(b"\x12", utf8(item))
                out.append(delimited(b"\x22", entry))
        elif key == "pkceRequired":
            if type(value) is not bool:
                raise NotImplementedError
            out.append(b"\x28\x01" if value else b"\x28\x00")
        elif strict or type(key) is not str or key in {"authorization_url", "token_url", "refresh_url", "pkce_required", "jsonrpc"}:
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_client_credentials_oauth_flow(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 1
    for key, value in items(obj):
        if value is None and key in {"tokenUrl", "refreshUrl", "scopes"}:
            pass
        elif key == "tokenUrl":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "refreshUrl":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "scopes":
            for name, item in items(value):
                entry = delimited(b"\x0a", utf8(name))
                entry += delimited(b"\x12", utf8(item))
                out.append(delimited(b"\x1a", entry))
        elif strict or type(key) is not str or key in {"token_url", "refresh_url", "jsonrpc"}:
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_implicit_oauth_flow(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    for key, value in items(obj):
        if value is None and key in {"authorizationUrl", "refreshUrl", "scopes"}:
            pass
        elif key == "authorizationUrl":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "refreshUrl":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "scopes":
            for name, item in items(value):
                entry = delimited(b"\x0a", utf8(name))
                entry += delimited(b"\x12", utf8(item))
                out.append(delimited(b"\x1a", entry))
        elif strict or type(key) is not str or key in {"authorization_url", "refresh_url", "jsonrpc"}:
            raise NotImplementedError
    return join(out)


def read_password_oauth_flow(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    for key, value in items(obj):
        if value is None and key in {"tokenUrl", "refreshUrl", "scopes"}:
            pass
        elif key == "tokenUrl":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "refreshUrl":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "scopes":
            for name, item in items(value):
                entry = delimited(b"\x0a", utf8(name))
                entry += delimited(b"\x12", utf8(item))
                out.append(delimited(b"\x1a", entry))
        elif strict or type(key) is not str or key in {"token_url", "refresh_url", "jsonrpc"}:
            raise NotImplementedError
    return join(out)


def read_device_code_oauth_flow(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 2
    for key, value in items(obj):
        if value is None and key in {"deviceAuthorizationUrl", "tokenUrl", "refreshUrl", "scopes"}:
            pass
        elif key == "deviceAuthorizationUrl":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "tokenUrl":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "refreshUrl":
            size = len(body := utf8(value))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "scopes":
            for name, item in items(value):
                entry = delimited(b"\x0a", utf8(name))
                entry += delimited(b"\x12", utf8(item))
                out.append(delimited(b"\x22", entry))
        elif strict or type(key) is not str or key in {"device_authorization_url", "token_url", "refresh_url", "jsonrpc"}:
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_send_message_request(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 1
    for key, value in items(obj):
        if value is None and key in {"tenant", "message", "configuration", "metadata"}:
            pass
        elif key == "tenant":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "message":
            size = len(body := read_message(value, strict))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1
        elif key == "configuration":
            size = len(body := read_send_message_configuration(value, strict))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "metadata":
            size = len(body := values.struct_to_wire(value))
            out += b"\x22", VARINTS[size] if size < SHORT else varint(size), body
        elif strict or type(key) is not str or key in {"jsonrpc"}:
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_get_task_request(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 1
    for key, value in items(obj):
        if value is None and key in {"tenant", "id", "historyLength"}:
            pass
        elif key == "tenant":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "id":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "historyLength":
            if type(value) is not int or not 0 <= value <= 2147483647:
                raise NotImplementedError
            out += b"\x18", varint(value)
        elif strict or type(key) is not str or key in {"history_length", "jsonrpc"}:
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_list_tasks_request(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    for key, value in items(obj):
        if value is None and key in {"tenant", "contextId", "status", "pageSize", "pageToken", "historyLength", "statusTimestampAfter", "includeArtifacts"}:
            pass
        elif key == "tenant":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "contextId":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "status":
            out += b"\x18", _TASK_STATE[value]
        elif key == "pageSize":
            if type(value) is not int or not 1 <= value <= 100:
                raise NotImplementedError
            out += b"\x20", varint(value)
        elif key == "pageToken":
            size = len(body := utf8(value))
            out += b"\x2a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "historyLength":
            if type(value) is not int or not 0 <= value <= 2147483647:
                raise NotImplementedError
            out += b"\x30", varint(value)
        elif key == "statusTimestampAfter":
            if strict and value[-1] != "Z":
                raise NotImplementedError
            size = len(body := timestamps.text_to_wire(value))
            out += b"\x3a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "includeArtifacts":
            if type(value) is not bool:
                raise NotImplementedError
            out.append(b"\x40\x01" if value else b"\x40\x00")
        elif strict or type(key) is not str or key in {"context_id", "page_size", "page_token", "history_length", "status_timestamp_after", "include_artifacts", "jsonrpc"}:
            raise NotImplementedError
    return join(out)


def read_list_tasks_response(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    for key, value in items(obj):
        if value is None and key in {"tasks", "nextPageToken", "pageSize", "totalSize"}:
            pass
        elif key == "tasks":
            if type(value) is not list:
                raise NotImplementedError
            for item in value:
                size = len(body := read_task(item, strict))
                out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "nextPageToken":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "pageSize":
            if type(value) is not int or not -2147483648 <= value <= 2147483647:
                raise NotImplementedError
            out += b"\x18", varint(value)
        elif key == "totalSize":
            if type(value) is not int or not -2147483648 <= value <= 2147483647:
                raise NotImplementedError
            out += b"\x20", varint(value)
        elif strict or type(key) is not str or key in {"next_page_token", "page_size", "total_size", "jsonrpc"}:
            raise NotImplementedError
    return join(out)


def read_cancel_task_request(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 1
    for key, value in items(obj):
        if value is None and key in {"tenant", "id", "metadata"}:
            pass
        elif key == "tenant":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "id":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "metadata":
            size = len(body := values.struct_to_wire(value))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
        elif strict or type(key) is not str or key in {"jsonrpc"}:
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_get_task_push_notification_config_request(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 2
    for key, value in items(obj):
        if value is None and key in {"tenant", "taskId", "id"}:
            pass
        elif key == "tenant":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "taskId":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "id":
            size = len(body := utf8(value))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif strict or type(key) is not str or key in {"task_id", "jsonrpc"}:
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_delete_task_push_notification_config_request(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 2
    for key, value in items(obj):
        if value is None and key in {"tenant", "taskId", "id"}:
            pass
        elif key == "tenant":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "taskId":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "id":
            size = len(body := utf8(value))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif strict or type(key) is not str or key in {"task_id", "jsonrpc"}:
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_subscribe_to_task_request(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 1
    for key, value in items(obj):
        if value is None and key in {"tenant", "id"}:
            pass
        elif key == "tenant":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "id":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif strict or type(key) is not str or key in {"jsonrpc"}:
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_list_task_push_notification_configs_request(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    missing = 1
    for key, value in items(obj):
        if value is None and key in {"tenant", "taskId", "pageSize", "pageToken"}:
            pass
        elif key == "tenant":
            size = len(body := utf8(value))
            out += b"\x22", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "taskId":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
            missing -= 1 if value else 0
        elif key == "pageSize":
            if type(value) is not int or not -2147483648 <= value <= 2147483647:
                raise NotImplementedError
            out += b"\x10", varint(value)
        elif key == "pageToken":
            size = len(body := utf8(value))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
        elif strict or type(key) is not str or key in {"task_id", "page_size", "page_token", "jsonrpc"}:
            raise NotImplementedError
    if missing:
        raise NotImplementedError
    return join(out)


def read_get_extended_agent_card_request(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    for key, value in items(obj):
        if value is None and key in {"tenant"}:
            pass
        elif key == "tenant":
            size = len(body := utf8(value))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
        elif strict or type(key) is not str or key in {"jsonrpc"}:
            raise NotImplementedError
    return join(out)


def read_send_message_response(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    payload_count = 0
    for key, value in items(obj):
        if value is None and key in {"task", "message"}:
            pass
        elif key == "task":
            size = len(body := read_task(value, strict))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
            payload_count += 1
        elif key == "message":
            size = len(body := read_message(value, strict))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
            payload_count += 1
        elif strict or type(key) is not str or key in {"jsonrpc"}:
            raise NotImplementedError
        elif key in {"kind"} and shape_of(pb.SendMessageResponse.DESCRIPTOR).would_lose(key, obj):
            raise NotImplementedError
    if payload_count != 1:
        raise NotImplementedError
    return join(out)


def read_stream_response(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    payload_count = 0
    for key, value in items(obj):
        if value is None and key in {"task", "message", "statusUpdate", "artifactUpdate"}:
            pass
        elif key == "task":
            size = len(body := read_task(value, strict))
            out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
            payload_count += 1
        elif key == "message":
            size = len(body := read_message(value, strict))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
            payload_count += 1
        elif key == "statusUpdate":
            size = len(body := read_task_status_update_event(value, strict))
            out += b"\x1a", VARINTS[size] if size < SHORT else varint(size), body
            payload_count += 1
        elif key == "artifactUpdate":
            size = len(body := read_task_artifact_update_event(value, strict))
            out += b"\x22", VARINTS[size] if size < SHORT else varint(size), body
            payload_count += 1
        elif strict or type(key) is not str or key in {"status_update", "artifact_update", "jsonrpc"}:
            raise NotImplementedError
        elif key in {"kind"} and shape_of(pb.StreamResponse.DESCRIPTOR).would_lose(key, obj):
            raise NotImplementedError
    if payload_count != 1:
        raise NotImplementedError
    return join(out)


def read_list_task_push_notification_configs_response(obj: Any, strict: bool) -> bytes:
    out: list[bytes] = []
    for key, value in items(obj):
        if value is None and key in {"configs", "nextPageToken"}:
            pass
        elif key == "configs":
            if type(value) is not list:
                raise NotImplementedError
            for item in value:
                size = len(body := read_task_push_notification_config(item, strict))
                out += b"\x0a", VARINTS[size] if size < SHORT else varint(size), body
        elif key == "nextPageToken":
            size = len(body := utf8(value))
            out += b"\x12", VARINTS[size] if size < SHORT else varint(size), body
        elif strict or type(key) is not str or key in {"next_page_token", "jsonrpc"}:
            raise NotImplementedError
    return join(out)


READERS: dict[type, Callable[[Any, bool], bytes]] = {
    pb.SendMessageConfiguration: read_send_message_configuration,
    pb.Task: read_task,
    pb.TaskStatus: read_task_status,
    pb.Part: read_part,
    pb.Message: read_message,
    pb.Artifact: read_artifact,
    pb.TaskStatusUpdateEvent: read_task_status_update_event,
    pb.TaskArtifactUpdateEvent: read_task_artifact_update_event,
    pb.AuthenticationInfo: read_authentication_info,
    pb.AgentInterface: read_agent_interface,
    pb.AgentCard: read_agent_card,
    pb.AgentProvider: read_agent_provider,
    pb.AgentCapabilities: read_agent_capabilities,
    pb.AgentExtension: read_agent_extension,
    pb.AgentSkill: read_agent_skill,
    pb.AgentCardSignature: read_agent_card_signature,
    pb.TaskPushNotificationConfig: read_task_push_notification_config,
    pb.StringList: read_string_list,
    pb.SecurityRequirement: read_security_requirement,
    pb.SecurityScheme: read_security_scheme,
    pb.APIKeySecurityScheme: read_api_key_security_scheme,
    pb.HTTPAuthSecurityScheme: read_http_auth_security_scheme,
    pb.OAuth2SecurityScheme: read_oauth2_security_scheme,
    pb.OpenIdConnectSecurityScheme: read_open_id_connect_security_scheme,
    pb.MutualTlsSecurityScheme: read_mutual_tls_security_scheme,
    pb.OAuthFlows: read_oauth_flows,
    pb.AuthorizationCodeOAuthFlow: read_authorization_code_oauth_flow,
    pb.ClientCredentialsOAuthFlow: read_client_credentials_oauth_flow,
    pb.ImplicitOAuthFlow: read_implicit_oauth_flow,
    pb.PasswordOAuthFlow: read_password_oauth_flow,
    pb.DeviceCodeOAuthFlow: read_device_code_oauth_flow,
    pb.SendMessageRequest: read_send_message_request,
    pb.GetTaskRequest: read_get_task_request,
    pb.ListTasksRequest: read_list_tasks_request,
    pb.ListTasksResponse: read_list_tasks_response,
    pb.CancelTaskRequest: read_cancel_task_request,
    pb.GetTaskPushNotificationConfigRequest: read_get_task_push_notification_config_request,
    pb.DeleteTaskPushNotificationConfigRequest: read_delete_task_push_notification_config_request,
    pb.SubscribeToTaskRequest: read_subscribe_to_task_request,
    pb.ListTaskPushNotificationConfigsRequest: read_list_task_push_notification_configs_request,
    pb.GetExtendedAgentCardRequest: read_get_extended_agent_card_request,
    pb.SendMessageResponse: read_send_message_response,
    pb.StreamResponse: read_stream_response,
    pb.ListTaskPushNotificationConfigsResponse: read_list_task_push_notification_configs_response,
}

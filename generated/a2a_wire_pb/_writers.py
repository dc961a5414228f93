"""The binary form to ProtoJSON values. Written by `make generate`; do not edit.

Each function walks `wire[at:end]` as protobuf has just serialized it. `size` is the varint after a
tag: a length, or the value of a number, flag or enum. At anything unusual a function raises, and
the wrapper takes over.
"""

from collections.abc import Callable
from typing import Any

from a2a_wire._leaves import timestamps, values
from a2a_wire._leaves.style import Style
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


def write_send_message_configuration(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    items: Any
    tag = wire[at] if at < end else 0
    if tag == 10:  # accepted_output_modes
        items = out["acceptedOutputModes"] = []
        while tag == 10:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            items.append(wire[at : (at := at + size)].decode())
            if at == end:
                return out
            tag = wire[at]
    if tag == 18:  # task_push_notification_config
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["taskPushNotificationConfig"] = write_task_push_notification_config(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag == 24:  # history_length
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["historyLength"] = size if size < 2**63 else size - 2**64
        if at == end:
            return out
        tag = wire[at]
    if tag == 32:  # return_immediately
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["returnImmediately"] = size != 0
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_task(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    items: Any
    tag = wire[at] if at < end else 0
    if tag == 10:  # id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["id"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # context_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["contextId"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 26:  # status
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["status"] = write_task_status(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag == 34:  # artifacts
        items = out["artifacts"] = []
        while tag == 34:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            items.append(write_artifact(wire, at, (at := at + size), style))
            if at == end:
                return out
            tag = wire[at]
    if tag == 42:  # history
        items = out["history"] = []
        while tag == 42:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            items.append(write_message(wire, at, (at := at + size), style))
            if at == end:
                return out
            tag = wire[at]
    if tag == 50:  # metadata
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["metadata"] = values.wire_to_struct(wire, at, (at := at + size))
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_task_status(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 8:  # state
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["state"] = _TASK_STATE[size]
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # message
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["message"] = write_message(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag == 26:  # timestamp
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["timestamp"] = timestamps.wire_to_text(wire[at : (at := at + size)], style.millis)
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_part(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # text
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["text"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # raw
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["raw"] = style.encode_bytes(memoryview(wire)[at : (at := at + size)])
        if at == end:
            return out
        tag = wire[at]
    if tag == 26:  # url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["url"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 34:  # data
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["data"] = values.wire_to_value(wire, at, (at := at + size))
        if at == end:
            return out
        tag = wire[at]
    if tag == 42:  # metadata
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["metadata"] = values.wire_to_struct(wire, at, (at := at + size))
        if at == end:
            return out
        tag = wire[at]
    if tag == 50:  # filename
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["filename"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 58:  # media_type
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["mediaType"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_message(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    items: Any
    tag = wire[at] if at < end else 0
    if tag == 10:  # message_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["messageId"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # context_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["contextId"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 26:  # task_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["taskId"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 32:  # role
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["role"] = _ROLE[size]
        if at == end:
            return out
        tag = wire[at]
    if tag == 42:  # parts
        items = out["parts"] = []
        while tag == 42:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            items.append(write_part(wire, at, (at := at + size), style))
            if at == end:
                return out
            tag = wire[at]
    if tag == 50:  # metadata
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["metadata"] = values.wire_to_struct(wire, at, (at := at + size))
        if at == end:
            return out
        tag = wire[at]
    if tag == 58:  # extensions
        items = out["extensions"] = []
        while tag == 58:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            items.append(wire[at : (at := at + size)].decode())
            if at == end:
                return out
            tag = wire[at]
    if tag == 66:  # reference_task_ids
        items = out["referenceTaskIds"] = []
        while tag == 66:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            items.append(wire[at : (at := at + size)].decode())
            if at == end:
                return out
            tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_artifact(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    items: Any
    tag = wire[at] if at < end else 0
    if tag == 10:  # artifact_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["artifactId"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # name
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["name"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 26:  # description
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["description"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 34:  # parts
        items = out["parts"] = []
        while tag == 34:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            items.append(write_part(wire, at, (at := at + size), style))
            if at == end:
                return out
            tag = wire[at]
    if tag == 42:  # metadata
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["metadata"] = values.wire_to_struct(wire, at, (at := at + size))
        if at == end:
            return out
        tag = wire[at]
    if tag == 50:  # extensions
        items = out["extensions"] = []
        while tag == 50:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            items.append(wire[at : (at := at + size)].decode())
            if at == end:
                return out
            tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_task_status_update_event(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # task_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["taskId"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # context_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["contextId"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 26:  # status
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["status"] = write_task_status(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag == 34:  # metadata
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["metadata"] = values.wire_to_struct(wire, at, (at := at + size))
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_task_artifact_update_event(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # task_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["taskId"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # context_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["contextId"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 26:  # artifact
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["artifact"] = write_artifact(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag == 32:  # append
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["append"] = size != 0
        if at == end:
            return out
        tag = wire[at]
    if tag == 40:  # last_chunk
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["lastChunk"] = size != 0
        if at == end:
            return out
        tag = wire[at]
    if tag == 50:  # metadata
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["metadata"] = values.wire_to_struct(wire, at, (at := at + size))
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_authentication_info(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # scheme
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["scheme"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # credentials
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["credentials"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_agent_interface(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["url"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # protocol_binding
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["protocolBinding"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 26:  # tenant
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["tenant"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 34:  # protocol_version
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["protocolVersion"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_agent_card(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    items: Any
    tag = wire[at] if at < end else 0
    if tag == 10:  # name
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["name"] = wire[at : (at := at + size)].decode()
        tag = wire[at] if at < end else 0
    if tag == 18:  # description
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["description"] = wire[at : (at := at + size)].decode()
        tag = wire[at] if at < end else 0
    else:
        out["description"] = ""
    if tag == 26:  # supported_interfaces
        items = out["supportedInterfaces"] = []
        while tag == 26:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            items.append(write_agent_interface(wire, at, (at := at + size), style))
            tag = wire[at] if at < end else 0
    if tag == 34:  # provider
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["provider"] = write_agent_provider(wire, at, (at := at + size), style)
        tag = wire[at] if at < end else 0
    if tag == 42:  # version
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["version"] = wire[at : (at := at + size)].decode()
        tag = wire[at] if at < end else 0
    else:
        out["version"] = ""
    if tag == 50:  # documentation_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["documentationUrl"] = wire[at : (at := at + size)].decode()
        tag = wire[at] if at < end else 0
    if tag == 58:  # capabilities
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["capabilities"] = write_agent_capabilities(wire, at, (at := at + size), style)
        tag = wire[at] if at < end else 0
    if tag == 66:  # security_schemes
        items = {}
        while tag == 66:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            name, start = read_entry(wire, at, (at := at + size))
            items[name] = write_security_scheme(wire, start, at, style)
            tag = wire[at] if at < end else 0
        out["securitySchemes"] = dict(sorted(items.items()))
    if tag == 74:  # security_requirements
        items = out["securityRequirements"] = []
        while tag == 74:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            items.append(write_security_requirement(wire, at, (at := at + size), style))
            tag = wire[at] if at < end else 0
    if tag == 82:  # default_input_modes
        items = out["defaultInputModes"] = []
        while tag == 82:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            items.append(wire[at : (at := at + size)].decode())
            tag = wire[at] if at < end else 0
    else:
        out["defaultInputModes"] = []
    if tag == 90:  # default_output_modes
        items = out["defaultOutputModes"] = []
        while tag == 90:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            items.append(wire[at : (at := at + size)].decode())
            tag = wire[at] if at < end else 0
    else:
        out["defaultOutputModes"] = []
    if tag == 98:  # skills
        items = out["skills"] = []
        while tag == 98:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            items.append(write_agent_skill(wire, at, (at := at + size), style))
            if at == end:
                return out
            tag = wire[at]
    else:
        out["skills"] = []
    if tag == 106:  # signatures
        items = out["signatures"] = []
        while tag == 106:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            items.append(write_agent_card_signature(wire, at, (at := at + size), style))
            if at == end:
                return out
            tag = wire[at]
    if tag == 114:  # icon_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["iconUrl"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_agent_provider(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["url"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # organization
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["organization"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_agent_capabilities(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    items: Any
    tag = wire[at] if at < end else 0
    if tag == 8:  # streaming
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["streaming"] = size != 0
        if at == end:
            return out
        tag = wire[at]
    if tag == 16:  # push_notifications
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["pushNotifications"] = size != 0
        if at == end:
            return out
        tag = wire[at]
    if tag == 26:  # extensions
        items = out["extensions"] = []
        while tag == 26:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            items.append(write_agent_extension(wire, at, (at := at + size), style))
            if at == end:
                return out
            tag = wire[at]
    if tag == 32:  # extended_agent_card
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["extendedAgentCard"] = size != 0
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_agent_extension(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # uri
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["uri"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # description
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["description"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 24:  # required
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["required"] = size != 0
        if at == end:
            return out
        tag = wire[at]
    if tag == 34:  # params
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["params"] = values.wire_to_struct(wire, at, (at := at + size))
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_agent_skill(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    items: Any
    tag = wire[at] if at < end else 0
    if tag == 10:  # id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["id"] = wire[at : (at := at + size)].decode()
        tag = wire[at] if at < end else 0
    if tag == 18:  # name
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["name"] = wire[at : (at := at + size)].decode()
        tag = wire[at] if at < end else 0
    if tag == 26:  # description
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["description"] = wire[at : (at := at + size)].decode()
        tag = wire[at] if at < end else 0
    else:
        out["description"] = ""
    if tag == 34:  # tags
        items = out["tags"] = []
        while tag == 34:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            items.append(wire[at : (at := at + size)].decode())
            if at == end:
                return out
            tag = wire[at]
    else:
        out["tags"] = []
    if tag == 42:  # examples
        items = out["examples"] = []
        while tag == 42:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            items.append(wire[at : (at := at + size)].decode())
            if at == end:
                return out
            tag = wire[at]
    if tag == 50:  # input_modes
        items = out["inputModes"] = []
        while tag == 50:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            items.append(wire[at : (at := at + size)].decode())
            if at == end:
                return out
            tag = wire[at]
    if tag == 58:  # output_modes
        items = out["outputModes"] = []
        while tag == 58:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            items.append(wire[at : (at := at + size)].decode())
            if at == end:
                return out
            tag = wire[at]
    if tag == 66:  # security_requirements
        items = out["securityRequirements"] = []
        while tag == 66:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            items.append(write_security_requirement(wire, at, (at := at + size), style))
            if at == end:
                return out
            tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_agent_card_signature(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # protected
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["protected"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # signature
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["signature"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 26:  # header
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["header"] = values.wire_to_struct(wire, at, (at := at + size))
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_task_push_notification_config(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # tenant
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["tenant"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["id"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 26:  # task_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["taskId"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 34:  # url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["url"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 42:  # token
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["token"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 50:  # authentication
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["authentication"] = write_authentication_info(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_string_list(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    items: Any
    tag = wire[at] if at < end else 0
    if tag == 10:  # list
        items = out["list"] = []
        while tag == 10:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            items.append(wire[at : (at := at + size)].decode())
            if at == end:
                return out
            tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_security_requirement(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    items: Any
    tag = wire[at] if at < end else 0
    if tag == 10:  # schemes
        items = {}
        while tag == 10:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            name, start = read_entry(wire, at, (at := at + size))
            items[name] = write_string_list(wire, start, at, style)
            tag = wire[at] if at < end else 0
        out["schemes"] = dict(sorted(items.items()))
    if tag:
        raise NotImplementedError
    return out


def write_security_scheme(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # api_key_security_scheme
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["apiKeySecurityScheme"] = write_api_key_security_scheme(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # http_auth_security_scheme
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["httpAuthSecurityScheme"] = write_http_auth_security_scheme(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag == 26:  # oauth2_security_scheme
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["oauth2SecurityScheme"] = write_oauth2_security_scheme(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag == 34:  # open_id_connect_security_scheme
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["openIdConnectSecurityScheme"] = write_open_id_connect_security_scheme(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag == 42:  # mtls_security_scheme
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["mtlsSecurityScheme"] = write_mutual_tls_security_scheme(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_api_key_security_scheme(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # description
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["description"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # location
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["location"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 26:  # name
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["name"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_http_auth_security_scheme(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # description
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["description"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # scheme
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["scheme"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 26:  # bearer_format
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["bearerFormat"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_oauth2_security_scheme(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # description
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["description"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # flows
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["flows"] = write_oauth_flows(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag == 26:  # oauth2_metadata_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["oauth2MetadataUrl"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_open_id_connect_security_scheme(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # description
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["description"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # open_id_connect_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["openIdConnectUrl"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_mutual_tls_security_scheme(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # description
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["description"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_oauth_flows(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # authorization_code
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["authorizationCode"] = write_authorization_code_oauth_flow(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # client_credentials
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["clientCredentials"] = write_client_credentials_oauth_flow(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag == 26:  # implicit
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["implicit"] = write_implicit_oauth_flow(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag == 34:  # password
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["password"] = write_password_oauth_flow(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag == 42:  # device_code
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["deviceCode"] = write_device_code_oauth_flow(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_authorization_code_oauth_flow(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    items: Any
    tag = wire[at] if at < end else 0
    if tag == 10:  # authorization_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["authorizationUrl"] = wire[at : (at := at + size)].decode()
        tag = wire[at] if at < end else 0
    if tag == 18:  # token_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["tokenUrl"] = wire[at : (at := at + size)].decode()
        tag = wire[at] if at < end else 0
    if tag == 26:  # refresh_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["refreshUrl"] = wire[at : (at := at + size)].decode()
        tag = wire[at] if at < end else 0
    if tag == 34:  # scopes
        items = {}
        while tag == 34:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            name, start = read_entry(wire, at, (at := at + size))
            items[name] = wire[start:at].decode()
            tag = wire[at] if at < end else 0
        out["scopes"] = dict(sorted(items.items()))
    else:
        out["scopes"] = {}
    if tag == 40:  # pkce_required
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["pkceRequired"] = size != 0
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_client_credentials_oauth_flow(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    items: Any
    tag = wire[at] if at < end else 0
    if tag == 10:  # token_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["tokenUrl"] = wire[at : (at := at + size)].decode()
        tag = wire[at] if at < end else 0
    if tag == 18:  # refresh_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["refreshUrl"] = wire[at : (at := at + size)].decode()
        tag = wire[at] if at < end else 0
    if tag == 26:  # scopes
        items = {}
        while tag == 26:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            name, start = read_entry(wire, at, (at := at + size))
            items[name] = wire[start:at].decode()
            tag = wire[at] if at < end else 0
        out["scopes"] = dict(sorted(items.items()))
    else:
        out["scopes"] = {}
    if tag:
        raise NotImplementedError
    return out


def write_implicit_oauth_flow(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    items: Any
    tag = wire[at] if at < end else 0
    if tag == 10:  # authorization_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["authorizationUrl"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # refresh_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["refreshUrl"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 26:  # scopes
        items = {}
        while tag == 26:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            name, start = read_entry(wire, at, (at := at + size))
            items[name] = wire[start:at].decode()
            tag = wire[at] if at < end else 0
        out["scopes"] = dict(sorted(items.items()))
    if tag:
        raise NotImplementedError
    return out


def write_password_oauth_flow(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    items: Any
    tag = wire[at] if at < end else 0
    if tag == 10:  # token_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["tokenUrl"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # refresh_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["refreshUrl"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 26:  # scopes
        items = {}
        while tag == 26:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            name, start = read_entry(wire, at, (at := at + size))
            items[name] = wire[start:at].decode()
            tag = wire[at] if at < end else 0
        out["scopes"] = dict(sorted(items.items()))
    if tag:
        raise NotImplementedError
    return out


def write_device_code_oauth_flow(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    items: Any
    tag = wire[at] if at < end else 0
    if tag == 10:  # device_authorization_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["deviceAuthorizationUrl"] = wire[at : (at := at + size)].decode()
        tag = wire[at] if at < end else 0
    if tag == 18:  # token_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["tokenUrl"] = wire[at : (at := at + size)].decode()
        tag = wire[at] if at < end else 0
    if tag == 26:  # refresh_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["refreshUrl"] = wire[at : (at := at + size)].decode()
        tag = wire[at] if at < end else 0
    if tag == 34:  # scopes
        items = {}
        while tag == 34:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            name, start = read_entry(wire, at, (at := at + size))
            items[name] = wire[start:at].decode()
            tag = wire[at] if at < end else 0
        out["scopes"] = dict(sorted(items.items()))
    else:
        out["scopes"] = {}
    if tag:
        raise NotImplementedError
    return out


def write_send_message_request(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # tenant
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["tenant"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # message
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["message"] = write_message(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag == 26:  # configuration
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["configuration"] = write_send_message_configuration(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag == 34:  # metadata
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["metadata"] = values.wire_to_struct(wire, at, (at := at + size))
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_get_task_request(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # tenant
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["tenant"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["id"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 24:  # history_length
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["historyLength"] = size if size < 2**63 else size - 2**64
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_list_tasks_request(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # tenant
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["tenant"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # context_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["contextId"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 24:  # status
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["status"] = _TASK_STATE[size]
        if at == end:
            return out
        tag = wire[at]
    if tag == 32:  # page_size
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["pageSize"] = size if size < 2**63 else size - 2**64
        if at == end:
            return out
        tag = wire[at]
    if tag == 42:  # page_token
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["pageToken"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 48:  # history_length
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["historyLength"] = size if size < 2**63 else size - 2**64
        if at == end:
            return out
        tag = wire[at]
    if tag == 58:  # status_timestamp_after
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["statusTimestampAfter"] = timestamps.wire_to_text(wire[at : (at := at + size)], style.millis)
        if at == end:
            return out
        tag = wire[at]
    if tag == 64:  # include_artifacts
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["includeArtifacts"] = size != 0
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_list_tasks_response(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    items: Any
    tag = wire[at] if at < end else 0
    if tag == 10:  # tasks
        items = out["tasks"] = []
        while tag == 10:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            items.append(write_task(wire, at, (at := at + size), style))
            tag = wire[at] if at < end else 0
    else:
        out["tasks"] = []
    if tag == 18:  # next_page_token
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["nextPageToken"] = wire[at : (at := at + size)].decode()
        tag = wire[at] if at < end else 0
    else:
        out["nextPageToken"] = ""
    if tag == 24:  # page_size
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["pageSize"] = size if size < 2**63 else size - 2**64
        tag = wire[at] if at < end else 0
    else:
        out["pageSize"] = 0
    if tag == 32:  # total_size
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["totalSize"] = size if size < 2**63 else size - 2**64
        if at == end:
            return out
        tag = wire[at]
    else:
        out["totalSize"] = 0
    if tag:
        raise NotImplementedError
    return out


def write_cancel_task_request(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # tenant
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["tenant"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["id"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 26:  # metadata
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["metadata"] = values.wire_to_struct(wire, at, (at := at + size))
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_get_task_push_notification_config_request(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # tenant
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["tenant"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # task_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["taskId"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 26:  # id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["id"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_delete_task_push_notification_config_request(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # tenant
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["tenant"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # task_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["taskId"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 26:  # id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["id"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_subscribe_to_task_request(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # tenant
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["tenant"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["id"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_list_task_push_notification_configs_request(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # task_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["taskId"] = wire[at : (at := at + size)].decode()
        tag = wire[at] if at < end else 0
    if tag == 16:  # page_size
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["pageSize"] = size if size < 2**63 else size - 2**64
        tag = wire[at] if at < end else 0
    if tag == 26:  # page_token
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["pageToken"] = wire[at : (at := at + size)].decode()
        tag = wire[at] if at < end else 0
    if tag == 34:  # tenant
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["tenant"] = wire[at : (at := at + size)].decode()
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError
    return {key: out[key] for key in ["tenant", "taskId", "pageSize", "pageToken"] if key in out}


def write_get_extended_agent_card_request(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # tenant
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["tenant"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_send_message_response(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # task
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["task"] = write_task(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # message
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["message"] = write_message(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_stream_response(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    tag = wire[at] if at < end else 0
    if tag == 10:  # task
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["task"] = write_task(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag == 18:  # message
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["message"] = write_message(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag == 26:  # status_update
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["statusUpdate"] = write_task_status_update_event(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag == 34:  # artifact_update
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["artifactUpdate"] = write_task_artifact_update_event(wire, at, (at := at + size), style)
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


def write_list_task_push_notification_configs_response(wire: bytes, at: int, end: int, style: Style) -> dict[str, Any]:
    out: dict[str, Any] = {}
    items: Any
    tag = wire[at] if at < end else 0
    if tag == 10:  # configs
        items = out["configs"] = []
        while tag == 10:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            items.append(write_task_push_notification_config(wire, at, (at := at + size), style))
            if at == end:
                return out
            tag = wire[at]
    if tag == 18:  # next_page_token
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        out["nextPageToken"] = wire[at : (at := at + size)].decode()
        if at == end:
            return out
        tag = wire[at]
    if tag:
        raise NotImplementedError
    return out


WRITERS: dict[type, Callable[[bytes, int, int, Style], dict[str, Any]]] = {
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

"""Returns if a message has no errors, and with `strict`, no warnings. Written by `make generate`; do not edit.

Each function walks `wire[at:end]` as protobuf has just serialized it. `size` is the varint after a
tag: a length, or the value of a number, flag or enum. At anything unusual a function raises, and
the wrapper takes over.
"""

from collections.abc import Callable

from a2a_wire._leaves import timestamps, values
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


def check_send_message_configuration(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # accepted_output_modes
        while tag == 10:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            at += size
            tag = wire[at] if at < end else 0
    if tag == 18:  # task_push_notification_config
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_task_push_notification_config(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    if tag == 24:  # history_length
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if not 0 <= size <= 2147483647:
            raise NotImplementedError
        tag = wire[at] if at < end else 0
    if tag == 32:  # return_immediately
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_task(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 18:  # context_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 26:  # status
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_task_status(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 34:  # artifacts
        while tag == 34:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            check_artifact(wire, at, (at := at + size), strict)
            tag = wire[at] if at < end else 0
    if tag == 42:  # history
        while tag == 42:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            check_message(wire, at, (at := at + size), strict)
            tag = wire[at] if at < end else 0
    if tag == 50:  # metadata
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        values.wire_to_struct(wire, at, (at := at + size))
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_task_status(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 8:  # state
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if size not in _TASK_STATE:
            raise NotImplementedError
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 18:  # message
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_message(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    if tag == 26:  # timestamp
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        timestamps.wire_to_text(wire[at : (at := at + size)], True)
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_part(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_content = False
    tag = wire[at] if at < end else 0
    if tag == 10:  # text
        has_content = True
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 18:  # raw
        has_content = True
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 26:  # url
        has_content = True
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 34:  # data
        has_content = True
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        values.wire_to_value(wire, at, (at := at + size))
        tag = wire[at] if at < end else 0
    if tag == 42:  # metadata
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        values.wire_to_struct(wire, at, (at := at + size))
        tag = wire[at] if at < end else 0
    if tag == 50:  # filename
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 58:  # media_type
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag or not has_content:
        raise NotImplementedError


def check_message(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # message_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 18:  # context_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 26:  # task_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 32:  # role
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if size not in _ROLE:
            raise NotImplementedError
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 42:  # parts
        while tag == 42:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            check_part(wire, at, (at := at + size), strict)
            tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 50:  # metadata
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        values.wire_to_struct(wire, at, (at := at + size))
        tag = wire[at] if at < end else 0
    if tag == 58:  # extensions
        while tag == 58:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            at += size
            tag = wire[at] if at < end else 0
    if tag == 66:  # reference_task_ids
        while tag == 66:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            at += size
            tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_artifact(wire: bytes, at: int, end: int, strict: bool, in_chunk: bool = False) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # artifact_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 18:  # name
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 26:  # description
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 34:  # parts
        while tag == 34:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            check_part(wire, at, (at := at + size), strict)
            tag = wire[at] if at < end else 0
    elif not in_chunk:
        raise NotImplementedError
    if tag == 42:  # metadata
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        values.wire_to_struct(wire, at, (at := at + size))
        tag = wire[at] if at < end else 0
    if tag == 50:  # extensions
        while tag == 50:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            at += size
            tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_task_status_update_event(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # task_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 18:  # context_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 26:  # status
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_task_status(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 34:  # metadata
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        values.wire_to_struct(wire, at, (at := at + size))
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_task_artifact_update_event(wire: bytes, at: int, end: int, strict: bool) -> None:
    is_chunk = False
    tag = wire[at] if at < end else 0
    if tag == 10:  # task_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 18:  # context_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 26:  # artifact
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        chunk_start, chunk_end = at, (at := at + size)
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 32:  # append
        is_chunk = True
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        tag = wire[at] if at < end else 0
    if tag == 40:  # last_chunk
        is_chunk = True
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        tag = wire[at] if at < end else 0
    if tag == 50:  # metadata
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        values.wire_to_struct(wire, at, (at := at + size))
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError
    check_artifact(wire, chunk_start, chunk_end, strict, is_chunk)


def check_authentication_info(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # scheme
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 18:  # credentials
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_agent_interface(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 18:  # protocol_binding
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 26:  # tenant
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 34:  # protocol_version
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag:
        raise NotImplementedError


def check_agent_card(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # name
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 18:  # description
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    elif strict:
        raise NotImplementedError
    if tag == 26:  # supported_interfaces
        while tag == 26:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            check_agent_interface(wire, at, (at := at + size), strict)
            tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 34:  # provider
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_agent_provider(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    if tag == 42:  # version
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    elif strict:
        raise NotImplementedError
    if tag == 50:  # documentation_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 58:  # capabilities
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_agent_capabilities(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 66:  # security_schemes
        while tag == 66:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            _, start = read_entry(wire, at, (at := at + size))
            check_security_scheme(wire, start, at, strict)
            tag = wire[at] if at < end else 0
    if tag == 74:  # security_requirements
        while tag == 74:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            check_security_requirement(wire, at, (at := at + size), strict)
            tag = wire[at] if at < end else 0
    if tag == 82:  # default_input_modes
        while tag == 82:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            at += size
            tag = wire[at] if at < end else 0
    elif strict:
        raise NotImplementedError
    if tag == 90:  # default_output_modes
        while tag == 90:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            at += size
            tag = wire[at] if at < end else 0
    elif strict:
        raise NotImplementedError
    if tag == 98:  # skills
        while tag == 98:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            check_agent_skill(wire, at, (at := at + size), strict)
            tag = wire[at] if at < end else 0
    elif strict:
        raise NotImplementedError
    if tag == 106:  # signatures
        while tag == 106:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            check_agent_card_signature(wire, at, (at := at + size), strict)
            tag = wire[at] if at < end else 0
    if tag == 114:  # icon_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_agent_provider(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 18:  # organization
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag:
        raise NotImplementedError


def check_agent_capabilities(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 8:  # streaming
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        tag = wire[at] if at < end else 0
    if tag == 16:  # push_notifications
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        tag = wire[at] if at < end else 0
    if tag == 26:  # extensions
        while tag == 26:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            check_agent_extension(wire, at, (at := at + size), strict)
            tag = wire[at] if at < end else 0
    if tag == 32:  # extended_agent_card
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_agent_extension(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # uri
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 18:  # description
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 24:  # required
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        tag = wire[at] if at < end else 0
    if tag == 34:  # params
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        values.wire_to_struct(wire, at, (at := at + size))
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_agent_skill(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 18:  # name
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 26:  # description
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    elif strict:
        raise NotImplementedError
    if tag == 34:  # tags
        while tag == 34:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            at += size
            tag = wire[at] if at < end else 0
    elif strict:
        raise NotImplementedError
    if tag == 42:  # examples
        while tag == 42:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            at += size
            tag = wire[at] if at < end else 0
    if tag == 50:  # input_modes
        while tag == 50:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            at += size
            tag = wire[at] if at < end else 0
    if tag == 58:  # output_modes
        while tag == 58:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            at += size
            tag = wire[at] if at < end else 0
    if tag == 66:  # security_requirements
        while tag == 66:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            check_security_requirement(wire, at, (at := at + size), strict)
            tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_agent_card_signature(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # protected
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 18:  # signature
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 26:  # header
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        values.wire_to_struct(wire, at, (at := at + size))
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_task_push_notification_config(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # tenant
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 18:  # id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 26:  # task_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 34:  # url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 42:  # token
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 50:  # authentication
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_authentication_info(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_string_list(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # list
        while tag == 10:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            at += size
            tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_security_requirement(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # schemes
        while tag == 10:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            _, start = read_entry(wire, at, (at := at + size))
            check_string_list(wire, start, at, strict)
            tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_security_scheme(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_scheme = False
    tag = wire[at] if at < end else 0
    if tag == 10:  # api_key_security_scheme
        has_scheme = True
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_api_key_security_scheme(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    if tag == 18:  # http_auth_security_scheme
        has_scheme = True
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_http_auth_security_scheme(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    if tag == 26:  # oauth2_security_scheme
        has_scheme = True
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_oauth2_security_scheme(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    if tag == 34:  # open_id_connect_security_scheme
        has_scheme = True
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_open_id_connect_security_scheme(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    if tag == 42:  # mtls_security_scheme
        has_scheme = True
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_mutual_tls_security_scheme(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    if tag or not has_scheme:
        raise NotImplementedError


def check_api_key_security_scheme(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # description
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 18:  # location
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 26:  # name
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag:
        raise NotImplementedError


def check_http_auth_security_scheme(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # description
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 18:  # scheme
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 26:  # bearer_format
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_oauth2_security_scheme(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # description
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 18:  # flows
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_oauth_flows(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 26:  # oauth2_metadata_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_open_id_connect_security_scheme(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # description
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 18:  # open_id_connect_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag:
        raise NotImplementedError


def check_mutual_tls_security_scheme(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # description
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_oauth_flows(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_flow = False
    tag = wire[at] if at < end else 0
    if tag == 10:  # authorization_code
        has_flow = True
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_authorization_code_oauth_flow(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    if tag == 18:  # client_credentials
        has_flow = True
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_client_credentials_oauth_flow(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    if tag == 26:  # implicit
        has_flow = True
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_implicit_oauth_flow(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    if tag == 34:  # password
        has_flow = True
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_password_oauth_flow(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    if tag == 42:  # device_code
        has_flow = True
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_device_code_oauth_flow(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    if tag or not has_flow:
        raise NotImplementedError


def check_authorization_code_oauth_flow(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # authorization_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 18:  # token_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 26:  # refresh_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 34:  # scopes
        while tag == 34:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            _, start = read_entry(wire, at, (at := at + size))
            tag = wire[at] if at < end else 0
    if tag == 40:  # pkce_required
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_client_credentials_oauth_flow(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # token_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 18:  # refresh_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 26:  # scopes
        while tag == 26:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            _, start = read_entry(wire, at, (at := at + size))
            tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_implicit_oauth_flow(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # authorization_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 18:  # refresh_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 26:  # scopes
        while tag == 26:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            _, start = read_entry(wire, at, (at := at + size))
            tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_password_oauth_flow(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # token_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 18:  # refresh_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 26:  # scopes
        while tag == 26:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            _, start = read_entry(wire, at, (at := at + size))
            tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_device_code_oauth_flow(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # device_authorization_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 18:  # token_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 26:  # refresh_url
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 34:  # scopes
        while tag == 34:
            size = wire[at + 1]
            at += 2
            if size > 127:
                size, at = read_long_varint(wire, at - 1)
            _, start = read_entry(wire, at, (at := at + size))
            tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_send_message_request(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # tenant
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 18:  # message
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_message(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 26:  # configuration
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_send_message_configuration(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    if tag == 34:  # metadata
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        values.wire_to_struct(wire, at, (at := at + size))
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_get_task_request(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # tenant
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 18:  # id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 24:  # history_length
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if not 0 <= size <= 2147483647:
            raise NotImplementedError
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_list_tasks_request(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # tenant
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 18:  # context_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 24:  # status
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if size not in _TASK_STATE:
            raise NotImplementedError
        tag = wire[at] if at < end else 0
    if tag == 32:  # page_size
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if not 1 <= size <= 100:
            raise NotImplementedError
        tag = wire[at] if at < end else 0
    if tag == 42:  # page_token
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 48:  # history_length
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if not 0 <= size <= 2147483647:
            raise NotImplementedError
        tag = wire[at] if at < end else 0
    if tag == 58:  # status_timestamp_after
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        timestamps.wire_to_text(wire[at : (at := at + size)], True)
        tag = wire[at] if at < end else 0
    if tag == 64:  # include_artifacts
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_list_tasks_response(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # tasks
        while tag == 10:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            check_task(wire, at, (at := at + size), strict)
            tag = wire[at] if at < end else 0
    if tag == 18:  # next_page_token
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 24:  # page_size
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        tag = wire[at] if at < end else 0
    if tag == 32:  # total_size
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_cancel_task_request(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # tenant
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 18:  # id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 26:  # metadata
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        values.wire_to_struct(wire, at, (at := at + size))
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_get_task_push_notification_config_request(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # tenant
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 18:  # task_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 26:  # id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag:
        raise NotImplementedError


def check_delete_task_push_notification_config_request(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # tenant
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 18:  # task_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 26:  # id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag:
        raise NotImplementedError


def check_subscribe_to_task_request(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # tenant
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 18:  # id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag:
        raise NotImplementedError


def check_list_task_push_notification_configs_request(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # task_id
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    else:
        raise NotImplementedError
    if tag == 16:  # page_size
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        tag = wire[at] if at < end else 0
    if tag == 26:  # page_token
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag == 34:  # tenant
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_get_extended_agent_card_request(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # tenant
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


def check_send_message_response(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_payload = False
    tag = wire[at] if at < end else 0
    if tag == 10:  # task
        has_payload = True
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_task(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    if tag == 18:  # message
        has_payload = True
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_message(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    if tag or not has_payload:
        raise NotImplementedError


def check_stream_response(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_payload = False
    tag = wire[at] if at < end else 0
    if tag == 10:  # task
        has_payload = True
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_task(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    if tag == 18:  # message
        has_payload = True
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_message(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    if tag == 26:  # status_update
        has_payload = True
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_task_status_update_event(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    if tag == 34:  # artifact_update
        has_payload = True
        size = wire[at + 1]
        at += 2
        if size > 127 and wire[at] < 128:
            size += (wire[at] << 7) - 128
            at += 1
        elif size > 127:
            size, at = read_long_varint(wire, at - 1)
        check_task_artifact_update_event(wire, at, (at := at + size), strict)
        tag = wire[at] if at < end else 0
    if tag or not has_payload:
        raise NotImplementedError


def check_list_task_push_notification_configs_response(wire: bytes, at: int, end: int, strict: bool) -> None:
    tag = wire[at] if at < end else 0
    if tag == 10:  # configs
        while tag == 10:
            size = wire[at + 1]
            at += 2
            if size > 127 and wire[at] < 128:
                size += (wire[at] << 7) - 128
                at += 1
            elif size > 127:
                size, at = read_long_varint(wire, at - 1)
            check_task_push_notification_config(wire, at, (at := at + size), strict)
            tag = wire[at] if at < end else 0
    if tag == 18:  # next_page_token
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        at += size
        tag = wire[at] if at < end else 0
    if tag:
        raise NotImplementedError


CHECKERS: dict[type, Callable[[bytes, int, int, bool], None]] = {
    pb.SendMessageConfiguration: check_send_message_configuration,
    pb.Task: check_task,
    pb.TaskStatus: check_task_status,
    pb.Part: check_part,
    pb.Message: check_message,
    pb.Artifact: check_artifact,
    pb.TaskStatusUpdateEvent: check_task_status_update_event,
    pb.TaskArtifactUpdateEvent: check_task_artifact_update_event,
    pb.AuthenticationInfo: check_authentication_info,
    pb.AgentInterface: check_agent_interface,
    pb.AgentCard: check_agent_card,
    pb.AgentProvider: check_agent_provider,
    pb.AgentCapabilities: check_agent_capabilities,
    pb.AgentExtension: check_agent_extension,
    pb.AgentSkill: check_agent_skill,
    pb.AgentCardSignature: check_agent_card_signature,
    pb.TaskPushNotificationConfig: check_task_push_notification_config,
    pb.StringList: check_string_list,
    pb.SecurityRequirement: check_security_requirement,
    pb.SecurityScheme: check_security_scheme,
    pb.APIKeySecurityScheme: check_api_key_security_scheme,
    pb.HTTPAuthSecurityScheme: check_http_auth_security_scheme,
    pb.OAuth2SecurityScheme: check_oauth2_security_scheme,
    pb.OpenIdConnectSecurityScheme: check_open_id_connect_security_scheme,
    pb.MutualTlsSecurityScheme: check_mutual_tls_security_scheme,
    pb.OAuthFlows: check_oauth_flows,
    pb.AuthorizationCodeOAuthFlow: check_authorization_code_oauth_flow,
    pb.ClientCredentialsOAuthFlow: check_client_credentials_oauth_flow,
    pb.ImplicitOAuthFlow: check_implicit_oauth_flow,
    pb.PasswordOAuthFlow: check_password_oauth_flow,
    pb.DeviceCodeOAuthFlow: check_device_code_oauth_flow,
    pb.SendMessageRequest: check_send_message_request,
    pb.GetTaskRequest: check_get_task_request,
    pb.ListTasksRequest: check_list_tasks_request,
    pb.ListTasksResponse: check_list_tasks_response,
    pb.CancelTaskRequest: check_cancel_task_request,
    pb.GetTaskPushNotificationConfigRequest: check_get_task_push_notification_config_request,
    pb.DeleteTaskPushNotificationConfigRequest: check_delete_task_push_notification_config_request,
    pb.SubscribeToTaskRequest: check_subscribe_to_task_request,
    pb.ListTaskPushNotificationConfigsRequest: check_list_task_push_notification_configs_request,
    pb.GetExtendedAgentCardRequest: check_get_extended_agent_card_request,
    pb.SendMessageResponse: check_send_message_response,
    pb.StreamResponse: check_stream_response,
    pb.ListTaskPushNotificationConfigsResponse: check_list_task_push_notification_configs_response,
}

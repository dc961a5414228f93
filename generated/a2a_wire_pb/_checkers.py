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
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # accepted_output_modes
            at += size
        elif tag == 18:  # task_push_notification_config
            check_task_push_notification_config(wire, at, (at := at + size), strict)
        elif tag == 24:  # history_length
            if not 0 <= size <= 2147483647:
                raise NotImplementedError
        elif tag == 32:  # return_immediately
            pass
        else:
            raise NotImplementedError


def check_task(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_id = has_status = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # id
            at += size
            has_id = True
        elif tag == 18:  # context_id
            at += size
        elif tag == 26:  # status
            check_task_status(wire, at, (at := at + size), strict)
            has_status = True
        elif tag == 34:  # artifacts
            check_artifact(wire, at, (at := at + size), strict)
        elif tag == 42:  # history
            check_message(wire, at, (at := at + size), strict)
        elif tag == 50:  # metadata
            values.wire_to_struct(wire, at, (at := at + size))
        else:
            raise NotImplementedError
    if not (has_id and has_status):
        raise NotImplementedError


def check_task_status(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_state = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 8:  # state
            if size not in _TASK_STATE:
                raise NotImplementedError
            has_state = True
        elif tag == 18:  # message
            check_message(wire, at, (at := at + size), strict)
        elif tag == 26:  # timestamp
            timestamps.wire_to_text(wire[at : (at := at + size)], True)
        else:
            raise NotImplementedError
    if not (has_state):
        raise NotImplementedError


def check_part(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_content = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # text
            at += size
            has_content = True
        elif tag == 18:  # raw
            at += size
            has_content = True
        elif tag == 26:  # url
            at += size
            has_content = True
        elif tag == 34:  # data
            values.wire_to_value(wire, at, (at := at + size))
            has_content = True
        elif tag == 42:  # metadata
            values.wire_to_struct(wire, at, (at := at + size))
        elif tag == 50:  # filename
            at += size
        elif tag == 58:  # media_type
            at += size
        else:
            raise NotImplementedError
    if not (has_content):
        raise NotImplementedError


def check_message(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_message_id = has_role = has_parts = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # message_id
            at += size
            has_message_id = True
        elif tag == 18:  # context_id
            at += size
        elif tag == 26:  # task_id
            at += size
        elif tag == 32:  # role
            if size not in _ROLE:
                raise NotImplementedError
            has_role = True
        elif tag == 42:  # parts
            check_part(wire, at, (at := at + size), strict)
            has_parts = True
        elif tag == 50:  # metadata
            values.wire_to_struct(wire, at, (at := at + size))
        elif tag == 58:  # extensions
            at += size
        elif tag == 66:  # reference_task_ids
            at += size
        else:
            raise NotImplementedError
    if not (has_message_id and has_role and has_parts):
        raise NotImplementedError


def check_artifact(wire: bytes, at: int, end: int, strict: bool, in_chunk: bool = False) -> None:
    has_artifact_id = has_parts = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # artifact_id
            at += size
            has_artifact_id = True
        elif tag == 18:  # name
            at += size
        elif tag == 26:  # description
            at += size
        elif tag == 34:  # parts
            check_part(wire, at, (at := at + size), strict)
            has_parts = True
        elif tag == 42:  # metadata
            values.wire_to_struct(wire, at, (at := at + size))
        elif tag == 50:  # extensions
            at += size
        else:
            raise NotImplementedError
    if not (has_artifact_id and (has_parts or in_chunk)):
        raise NotImplementedError


def check_task_status_update_event(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_task_id = has_context_id = has_status = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # task_id
            at += size
            has_task_id = True
        elif tag == 18:  # context_id
            at += size
            has_context_id = True
        elif tag == 26:  # status
            check_task_status(wire, at, (at := at + size), strict)
            has_status = True
        elif tag == 34:  # metadata
            values.wire_to_struct(wire, at, (at := at + size))
        else:
            raise NotImplementedError
    if not (has_task_id and has_context_id and has_status):
        raise NotImplementedError


def check_task_artifact_update_event(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_task_id = has_context_id = has_artifact = False
    is_chunk, chunk_start, chunk_end = False, 0, 0
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # task_id
            at += size
            has_task_id = True
        elif tag == 18:  # context_id
            at += size
            has_context_id = True
        elif tag == 26:  # artifact
            chunk_start, chunk_end = at, (at := at + size)
            has_artifact = True
        elif tag == 32:  # append
            is_chunk = True
        elif tag == 40:  # last_chunk
            is_chunk = True
        elif tag == 50:  # metadata
            values.wire_to_struct(wire, at, (at := at + size))
        else:
            raise NotImplementedError
    if not (has_task_id and has_context_id and has_artifact):
        raise NotImplementedError
    check_artifact(wire, chunk_start, chunk_end, strict, is_chunk)


def check_authentication_info(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_scheme = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # scheme
            at += size
            has_scheme = True
        elif tag == 18:  # credentials
            at += size
        else:
            raise NotImplementedError
    if not (has_scheme):
        raise NotImplementedError


def check_agent_interface(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_url = has_protocol_binding = has_protocol_version = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # url
            at += size
            has_url = True
        elif tag == 18:  # protocol_binding
            at += size
            has_protocol_binding = True
        elif tag == 26:  # tenant
            at += size
        elif tag == 34:  # protocol_version
            at += size
            has_protocol_version = True
        else:
            raise NotImplementedError
    if not (has_url and has_protocol_binding and has_protocol_version):
        raise NotImplementedError


def check_agent_card(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_name = has_description = has_supported_interfaces = has_version = has_capabilities = has_default_input_modes = has_default_output_modes = has_skills = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # name
            at += size
            has_name = True
        elif tag == 18:  # description
            at += size
            has_description = True
        elif tag == 26:  # supported_interfaces
            check_agent_interface(wire, at, (at := at + size), strict)
            has_supported_interfaces = True
        elif tag == 34:  # provider
            check_agent_provider(wire, at, (at := at + size), strict)
        elif tag == 42:  # version
            at += size
            has_version = True
        elif tag == 50:  # documentation_url
            at += size
        elif tag == 58:  # capabilities
            check_agent_capabilities(wire, at, (at := at + size), strict)
            has_capabilities = True
        elif tag == 66:  # security_schemes
            _, start = read_entry(wire, at, (at := at + size))
            check_security_scheme(wire, start, at, strict)
        elif tag == 74:  # security_requirements
            check_security_requirement(wire, at, (at := at + size), strict)
        elif tag == 82:  # default_input_modes
            at += size
            has_default_input_modes = True
        elif tag == 90:  # default_output_modes
            at += size
            has_default_output_modes = True
        elif tag == 98:  # skills
            check_agent_skill(wire, at, (at := at + size), strict)
            has_skills = True
        elif tag == 106:  # signatures
            check_agent_card_signature(wire, at, (at := at + size), strict)
        elif tag == 114:  # icon_url
            at += size
        else:
            raise NotImplementedError
    if not (has_name and (has_description or not strict) and has_supported_interfaces and (has_version or not strict) and has_capabilities and (has_default_input_modes or not strict) and (has_default_output_modes or not strict) and (has_skills or not strict)):
        raise NotImplementedError


def check_agent_provider(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_url = has_organization = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # url
            at += size
            has_url = True
        elif tag == 18:  # organization
            at += size
            has_organization = True
        else:
            raise NotImplementedError
    if not (has_url and has_organization):
        raise NotImplementedError


def check_agent_capabilities(wire: bytes, at: int, end: int, strict: bool) -> None:
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 8:  # streaming
            pass
        elif tag == 16:  # push_notifications
            pass
        elif tag == 26:  # extensions
            check_agent_extension(wire, at, (at := at + size), strict)
        elif tag == 32:  # extended_agent_card
            pass
        else:
            raise NotImplementedError


def check_agent_extension(wire: bytes, at: int, end: int, strict: bool) -> None:
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # uri
            at += size
        elif tag == 18:  # description
            at += size
        elif tag == 24:  # required
            pass
        elif tag == 34:  # params
            values.wire_to_struct(wire, at, (at := at + size))
        else:
            raise NotImplementedError


def check_agent_skill(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_id = has_name = has_description = has_tags = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # id
            at += size
            has_id = True
        elif tag == 18:  # name
            at += size
            has_name = True
        elif tag == 26:  # description
            at += size
            has_description = True
        elif tag == 34:  # tags
            at += size
            has_tags = True
        elif tag == 42:  # examples
            at += size
        elif tag == 50:  # input_modes
            at += size
        elif tag == 58:  # output_modes
            at += size
        elif tag == 66:  # security_requirements
            check_security_requirement(wire, at, (at := at + size), strict)
        else:
            raise NotImplementedError
    if not (has_id and has_name and (has_description or not strict) and (has_tags or not strict)):
        raise NotImplementedError


def check_agent_card_signature(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_protected = has_signature = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # protected
            at += size
            has_protected = True
        elif tag == 18:  # signature
            at += size
            has_signature = True
        elif tag == 26:  # header
            values.wire_to_struct(wire, at, (at := at + size))
        else:
            raise NotImplementedError
    if not (has_protected and has_signature):
        raise NotImplementedError


def check_task_push_notification_config(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_url = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # tenant
            at += size
        elif tag == 18:  # id
            at += size
        elif tag == 26:  # task_id
            at += size
        elif tag == 34:  # url
            at += size
            has_url = True
        elif tag == 42:  # token
            at += size
        elif tag == 50:  # authentication
            check_authentication_info(wire, at, (at := at + size), strict)
        else:
            raise NotImplementedError
    if not (has_url):
        raise NotImplementedError


def check_string_list(wire: bytes, at: int, end: int, strict: bool) -> None:
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # list
            at += size
        else:
            raise NotImplementedError


def check_security_requirement(wire: bytes, at: int, end: int, strict: bool) -> None:
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # schemes
            _, start = read_entry(wire, at, (at := at + size))
            check_string_list(wire, start, at, strict)
        else:
            raise NotImplementedError


def check_security_scheme(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_scheme = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # api_key_security_scheme
            check_api_key_security_scheme(wire, at, (at := at + size), strict)
            has_scheme = True
        elif tag == 18:  # http_auth_security_scheme
            check_http_auth_security_scheme(wire, at, (at := at + size), strict)
            has_scheme = True
        elif tag == 26:  # oauth2_security_scheme
            check_oauth2_security_scheme(wire, at, (at := at + size), strict)
            has_scheme = True
        elif tag == 34:  # open_id_connect_security_scheme
            check_open_id_connect_security_scheme(wire, at, (at := at + size), strict)
            has_scheme = True
        elif tag == 42:  # mtls_security_scheme
            check_mutual_tls_security_scheme(wire, at, (at := at + size), strict)
            has_scheme = True
        else:
            raise NotImplementedError
    if not (has_scheme):
        raise NotImplementedError


def check_api_key_security_scheme(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_location = has_name = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # description
            at += size
        elif tag == 18:  # location
            at += size
            has_location = True
        elif tag == 26:  # name
            at += size
            has_name = True
        else:
            raise NotImplementedError
    if not (has_location and has_name):
        raise NotImplementedError


def check_http_auth_security_scheme(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_scheme = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # description
            at += size
        elif tag == 18:  # scheme
            at += size
            has_scheme = True
        elif tag == 26:  # bearer_format
            at += size
        else:
            raise NotImplementedError
    if not (has_scheme):
        raise NotImplementedError


def check_oauth2_security_scheme(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_flows = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # description
            at += size
        elif tag == 18:  # flows
            check_oauth_flows(wire, at, (at := at + size), strict)
            has_flows = True
        elif tag == 26:  # oauth2_metadata_url
            at += size
        else:
            raise NotImplementedError
    if not (has_flows):
        raise NotImplementedError


def check_open_id_connect_security_scheme(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_open_id_connect_url = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # description
            at += size
        elif tag == 18:  # open_id_connect_url
            at += size
            has_open_id_connect_url = True
        else:
            raise NotImplementedError
    if not (has_open_id_connect_url):
        raise NotImplementedError


def check_mutual_tls_security_scheme(wire: bytes, at: int, end: int, strict: bool) -> None:
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # description
            at += size
        else:
            raise NotImplementedError


def check_oauth_flows(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_flow = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # authorization_code
            check_authorization_code_oauth_flow(wire, at, (at := at + size), strict)
            has_flow = True
        elif tag == 18:  # client_credentials
            check_client_credentials_oauth_flow(wire, at, (at := at + size), strict)
            has_flow = True
        elif tag == 26:  # implicit
            check_implicit_oauth_flow(wire, at, (at := at + size), strict)
            has_flow = True
        elif tag == 34:  # password
            check_password_oauth_flow(wire, at, (at := at + size), strict)
            has_flow = True
        elif tag == 42:  # device_code
            check_device_code_oauth_flow(wire, at, (at := at + size), strict)
            has_flow = True
        else:
            raise NotImplementedError
    if not (has_flow):
        raise NotImplementedError


def check_authorization_code_oauth_flow(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_authorization_url = has_token_url = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # authorization_url
            at += size
            has_authorization_url = True
        elif tag == 18:  # token_url
            at += size
            has_token_url = True
        elif tag == 26:  # refresh_url
            at += size
        elif tag == 34:  # scopes
            _, start = read_entry(wire, at, (at := at + size))
        elif tag == 40:  # pkce_required
            pass
        else:
            raise NotImplementedError
    if not (has_authorization_url and has_token_url):
        raise NotImplementedError


def check_client_credentials_oauth_flow(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_token_url = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # token_url
            at += size
            has_token_url = True
        elif tag == 18:  # refresh_url
            at += size
        elif tag == 26:  # scopes
            _, start = read_entry(wire, at, (at := at + size))
        else:
            raise NotImplementedError
    if not (has_token_url):
        raise NotImplementedError


def check_implicit_oauth_flow(wire: bytes, at: int, end: int, strict: bool) -> None:
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # authorization_url
            at += size
        elif tag == 18:  # refresh_url
            at += size
        elif tag == 26:  # scopes
            _, start = read_entry(wire, at, (at := at + size))
        else:
            raise NotImplementedError


def check_password_oauth_flow(wire: bytes, at: int, end: int, strict: bool) -> None:
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # token_url
            at += size
        elif tag == 18:  # refresh_url
            at += size
        elif tag == 26:  # scopes
            _, start = read_entry(wire, at, (at := at + size))
        else:
            raise NotImplementedError


def check_device_code_oauth_flow(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_device_authorization_url = has_token_url = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # device_authorization_url
            at += size
            has_device_authorization_url = True
        elif tag == 18:  # token_url
            at += size
            has_token_url = True
        elif tag == 26:  # refresh_url
            at += size
        elif tag == 34:  # scopes
            _, start = read_entry(wire, at, (at := at + size))
        else:
            raise NotImplementedError
    if not (has_device_authorization_url and has_token_url):
        raise NotImplementedError


def check_send_message_request(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_message = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # tenant
            at += size
        elif tag == 18:  # message
            check_message(wire, at, (at := at + size), strict)
            has_message = True
        elif tag == 26:  # configuration
            check_send_message_configuration(wire, at, (at := at + size), strict)
        elif tag == 34:  # metadata
            values.wire_to_struct(wire, at, (at := at + size))
        else:
            raise NotImplementedError
    if not (has_message):
        raise NotImplementedError


def check_get_task_request(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_id = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # tenant
            at += size
        elif tag == 18:  # id
            at += size
            has_id = True
        elif tag == 24:  # history_length
            if not 0 <= size <= 2147483647:
                raise NotImplementedError
        else:
            raise NotImplementedError
    if not (has_id):
        raise NotImplementedError


def check_list_tasks_request(wire: bytes, at: int, end: int, strict: bool) -> None:
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # tenant
            at += size
        elif tag == 18:  # context_id
            at += size
        elif tag == 24:  # status
            if size not in _TASK_STATE:
                raise NotImplementedError
        elif tag == 32:  # page_size
            if not 1 <= size <= 100:
                raise NotImplementedError
        elif tag == 42:  # page_token
            at += size
        elif tag == 48:  # history_length
            if not 0 <= size <= 2147483647:
                raise NotImplementedError
        elif tag == 58:  # status_timestamp_after
            timestamps.wire_to_text(wire[at : (at := at + size)], True)
        elif tag == 64:  # include_artifacts
            pass
        else:
            raise NotImplementedError


def check_list_tasks_response(wire: bytes, at: int, end: int, strict: bool) -> None:
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # tasks
            check_task(wire, at, (at := at + size), strict)
        elif tag == 18:  # next_page_token
            at += size
        elif tag == 24:  # page_size
            pass
        elif tag == 32:  # total_size
            pass
        else:
            raise NotImplementedError


def check_cancel_task_request(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_id = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # tenant
            at += size
        elif tag == 18:  # id
            at += size
            has_id = True
        elif tag == 26:  # metadata
            values.wire_to_struct(wire, at, (at := at + size))
        else:
            raise NotImplementedError
    if not (has_id):
        raise NotImplementedError


def check_get_task_push_notification_config_request(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_task_id = has_id = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # tenant
            at += size
        elif tag == 18:  # task_id
            at += size
            has_task_id = True
        elif tag == 26:  # id
            at += size
            has_id = True
        else:
            raise NotImplementedError
    if not (has_task_id and has_id):
        raise NotImplementedError


def check_delete_task_push_notification_config_request(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_task_id = has_id = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # tenant
            at += size
        elif tag == 18:  # task_id
            at += size
            has_task_id = True
        elif tag == 26:  # id
            at += size
            has_id = True
        else:
            raise NotImplementedError
    if not (has_task_id and has_id):
        raise NotImplementedError


def check_subscribe_to_task_request(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_id = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # tenant
            at += size
        elif tag == 18:  # id
            at += size
            has_id = True
        else:
            raise NotImplementedError
    if not (has_id):
        raise NotImplementedError


def check_list_task_push_notification_configs_request(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_task_id = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 34:  # tenant
            at += size
        elif tag == 10:  # task_id
            at += size
            has_task_id = True
        elif tag == 16:  # page_size
            pass
        elif tag == 26:  # page_token
            at += size
        else:
            raise NotImplementedError
    if not (has_task_id):
        raise NotImplementedError


def check_get_extended_agent_card_request(wire: bytes, at: int, end: int, strict: bool) -> None:
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # tenant
            at += size
        else:
            raise NotImplementedError


def check_send_message_response(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_payload = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # task
            check_task(wire, at, (at := at + size), strict)
            has_payload = True
        elif tag == 18:  # message
            check_message(wire, at, (at := at + size), strict)
            has_payload = True
        else:
            raise NotImplementedError
    if not (has_payload):
        raise NotImplementedError


def check_stream_response(wire: bytes, at: int, end: int, strict: bool) -> None:
    has_payload = False
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # task
            check_task(wire, at, (at := at + size), strict)
            has_payload = True
        elif tag == 18:  # message
            check_message(wire, at, (at := at + size), strict)
            has_payload = True
        elif tag == 26:  # status_update
            check_task_status_update_event(wire, at, (at := at + size), strict)
            has_payload = True
        elif tag == 34:  # artifact_update
            check_task_artifact_update_event(wire, at, (at := at + size), strict)
            has_payload = True
        else:
            raise NotImplementedError
    if not (has_payload):
        raise NotImplementedError


def check_list_task_push_notification_configs_response(wire: bytes, at: int, end: int, strict: bool) -> None:
    while at < end:
        tag = wire[at]
        size = wire[at + 1]
        at += 2
        if size > 127:
            size, at = read_long_varint(wire, at - 1)
        if tag == 10:  # configs
            check_task_push_notification_config(wire, at, (at := at + size), strict)
        elif tag == 18:  # next_page_token
            at += size
        else:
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

"""A name that is listed here is a promise."""

import re
from importlib import import_module

import pytest

import a2a_wire_pb
from support.processes import python
from support.protos import V1_SCHEMA

V1_TYPES = re.findall(r"^(?:message|enum) (\w+)", V1_SCHEMA, re.M)
ADDED_TYPES = set(a2a_wire_pb.__all__) - set(V1_TYPES)  # which `a2a_wire` may list, and need not
FRAMING = """
    CONTENT_TYPE read_request read_response read_result read_stream read_stream_async
    write_error write_event write_request write_response
"""
NAMES = {
    "a2a_wire": """
        ArtifactRef DecodeError EncodeError Problem TaskAssembler agent_message artifact_chunks
        artifact_refs check convert data_of data_part file_part from_binary from_dict from_json
        is_accepted is_interrupted is_terminal json_schema metadata_of new_artifact new_status
        payload_of raw_of raw_part read_jsonl reply save_part text_of text_part timestamp_of
        to_binary to_dict to_json url_of url_part user_message write_jsonl
        NoAnswerError answer_of extension_of new_card redacted set_extension unknown_of
        BigInts Event JsonText PathOrFile Payload Piece ReadOptions Timespec
    """
    + " ".join(V1_TYPES),
    "a2a_wire.bindings": """
        OPERATIONS Binding CutStreamError Operation Request RequestId StreamReader Version
        as_stream_response errors grpc headers jsonrpc operations rest
    """,
    "a2a_wire.bindings.errors": """
        ContentTypeNotSupportedError ExtendedAgentCardNotConfiguredError InternalError
        ExtensionSupportRequiredError InvalidAgentResponseError InvalidParamsError JSONParseError
        InvalidRequestError MethodNotFoundError ProtocolError PushNotificationNotSupportedError
        TaskNotCancelableError TaskNotFoundError UnsupportedOperationError VersionNotSupportedError
    """,
    "a2a_wire.bindings.grpc": """
        GrpcStatus read_error read_request read_response write_error write_response
    """,
    "a2a_wire.bindings.headers": """
        EXTENSIONS VERSION HeaderMap Headers dialect_of major_minor read_extensions read_version
        require_version write EXACT SUBSCRIPTIONS
    """,
    "a2a_wire.bindings.jsonrpc": FRAMING,
    "a2a_wire.bindings.rest": f"HttpRequest {FRAMING}",
    "a2a_wire.cards": """
        Reading SignatureError canonical from_json read sign to_json usable_interfaces verify
    """,
    "a2a_wire.client": """
        AsyncClient CallOptions Client ClientOptions Connecting Credentials GrpcChannel HttpClient
        IncompleteStreamError ListOptions RawOptions ResponseInfo SendOptions TaskTimeoutError
        Timeout TransportError UntrustedHostError credentials_for
    """,
    "a2a_wire.pydantic": "Options ProtoJSON with_options",
    "a2a_wire.push": "PushError is_allowed receive send send_async",
    "a2a_wire.server": "AgentFunction App Call Gateway Handler Output TaskOptions task_events",
    "a2a_wire.v03": "check from_dict from_json read_stream to_dict to_json",
}


@pytest.mark.parametrize("name", NAMES)
def test_public_names(name):
    module = import_module(name)
    assert set(module.__all__) - ADDED_TYPES == set(NAMES[name].split()) - ADDED_TYPES
    assert all(hasattr(module, public) for public in module.__all__)


def test_importing_loads_no_extra():
    code = "import sys, a2a_wire.bindings, a2a_wire.cards, a2a_wire.client; print(*sys.modules)"
    assert not {"httpx", "grpc", "pydantic", "jwt", "rfc8785", "tqdm"} & set(python(code).split())


def test_a_missing_extra_is_named():
    code = """
import sys; sys.modules["httpx"] = None
from a2a_wire.client import Client
try: Client("http://127.0.0.1")
except ImportError as error: print(error)
"""
    assert "a2a-wire[client]" in python(code)

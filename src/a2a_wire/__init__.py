"""Typed A2A messages, a ProtoJSON codec that never misreads, and helpers for their content."""

# ruff: noqa: F403, F405
from a2a_wire_pb import *

from . import _pickling
from ._codec.protojson.codec import (
    Timespec,
    check,
    convert,
    from_binary,
    from_dict,
    from_json,
    to_binary,
    to_dict,
    to_json,
    unknown_of,
)
from ._codec.protojson.json_schema import json_schema
from ._codec.protojson.problems import DecodeError, EncodeError, Problem
from ._codec.protojson.syntax import JsonText
from ._codec.schema.options import BigInts, ReadOptions
from ._messages import additions as _additions
from ._messages.content.events import (
    Event,
    Payload,
    is_interrupted,
    is_terminal,
    payload_of,
    timestamp_of,
)
from ._messages.content.messages import (
    ArtifactRef,
    agent_message,
    artifact_refs,
    new_artifact,
    new_status,
    reply,
    set_extension,
    user_message,
)
from ._messages.content.parts import (
    data_part,
    file_part,
    is_accepted,
    raw_part,
    text_part,
    url_part,
)
from ._messages.content.reading import (
    NoAnswerError,
    answer_of,
    data_of,
    extension_of,
    metadata_of,
    raw_of,
    text_of,
    url_of,
)
from ._messages.files.jsonl import read_jsonl, write_jsonl
from ._messages.files.opening import PathOrFile
from ._messages.files.saving import save_part
from ._messages.new_card import new_card
from ._messages.redaction import redacted
from ._messages.tasks.assembler import TaskAssembler
from ._messages.tasks.chunks import Piece, artifact_chunks

# The generated classes are spelt out too, because type checkers only read a literal list.
__all__ = [
    "APIKeySecurityScheme",
    "AgentCapabilities",
    "AgentCard",
    "AgentCardSignature",
    "AgentExtension",
    "AgentInterface",
    "AgentProvider",
    "AgentSkill",
    "Artifact",
    "ArtifactRef",
    "AuthenticationInfo",
    "AuthorizationCodeOAuthFlow",
    "BigInts",
    "CancelTaskRequest",
    "ClientCredentialsOAuthFlow",
    "DecodeError",
    "DeleteTaskPushNotificationConfigRequest",
    "DeviceCodeOAuthFlow",
    "EncodeError",
    "Event",
    "GetExtendedAgentCardRequest",
    "GetTaskPushNotificationConfigRequest",
    "GetTaskRequest",
    "HTTPAuthSecurityScheme",
    "ImplicitOAuthFlow",
    "JsonText",
    "ListTaskPushNotificationConfigsRequest",
    "ListTaskPushNotificationConfigsResponse",
    "ListTasksRequest",
    "ListTasksResponse",
    "Message",
    "MutualTlsSecurityScheme",
    "NoAnswerError",
    "OAuth2SecurityScheme",
    "OAuthFlows",
    "OpenIdConnectSecurityScheme",
    "Part",
    "PasswordOAuthFlow",
    "PathOrFile",
    "Payload",
    "Piece",
    "Problem",
    "ReadOptions",
    "Role",
    "SecurityRequirement",
    "SecurityScheme",
    "SendMessageConfiguration",
    "SendMessageRequest",
    "SendMessageResponse",
    "StreamResponse",
    "StringList",
    "SubscribeToTaskRequest",
    "Task",
    "TaskArtifactUpdateEvent",
    "TaskAssembler",
    "TaskPushNotificationConfig",
    "TaskState",
    "TaskStatus",
    "TaskStatusUpdateEvent",
    "Timespec",
    "agent_message",
    "answer_of",
    "artifact_chunks",
    "artifact_refs",
    "check",
    "convert",
    "data_of",
    "data_part",
    "extension_of",
    "file_part",
    "from_binary",
    "from_dict",
    "from_json",
    "is_accepted",
    "is_interrupted",
    "is_terminal",
    "json_schema",
    "metadata_of",
    "new_artifact",
    "new_card",
    "new_status",
    "payload_of",
    "raw_of",
    "raw_part",
    "read_jsonl",
    "redacted",
    "reply",
    "save_part",
    "set_extension",
    "text_of",
    "text_part",
    "timestamp_of",
    "to_binary",
    "to_dict",
    "to_json",
    "unknown_of",
    "url_of",
    "url_part",
    "user_message",
    "write_jsonl",
]

_additions.install()
_pickling.use_public_names(globals())

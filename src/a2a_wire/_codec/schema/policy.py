"""The A2A rules that a descriptor cannot express, by message and field name, and the limits.

`shapes.py` folds these into one table for each message. Nothing else states a rule.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

PACKAGE = "lf.a2a.v1"
# The official SDK registers PACKAGE in protobuf's one pool, so our classes put this before it.
OWN_PREFIX = "a2a_wire."

MAX_BYTES = 64 * 2**20
MAX_DATA_DEPTH = 30  # an object takes three binary levels, and protobuf stops reading at 100
MAX_MESSAGE_DEPTH = 64  # only a schema with a recursive message can nest this far
LEVELS_OF_AN_ANY = 8  # each holds a copy of all that is inside it, so few may nest
MAX_NESTING = 200  # of any JSON, be it ignored; this is jiter's own limit
# A value costs far more time and memory than its two bytes of text, so values have their own limit.
BYTES_PER_VALUE = 16
LEAST_VALUE_LIMIT = 2**20  # so that a small `max_bytes` still lets dense data through

# The states of A2A v1.0. For any others, the generator reads the schema's comments, and
# `_messages/content/events.py` has the complete sets.
TERMINAL_STATES = (
    "TASK_STATE_COMPLETED",
    "TASK_STATE_FAILED",
    "TASK_STATE_CANCELED",
    "TASK_STATE_REJECTED",
)
INTERRUPTED_STATES = ("TASK_STATE_INPUT_REQUIRED", "TASK_STATE_AUTH_REQUIRED")
ACTIVE_STATES = ("TASK_STATE_UNSPECIFIED", "TASK_STATE_SUBMITTED", "TASK_STATE_WORKING")

# An enum's zero with such a name means "not set". Any other, such as a user's RED, is an answer.
NO_ANSWER_ENDINGS = ("UNSPECIFIED", "UNKNOWN")

# REQUIRED fields that are valid when empty: a page may hold nothing (3.1.4), a flow no scopes.
MAY_BE_EMPTY = {
    "ListTasksResponse": {"tasks", "next_page_token", "page_size", "total_size"},
    "AuthorizationCodeOAuthFlow": {"scopes"},
    "ClientCredentialsOAuthFlow": {"scopes"},
    "DeviceCodeOAuthFlow": {"scopes"},
}

# Section 5.7 forbids these to be empty, and section 8.4.1 signs a card in which they are.
WARN_IF_EMPTY = {
    "AgentCard": {
        "description",
        "version",
        "skills",
        "default_input_modes",
        "default_output_modes",
    },
    "AgentSkill": {"description", "tags"},
}

# v0.3's state "unknown" becomes a status with no state. Beside an unknown key, which may be the
# field misspelt, its absence is still an error.
MAY_BE_MISSING = ("TaskStatus", "state")

_INT32_MAX = 2**31 - 1
BOUNDS = {
    ("ListTasksRequest", "page_size"): (1, 100),
    ("ListTasksRequest", "history_length"): (0, _INT32_MAX),
    ("GetTaskRequest", "history_length"): (0, _INT32_MAX),
    ("SendMessageConfiguration", "history_length"): (0, _INT32_MAX),
}

# Servers store what clients sent, and one bad message must not make a page of tasks unreadable.
LENIENT_FIELD = ("Task", "history")

# The oneofs that need a member. Any other, such as a user's or a new one upstream, may be unset.
NEEDED_ONEOFS = {
    "Part": "content",
    "SendMessageResponse": "payload",
    "StreamResponse": "payload",
    "OAuthFlows": "flow",
    "SecurityScheme": "scheme",
}
# A scheme of a newer kind leaves this oneof empty, and the rest of the card is still of use.
OPEN_ONEOF = ("SecurityScheme", "scheme")

# An artifact needs no parts in an event that has one of these flags.
CHUNK_FIELD = ("TaskArtifactUpdateEvent", "artifact")
CHUNK_FLAGS = ("append", "last_chunk")
EMPTY_IN_CHUNK = ("Artifact", "parts")

# If unknown keys were all that these held, dropping them would turn "needs X" into "needs nothing".
NEVER_ONLY_UNKNOWN = {"SecurityRequirement", "StringList"}

CARD_MESSAGES = {"AgentCard", "AgentSkill", "SecurityScheme", *NEVER_ONLY_UNKNOWN}

# An envelope's `id` would pass for a task's, so a whole envelope is never read as a message.
ENVELOPE_KEY = "jsonrpc"
ENVELOPE_CONTENTS = ("method", "result", "error")

V03_ENUMS = {
    "Role": {"user": "ROLE_USER", "agent": "ROLE_AGENT"},
    "TaskState": {
        "unknown": "TASK_STATE_UNSPECIFIED",
        "submitted": "TASK_STATE_SUBMITTED",
        "working": "TASK_STATE_WORKING",
        "completed": "TASK_STATE_COMPLETED",
        "failed": "TASK_STATE_FAILED",
        "canceled": "TASK_STATE_CANCELED",
        "input-required": "TASK_STATE_INPUT_REQUIRED",
        "rejected": "TASK_STATE_REJECTED",
        "auth-required": "TASK_STATE_AUTH_REQUIRED",
    },
}
V03_PROTO_ENUM = "TASK_STATE_CANCELLED"
# The fields of a v0.3 card that `supportedInterfaces` has replaced.
V03_INTERFACE_KEYS = ("url", "preferredTransport", "protocolVersion", "additionalInterfaces")


class V03Key(NamedTuple):
    """A key of the old dialect, and the v1.0 fields that took its place."""

    counterparts: tuple[str, ...] = ()  # dotted field names; none means any field of the message
    # Whether a value says no more than v1.0's default does.
    is_harmless: Callable[[Any], bool] = lambda value: False


def _asks_for_nothing(authentication: Any) -> bool:
    """The plain ways in which a card from before v0.2 says so. `cards.from_json` knows more."""
    named = authentication
    if isinstance(named, dict):
        if named.get("required") is False:
            return True
        if not named.get("required"):
            named = named.get("schemes", named.get("type", named))
    names = named if isinstance(named, list) else [named]
    return all(isinstance(name, str) and name.lower() == "none" for name in names)


# By message. Each key also counts in snake_case, as Python peers often send it.
V03_KEYS: Mapping[str, Mapping[str, V03Key]] = {
    "Part": {"file": V03Key(("raw", "url"))},
    "Message": {"content": V03Key(("parts",))},
    "StreamResponse": {"kind": V03Key()},
    "SendMessageResponse": {"kind": V03Key()},
    "SendMessageConfiguration": {
        "blocking": V03Key(("return_immediately",), lambda flag: flag is True),
        "pushNotificationConfig": V03Key(("task_push_notification_config",)),
    },
    "TaskPushNotificationConfig": {"pushNotificationConfig": V03Key(("url",))},
    "AuthenticationInfo": {"schemes": V03Key(("scheme",))},
    "AgentCard": {
        "url": V03Key(("supported_interfaces",)),
        "supportsAuthenticatedExtendedCard": V03Key(
            ("capabilities.extended_agent_card",), lambda flag: flag is False
        ),
        "security": V03Key(("security_requirements",)),
        "authentication": V03Key(("security_requirements",), _asks_for_nothing),
    },
    "AgentSkill": {"security": V03Key(("security_requirements",))},
    "SecurityScheme": {"type": V03Key(), "scheme": V03Key()},
}


def value_limit(max_bytes: int) -> int:
    return max(LEAST_VALUE_LIMIT, int(min(max_bytes, 2**60)) // BYTES_PER_VALUE)


def value_surcharge(max_bytes: int) -> int:
    """How much more each member counts, and each object or array that is not empty.

    Protobuf gives them several times the memory of a list's number. Whoever lowers `max_bytes`
    wants to bound memory, and this does so without refusing long lists.
    """
    return 1 if max_bytes < MAX_BYTES else 0


def is_v03_proto_dialect(key: str, value: Any) -> bool:
    """Whether a v0.3 key is spelt as over REST and gRPC, rather than as over JSON-RPC."""
    return key == "content" or (
        key == "file"
        and isinstance(value, dict)
        and bool({"fileWithBytes", "fileWithUri"} & {*value})
    )


def named_fields() -> Iterator[tuple[str, str]]:
    """Each message, with each of its fields or oneofs, that these tables name."""
    for table in (MAY_BE_EMPTY, WARN_IF_EMPTY):
        yield from ((message, name) for message, names in table.items() for name in sorted(names))
    yield from (*BOUNDS, *NEEDED_ONEOFS.items())
    yield from (MAY_BE_MISSING, LENIENT_FIELD, OPEN_ONEOF, CHUNK_FIELD, EMPTY_IN_CHUNK)
    yield from ((CHUNK_FIELD[0], flag) for flag in CHUNK_FLAGS)
    for message, keys in V03_KEYS.items():
        for rule in keys.values():
            yield from ((message, path.partition(".")[0]) for path in rule.counterparts)

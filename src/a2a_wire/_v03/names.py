"""What v0.3 calls things."""

from a2a_wire_pb import TaskState

from .._messages.content.events import TERMINAL_OR_INTERRUPTED

METHODS = {
    "SendMessage": "message/send",
    "SendStreamingMessage": "message/stream",
    "GetTask": "tasks/get",
    "CancelTask": "tasks/cancel",
    "SubscribeToTask": "tasks/resubscribe",
    "CreateTaskPushNotificationConfig": "tasks/pushNotificationConfig/set",
    "GetTaskPushNotificationConfig": "tasks/pushNotificationConfig/get",
    "ListTaskPushNotificationConfigs": "tasks/pushNotificationConfig/list",
    "DeleteTaskPushNotificationConfig": "tasks/pushNotificationConfig/delete",
    "GetExtendedAgentCard": "agent/getAuthenticatedExtendedCard",
}
# From an event's `kind` to its key in a v1.0 response.
PAYLOAD_KEYS = {
    "task": "task",
    "message": "message",
    "status-update": "statusUpdate",
    "artifact-update": "artifactUpdate",
}
EXTENSIONS_HEADER = "X-A2A-Extensions"

# From v0.3's name to v1.0's.
FILE_KEYS = {"bytes": "raw", "uri": "url", "mimeType": "mediaType", "name": "filename"}
# v1.0 has no `file` object, so a key that is unknown there stands in the part, behind this prefix.
UNKNOWN_IN_FILE = "file."

# The states, by their v1.0 names, that say what v0.3's `final: true` does.
FINAL_STATES = {TaskState.Name(state) for state in TERMINAL_OR_INTERRUPTED}

# v0.3's data is always an object. The official SDKs wrap any other value, and set this in metadata.
WRAPPED_DATA = "data_part_compat"

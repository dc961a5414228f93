"""The states and request fields that a schema adds to A2A v1.0, and how the library treats them."""

import re

from .._codec.schema import policy
from . import comments, renaming
from .renaming import Files

# A sentence that says only this, as ours ("Terminal: ...") and upstream's ("This is a terminal
# state.") do. The word alone is not enough: "It becomes terminal after a day" says something else.
_KIND_OF_STATE = re.compile(
    r"(?:^|\. )(?:this is )?(?:an? )?(terminal|interrupted)(?: state)?(?=[.:]|$)"
)

# The fields that the server knows, in each message that tells it what to do. `Message` is left out,
# since that is content for the agent, and reaches it whole.
_KNOWN_REQUEST_FIELDS = {
    "SendMessageRequest": "tenant message configuration metadata",
    "SendMessageConfiguration": """accepted_output_modes task_push_notification_config
        history_length return_immediately""",
    "GetTaskRequest": "tenant id history_length",
    "ListTasksRequest": """tenant context_id status page_size page_token history_length
        status_timestamp_after include_artifacts""",
    "CancelTaskRequest": "tenant id metadata",
    "SubscribeToTaskRequest": "tenant id",
    "TaskPushNotificationConfig": "tenant id task_id url token authentication",
    "AuthenticationInfo": "scheme credentials",
    "GetTaskPushNotificationConfigRequest": "tenant task_id id",
    "ListTaskPushNotificationConfigsRequest": "tenant task_id page_size page_token",
    "DeleteTaskPushNotificationConfigRequest": "tenant task_id id",
    "GetExtendedAgentCardRequest": "tenant",
}


def new_states(schema: Files) -> dict[str, str]:
    """For each state that v1.0 lacks, "terminal" or "interrupted" if its comment says so, or ""."""
    known = {*policy.TERMINAL_STATES, *policy.INTERRUPTED_STATES, *policy.ACTIVE_STATES}
    states = {}
    for file in (file for file in schema if file.package == policy.PACKAGE):
        for name, comment in comments.comments_in(file).items():
            enum, _, state = name.partition(".")
            if enum == "TaskState" and state and state not in known:
                kinds = set(_KIND_OF_STATE.findall(" ".join(comment.lower().split())))
                states[state] = kinds.pop() if len(kinds) == 1 else ""
    return states


def report(schema: Files) -> list[str]:
    """Lines that tell whoever generates the schema how the library will treat its additions."""
    lines = [
        f"{state} is a new state: it counts as {kind}, as its comment says"
        if kind
        else f"warning: {state} is a new state: it counts as still working; if that is wrong, "
        'start its comment with "Terminal:" or "Interrupted:"'
        for state, kind in new_states(schema).items()
    ]
    for file in (file for file in schema if file.package == policy.PACKAGE):
        for name, field in renaming.definitions(file, "field"):
            known = _KNOWN_REQUEST_FIELDS.get(name.rpartition(".")[0])
            if known and field.name not in known.split():
                lines.append(f"warning: {name} is new, and the built-in server does not act on it")
    return lines

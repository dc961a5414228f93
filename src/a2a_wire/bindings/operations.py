"""Each operation as a constant, from which a type checker learns its request and its response."""

from google.protobuf.empty_pb2 import Empty

import a2a_wire_pb as pb

from ._operations import OPERATIONS, Operation

__all__ = [
    "CANCEL_TASK",
    "CREATE_PUSH_CONFIG",
    "DELETE_PUSH_CONFIG",
    "GET_EXTENDED_CARD",
    "GET_PUSH_CONFIG",
    "GET_TASK",
    "LIST_PUSH_CONFIGS",
    "LIST_TASKS",
    "SEND_MESSAGE",
    "SEND_STREAMING_MESSAGE",
    "SUBSCRIBE_TO_TASK",
]

SEND_MESSAGE: Operation[pb.SendMessageRequest, pb.SendMessageResponse] = OPERATIONS["SendMessage"]
SEND_STREAMING_MESSAGE: Operation[pb.SendMessageRequest, pb.StreamResponse] = OPERATIONS[
    "SendStreamingMessage"
]
GET_TASK: Operation[pb.GetTaskRequest, pb.Task] = OPERATIONS["GetTask"]
LIST_TASKS: Operation[pb.ListTasksRequest, pb.ListTasksResponse] = OPERATIONS["ListTasks"]
CANCEL_TASK: Operation[pb.CancelTaskRequest, pb.Task] = OPERATIONS["CancelTask"]
SUBSCRIBE_TO_TASK: Operation[pb.SubscribeToTaskRequest, pb.StreamResponse] = OPERATIONS[
    "SubscribeToTask"
]
CREATE_PUSH_CONFIG: Operation[pb.TaskPushNotificationConfig, pb.TaskPushNotificationConfig] = (
    OPERATIONS["CreateTaskPushNotificationConfig"]
)
GET_PUSH_CONFIG: Operation[
    pb.GetTaskPushNotificationConfigRequest, pb.TaskPushNotificationConfig
] = OPERATIONS["GetTaskPushNotificationConfig"]
LIST_PUSH_CONFIGS: Operation[
    pb.ListTaskPushNotificationConfigsRequest, pb.ListTaskPushNotificationConfigsResponse
] = OPERATIONS["ListTaskPushNotificationConfigs"]
DELETE_PUSH_CONFIG: Operation[pb.DeleteTaskPushNotificationConfigRequest, Empty] = OPERATIONS[
    "DeleteTaskPushNotificationConfig"
]
GET_EXTENDED_CARD: Operation[pb.GetExtendedAgentCardRequest, pb.AgentCard] = OPERATIONS[
    "GetExtendedAgentCard"
]

"""Serving an agent or a gateway. It needs no extra, but for gRPC and for the gateway's client."""

from ._app import App
from ._call import Call
from ._functions.handler import TaskOptions
from ._functions.outputs import AgentFunction, Output
from ._functions.task_events import task_events
from ._gateway.handler import Gateway
from ._handler import Handler

__all__ = [
    "AgentFunction",
    "App",
    "Call",
    "Gateway",
    "Handler",
    "Output",
    "TaskOptions",
    "task_events",
]

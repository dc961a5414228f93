"""Each call's DEBUG line and OpenTelemetry span, for the client and the server alike.

Neither holds content, headers or an exception's text. Tracing is on once the program has set a
tracer provider. A program that has done so has imported OpenTelemetry, so this module only looks
for it among the loaded ones, and any other program pays for no import.
"""

import logging
import sys
import time
from collections.abc import Mapping
from contextvars import ContextVar, Token
from typing import Any
from urllib.parse import urlsplit

from a2a_wire_pb import (
    CancelTaskRequest,
    GetTaskRequest,
    Message,
    SendMessageRequest,
    SendMessageResponse,
    StreamResponse,
    SubscribeToTaskRequest,
    Task,
    TaskState,
    TaskStatusUpdateEvent,
)

from ._codec.protojson.problems import quote
from ._messages.content.events import TERMINAL_OR_INTERRUPTED

_client_log = logging.getLogger("a2a_wire")
_server_log = logging.getLogger("a2a_wire.server")

_STATE_NAMES = {number: name for name, number in TaskState.items()}
_FAILURES = {TaskState.TASK_STATE_FAILED, TaskState.TASK_STATE_REJECTED}
_MAX_ID_LENGTH = 200  # the other side chooses it
_served_call: ContextVar["CallRecord | None"] = ContextVar("served_call", default=None)


class CallRecord:
    """Records one call for the length of a `with`. Pass each response or event to `saw`."""

    def __init__(
        self, log: logging.Logger, operation: str, request: Any, binding: str, version: str
    ) -> None:
        self.trace_headers: dict[str, str] = {}
        """What a client adds to its request's headers or metadata, to carry the trace on."""
        self._log = log
        self._operation, self._is_send = operation, isinstance(request, SendMessageRequest)
        self._binding, self._version, self._url = binding, version, ""
        self._is_logged = log.isEnabledFor(logging.DEBUG)
        self._span: Any = None
        self._scope: Any = None  # while it is open, the span is the current one
        self._token: Token[CallRecord | None] | None = None  # of `_served_call`
        self._task_id = task_named_by(request)
        self._state: TaskState.ValueType | None = None
        self._has_result = self._has_message = False
        self._start = time.perf_counter()

    def saw(self, result: Any) -> None:
        if self._has_result and not (self._is_logged or self._span):
            return  # an error's log line needs only the task's id, which the first result gave
        self._has_result = True
        if isinstance(result, (StreamResponse, SendMessageResponse)):
            result = getattr(result, result.WhichOneof("payload") or "", None)
        if isinstance(result, Message):
            self._has_message = True
        elif isinstance(result, (Task, TaskStatusUpdateEvent)):
            self._task_id = result.id if isinstance(result, Task) else result.task_id
            if result.HasField("status"):
                self._state = result.status.state

    def __enter__(self) -> "CallRecord":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._is_logged:
            place = f"{self._binding} {self._version}{self._url and f' at {self._url}'}"
            milliseconds = (time.perf_counter() - self._start) * 1000
            outcome = f"{self._outcome(error)} in {milliseconds:.1f} ms{self._for_task()}"
            self._log.debug("%s over %s: %s", self._operation, place, outcome)
        if self._span:
            self._end_span(error)
        if self._token:
            _served_call.reset(self._token)

    def _for_task(self) -> str:
        return f" for task {quote(self._task_id)}" if self._task_id else ""

    def _outcome(self, error: BaseException | None) -> str:
        if isinstance(error, Exception):
            return type(error).__name__
        if error is not None and self._state not in TERMINAL_OR_INTERRUPTED:
            return "abandoned"  # cancelled, or closed early
        if self._state is not None:
            return _STATE_NAMES.get(self._state, "unknown").removeprefix("TASK_STATE_").lower()
        return "message" if self._has_message else "ok"

    def _start_span(self, trace: Any, kind: Any, parent: Any) -> None:
        attributes = {
            "rpc.system": "a2a",
            "rpc.method": self._operation,
            "a2a.binding": self._binding,
            "a2a.version": self._version,
        }
        tracer = trace.get_tracer("a2a_wire")
        self._span = tracer.start_span(self._operation, parent, kind, attributes)

    def _end_span(self, error: BaseException | None) -> None:
        from opentelemetry.trace import StatusCode

        span, outcome = self._span, self._outcome(error)
        span.set_attribute("a2a.outcome", outcome)
        if self._task_id:
            span.set_attribute("a2a.task.id", self._task_id[:_MAX_ID_LENGTH])
        # To fetch a task that failed earlier is no failure of this call.
        has_failed = self._state in _FAILURES and self._is_send
        if has_failed or isinstance(error, Exception):
            span.set_attribute("error.type", outcome)
            span.set_status(StatusCode.ERROR)
        if self._scope:
            self._scope.__exit__(None, None, None)  # given the error, it would record its text
        span.end()


def client_call(operation: str, request: Any, binding: str, version: str, url: str) -> CallRecord:
    """The record of a call to `url`, which holds no secret.

    Its span never becomes the current one, since the caller's code runs between a stream's events.
    """
    record = CallRecord(_client_log, operation, request, binding, version)
    record._url = url
    if trace := _tracing():
        from opentelemetry import context, propagate

        record._start_span(trace, trace.SpanKind.CLIENT, None)
        record._span.set_attribute("server.address", urlsplit(url).hostname or "")
        # Baggage may hold anything, and the agent may be a stranger's, so only the span travels.
        only_span = trace.set_span_in_context(record._span, context.Context())
        propagate.inject(record.trace_headers, only_span)
    return record


def server_call(operation: str, call: Any) -> CallRecord:
    """The record of a server's `Call`. Its span is the current one until the `with` ends."""
    record = CallRecord(_server_log, operation, call.request, call.binding, call.version)
    record._token = _served_call.set(record)
    if trace := _tracing():
        record._start_span(trace, trace.SpanKind.SERVER, _parent_in(call.headers, trace))
        record._scope = trace.use_span(record._span)
        record._scope.__enter__()
    return record


def for_current_task() -> str:
    """Words for a server's log line, such as ` for task "t1"`, or "" if the call has no task."""
    record = _served_call.get()
    return record._for_task() if record else ""


def task_named_by(request: Any) -> str:
    """The id of the task that a request is about, or ""."""
    if isinstance(request, SendMessageRequest):
        return request.message.task_id
    if isinstance(request, (GetTaskRequest, CancelTaskRequest, SubscribeToTaskRequest)):
        return request.id
    return getattr(request, "task_id", "")


def _tracing() -> Any:
    """The module `opentelemetry.trace`, if the program has set a tracer provider."""
    trace = sys.modules.get("opentelemetry.trace")
    get_provider = getattr(trace, "get_tracer_provider", None)  # a thread may still be importing it
    if trace is None or get_provider is None:
        return None
    is_off = isinstance(get_provider(), (trace.ProxyTracerProvider, trace.NoOpTracerProvider))
    return None if is_off else trace


def _parent_in(headers: Mapping[str, str], trace: Any) -> Any:
    """The caller's span. With None, a span's parent is the current one, such as a middleware's."""
    from opentelemetry import propagate

    sent = propagate.extract(headers)
    return sent if trace.get_current_span(sent).get_span_context().is_valid else None

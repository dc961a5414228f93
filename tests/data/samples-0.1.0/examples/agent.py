"""A small Starlette agent on both JSON bindings. It echoes, and asks back if told to "ask".

Run: python examples/agent.py [PORT]
"""

import sys
from collections.abc import Iterator

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request as HttpRequest
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

import a2a_wire as a2a
from a2a_wire import TaskState
from a2a_wire.bindings import OPERATIONS, Request, errors, headers, jsonrpc, rest

MAX_BYTES = 16 * 2**20
tasks: dict[str, a2a.TaskAssembler] = {}  # a real agent has a database here


def find(task_id: str) -> a2a.Task:
    if task_id not in tasks:
        raise errors.TaskNotFoundError
    return tasks[task_id].task


def work(message: a2a.Message) -> Iterator:
    """The agent itself: the events that follow from one message."""
    if not message.task_id:
        new_id = f"task-{len(tasks) + 1}"
        task = a2a.Task(id=new_id, context_id=message.context_id or f"context-of-{new_id}")
    elif a2a.is_terminal(task := find(message.task_id)):
        raise errors.UnsupportedOperationError("The task has ended")
    elif message.context_id not in ("", task.context_id):
        raise errors.InvalidParamsError("The task belongs to another context")
    task.status.CopyFrom(a2a.new_status(TaskState.TASK_STATE_WORKING))
    task.history.append(message)
    yield task

    ids = {"task_id": task.id, "context_id": task.context_id}
    text = a2a.text_of(message)
    if text == "ask":
        for colour in ("red", "blue"):
            yield from a2a.artifact_chunks(f"A {colour} boat", artifact_id=colour, **ids)
        status = a2a.new_status(TaskState.TASK_STATE_INPUT_REQUIRED, "Which boat?")
    elif refs := a2a.artifact_refs(message):
        status = a2a.new_status(TaskState.TASK_STATE_COMPLETED, f"You chose {refs[0].artifact_id}")
    else:
        yield from a2a.artifact_chunks(text, name="echo", chunk_size=16, **ids)
        if others := [part for part in message.parts if not part.HasField("text")]:
            yield a2a.TaskArtifactUpdateEvent(artifact=a2a.new_artifact(*others), **ids)
        status = a2a.new_status(TaskState.TASK_STATE_COMPLETED)
    yield a2a.TaskStatusUpdateEvent(status=status, **ids)


def handle(request: Request):
    """An operation's result; for a streaming operation, its events."""
    match request.params:
        case a2a.SendMessageRequest(message=message):
            task, *updates = events = list(work(message))
            tasks[task.id] = a2a.TaskAssembler(task)
            for update in updates:
                tasks[task.id].apply(update)
            return events if OPERATIONS[request.operation].streams else find(task.id)
        case a2a.GetTaskRequest(id=task_id, history_length=length):
            task = find(task_id)
            if request.params.HasField("history_length"):
                del task.history[: max(0, len(task.history) - length)]
            return task
        case a2a.SubscribeToTaskRequest(id=task_id) if not a2a.is_terminal(find(task_id)):
            return [find(task_id)]  # it can only be waiting for input
        case a2a.CancelTaskRequest(id=task_id):
            if a2a.is_terminal(task := find(task_id)):
                raise errors.TaskNotCancelableError
            task.status.CopyFrom(a2a.new_status(TaskState.TASK_STATE_CANCELED))
            tasks[task_id].apply(task)
            return task
    if "PushNotification" in request.operation:
        raise errors.PushNotificationNotSupportedError
    raise errors.UnsupportedOperationError


def respond(binding, request: Request, http: HttpRequest) -> Response:
    headers.require_version(http.headers, http.url.query)
    result = handle(request)
    if request.is_notification:
        return Response(status_code=204)
    if OPERATIONS[request.operation].streams:
        frames = (binding.write_event(request, event) for event in result)
        return StreamingResponse(frames, media_type="text/event-stream")
    return Response(binding.write_response(request, result), media_type=binding.CONTENT_TYPE)


async def read_body(http: HttpRequest) -> bytes:
    body = bytearray()
    async for chunk in http.stream():
        body += chunk
        if len(body) > MAX_BYTES:
            break  # enough for the binding to refuse
    return bytes(body)


async def over_jsonrpc(http: HttpRequest) -> Response:
    request = None
    try:
        request = jsonrpc.read_request(await read_body(http), max_bytes=MAX_BYTES)
        return respond(jsonrpc, request, http)
    except errors.ProtocolError as error:
        if (request or error).is_notification:
            return Response(status_code=204)
        return Response(jsonrpc.write_error(error, request), media_type=jsonrpc.CONTENT_TYPE)


async def over_rest(http: HttpRequest) -> Response:
    # The raw path: once it is decoded, an id that holds a slash would read as another route.
    path = http.scope["raw_path"].decode().removeprefix("/rest")
    target = f"{path}?{http.scope['query_string'].decode()}"
    try:
        request = rest.read_request(http.method, target, await read_body(http), max_bytes=MAX_BYTES)
        return respond(rest, request, http)
    except errors.ProtocolError as error:
        status, body = rest.write_error(error)
        return Response(body, status, media_type=rest.CONTENT_TYPE)


async def card(http: HttpRequest) -> Response:
    interfaces = [
        a2a.AgentInterface(
            url=f"{http.base_url}{path}", protocol_binding=name, protocol_version="1.0"
        )
        for path, name in [("rpc", "JSONRPC"), ("rest", "HTTP+JSON")]
    ]
    echo = a2a.AgentCard(
        name="Echo",
        description="Sends back what it is sent.",
        version="1.0.0",
        supported_interfaces=interfaces,
        capabilities=a2a.AgentCapabilities(streaming=True),
        default_input_modes=["*/*"],
        default_output_modes=["*/*"],
        skills=[a2a.AgentSkill(id="echo", name="Echo", description="Echoes.", tags=["demo"])],
    )
    return Response(a2a.to_json(echo), media_type="application/json")


app = Starlette(
    routes=[
        Route("/.well-known/agent-card.json", card),
        Route("/rpc", over_jsonrpc, methods=["POST"]),
        Route("/rest/{target:path}", over_rest, methods=["GET", "POST", "DELETE"]),
    ]
)

if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]) if len(sys.argv) > 1 else 8000)

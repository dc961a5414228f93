"""A FastAPI webhook that rebuilds tasks from push notifications.

Run: WEBHOOK_TOKEN=secret uvicorn --app-dir examples webhook:app
"""

import os
import secrets
from collections import defaultdict
from typing import Annotated

from fastapi import Depends, FastAPI, Header, HTTPException

from a2a_wire import StreamResponse, Task, TaskAssembler, payload_of
from a2a_wire.pydantic import ProtoJSON

assemblers: defaultdict[str, TaskAssembler] = defaultdict(TaskAssembler)


def authenticate(authorization: Annotated[str, Header()] = "") -> None:
    """Give the agent this token in the `authentication` of its push config."""
    expected = f"Bearer {os.environ['WEBHOOK_TOKEN']}"
    if not secrets.compare_digest(authorization.encode(), expected.encode()):
        raise HTTPException(401)


app = FastAPI(dependencies=[Depends(authenticate)])


@app.post("/events", status_code=204)
async def receive(event: ProtoJSON[StreamResponse]) -> None:
    payload = payload_of(event)
    try:
        assemblers[payload.id if isinstance(payload, Task) else payload.task_id].apply(event)
    except ValueError as error:
        raise HTTPException(409, str(error)) from None


@app.get("/tasks/{task_id}")
async def show(task_id: str) -> ProtoJSON[Task]:
    if task_id not in assemblers or (task := assemblers[task_id].task) is None:
        raise HTTPException(404)
    return task

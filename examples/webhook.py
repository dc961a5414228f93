"""A FastAPI service that gives an agent work, and gets the result through a webhook.

Run: python examples/webhook.py AGENT_URL [PORT]
Then: curl --json '"Hello"' http://127.0.0.1:8002/jobs

The agent must offer push notifications, as `agent.py --allow-webhook 127.0.0.1` does.

A notification may come twice, late or never, and a repeated chunk of text looks just like a new
one. So the webhook does not add chunks up. It fetches the task whenever the status changes.
"""

import asyncio
import secrets
import sys
from dataclasses import dataclass, field
from typing import Annotated

import uvicorn
from fastapi import Body, FastAPI, HTTPException, Request

from a2a_wire import Task, TaskPushNotificationConfig, push
from a2a_wire.bindings import errors
from a2a_wire.client import AsyncClient
from a2a_wire.pydantic import ProtoJSON

MAX_BYTES = 16 * 2**20


@dataclass
class Job:
    token: str = field(default_factory=secrets.token_urlsafe)
    task: Task = field(default_factory=Task)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


async def read_body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BYTES:
            raise HTTPException(413)
    return bytes(body)


def new_app(agent_url: str, own_url: str) -> FastAPI:
    app = FastAPI()
    jobs: dict[str, Job] = {}  # a real service has a database here

    def find(job_id: str) -> Job:
        if job_id not in jobs:
            raise HTTPException(404)
        return jobs[job_id]

    @app.post("/jobs")
    async def start(text: Annotated[str, Body()]) -> str:
        job_id = secrets.token_urlsafe()
        job = jobs[job_id] = Job()
        config = TaskPushNotificationConfig(url=f"{own_url}/jobs/{job_id}/events", token=job.token)
        async with AsyncClient.connect(agent_url) as agent:
            answer = await agent.send_message(text, push_config=config, return_immediately=True)
            if not isinstance(answer, Task):
                del jobs[job_id]
                raise HTTPException(502, "The agent answered with no task")
            job.task = answer
            await refresh(job, agent)  # until we knew the task's id, we refused its notifications
        return job_id

    @app.post("/jobs/{job_id}/events", status_code=204)
    async def receive(job_id: str, request: Request) -> None:
        job = find(job_id)
        body = await read_body(request)
        try:
            event = push.receive(body, request.headers, token=job.token, task_id=job.task.id)
        except errors.ProtocolError as error:
            raise HTTPException(error.http_status, error.message) from None
        if not event.HasField("artifact_update"):
            async with AsyncClient.connect(agent_url) as agent:
                await refresh(job, agent)

    async def refresh(job: Job, agent: AsyncClient) -> None:
        async with job.lock:  # otherwise an older answer could replace a newer one
            job.task = await agent.get_task(job.task.id)

    @app.get("/jobs/{job_id}")
    async def show(job_id: str) -> ProtoJSON[Task]:
        return find(job_id).task

    return app


if __name__ == "__main__":
    port = int(sys.argv[2]) if len(sys.argv) > 2 else 8002
    uvicorn.run(new_app(sys.argv[1], f"http://127.0.0.1:{port}"), host="127.0.0.1", port=port)

"""Every way to follow a task, for the tests that break its connections."""

import asyncio
import socket
import threading
import time
from contextlib import contextmanager

import uvicorn

from a2a_wire import TaskAssembler, text_of
from a2a_wire._cli import main
from a2a_wire.client import AsyncClient, Client
from a2a_wire.server import App, Gateway


def _folded(events):
    assembler = TaskAssembler()
    return "".join(map(assembler.apply, events)), assembler.task


def _whole(task):
    return text_of(task), task


async def _streamed(url, text):
    async with AsyncClient.connect(url, timeout=60) as agent:
        return _folded([event async for event in agent.stream_message(text)])


def follow(way, url, text, capsys):
    """Start a task with `text`. Gives the text shown, and the last task if the way has one."""
    if way == "async stream":
        return asyncio.run(_streamed(url, text))
    if way == "send command":
        main(["send", url, text])
        return capsys.readouterr().out.removesuffix("\n"), None
    with Client.connect(url, timeout=60) as agent:
        if way == "stream":
            return _folded(agent.stream_message(text))
        if way == "send":
            return _whole(agent.send_message(text))
        task = agent.send_message(text, return_immediately=True)
        if way == "wait":
            return _whole(agent.wait(task.id))
        if way == "subscribe":
            return _folded(agent.subscribe_to_task(task.id))
    main(["task", "watch", url, task.id])
    return capsys.readouterr().out.removesuffix("\n"), None


WAYS = ["stream", "async stream", "subscribe", "wait", "send", "send command", "watch command"]


def gateway_to(url):
    return in_thread(App(Gateway(url)))


@contextmanager
def in_thread(app):
    """Serve an app, and give its URL."""
    config = uvicorn.Config(app, log_config=None, access_log=False, ws="none")
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            while thread.is_alive() and not server.started:
                time.sleep(0.005)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()

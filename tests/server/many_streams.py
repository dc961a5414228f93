"""Opens 1,000 streams at once and abandons half, twice, and prints what each round leaves."""

import asyncio
import gc
import json
import resource
import socket
import sys
import threading
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from a2a_wire.server import App
from support.apps import CARD, Streaming, rpc, under_uvicorn, until

STREAMS = 1000
BODY = json.dumps(rpc("SendStreamingMessage")).encode()
REQUEST = (
    b"POST / HTTP/1.1\r\nHost: a\r\nA2A-Version: 1.0\r\nContent-Type: application/json\r\n"
    b"Connection: close\r\nContent-Length: %d\r\n\r\n%b" % (len(BODY), BODY)
)
counts = Counter()


def in_use():
    objects = gc.get_objects()
    return {
        "tasks": len(asyncio.all_tasks()),
        "sockets": sum(isinstance(o, socket.socket) and o.fileno() != -1 for o in objects),
        "threads": threading.active_count(),
    }


async def one_round(port, go_on):
    async def open_stream():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(REQUEST)
        await reader.readuntil(b"first")
        return reader, writer

    streams = await asyncio.gather(*(open_stream() for _ in range(STREAMS)))
    counts["most_at_once"] = counts["opened"] - counts["closed"]
    for _, writer in streams[::2]:
        writer.close()
    await until(lambda: counts["closed"] == STREAMS // 2)
    go_on.set()
    for reader, writer in streams[1::2]:
        counts["finished"] += b"TASK_STATE_COMPLETED" in await reader.read()
        writer.close()
    go_on.clear()


async def main():
    go_on = asyncio.Event()

    async def agent(message, call):
        counts["opened"] += 1
        try:
            yield "first"
            await go_on.wait()
            yield "second"
        finally:
            counts["closed"] += 1

    rounds = []
    async with under_uvicorn(App(Streaming(agent), CARD)) as url:
        before = in_use()
        for _ in range(2):
            counts.clear()
            await one_round(int(url.rpartition(":")[2]), go_on)
            await asyncio.sleep(0.05)  # closing a socket takes the loop a turn
            gc.collect()
            sys._clear_type_cache()
            left = {name: count - before[name] for name, count in in_use().items()}
            memory = {"objects": len(gc.get_objects()), "blocks": sys.getallocatedblocks()}
            rounds.append({**counts, **left, **memory})
    print(json.dumps(rounds))


_, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (3 * STREAMS, most_files))
asyncio.run(main())

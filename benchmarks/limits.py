"""What the costliest inputs under the size limit cost, each in a process of its own. Linux only."""

import asyncio
import json
import re
import sys
import time
from pathlib import Path

import httpx

import a2a_wire as a2a
from a2a_wire import cards, v03
from a2a_wire.server import App
from support.processes import run
from timing import USUAL_MALLOC, header, row

MIB = 2**20
VALUES = 4 * MIB - 20  # just under the limit on values
TASK = b'{"id":"t","status":{"state":"TASK_STATE_WORKING"},"history":'


def array(item, count):
    return b"[" + (item + b",") * (count - 1) + item + b"]"


def data(text):
    return b'{"data":' + text + b"}"


def keys(count):
    return ("{" + ",".join(f'"k{at}":0' for at in range(count)) + "}").encode()


def old_card():
    flow = {"tokenUrl": "https://a.example", "authorizationUrl": "https://a.example", "scopes": {}}
    names = ("implicit", "password", "clientCredentials", "authorizationCode")
    scheme = {"type": "oauth2", "flows": dict.fromkeys(names, flow)}
    return json.dumps(
        {
            "name": "n",
            "url": "https://a.example",
            "securitySchemes": {"a": scheme, "b": scheme},
            "security": [{"a": [], "b": []}] * 200_000,
        }
    )


def as_part(text):
    return a2a.from_json(text, a2a.Part)


def as_task(text):
    return a2a.from_json(text, a2a.Task)


def as_binary(wire):
    return a2a.from_binary(wire, a2a.Message)


def as_binary_task(wire):
    return a2a.from_binary(wire, a2a.Task)


INPUTS = {
    "60 MiB of `[0,0,…]`": (as_part, lambda: data(array(b"0", 30 * MIB))),
    "4 million zeros": (as_part, lambda: data(array(b"0", VALUES))),
    "4 million empty objects": (as_part, lambda: data(array(b"{}", VALUES))),
    "4 million keys": (as_part, lambda: data(keys(VALUES))),
    "4 million keys, then a fault": (as_part, lambda: data(keys(VALUES))[:-1] + b',"url":1}'),
    "4 million keys, then a repeated one": (
        as_part,
        lambda: data(keys(VALUES)[:-1] + b',"k0":0}'),
    ),
    "4 million unknown keys, kept": (
        lambda text: a2a.from_json(text, a2a.Part, keep_unknown=True),
        lambda: keys(VALUES),
    ),
    "A history of 4 million `{}`": (as_task, lambda: TASK + array(b"{}", VALUES) + b"}"),
    "A history of 4 million `{}`, then a fault": (
        as_task,
        lambda: TASK + array(b"{}", VALUES) + b',"contextId":1}',
    ),
    "A history of 2 million unknown roles": (
        as_task,
        lambda: TASK + array(b'{"role":"X"}', VALUES // 2) + b"}",
    ),
    "A history of 2 million unknown roles, then a fault": (
        as_task,
        lambda: TASK + array(b'{"role":"X"}', VALUES // 2) + b',"contextId":1}',
    ),
    "4 million nested objects": (
        as_part,
        lambda: data(array(b'{"a":' * 28 + b"0" + b"}" * 28, VALUES // 29)),
    ),
    "2 million parts, then a fault": (
        lambda text: a2a.from_json(text, a2a.Message),
        lambda: b'{"parts":' + array(b'{"raw":"QQ"}', VALUES // 2) + b',"role":[]}',
    ),
    "20 MiB whose first item is too deep": (
        as_part,
        lambda: data(b"[" + b"[" * 40 + b"]" * 40 + b"," + array(b'"abcd"', 3 * MIB)[1:]),
    ),
    "60 MiB of empty parts, binary": (as_binary, lambda: b"\x2a\x00" * (30 * MIB)),
    "4 million empty parts, binary": (as_binary, lambda: b"\x2a\x00" * VALUES),
    "A history of 4 million empty messages, binary": (
        as_binary_task,
        lambda: b"\x0a\x01t\x1a\x02\x08\x02" + b"\x2a\x00" * VALUES,
    ),
    "A v0.3 history of 4 million `{}`": (
        lambda text: v03.from_json(text, a2a.Task),
        lambda: TASK.replace(b"TASK_STATE_WORKING", b"working") + array(b"{}", VALUES) + b"}",
    ),
    "A v0.3 card of 200,000 requirements": (cards.from_json, old_card),
}


def parts(*items):
    return b'{"messageId":"m","role":"ROLE_USER","parts":[' + b",".join(items) + b"]}"


def sent_to_an_app(message):
    async def send():
        app = App(lambda message, call: "ok", a2a.new_card("a", "b"))
        body = b'{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{"message":%b}}' % message
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as http:
            headers = {"A2A-Version": "1.0", "Content-Type": "application/json"}
            return await http.post("http://localhost/", content=body, headers=headers)

    if b'"result"' not in asyncio.run(send()).content[:60]:
        raise a2a.DecodeError([])


# An App reads 16 MiB at most, so a million values, and containers and members count more.
REQUESTS = {
    "14 MiB of `[0,0,…]`": lambda: parts(data(array(b"0", 7 * MIB))),
    "3 million nested objects": lambda: parts(data(array(b'{"":' * 28 + b"0" + b"}" * 28, 10**5))),
    "A million zeros": lambda: parts(data(array(b"0", MIB - 40))),
    "Half a million keys": lambda: parts(data(keys(MIB // 2 - 20))),
    "Half a million keys, then a fault": lambda: parts(data(keys(MIB // 2 - 20)), b"1"),
    "350,000 nested objects": lambda: parts(
        data(array(b'{"":' * 28 + b"0" + b"}" * 28, MIB // 85 - 1))
    ),
    "A million zeros and 12 MiB of text": lambda: parts(
        data(array(b"0", MIB - 40)), b'{"text":"%b"}' % (b"a" * 12 * MIB)
    ),
    "Half a million nested lists": lambda: parts(data(array(b"[" * 28 + b"]" * 28, MIB // 55 - 2))),
    "A quarter of a million parts": lambda: parts(
        *[b'{"text":"abcdefghijklmnop"}'] * (MIB // 4 - 20)
    ),
}
INPUTS |= {f"To an `App`: {name}": (sent_to_an_app, make) for name, make in REQUESTS.items()}


def measure(name):
    read, make = INPUTS[name]
    given = make()
    start = time.process_time()
    try:
        read(given)
        outcome = "read"
    except a2a.DecodeError:
        outcome = "refused"
    seconds = time.process_time() - start
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
    print(f"{outcome}|{seconds:.1f} s, {peak:.0f} MiB")


def costs():
    header("Input", "Outcome", "Compiled", "Wrapper alone")
    for name in INPUTS:
        compiled, alone = (
            run(sys.executable, __file__, name, env=USUAL_MALLOC | switch).strip().split("|")
            for switch in ({}, {"A2A_WIRE_ACCELERATOR": "0"})
        )
        assert compiled[0] == alone[0]
        row(name, *compiled, alone[1])


if __name__ == "__main__":
    measure(*sys.argv[1:])

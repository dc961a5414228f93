"""Modules that users generated with an earlier release still work with today's library.

The releases are taken from git's history. `make test-releases` runs this file.
"""

import os
import sys

import pytest

from support.processes import ROOT, python, run
from support.protos import write_files, write_newer_schema

COMMITS = {"0.2.0": "a2f21ca", "0.3.0": "e0f235d"}
TICKET = """package desk; import "a2a.proto"; import "google/protobuf/any.proto";
message Ticket { lf.a2a.v1.Task task = 1; google.protobuf.Any mark = 2; }
service Desk { rpc Echo(Ticket) returns (Ticket); }"""
USE = """
import asyncio, grpc, pathlib, pickle, a2a_wire as a2a, a2a_wire_pb
from concurrent.futures import ThreadPoolExecutor
from a2a_wire.client import Client
from a2a_wire.server import App
from gen import ticket_pb2_grpc as rpc
from gen.ticket_pb2 import Ticket

ticket = Ticket(task=a2a.Task(id="t", status=a2a.new_status(a2a.TaskState.TASK_STATE_FAILED)))
ticket.mark.Pack(a2a.text_part("a"))
assert a2a.from_json(a2a.to_json(ticket), Ticket) == pickle.loads(pickle.dumps(ticket)) == ticket
assert a2a.is_terminal(ticket.task)

class Desk(rpc.DeskServicer):
    def Echo(self, request, context):
        return request

server = grpc.server(ThreadPoolExecutor(1))
rpc.add_DeskServicer_to_server(Desk(), server)
port = server.add_insecure_port("127.0.0.1:0")
server.start()
with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
    assert rpc.DeskStub(channel).Echo(ticket) == ticket

async def shout(message, call):
    return a2a.text_of(message).upper()

async def main():
    async with App(shout, a2a.new_card("Shout", "Shouts")).serve_grpc("127.0.0.1:0") as port:
        with Client(f"http://127.0.0.1:{port}", "GRPC") as agent:
            assert a2a.answer_of(await asyncio.to_thread(agent.send_message, "a")) == "A"

asyncio.run(main())
print(pathlib.Path(a2a_wire_pb.__file__).parents[1])
"""


def with_path(*folders):
    return {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, folders))}


def generate_with(version, folder, *sources):
    """Run that release's command, and return the folder of that release's own classes."""
    tree = folder / "release"
    tree.mkdir()
    run("git", "archive", "--output", tree / "tree.tar", COMMITS[version], cwd=ROOT)
    run("tar", "xf", "tree.tar", cwd=tree)
    write_files({"ticket.proto": TICKET}, folder)
    there = {"cwd": folder, "env": with_path(tree / "src", tree / "generated")}
    assert python("import a2a_wire; print(a2a_wire.__file__)", **there).startswith(str(tree))
    run(sys.executable, "-m", "a2a_wire", "generate", *sources, "--out", "gen", **there)
    return tree / "generated"


@pytest.mark.parametrize("version", COMMITS)
def test_a_users_modules(version, tmp_path):
    old_schema = generate_with(version, tmp_path, "ticket.proto")
    assert python(USE, cwd=tmp_path) == f"{ROOT / 'generated'}\n"
    assert python(USE, cwd=tmp_path, env=with_path(old_schema)) == f"{old_schema}\n"


def test_a_newer_schema(tmp_path):
    write_newer_schema(tmp_path / "newer/a2a.proto")
    generate_with("0.3.0", tmp_path, "newer/a2a.proto", "ticket.proto")
    code = USE + """assert a2a.to_json(a2a.Task(generation=7)) == '{"generation":"7"}'"""
    assert python(code, cwd=tmp_path, env=with_path(tmp_path / "gen")) == f"{tmp_path / 'gen'}\n"

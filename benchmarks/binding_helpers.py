"""The smaller functions of `bindings`, `v03` and `push`, each at two sizes."""

import asyncio
from functools import partial

import a2a_wire as a2a
import workloads
from a2a_wire import push, v03
from a2a_wire.bindings import Request, as_stream_response, errors, grpc, headers, jsonrpc, rest
from support.scripted import ScriptedServer
from timing import best_times, duration, header, row

GET = Request("GetTask", None, 1)
STREAM = Request("SendStreamingMessage", None, 1)


def _tasks(count, webhook):
    task = a2a.from_dict(workloads.task(count), a2a.Task)
    old, wire = v03.to_dict(task), a2a.to_binary(task)
    yield "v03.from_dict", partial(v03.from_dict, old, a2a.Task)
    yield "v03.to_dict", partial(v03.to_dict, task)
    yield "as_stream_response", partial(as_stream_response, task)
    yield "jsonrpc.read_result", partial(jsonrpc.read_result, jsonrpc.write_response(GET, task))
    yield "rest.read_result", partial(rest.read_result, rest.write_response(GET, task))
    yield "rest.write_response", partial(rest.write_response, GET, task)
    yield "rest.write_event", partial(rest.write_event, STREAM, task)
    yield "grpc.read_response", partial(grpc.read_response, wire, a2a.Task)
    yield "grpc.write_response", partial(grpc.write_response, GET, task)
    yield "push.send", partial(push.send, webhook, task, allow=["127.0.0.1"])


def _streams(count, loop):
    events = [a2a.from_dict(workloads.token_chunk(), a2a.StreamResponse)] * count

    async def arriving(frames):
        for frame in frames:
            yield frame

    async def read(binding, frames):
        assert len([event async for event in binding.read_stream_async(arriving(frames))]) == count

    for name, binding in (("jsonrpc", jsonrpc), ("rest", rest)):
        frames = [binding.write_event(STREAM, event) for event in events]
        yield (
            f"{name}.read_stream_async",
            lambda binding=binding, frames=frames: loop.run_until_complete(read(binding, frames)),
        )
    old = [jsonrpc.write_event(STREAM._replace(version="0.3"), event) for event in events]
    yield "v03.read_stream", lambda: list(v03.read_stream(old))


def _errors(count):
    """An error that lists `count` problems."""
    problems = [a2a.Problem(f"parts[{at}]", "needs one of text, raw") for at in range(count)]
    error = a2a.DecodeError(problems)
    yield "jsonrpc.write_error", partial(jsonrpc.write_error, error)
    yield "rest.write_error", partial(rest.write_error, error)
    plain = errors.TaskNotFoundError(workloads.sentence(count))
    yield "grpc.write_error", partial(grpc.write_error, error)
    yield "grpc.read_error", partial(grpc.read_error, *grpc.write_error(plain))


def _headers(count):
    uris = [f"https://example.com/extensions/{number}" for number in range(count)]
    sent = {**{f"X-{number}": "a" for number in range(count)}, **headers.write(uris)}
    yield "headers.write", partial(headers.write, uris)
    for read in (headers.read_version, headers.require_version, headers.read_extensions):
        yield f"headers.{read.__name__}", partial(read, sent)
    yield "headers.HeaderMap", partial(headers.HeaderMap, sent)
    version = "1.0" + ".1" * (count // 10)
    for read in (headers.major_minor, headers.dialect_of):
        yield f"headers.{read.__name__}", partial(read, version)
    networks = [f"10.{number}.0.0/16" for number in range(count)]
    yield "push.is_allowed", partial(push.is_allowed, "192.0.2.1", networks)


def compare():
    header("Function", "2 items", "100 items")
    with ScriptedServer() as server, asyncio.Runner() as runner:
        server.routes["/hook"] = lambda handler: handler.reply(b"")
        webhook = a2a.TaskPushNotificationConfig(url=f"{server.url}/hook")
        tasks, streams = partial(_tasks, webhook=webhook), partial(_streams, loop=runner.get_loop())
        for cases in (tasks, streams, _errors, _headers):
            for (name, small), (_, large) in zip(cases(2), cases(100), strict=True):
                row(f"`{name}`", *map(duration, best_times(small, large, rounds=3)))


if __name__ == "__main__":
    compare()

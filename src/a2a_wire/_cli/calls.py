"""`a2a-wire send`, `chat` and `task`. The client follows each task, and `Display` shows it."""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, suppress
from importlib import import_module
from pathlib import Path
from typing import get_args

import a2a_wire as a2a
from a2a_wire import Task, TaskState

from .._codec.protojson import texts
from .._codec.protojson.syntax import parse_json
from .._messages.content.events import status_of
from .._messages.files.jsonl import numbered_lines, rest_of
from .._messages.files.opening import open_text
from ..bindings import Binding
from ..bindings.errors import ProtocolError
from ..client import Client
from .arguments import add_reading
from .connection import Connection, add_network
from .display import Display, describe_ids, report_state, state_name
from .records import label, open_input
from .terminal import FAILED, OK, UsageError, error_text, note, one_line, say, say_json

# Not the current folder, where an agent's argparse.py or conftest.py would soon be run. With its
# hyphen, the name is none that Python could import as a package either.
_FOLDER = "a2a-files"
_STATES = {
    name.removeprefix("TASK_STATE_").lower().replace("_", "-"): number
    for name, number in TaskState.items()
    if number
}


def _add_agent(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("url", help="the agent's base URL or host:port, or the URL of its card")
    add("--json", action="store_true", help="print each task or message as a line of ProtoJSON")
    add("--save", type=Path, default=_FOLDER, metavar="DIR", help="for files (default: a2a-files)")
    add("--context", default="", metavar="ID", help="the conversation to continue or list")
    add("--binding", choices=get_args(Binding), help="by default, the card's preference")
    add("--extension", action="append", default=[], metavar="URI", help="use this extension")
    add("--no-v03", dest="allow_v03", action="store_false", help="refuse to speak v0.3")
    add_network(parser)
    add_reading(parser)


def _open(connection: Connection, args: argparse.Namespace) -> AbstractContextManager[Client]:
    if args.save.exists() and not (args.save.is_dir() and os.access(args.save, os.W_OK)):
        raise UsageError(f"{args.save}: files cannot be saved there; name a folder with --save")
    return connection.open(
        binding=args.binding, extensions=args.extension, allow_v03=args.allow_v03
    )


def add_send_arguments(parser: argparse.ArgumentParser) -> None:
    add_chat_arguments(parser)
    add = parser.add_argument
    add("text", nargs="?", help="what to say; - reads standard input")
    add("-f", "--file", action="append", default=[], help="attach this file")
    add("-d", "--data", action="append", default=[], help="attach JSON, or that in @FILE or @-")
    add("--no-wait", action="store_true", help="only start the task, and print its id")


def run_send(args: argparse.Namespace) -> int:
    parts = [*(_data_part(data, args) for data in args.data), *map(a2a.file_part, args.file)]
    if args.text is None and not parts:
        raise UsageError("there is nothing to send; give a text, --data or --file")
    if [args.text == "-", *(data == "@-" for data in args.data)].count(True) > 1:
        raise UsageError("standard input can be read only once")
    data = (args.text or "").encode(errors="surrogateescape")
    data = _read("-", args) if data == b"-" else data
    if data or not parts:
        parts.insert(0, a2a.text_part(_decoded(data, "the text", args)))
    message = a2a.user_message(*parts, task_id=args.task, context_id=args.context)

    with _open(Connection(args), args) as agent:
        display = Display(args.save, _continued_task(agent, args.task), args.json)
        if not args.no_wait:
            status = display.show(agent.stream_message(message))
            return max(status, report_state(display.assembler.task))
        answer = agent.send_message(message, return_immediately=True)
    if not isinstance(answer, Task):
        return display.show([answer])
    note(describe_ids(answer))
    if args.json:
        say_json(a2a.to_json(answer))
    else:
        say(one_line(answer.id))
        if text := a2a.text_of(answer):  # an agent that keeps no tasks will not say it again
            note(f"[{text}]")
    return report_state(answer)


def _read(name: str, args: argparse.Namespace) -> bytes:
    with open_input(name) as file, open_text(file) as text:
        return rest_of(text, args.max_bytes)


def _decoded(data: bytes, what: str, args: argparse.Namespace) -> str:
    if len(data) > args.max_bytes:
        raise ValueError(f"{what}: {texts.too_large(args.max_bytes).message} (see --max-bytes)")
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise ValueError(f"{what} is not UTF-8; try saving it as UTF-8") from None


def _data_part(data: str, args: argparse.Namespace) -> a2a.Part:
    try:
        value = parse_json(_read(data[1:], args) if data.startswith("@") else data, args.max_bytes)
        return a2a.data_part(value, big_ints=args.big_ints)
    except (a2a.DecodeError, a2a.EncodeError) as error:
        source = label(data[1:]) if data.startswith("@") else "--data (a file's name needs an @)"
        raise ValueError(f"{source}: {error_text(error)}") from None


def _continued_task(agent: Client, task_id: str) -> Task | None:
    with suppress(ProtocolError):  # the send itself reports a failure that lasts
        return agent.get_task(task_id) if task_id else None
    return None


def add_chat_arguments(parser: argparse.ArgumentParser) -> None:
    _add_agent(parser)
    parser.add_argument("--task", default="", metavar="ID", help="continue this task")


def run_chat(args: argparse.Namespace) -> int:
    status, task_id, context_id = OK, args.task, args.context
    connection = Connection(args)
    with _open(connection, args) as agent:
        interrupted = _continued_task(agent, task_id)
        for text in _typed_lines() if _is_typed() else _piped_lines(args):
            display = Display(args.save, interrupted, args.json)
            message = a2a.user_message(text.rstrip(), task_id=task_id, context_id=context_id)
            try:
                with connection.explaining_errors():
                    status = max(status, display.show(agent.stream_message(message)))
            except ValueError as error:
                if not _is_typed():  # the lines that follow may depend on this one
                    raise
                note(f"a2a-wire: {error_text(error)}")
                status = FAILED
            if result := display.assembler.task or display.assembler.message:
                interrupted = (
                    result if isinstance(result, Task) and a2a.is_interrupted(result) else None
                )
                task_id, context_id = (
                    interrupted.id if interrupted else "",
                    result.context_id or context_id,
                )
            if not interrupted:
                status = max(status, report_state(display.assembler.task))
    return max(status, report_state(interrupted))


def _is_typed() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


def _typed_lines() -> Iterator[str]:
    with suppress(ImportError):
        import_module("readline")  # with it, `input` offers editing and history
    with suppress(EOFError):
        while True:
            if (line := input("> ")).strip():
                yield line
    say("")


def _piped_lines(args: argparse.Namespace) -> Iterator[str]:
    with open_input("-") as file, open_text(file) as text:
        for number, line in numbered_lines(text, args.max_bytes):
            yield _decoded(line, f"line {number}", args)


def add_task_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", choices=("get", "list", "cancel", "watch"))
    _add_agent(parser)
    add("id", nargs="?", help="the task; `list` takes none")
    add("--state", choices=_STATES, help="list only the tasks in this state")


def run_task(args: argparse.Namespace) -> int:
    if args.action == "list" and args.id is not None:
        raise UsageError("`task list` takes no id; its filters are --context and --state")
    if args.action != "list" and (not args.id or args.context or args.state):
        raise UsageError(f"`task {args.action}` takes a URL and a task's id, and no filter")
    display = Display(args.save, as_json=args.json)
    with _open(Connection(args), args) as agent:
        if args.action == "watch":
            return max(display.show(_watch(agent, args.id)), report_state(display.assembler.task))
        if args.action == "get":
            task = agent.get_task(args.id)
            if not args.json:
                _print_task(task, as_json=False)
            return display.show([task])
        if args.action == "cancel":
            _print_task(agent.cancel_task(args.id), args.json)
            return OK
        is_empty = True
        state = _STATES.get(args.state)
        # A history holds the files that were uploaded, which can make a page too large to read.
        for task in agent.list_tasks(context_id=args.context, status=state, history_length=0):
            is_empty = False
            _print_task(task, args.json)
    if is_empty:
        note("no tasks; an agent may list them only for a caller that it knows (see --header)")
    return OK


def _watch(agent: Client, task_id: str) -> Iterator[a2a.Event]:
    """Until the task ends or is interrupted. A subscription would outlast an open question."""
    try:
        with closing(agent.subscribe_to_task(task_id)) as events:
            for number, event in enumerate(events):
                yield event
                state = status_of(event).state if event.WhichOneof("payload") else 0
                if number == 0 and a2a.is_interrupted(state):
                    return
                if state == TaskState.TASK_STATE_AUTH_REQUIRED:
                    yield _continued_task(agent, task_id) or event  # with all the content so far
                    return
    except ProtocolError:  # agents refuse a subscription to an ended task, each in its own way
        if not a2a.is_terminal(task := agent.get_task(task_id)):
            raise
        yield task


def _print_task(task: Task, as_json: bool) -> None:
    if as_json:
        say_json(a2a.to_json(task))
    else:
        time = a2a.timestamp_of(task)
        columns = task.id, state_name(task), f"{time:%FT%TZ}" if time else "", task.context_id
        say("\t".join(one_line(column).replace("\t", " ") or "-" for column in columns))

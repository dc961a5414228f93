"""`a2a-wire send`."""

import argparse
import os
import shlex
from collections.abc import Iterable
from pathlib import Path

from a2a_wire_pb import Message, Part, Role, Task, TaskState, TaskStatus, TaskStatusUpdateEvent

from .._content.assembler import TaskAssembler
from .._content.events import Event, is_interrupted, is_terminal, payload_of
from .._content.files import open_text
from .._content.messages import user_message
from .._content.parts import file_part
from .._content.reading import data_of, text_of
from .._content.saving import save_part
from .._protojson.codec import to_binary
from .._protojson.syntax import print_json
from ..client import Client
from .arguments import add_reading
from .connecting import add_network, network_options
from .network import explaining_agent_errors
from .records import open_input
from .terminal import FAILED, OK, UsageError, escape_json, note, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("url", help="the agent's base URL, or that of its card")
    add("text", help="what to say; - reads standard input")
    add("-f", "--file", action="append", default=[], help="attach this file")
    add("--save", default=".", metavar="DIR", help="where returned files go (default: here)")
    add("--task", default="", metavar="ID", help="continue this task")
    add("--context", default="", metavar="ID", help="continue this conversation")
    add(
        "--binding",
        choices=("JSONRPC", "HTTP+JSON", "GRPC"),
        help="by default, the card's preference",
    )
    add("--extension", action="append", default=[], metavar="URI", help="use this extension")
    add("--no-v03", dest="allow_v03", action="store_false", help="refuse to speak v0.3")
    add_network(parser)
    add_reading(parser)


def run(args: argparse.Namespace) -> int:
    if Path(args.save).exists() and not (
        Path(args.save).is_dir() and os.access(args.save, os.W_OK)
    ):
        raise UsageError(f"{args.save}: not a folder that files can be saved in")
    files = [file_part(path) for path in args.file]
    text = args.text
    if text == "-":
        with open_input("-") as file, open_text(file) as source:
            text = source.read()
    parts = [text, *files] if text or not files else files
    message = user_message(*parts, task_id=args.task, context_id=args.context)
    options = {"extensions": args.extension, "allow_v03": args.allow_v03, **network_options(args)}

    with explaining_agent_errors(), Client.connect(args.url, args.binding, **options) as agent:
        # A task that is continued has artifacts which an earlier run has shown and saved.
        answer = _Answer(agent.get_task(args.task) if args.task else None, args.save)
        try:
            streams = agent.card and agent.card.capabilities.streaming
            for event in (
                agent.stream_message(message) if streams else [agent.send_message(message)]
            ):
                answer.show(event)
        finally:
            task = answer.finish()
    return answer.report(task)


class _Answer:
    """Content goes to standard output or into files, and progress to standard error."""

    def __init__(self, earlier: Task | None, folder: str) -> None:
        self._assembler = TaskAssembler(earlier)
        self._folder = folder
        self._old_parts = (
            {to_binary(p) for a in earlier.artifacts for p in a.parts} if earlier else set()
        )
        self._seen = (
            {(m.message_id, text_of(m)) for m in (*earlier.history, earlier.status.message)}
            if earlier
            else set()
        )
        self._status: TaskStatus | None = None  # the last that this run received
        self._has_text = self._mid_line = False

    def show(self, event: Event) -> None:
        payload = payload_of(event)
        if text := self._assembler.apply(payload):
            self._print(text.removesuffix("\r"))  # its line feed may be in the next chunk
        if isinstance(payload, Message):
            self._deliver_all(payload.parts)
        elif isinstance(payload, (Task, TaskStatusUpdateEvent)):
            self._status = payload.status
            if not (is_terminal(payload) or is_interrupted(payload)):
                self._show_once(payload.status.message, is_remark=True)

    def _show_once(self, message: Message, is_remark: bool) -> None:
        if (identity := (message.message_id, text_of(message))) in self._seen:
            return
        self._seen.add(identity)
        if text := text_of(message):
            self._end_line()
            note(f"[{text}]") if is_remark else self._print(text + "\n")
        self._deliver_all(message.parts)

    def _print(self, text: str) -> None:
        say(text, end="")
        self._has_text, self._mid_line = True, not text.endswith("\n")

    def _end_line(self) -> None:
        if self._mid_line:
            self._print("\n")

    def finish(self) -> Task | None:
        self._end_line()
        if (task := self._assembler.task) is None:
            return None
        parts = (part for artifact in task.artifacts for part in artifact.parts)
        caveat = "" if is_terminal(task) or is_interrupted(task) else " (it may be incomplete)"
        self._deliver_all(
            (part for part in parts if to_binary(part) not in self._old_parts), caveat
        )
        if self._status and self._status.HasField("message"):
            self._show_once(task.status.message, is_remark=self._has_text and is_terminal(task))
        elif self._status and not task.artifacts and not self._has_text:
            for message in task.history[-1:]:  # some agents answer only there
                if message.role == Role.ROLE_AGENT:
                    self._show_once(message, is_remark=False)
        return task

    def _deliver_all(self, parts: Iterable[Part], caveat: str = "") -> None:
        for part in parts:
            kind = part.WhichOneof("content")
            if kind == "raw" or (kind in ("text", "data") and part.filename):
                self._end_line()
                note(f"saved {save_part(part, self._folder)}{caveat}")
            elif kind in ("url", "data"):
                self._end_line()
                say(part.url if kind == "url" else escape_json(print_json(data_of(part), None)))

    def report(self, task: Task | None) -> int:
        state = self._assembler.state
        if task is None or self._status is None or state == TaskState.TASK_STATE_COMPLETED:
            return OK
        name = TaskState.Name(state) if state in TaskState.values() else f"state {state}"
        if is_interrupted(state):
            note(f"{name}: answer with --task {shlex.quote(task.id)}")
            return OK
        note(f"a2a-wire: task {task.id} is in {name}")
        return FAILED

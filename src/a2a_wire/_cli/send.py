"""`a2a-wire send`."""

import argparse
import os
import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import get_args

from a2a_wire_pb import (
    Message,
    Part,
    Role,
    StreamResponse,
    Task,
    TaskState,
    TaskStatus,
    TaskStatusUpdateEvent,
)

from .._content.events import is_interrupted, is_terminal
from .._content.messages import user_message
from .._content.parts import file_part
from .._content.reading import data_of, text_of
from .._files.opening import open_text
from .._files.saving import save_part
from .._protojson.codec import to_binary, to_json
from .._protojson.kept import unknown_of
from .._protojson.problems import quote
from .._protojson.syntax import print_json
from .._tasks.assembler import TaskAssembler
from ..bindings import Binding
from ..bindings.errors import ProtocolError
from ..client import Client
from .arguments import add_reading
from .connecting import add_network, network_options
from .network import explaining_agent_errors
from .records import open_input
from .terminal import FAILED, OK, UsageError, escape_json, note, say

# Not the current folder, where an agent's argparse.py or conftest.py would soon be run. With its
# hyphen, the name is none that Python could import as a package either.
_FOLDER = "a2a-files"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("url", help="the agent's base URL, or that of its card")
    add("text", help="what to say; - reads standard input")
    add("-f", "--file", action="append", default=[], help="attach this file")
    add("--save", metavar="DIR", help=f"where returned files go (default: {_FOLDER})")
    add("--task", default="", metavar="ID", help="continue this task")
    add("--context", default="", metavar="ID", help="continue this conversation")
    add(
        "--binding",
        choices=get_args(Binding),
        help="by default, the card's preference",
    )
    add("--extension", action="append", default=[], metavar="URI", help="use this extension")
    add("--no-v03", dest="allow_v03", action="store_false", help="refuse to speak v0.3")
    add_network(parser)
    add_reading(parser)


def run(args: argparse.Namespace) -> int:
    folder = Path(args.save or _FOLDER)
    if folder.exists() and not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise UsageError(f"{folder}: not a folder that files can be saved in; name one with --save")
    files = [file_part(path) for path in args.file]
    text = args.text
    if text == "-":
        with open_input("-") as file, open_text(file) as source:
            text = source.read()
    parts = [text, *files] if text or not files else files
    message = user_message(*parts, task_id=args.task, context_id=args.context)
    options = {"extensions": args.extension, "allow_v03": args.allow_v03, **network_options(args)}

    with explaining_agent_errors(), Client.connect(args.url, args.binding, **options) as agent:
        earlier = None  # a task that is continued has content which an earlier run has shown
        if args.task:
            with suppress(ProtocolError):  # the send itself reports a failure that lasts
                earlier = agent.get_task(args.task)
        answer = _Answer(earlier, folder)
        try:
            for event in agent.stream_message(message):
                answer.show(event)
        finally:
            task = answer.finish()
    answer.show_last_words(task)
    return max(answer.report(task), FAILED if answer.lacks_files else OK)


class _Answer:
    """Content goes to standard output or into files, and progress to standard error."""

    def __init__(self, earlier: Task | None, folder: Path) -> None:
        self.lacks_files = False
        self._assembler = TaskAssembler(earlier)
        self._folder = folder
        earlier = earlier or Task()
        self._old_parts: dict[str, set[bytes]] = {}  # by their artifact's id
        for artifact in earlier.artifacts:
            known = self._old_parts.setdefault(artifact.artifact_id, set())
            known.update(map(to_binary, artifact.parts))
        self._shown = set(map(_identity, (*earlier.history, earlier.status.message)))
        self._status: TaskStatus | None = None  # the last that this run received
        self._printed: list[str] = []
        self._is_mid_line = False
        self._held_return = ""  # a carriage return whose line feed may be in the next chunk

    def show(self, event: StreamResponse) -> None:
        if event.HasField("artifact_update"):
            update = event.artifact_update
            update.last_chunk = False  # some agents mark every chunk so, and go on
            if update.artifact.parts and not update.append:
                self._old_parts.pop(update.artifact.artifact_id, None)
        if text := self._assembler.apply(event):
            text = self._held_return + text
            self._held_return = "\r" if text.endswith("\r") else ""
            self._print(text.removesuffix("\r"))
        kind = event.WhichOneof("payload")
        payload = getattr(event, kind) if kind else None
        if isinstance(payload, Message) and (text or not text_of(payload)):
            self._shown.add(_identity(payload))
            self._deliver_all(payload.parts)
        elif isinstance(payload, Message) and payload.role != Role.ROLE_USER:
            self._show_once(payload, is_remark=False)  # text beside the artifacts'
        elif isinstance(payload, (Task, TaskStatusUpdateEvent)):
            self._status = payload.status
            if not (is_terminal(payload) or is_interrupted(payload)):
                self._show_once(payload.status.message, is_remark=True)
            elif payload.status.state == TaskState.TASK_STATE_AUTH_REQUIRED:
                # The stream may stay open until the user has done what this says.
                self._show_once(payload.status.message, is_remark=False)
        elif payload is None:  # an event of a newer kind, under --keep-unknown
            self._say_json(to_json(event))

    def _show_once(self, message: Message, is_remark: bool) -> None:
        if _identity(message) in self._shown:
            return
        self._shown.add(_identity(message))
        text = text_of(message)
        if text and not self._ends_with(text):  # or it was the answer, and has been printed
            self._end_line()
            note(f"[{text}]") if is_remark else self._print(text + "\n")
        self._deliver_all(message.parts)

    def _print(self, text: str) -> None:
        say(text, end="")
        if text:
            self._printed.append(text)
            self._is_mid_line = not text.endswith("\n")

    def _ends_with(self, text: str) -> bool:
        """Whether the last lines printed are this text."""
        tail = "".join(self._printed[-len(text) - 2 :])  # no piece is empty
        return f"\n{tail}".rstrip("\r\n").endswith("\n" + text.rstrip("\r\n"))

    def _end_line(self) -> None:
        if self._is_mid_line:
            self._print("\n")

    def finish(self) -> Task | None:
        self._end_line()
        if (task := self._assembler.task) is None:
            return None
        new_parts = [
            part
            for artifact in task.artifacts
            for part in artifact.parts
            if to_binary(part) not in self._old_parts.get(artifact.artifact_id, ())
        ]
        is_whole = is_terminal(task) or is_interrupted(task)
        self._deliver_all(new_parts, "" if is_whole else " (it may be incomplete)")
        if self._status is None:
            return task
        if task.status.HasField("message"):
            is_remark = bool(self._printed) and is_terminal(task)
            self._show_once(task.status.message, is_remark)
        elif not new_parts:
            for message in task.history[-1:]:  # some agents answer only there
                if message.role == Role.ROLE_AGENT:
                    self._show_once(message, is_remark=False)
        return task

    def show_last_words(self, task: Task | None) -> None:
        """An agent may end its stream in good order, with its answer in a working status."""
        if task is None or self._printed or is_terminal(task) or is_interrupted(task):
            return
        if self._status is not None and (text := text_of(self._status)):
            self._print(text)
            self._end_line()

    def _deliver_all(self, parts: Iterable[Part], caveat: str = "") -> None:
        for part in parts:
            kind = part.WhichOneof("content")
            if kind == "raw" or (kind in ("text", "data") and part.filename):
                self._save(part, caveat)
            elif kind == "url":
                self._end_line()
                say(part.url)
            elif kind == "data":
                self._say_json(print_json(data_of(part), None))
            elif kind is None and unknown_of(part):  # a part of a newer kind
                self._say_json(to_json(part))

    def _say_json(self, text: str) -> None:
        self._end_line()
        say(escape_json(text))

    def _save(self, part: Part, caveat: str) -> None:
        self._end_line()
        try:
            path = save_part(part, self._folder)
        except (OSError, ValueError) as error:
            self.lacks_files = True
            cause = getattr(error, "strerror", None) or error
            note(f"a2a-wire: cannot save {quote(part.filename)} in {self._folder}: {cause}")
        else:
            note(f"saved {path}{caveat}")

    def report(self, task: Task | None) -> int:
        state = self._assembler.state
        if task is None or self._status is None or state == TaskState.TASK_STATE_COMPLETED:
            return OK
        name = TaskState.Name(state) if state in TaskState.values() else f"state {state}"
        if is_interrupted(state):
            note(f"{name}: answer with --task {shlex.quote(task.id)}")
            return OK
        if state and not is_terminal(state):  # the agent ended the stream in good order
            return OK
        note(f"a2a-wire: task {task.id} is in {name}")
        return FAILED


def _identity(message: Message) -> tuple[str, str]:
    return message.message_id, text_of(message)

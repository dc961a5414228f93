"""`a2a-wire send`."""

import argparse
import shlex
import sys
from collections.abc import Iterable

from a2a_wire_pb import Message, Part, Task, TaskState, TaskStatusUpdateEvent

from .._content.assembler import TaskAssembler
from .._content.events import Event, is_interrupted, payload_of
from .._content.files import open_text
from .._content.messages import user_message
from .._content.parts import file_part
from .._content.reading import data_of, text_of
from .._content.saving import save_part
from .._protojson.syntax import print_json
from ..client import Client
from .arguments import network_options
from .network import explaining_agent_errors
from .terminal import FAILED, OK, escape_json, note, say


def run(args: argparse.Namespace) -> int:
    files = [file_part(path) for path in args.file]
    text = args.text
    if text == "-":
        with open_text(sys.stdin.buffer) as source:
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
            answer.finish()
    return answer.report()


class _Answer:
    """Content goes to standard output or into files, and progress to standard error."""

    def __init__(self, earlier: Task | None, folder: str) -> None:
        self._assembler = TaskAssembler(earlier)
        self._folder = folder
        self._known = {part.SerializeToString(deterministic=True) for part in _parts_of(earlier)}
        self._has_text = self._mid_line = False

    def show(self, event: Event) -> None:
        payload = payload_of(event)
        if text := self._assembler.apply(payload):
            self._print(text)
        elif (
            isinstance(payload, TaskStatusUpdateEvent)
            and not self._is_over()
            and (text := text_of(payload))
        ):
            self._end_line()
            note(f"[{text}]")

    def _is_over(self) -> bool:
        return self._assembler.finished or is_interrupted(self._assembler.state)

    def _print(self, text: str) -> None:
        say(text, end="")
        self._has_text, self._mid_line = True, not text.endswith("\n")

    def _end_line(self) -> None:
        if self._mid_line:
            self._print("\n")

    def finish(self) -> None:
        self._end_line()
        task = self._assembler.task
        if task and self._is_over() and (text := text_of(task.status)):
            is_remark = self._has_text and self._assembler.finished
            note(f"[{text}]") if is_remark else say(text)
        for part in _parts_of(task or self._assembler.message):
            if part.SerializeToString(deterministic=True) not in self._known:
                self._deliver(part)

    def _deliver(self, part: Part) -> None:
        kind = part.WhichOneof("content")
        if kind == "url":
            say(part.url)
        elif kind == "raw" or (kind and part.filename):
            caveat = "" if self._is_over() else " (it may be incomplete)"
            note(f"saved {save_part(part, self._folder)}{caveat}")
        elif kind == "data":
            say(escape_json(print_json(data_of(part), None)))

    def report(self) -> int:
        task, state = self._assembler.task, self._assembler.state
        if task is None or state == TaskState.TASK_STATE_COMPLETED:
            return OK
        name = TaskState.Name(state) if state in TaskState.values() else f"state {state}"
        if is_interrupted(state):
            note(f"{name}: answer with --task {shlex.quote(task.id)}")
            return OK
        note(f"a2a-wire: task {task.id} is in {name}")
        return FAILED


def _parts_of(result: Task | Message | None) -> Iterable[Part]:
    if isinstance(result, Task):
        return [*(p for a in result.artifacts for p in a.parts), *result.status.message.parts]
    return result.parts if result else ()

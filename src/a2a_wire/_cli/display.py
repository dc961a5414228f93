"""Showing an agent's answers. Content goes to standard output or into files, the rest to stderr."""

import shlex
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import a2a_wire as a2a
from a2a_wire import Message, Part, Task, TaskState

from .._codec.protojson.problems import quote
from .._codec.protojson.syntax import print_json
from .._messages.content.events import task_id_of
from .._messages.content.reading import pieces_by_id
from .terminal import FAILED, OK, note, one_line, say, say_json


class Display:
    """Shows one turn: the text that the assembler gives, and all else that its events hold.

    `earlier` is the task that the turn continues, whose content has been shown before.
    """

    def __init__(self, folder: Path, earlier: Task | None = None, as_json: bool = False) -> None:
        self.assembler = a2a.TaskAssembler(earlier)
        self._folder, self._as_json = folder, as_json
        earlier = self.assembler.task or Task()
        self._old_parts = {  # by their artifact's id
            key: Counter(map(a2a.to_binary, parts)) for key, parts in _whole_parts(earlier).items()
        }
        self._displayed = set(map(_identity, (*earlier.history, earlier.status.message)))
        self._printed: list[str] = []
        self._held_return = ""  # a carriage return whose line feed may be in the next chunk
        self._has_begun = self._lacks_files = False

    def show(self, events: Iterable[a2a.Event]) -> int:
        """Show the events as they come. The exit status says whether all files were saved."""
        try:
            for event in events:
                self._show_event(event)
        except KeyboardInterrupt:
            self._end_line()
            if task := self.assembler.task:
                note(f"{describe_ids(task)} is not canceled; see `a2a-wire task watch` or `cancel`")
            else:
                note("the agent has named no task yet, and may still be working; see --no-wait")
            raise
        finally:  # what came before a failure is still worth having
            if self._has_begun:
                self._show_result()
        return FAILED if self._lacks_files else OK

    def _show_event(self, event: a2a.Event) -> None:
        text = self.assembler.apply(event)
        if not self._has_begun and (result := self.assembler.task or self.assembler.message):
            self._has_begun = True
            if ids := describe_ids(result):
                note(ids)
        if self._as_json:
            return
        self._print(text)
        is_empty = isinstance(event, a2a.StreamResponse) and not event.WhichOneof("payload")
        payload = None if is_empty else a2a.payload_of(event)
        if isinstance(payload, a2a.TaskArtifactUpdateEvent):
            if payload.artifact.parts and not payload.append:
                self._old_parts.pop(payload.artifact.artifact_id, None)
        elif isinstance(payload, (Task, a2a.TaskStatusUpdateEvent)):
            # A status's message is progress, unless it is a question or the turn's only text.
            is_all = a2a.is_terminal(payload) and not self._printed
            self._show_once(payload.status.message, is_all or a2a.is_interrupted(payload))
        elif not isinstance(payload, Message):  # an event of a newer kind
            self._print_json(a2a.to_json(event))
        elif text or not a2a.text_of(payload):  # the answer, or a piece that may equal the last
            self._displayed.add(_identity(payload))
            self._show_parts(payload.parts)
        elif payload.role != a2a.Role.ROLE_USER:
            self._show_once(payload, is_answer=True)

    def _show_result(self) -> None:
        self._end_line()
        task = self.assembler.task
        if self._as_json and (result := task or self.assembler.message):
            say_json(a2a.to_json(result))
        elif task:
            self._show_artifacts(task)

    def _show_artifacts(self, task: Task) -> None:
        """Their files and data wait for the end of the turn, since they may come in chunks."""
        new_parts = []
        for key, parts in _whole_parts(task).items():
            old = self._old_parts.get(key, Counter())
            for part in parts:
                old[wire := a2a.to_binary(part)] -= 1
                if old[wire] < 0:
                    new_parts.append(part)
        is_whole = a2a.is_terminal(task) or a2a.is_interrupted(task)
        self._show_parts(new_parts, "" if is_whole else " (it may be incomplete)")
        if not (new_parts or task.status.HasField("message")):
            for message in task.history[-1:]:  # some agents answer only there
                if message.role == a2a.Role.ROLE_AGENT:
                    self._show_once(message, is_answer=not task.artifacts)

    def _show_once(self, message: Message, is_answer: bool) -> None:
        if _identity(message) in self._displayed:
            return
        self._displayed.add(_identity(message))
        text = a2a.text_of(message).rstrip("\r\n")
        last_printed = "".join(self._printed[-len(text) - 2 :])  # no piece is empty
        if text and not f"\n{last_printed}".rstrip("\r\n").endswith(f"\n{text}"):
            if is_answer:
                self._end_line()
                self._print(f"{text}\n")
            else:
                self._note(f"[{text}]")
        self._show_parts(message.parts)

    def _show_parts(self, parts: Iterable[Part], caveat: str = "") -> None:
        for part in parts:
            kind = part.WhichOneof("content")
            if kind == "raw" or (kind in ("text", "data") and part.filename):
                self._save(part, caveat)
            elif kind == "url":
                self._end_line()
                say(one_line(part.url))
            elif kind == "data":
                self._print_json(print_json(a2a.data_of(part), None))
            elif kind != "text" and part.ByteSize():  # a part of a newer kind
                self._print_json(a2a.to_json(part))

    def _save(self, part: Part, caveat: str) -> None:
        try:
            self._note(f"saved {a2a.save_part(part, self._folder)}{caveat}")
        except (OSError, ValueError) as error:
            self._lacks_files = True
            cause = getattr(error, "strerror", None) or error
            self._note(f"a2a-wire: cannot save {quote(part.filename)} in {self._folder}: {cause}")

    def _note(self, text: str) -> None:
        if sys.stdout.isatty():  # in a pipe, the line break would become part of the answer
            self._end_line()
        note(text)

    def _print(self, text: str) -> None:
        if text:
            self._printed.append(text)
            text, self._held_return = self._held_return + text, "\r" * text.endswith("\r")
            say(text.removesuffix("\r"), end="")

    def _print_json(self, text: str) -> None:
        self._end_line()
        say_json(text)

    def _end_line(self) -> None:
        if self._printed and not self._printed[-1].endswith("\n"):
            self._print("\n")


def _whole_parts(task: Task) -> dict[str | int, list[Part]]:
    """By artifact. Stores keep a streamed file as its chunks, of which only the first has a name.

    They are joined in place, so pass a copy.
    """
    whole = {}
    for key, pieces in pieces_by_id(task.artifacts).items():
        runs: list[list[Part]] = []
        for part in (part for piece in pieces for part in piece.parts):
            if runs and runs[-1][0].HasField("raw") and part == Part(raw=part.raw):
                runs[-1].append(part)
            else:
                runs.append([part])
        for first, *rest in runs:
            if rest:
                first.raw = b"".join([first.raw, *(part.raw for part in rest)])
        whole[key] = [run[0] for run in runs]
    return whole


def _identity(message: Message) -> tuple[str, str]:
    return message.message_id, a2a.text_of(message)


def report_state(task: Task | None) -> int:
    """Say if a task has failed or is interrupted, and return the exit status for that."""
    if task and a2a.is_interrupted(task):
        note(one_line(f"{state_name(task)}: answer with --task {shlex.quote(task.id)}"))
    elif task and a2a.is_terminal(task) and task.status.state != TaskState.TASK_STATE_COMPLETED:
        note(one_line(f"a2a-wire: task {task.id} is in {state_name(task)}"))
        return FAILED
    return OK


def describe_ids(result: Task | Message) -> str:
    ids = {"task": task_id_of(result), "context": result.context_id}
    return one_line(" in ".join(f"{name} {shlex.quote(id)}" for name, id in ids.items() if id))


def state_name(task: Task) -> str:
    state = task.status.state
    return TaskState.Name(state) if state in TaskState.values() else f"state {state}"


def describe_security(card: a2a.AgentCard) -> Iterator[str]:
    """What the card asks of a caller, and then a line for each scheme."""
    yield describe_requirements(card.security_requirements) or "nothing required"
    for name in sorted(card.security_schemes):
        for kind, settings in a2a.to_dict(card.security_schemes[name]).items():
            yield f"  {name}: {kind.removesuffix('SecurityScheme')} {print_json(settings, None)}"


def describe_requirements(requirements: Iterable[a2a.SecurityRequirement]) -> str:
    def together(requirement: a2a.SecurityRequirement) -> str:
        schemes = [
            f"{name} ({', '.join(scopes.list)})" if scopes.list else name
            for name, scopes in sorted(requirement.schemes.items())
        ]
        return " and ".join(schemes) or "nothing"

    return ", or ".join(map(together, requirements))

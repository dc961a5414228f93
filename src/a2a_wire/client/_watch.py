"""Following a task on any connection but the one that sent its message.

There, the events cannot show whether a chunk repeats the snapshot: servers open a subscription
ahead of their chunks, behind them, or with a bare task, and an agent may say a word twice. So
content comes from the stored task, in rounds of two steps:

1. Look at the stored task, and hand on what it adds. If it has ended or paused, that is all.
2. Listen to a subscription. It says what the status is, and when to look again.

The second step is left out where it could do harm. The official v0.3 server, and 1.x with its
`LegacyRequestHandler`, store a chunk once more for a subscriber who joins in the middle of an
artifact. So we never join while content is growing, and never subscribe to a v0.3 agent. The rounds
are then plain polling, as for an agent that cannot stream.

Only where the agent gives no stored task do we take a subscription's word.
"""

import logging
import time
from collections.abc import AsyncGenerator, Callable
from copy import deepcopy
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

import a2a_wire_pb as pb

from .._codec.protojson.problems import DecodeError
from .._messages.content.events import (
    TERMINAL,
    TERMINAL_OR_INTERRUPTED,
    as_stream_response,
    status_of,
)
from .._messages.tasks.assembler import TaskAssembler, is_beginning_of, is_older
from ..bindings import errors, operations
from . import _phases as phases
from ._errors import (
    FAILURES,
    DeadlineError,
    IncompleteStreamError,
    NotConnectedError,
    SilenceError,
    TaskTimeoutError,
    is_passing,
)
from ._generators import Nested
from ._mending import Mender
from ._shown import Shown
from ._time import deadline_in, least, retry_after, seconds_until

if TYPE_CHECKING:
    from ._calls import CallSettings
    from ._core import Core

log = logging.getLogger("a2a_wire")

Events = AsyncGenerator[pb.StreamResponse, None]

RETRY_PAUSES = (0.05, 0.2, 0.5, 1.0, 2.0)  # after each failure in a row
FIRST_PAUSE, _GROWTH, LONGEST_PAUSE = 0.05, 1.5, 5.0  # between rounds
LOOK_PAUSE = 0.2  # between looks, for a caller who watches content grow
_LOOK_BYTES_PER_SECOND = 2_000_000  # so that a larger task is fetched less often
GROWING_SECONDS = 2.0  # content that has changed within this time counts as growing
OPENING_SECONDS = 2.0  # a subscription that opens with nothing may have missed the task's end
QUIET_SECONDS = 30.0  # a replica that does not run the task may never send an event
STORE_LAG_SECONDS = 10.0  # for a stored task to learn of the end that a stream has told


class Caller(Enum):
    STREAMS = auto()  # wants the events until the turn is over
    SUBSCRIBES = auto()  # also stays through a pause for consent
    WAITS = auto()  # wants only the last task, and `timeout` limits the whole wait


@dataclass
class Heard:
    """What one stream has told, and how it stopped."""

    assembler: TaskAssembler = field(default_factory=TaskAssembler)
    end: pb.StreamResponse | None = None
    """The event that ended or paused the task."""
    is_complete: bool = False
    """The agent closed it with no such event, but in a phase where it may."""
    missed: set[str] = field(default_factory=set)
    """The ids of artifacts that it lacks a part of, as when they began before it did."""

    def add(self, event: pb.StreamResponse) -> None:
        self.assembler.apply(event)
        update = event.artifact_update
        if event.task.artifacts:
            self.missed.clear()
        elif update.artifact.parts and not update.append:
            self.missed.discard(update.artifact.artifact_id)

    @property
    def is_over(self) -> bool:
        return self.end is not None or self.is_complete


class _Growth(NamedTuple):
    """The size of the stored content, and when a look first found it so."""

    size: int = 0
    at: float = float("-inf")


@dataclass
class Watch:
    """Follows one task, for one caller, from where `shown` has come to."""

    core: "Core"
    settings: "CallSettings"
    mender: Mender
    shown: Shown
    caller: Caller
    history_length: int | None = None
    callers_request: pb.SubscribeToTaskRequest | None = None
    """Behind a gateway, it may hold a newer schema's fields."""
    may_subscribe: bool = True
    """Until the agent refuses."""
    deadline: float | None = None
    """Of the whole wait, or else of the present silence."""
    next_look: float = 0.0
    """The earliest time for it."""
    _refusal: Exception | None = None  # of the last look
    _maybe_garbled: pb.Task | None = None  # a stored copy that is not shown; see `_back_off`
    _growth: _Growth = field(default_factory=_Growth)

    async def events(self, heard: Heard | None = None) -> Events:
        """The rounds. `heard` is how the stream that sent the message has stopped."""
        heard, pause, empty_rounds = heard or Heard(), FIRST_PAUSE, 0
        self._note_sign_of_life()
        while True:
            await self._sleep_until(self.next_look)
            started, growth = time.monotonic(), self._growth
            news, is_done = await self._look_after(heard)
            for event in news:
                yield event
                self._note_sign_of_life()
            if is_done:
                return

            before, heard = heard, Heard()
            # A look that gave a new subscriber nothing has found the task ended. Ask only once.
            has_ended = self._is_new_subscriber and not self._refusal
            if self._subscribes and (self._refusal or has_ended or not self._is_growing):
                listen = self._listen_alone if self._refusal else self._listen
                async with Nested(listen(heard)) as events:
                    async for event in events:
                        yield event
                self.may_subscribe &= not has_ended
            if heard.is_over and not before.is_over:  # look at once, but never spin
                self.next_look = 0
                continue
            empty_rounds = empty_rounds + 1 if self._refusal and not heard.assembler.state else 0
            if self._refusal and (empty_rounds > len(RETRY_PAUSES) or not self._can_go_on):
                raise self._refusal

            if self._growth != growth:  # keep up with it
                pause = min(pause, LOOK_PAUSE * (5 if self.caller is Caller.WAITS else 1))
            self.next_look = max(self.next_look, started + pause)
            pause = min(pause * _GROWTH, LONGEST_PAUSE)

    async def result(self) -> pb.Task:
        async for _ in Nested(self.events()):
            pass
        return self.shown.stored or self.shown.task

    async def in_place_of(self, chunk: pb.StreamResponse, heard: Heard) -> list[pb.StreamResponse]:
        """For a chunk that may be a repeat, on the connection that sent the message."""
        self._note_sign_of_life()
        is_due = not self._refusal and time.monotonic() >= self.next_look
        stored = await self._look() if is_due else None
        if self._refusal and not heard.missed:
            return self.shown.news_in_event(chunk)
        heard.missed.add(chunk.artifact_update.artifact.artifact_id)
        return self._content_in(stored) if stored else []

    # Step 1: the stored task

    async def _look_after(self, heard: Heard) -> tuple[list[pb.StreamResponse], bool]:
        """What the stored task adds after a stream has stopped, and whether following is done."""
        stored, progress = await self._look(), self.shown.progress
        if heard.end and (last := await self._caught_up(stored, heard)):
            is_as_told = heard.end.status_update.status == last.status
            news = (
                self._content_in(last) + self.shown.news_in_event(heard.end) if is_as_told else []
            )
            return news + self._news_in(last), True
        has_ended = stored is not None and stored.status.state in TERMINAL
        if stored is None or (is_older(stored.status, self.shown.status) and not has_ended):
            return [], heard.is_complete

        if self._is_new_subscriber and has_ended:
            if self._subscribes:  # the agent says what a subscription to an ended task gives
                return [], False
            if self.mender.is_for_relay:
                raise errors.UnsupportedOperationError("The task has ended, and has no more events")
        if stored == self._maybe_garbled and stored.status.state not in TERMINAL_OR_INTERRUPTED:
            return [], False
        if news := self.shown.news_in_answered(stored):
            return [*map(self.mender.mend, news), *self._content_in(stored)], False
        status_alone = pb.StreamResponse(task=pb.Task(status=stored.status))
        if self._is_rest(status_alone):
            return self._news_in(stored), True
        if heard.is_complete and progress.phase is phases.REPLYING:  # the message was the answer
            return self._content_in(stored), True
        is_old_pause = progress.points_to(status_alone) is phases.OLD_PAUSE
        news = self._content_in(stored) if is_old_pause else self._news_in(stored)
        return news, heard.is_complete and progress.phase in phases.COMPLETE_IF_CLOSED

    async def _caught_up(self, stored: pb.Task | None, heard: Heard) -> pb.Task | None:
        """The task at the end that a stream has told. None if it has gone on from that pause."""
        told, status = heard.assembler.task or pb.Task(), heard.assembler.status
        since = time.monotonic()
        while stored is not None:
            if stored.status.state in TERMINAL or stored.status == status:
                return stored
            if status.state not in TERMINAL and not is_older(stored.status, status):
                return None
            if time.monotonic() - max(since, self._growth.at) > STORE_LAG_SECONDS:
                log.warning("A stream said that its task had stopped, but the stored one works on")
                if not heard.missed and is_beginning_of(stored.artifacts, told.artifacts):
                    break
                stored.status.CopyFrom(status)
                return stored
            await self._sleep_until(max(self.next_look, time.monotonic() + LOOK_PAUSE))
            stored = await self._look()

        if self._refusal and heard.missed:
            raise self._refusal
        if self.history_length is not None:
            del told.history[: max(len(told.history) - self.history_length, 0)]
        return told

    async def _look(self) -> pb.Task | None:
        """The stored task, or None if the agent refuses to give it."""
        try:
            task = self.mender.mend(as_stream_response(await self._fetch())).task
        except (errors.ProtocolError, DecodeError) as error:
            if not _is_refusal(error):
                raise
            self._refusal = error
            return None
        self._refusal, now = None, time.monotonic()
        size = sum(artifact.ByteSize() for artifact in task.artifacts)
        if size != self._growth.size:
            self._growth = _Growth(size, now)
        pause = 0 if self.caller is Caller.WAITS else LOOK_PAUSE
        self.next_look = now + pause + task.ByteSize() / _LOOK_BYTES_PER_SECOND
        return task

    async def _fetch(self) -> pb.Task:
        """`GetTask`, again after each failure that may pass."""
        request = pb.GetTaskRequest(
            id=self.shown.progress.task_id, history_length=self.history_length
        )
        deadline = self.deadline if self.caller is Caller.WAITS else None
        failures = attempts = 0
        while True:
            try:
                return await self.core.fetch(operations.GET_TASK, request, self.settings, deadline)
            except (DeadlineError, SilenceError):
                raise self._timeout() from None
            except FAILURES as error:
                failures += not self.note_retry_after(error)
                is_nobody_there = self._is_new_subscriber and isinstance(error, NotConnectedError)
                is_hopeless = is_nobody_there or (self._refusal and _is_refusal(error))
                if is_hopeless or not is_passing(error) or failures > len(RETRY_PAUSES):
                    raise
                if self.deadline is not None and self.deadline < self.next_look:
                    reason = f"the agent asks for a pause that outlasts the timeout ({error})"
                    raise TaskTimeoutError(reason, request.id) from error
            pause, attempts = RETRY_PAUSES[min(attempts, len(RETRY_PAUSES) - 1)], attempts + 1
            await self._sleep_until(max(self.next_look, time.monotonic() + pause))

    def _news_in(self, stored: pb.Task) -> list[pb.StreamResponse]:
        news = self.shown.news_in_task(stored, as_updates=self.core.can_stream)
        return [self.mender.mend(event) for event in news]

    def _content_in(self, stored: pb.Task) -> list[pb.StreamResponse]:
        """Without its status, which would overtake those that a subscription has yet to give."""
        content = deepcopy(stored)
        if self.shown.status.state:
            content.status.CopyFrom(self.shown.status)
        return self._news_in(content)

    # Step 2: a subscription

    async def _listen(self, heard: Heard) -> Events:
        """Pass on all but content, and look at the stored task when content comes."""
        is_behind, number = False, 0

        def patience() -> float:
            # A read cannot be left and taken up again. So in a lull with content still unseen, the
            # subscription is given up, and a later round opens another.
            lull = max(self.next_look - time.monotonic(), 0) + 2 * LOOK_PAUSE
            return OPENING_SECONDS if not number else lull if is_behind else QUIET_SECONDS

        async with Nested(self._subscription(heard, patience)) as events:
            async for event in events:
                if self._is_new_subscriber:  # the stored task has ended, and the agent allows this
                    heard.end = event
                    return
                number += 1
                is_behind |= self.caller is not Caller.WAITS and self._tells_of_content(event)
                has_joined_late = number == 2 and event.artifact_update.append
                if has_joined_late or (is_behind and time.monotonic() >= self.next_look):
                    growth, stored = self._growth, await self._look()
                    if stored and has_joined_late and self._is_growing:
                        self._back_off(stored, heard, event)
                        return
                    is_behind &= self._growth == growth  # a chunk may be sent before it is stored
                    for news in self._content_in(stored) if stored else ():
                        yield news
                if not event.HasField("artifact_update"):
                    for news in self.shown.news_in_event(self._without_content(event)):
                        yield news

    def _back_off(self, stored: pb.Task, heard: Heard, chunk: pb.StreamResponse) -> None:
        """We have joined in the middle of an artifact after all, misled by a lull.

        If the store has the chunk twice, that may be our doing. The agent's next write mends it.
        """
        self.next_look = max(self.next_look, time.monotonic() + LOOK_PAUSE)
        twice = TaskAssembler(heard.assembler.task)
        twice.apply(chunk)
        if twice.task and is_beginning_of(twice.task.artifacts, stored.artifacts, or_all=True):
            self._maybe_garbled, self.may_subscribe = stored, False

    async def _listen_alone(self, heard: Heard) -> Events:
        """With no stored task, pass on everything, for as long as it leaves no gap."""
        is_opening = True
        async with Nested(self._subscription(heard, lambda: QUIET_SECONDS)) as events:
            async for event in events:
                update = event.artifact_update
                if update.append and update.artifact.artifact_id in heard.missed:
                    self.may_subscribe = False
                    return
                is_whole = is_opening or event.task.artifacts
                for news in self.shown.news_in_event(
                    event if is_whole else self._without_content(event)
                ):
                    yield news
                is_opening = False

    async def _subscription(self, heard: Heard, patience: Callable[[], float]) -> Events:
        """The events before the task's end. However they stop, the next round takes over."""
        progress, last_event_at = self.shown.progress, float("inf")
        request = self.callers_request or pb.SubscribeToTaskRequest(id=progress.task_id)
        call = self.core.prepare(operations.SUBSCRIBE_TO_TASK, request, self.settings)
        call.deadline = self._deadline_in(patience())
        heard.missed = {artifact.artifact_id for artifact in self.shown.task.artifacts}
        try:
            async with Nested(self.core.responses(call)) as events:
                async for event in events:
                    heard.add(self.mender.mend(event, progress.task_id))
                    if call.saw_final or self._is_rest(event):
                        heard.end = event
                        return
                    yield event
                    if last_event_at < float("inf"):  # the first only says what we knew
                        self._note_sign_of_life()
                    last_event_at, call.deadline = time.monotonic(), self._deadline_in(patience())
            if self.caller is Caller.SUBSCRIBES:
                heard.is_complete = progress.phase in phases.COMPLETE_IF_CLOSED
            elif self.caller is Caller.STREAMS:
                heard.is_complete = progress.phase is phases.REPLYING
        except DeadlineError:
            pass
        except (*FAILURES, ValueError) as error:
            self.note_retry_after(error)
            if not is_passing(error):  # as when the task has just ended
                if self._is_new_subscriber and not isinstance(error, errors.MethodNotFoundError):
                    raise
                self.may_subscribe = False
        if call.read_at > last_event_at:  # a keep-alive
            self._note_sign_of_life()

    def _tells_of_content(self, event: pb.StreamResponse) -> bool:
        if event.task.artifacts:
            stored = self.shown.stored
            return stored is None or is_beginning_of(stored.artifacts, event.task.artifacts)
        return event.HasField("artifact_update")

    def _without_content(self, event: pb.StreamResponse) -> pb.StreamResponse:
        """A snapshot as an update of the status. That of an old pause says nothing new."""
        if not event.HasField("task"):
            return event
        is_old = self.shown.progress.points_to(event) is phases.OLD_PAUSE
        status = self.shown.status if is_old else event.task.status
        update = pb.TaskStatusUpdateEvent(task_id=event.task.id, status=status)
        return self.mender.mend(as_stream_response(update))

    # What both steps ask

    @property
    def _subscribes(self) -> bool:
        is_safe = self.core.endpoints[0].version != "0.3" or self._refusal is not None
        return self.core.can_stream and self.may_subscribe and is_safe

    @property
    def _can_go_on(self) -> bool:
        """After a refused look. A store may be slow to learn of a task that the agent has named."""
        is_unknown = isinstance(self._refusal, errors.TaskNotFoundError)
        return self._subscribes or (is_unknown and self.shown.progress.phase is not phases.START)

    @property
    def _is_growing(self) -> bool:
        return time.monotonic() - self._growth.at < GROWING_SECONDS

    @property
    def _is_new_subscriber(self) -> bool:
        return self.caller is Caller.SUBSCRIBES and self.shown.progress.phase is phases.START

    def _is_rest(self, event: pb.StreamResponse) -> bool:
        target = self.shown.progress.points_to(event)
        is_pause = target in (phases.CONSENT, phases.ASKING)
        if is_pause and is_older(status_of(event), self.shown.status):
            return False
        if target is phases.CONSENT:
            return not (self.caller is Caller.SUBSCRIBES and self._subscribes)
        return target in phases.COMPLETE_IF_OPEN

    # Time

    def note_retry_after(self, error: Exception) -> bool:
        """Says whether the agent only asks for patience, which counts as no failure."""
        if not isinstance(error, errors.ProtocolError):
            return False
        seconds = retry_after(error.headers)
        self.next_look = max(self.next_look, time.monotonic() + (seconds or 0))
        return seconds is not None or error.http_status == 429

    def _note_sign_of_life(self) -> None:
        if self.caller is not Caller.WAITS:  # then the timeout limits only silence
            self.deadline = deadline_in(self.settings.silence)

    def _deadline_in(self, seconds: float) -> float | None:
        """For a subscription's next event. A wait keeps time for another look."""
        if self.caller is Caller.WAITS and self.settings.silence:
            seconds = min(seconds, self.settings.silence / 2)
        return least(self.deadline, deadline_in(seconds))

    async def _sleep_until(self, moment: float) -> None:
        if seconds := seconds_until(least(moment, self.deadline)):
            await self.core.transport.sleep(seconds)
        if self.core.transport.is_closed:
            raise IncompleteStreamError("the client was closed", self.shown.progress.task_id)
        if self.deadline is not None and self.deadline <= moment:
            raise self._timeout()

    def _timeout(self) -> TaskTimeoutError:
        reason = "the task was silent for longer than the timeout"
        if self.caller is Caller.WAITS:
            reason = "the task had not ended or paused when the timeout ran out"
        return TaskTimeoutError(reason, self.shown.progress.task_id)


def _is_refusal(error: Exception) -> bool:
    """Unlike an outage. Some agents that have no `GetTask` answer it with a 500."""
    return not is_passing(error) or getattr(error, "http_status", None) == 500

"""Following a task without the connection that sent its message.

The events come from one of two sources, and never from both at once.

Live: a subscription. Its opening task is a copy of the stored one, and its other events are handed
on as they come. That is right only if they go on exactly where the copy stops. An "exact" agent
promises that in a response header. An agent that has no `GetTask` is taken at its word too.

Polled: `GetTask`, for every other agent. The caller gets the first copy whole, and then what has
changed. The official servers need this. One who subscribes in the middle of an artifact may be sent
a chunk that the opening task already has, and may even make the server store it twice. Nothing in
the events shows that, since an agent may well say a word twice.

Between the polls of a quiet task that has no artifacts, a subscription can do no such harm. So the
follower sleeps on one, hands on none of its events, and polls as soon as it shows a change.

A waiter wants no events, but the task as it is stored. So it polls even an exact agent, and between
two polls sleeps on a subscription until that shows the end of the turn.
"""

from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from typing import TYPE_CHECKING

import a2a_wire_pb as pb

from .._codec.protojson.problems import DecodeError
from .._messages.content.events import INTERRUPTED, TERMINAL, as_stream_response
from .._messages.tasks.assembler import is_older
from ..bindings import errors, operations
from . import _phases as phases
from ._delivered import Delivered
from ._errors import (
    FAILURES,
    DeadlineError,
    IncompleteStreamError,
    NotConnectedError,
    SilenceError,
    TaskTimeoutError,
    is_transient,
)
from ._generators import Nested
from ._pacing import Pacer
from ._repairs import Repairer
from ._time import least, seconds_until

if TYPE_CHECKING:
    from ._calls import AgentCall, CallSettings
    from ._core import Core

Events = AsyncGenerator[pb.StreamResponse, None]

# A proxy that buffers, or httpx's `ASGITransport`, holds a subscription back until it closes.
OPENING_SECONDS = 10.0  # for a live subscription's first event; after that, the follower polls
SLEEP_OPENING_SECONDS = 2.0  # likewise, for a subscription to sleep on
SLEEP_SECONDS = 30.0  # a replica that does not run the task may never send an event
_INPUT_REQUIRED = pb.TaskState.TASK_STATE_INPUT_REQUIRED


class Goal(Enum):
    """What the caller wants."""

    STREAM = auto()  # the events, until the task ends or is interrupted
    SUBSCRIBE = auto()  # the events, until the task ends or asks a new question
    WAIT = auto()  # only the task once it has ended or is interrupted, and all within the timeout

    @property
    def last_phases(self) -> tuple[phases.Phase, ...]:
        """Those in which following is over."""
        if self is Goal.SUBSCRIBE:
            return phases.ENDED, phases.NEEDS_INPUT
        return phases.ENDED, phases.NEEDS_INPUT, phases.NEEDS_AUTH


class Follower:
    """Follows one task for one caller.

    `progress` and `delivered` say how far the caller has come. The stream that sent the message
    keeps them up to date too, so that `events` can go on from where that stream broke.
    """

    def __init__(
        self,
        core: "Core",
        settings: "CallSettings",
        goal: Goal,
        task_id: str,
        history_length: int | None = None,
        repairer: Repairer | None = None,
    ) -> None:
        may_open_interrupted = bool(task_id) and goal is not Goal.WAIT
        self.progress = phases.Progress(task_id, may_open_interrupted=may_open_interrupted)
        self.delivered = Delivered()
        self.repairer = repairer or Repairer()
        self.pacer = Pacer(settings.timeout, is_for_wait=goal is Goal.WAIT)
        self.sent_message = pb.Message()  # the one whose stream we are resuming, if any
        self.is_polling_only = not core.can_stream  # also once subscribing has proved useless
        self._core, self._settings, self._goal = core, settings, goal
        self._history_length = history_length
        self._request: pb.SubscribeToTaskRequest | None = None  # a subscriber's own
        self._needs_subscription = False  # polling will not do, even if the agent is not exact
        self._has_polled = self._is_done = self._refuses_ended_task = False

    async def subscribe(
        self, request: pb.SubscribeToTaskRequest, refuses_ended_task: bool = False
    ) -> Events:
        """The events for a subscriber. Behind a gateway, the request may be of a newer schema.

        With `refuses_ended_task`, an ended task is an error even if the agent cannot be asked.
        """
        self._request, self._refuses_ended_task = request, refuses_ended_task
        # Only the agent knows what further fields mean, and `GetTask` cannot carry them.
        plain = pb.SubscribeToTaskRequest(id=request.id, tenant=request.tenant)
        self._needs_subscription = self._speaks_v1 and request.ByteSize() > plain.ByteSize()
        with self.naming_the_task():
            async with Nested(self.events()) as events:
                async for event in events:
                    yield event

    async def wait(self) -> pb.Task:
        """The task, once it has ended or is interrupted."""
        async for _ in Nested(self.events()):
            pass
        task = self.delivered.task
        if self._history_length is not None:  # a subscription cannot be asked for less history
            del task.history[: max(len(task.history) - self._history_length, 0)]
        return task

    async def events(self) -> Events:
        """Make one request after another, until the goal is reached."""
        self.pacer.restart_timeout()
        while not self._is_done:
            await self._pause()
            is_live = self._should_subscribe
            self.pacer.note_request()
            try:
                async with Nested(self._read_live() if is_live else self._poll()) as events:
                    async for event in events:
                        yield event
            except (DeadlineError, SilenceError):
                raise self._timeout_error() from None
            except FAILURES as error:
                if not self._recovers_from(error, is_live):
                    raise

    @contextmanager
    def naming_the_task(self, cause: Exception | None = None) -> Iterator[None]:
        """Once the caller has had an event, no failure may hide which task to pick up.

        `cause` is what broke the stream that sent the message.
        """
        try:
            yield
        except FAILURES as error:
            if isinstance(error, IncompleteStreamError) or self.progress.phase is phases.START:
                raise
            lead = getattr(cause, "reason", "the agent has the task")
            if isinstance(cause, errors.ProtocolError):
                if not is_transient(error):  # the agent is up, so that error was its last word
                    raise cause from error
                lead = f"the stream stopped before its task ended ({cause})"
            reason = f"{lead}, and following it failed ({error})"
            raise IncompleteStreamError(reason, self.progress.task_id) from error

    # The live source

    @property
    def _should_subscribe(self) -> bool:
        """Whether the next request is a live subscription, and not a poll."""
        is_preferred = self._is_exact and self._goal is not Goal.WAIT
        return not self.is_polling_only and (is_preferred or self._needs_subscription)

    async def _read_live(self) -> Events:
        """The events of one subscription. If it stops early, `events` opens another."""
        call, is_open = self._prepare_subscription(OPENING_SECONDS), False
        try:
            async with Nested(self._core.responses(call)) as events:
                async for event in events:
                    self.repairer.repair(event, self.progress.task_id)
                    if is_open:
                        self.delivered.add(event)
                        self._advance(event, call.saw_final)
                        yield event
                    elif self._can_continue_from(event):
                        is_open, call.deadline = True, self.pacer.request_deadline
                        if self._has_asked_since_our_message(event.task):
                            self.progress.forget_old_interruption()
                        for change in self._catch_up(event.task):
                            yield change
                    else:
                        # An exact agent's store catches up in a moment. Any other must be polled.
                        self.is_polling_only = not self._is_exact
                        self.pacer.note_answer(has_changed=False, size=event.ByteSize())
                        return
                    if self._is_done:
                        return
            if not is_open:  # it was empty
                self.is_polling_only = True
        except DeadlineError:
            self.is_polling_only = True
        except SilenceError:  # gRPC hides keep-alives, so the task may only be quiet
            if not is_open:
                raise
        finally:
            if is_open:
                self.pacer.restart_timeout()

    def _can_continue_from(self, opening: pb.StreamResponse) -> bool:
        """Whether a subscription's first event joins on to what the caller has had."""
        if not self._should_subscribe:  # its response has just shown that the agent is not exact
            return False
        return opening.HasField("task") and not self.delivered.is_ahead_of(opening.task)

    def _has_asked_since_our_message(self, opening: pb.Task) -> bool:
        """Whether the interruption that opened the sender's stream was the message's own outcome.

        It is when a reply is sent a second time. The opening task of an exact subscription shows
        that, since there an answered question is working, even behind a gateway. A gateway cannot
        tell an answered request for authorization, but that one has lost its status message.
        """
        if not self._is_exact or self.progress.phase is not phases.OLD_INTERRUPTION:
            return False
        if opening.status.state != _INPUT_REQUIRED and not opening.status.HasField("message"):
            return False
        sent = self.sent_message
        return any(
            m.message_id == sent.message_id and m.parts == sent.parts for m in opening.history
        )

    # The polled source

    async def _poll(self) -> Events:
        """What one copy of the stored task adds."""
        task_id = self.progress.task_id
        request = pb.GetTaskRequest(id=task_id, history_length=self._history_length)
        deadline = self.pacer.request_deadline
        answer = await self._core.fetch(operations.GET_TASK, request, self._settings, deadline)
        copy = self.repairer.repair(as_stream_response(answer)).task
        self._has_polled = True

        if self._is_new_subscriber and copy.status.state in TERMINAL:
            await self._refuse_ended_task()
        if is_answered := self._is_answered(copy):
            copy.status.state = pb.TaskState.TASK_STATE_WORKING
            copy.status.ClearField("message")

        changes = self._catch_up(copy)
        for change in changes:
            yield change
        # A subscriber stays with a quiet task for as long as the agent answers.
        if changes or self._goal is Goal.SUBSCRIBE:
            self.pacer.restart_timeout()
        if self._is_done or self.is_polling_only:
            return
        if self._should_subscribe:  # this response has shown that the agent is exact
            self.pacer.restart_pauses()
        elif self._is_exact:  # so we are a waiter
            # The question stands, unless the subscription opens and shows the task working.
            self.is_polling_only = is_answered
            async for _ in Nested(self._sleep_on_subscription(quiet_seconds=None)):
                self.is_polling_only = False
        elif self._speaks_v1 and not changes and not copy.artifacts:
            await self._sleep_until_change(answer.status)

    async def _refuse_ended_task(self) -> None:
        """Raise what a subscription to an ended task gets. Some agents allow one."""
        if not self.is_polling_only and (self._speaks_v1 or self._is_exact):
            call = self._prepare_subscription(SLEEP_OPENING_SECONDS)
            try:
                async with Nested(self._core.responses(call)) as events:
                    await anext(events, None)
            except (DeadlineError, errors.MethodNotFoundError):
                pass
            except FAILURES as error:
                if not is_transient(error):
                    raise
        elif self._refuses_ended_task:
            raise errors.UnsupportedOperationError("The task has ended, and has no more events")

    def _is_answered(self, copy: pb.Task) -> bool:
        """Whether a task that looks interrupted is working on the answer to its question.

        The official servers keep the old state until the agent reports another. The history may
        show it, by ending with the question and the user's reply.
        """
        # An exact agent may be a function that has asked again, or a gateway that passes on such a
        # copy. Its subscriptions open with the true state, and a waiter checks it on one.
        if self._is_exact and (self._goal is not Goal.WAIT or self.is_polling_only):
            return False
        status, last_two = copy.status, copy.history[-2:]
        # Requests for authorization often have no message, so only a sender can rule out a new one.
        states = INTERRUPTED if self._goal is Goal.STREAM else [_INPUT_REQUIRED]
        if status.state not in states or is_older(self.delivered.status, status):
            return False
        if [message.role for message in last_two] != [pb.Role.ROLE_AGENT, pb.Role.ROLE_USER]:
            return False
        return not status.HasField("message") or status.message == last_two[0]

    async def _sleep_until_change(self, polled: pb.TaskStatus) -> None:
        """Return when a quiet task is worth polling again. `polled` is its last known status."""
        async with Nested(self._sleep_on_subscription(SLEEP_SECONDS)) as events:
            async for event in events:
                if event.task.artifacts or event.artifact_update.append:
                    # We joined an artifact after all. The server may have a chunk twice until the
                    # agent's next write, so pause before polling.
                    self._only_poll_from_now(first_pause=0.2)
                elif event.HasField("artifact_update"):
                    self._only_poll_from_now()
                elif event.task.status != polled:
                    self.pacer.shorten_pause()
                else:  # the opening task, with nothing new
                    continue
                return

    async def _sleep_on_subscription(self, quiet_seconds: float | None) -> Events:
        """A subscription's events, until the goal is reached, it fails, or it is quiet so long."""
        call = self._prepare_subscription(SLEEP_OPENING_SECONDS)
        try:
            async with Nested(self._core.responses(call)) as events:
                async for event in events:
                    if self.progress.phase_of(event) in self._goal.last_phases:
                        self._only_poll_from_now()
                        return
                    yield event
                    call.deadline = self.pacer.deadline
                    if quiet_seconds is not None:
                        call.deadline = self.pacer.subscription_deadline(quiet_seconds)
        except (DeadlineError, SilenceError):
            self.pacer.shorten_pause()
        except (*FAILURES, DecodeError) as error:
            if is_transient(error):
                self.pacer.note_failure(error)
            else:  # as when the task has just ended
                self._only_poll_from_now()

    def _only_poll_from_now(self, first_pause: float = 0.0) -> None:
        self.is_polling_only = True
        self.pacer.restart_pauses(first_pause)

    # What both sources share

    def _catch_up(self, copy: pb.Task) -> list[pb.StreamResponse]:
        """The events that a copy of the stored task adds. One that is behind adds none."""
        changes = []
        if not self.delivered.is_ahead_of(copy):
            is_old = self.progress.is_old_interruption(copy.status)
            self._advance(pb.StreamResponse(task=pb.Task(id=copy.id, status=copy.status)))
            if is_old:  # the caller has had that status, and perhaps a later one
                copy.status.CopyFrom(self.delivered.status)
            as_updates = self._core.can_stream and self._goal is not Goal.WAIT
            changes = self.delivered.catch_up(copy, as_updates)
        self.pacer.note_answer(bool(changes), copy.ByteSize())
        return [self.repairer.repair(change) for change in changes]

    def _advance(self, event: pb.StreamResponse, is_final: bool = False) -> None:
        self.progress.advance(event, is_final)
        self._is_done = self.progress.phase in self._goal.last_phases

    def _prepare_subscription(self, opening_seconds: float) -> "AgentCall":
        request = self._request or pb.SubscribeToTaskRequest(id=self.progress.task_id)
        call = self._core.prepare(operations.SUBSCRIBE_TO_TASK, request, self._settings)
        call.deadline = self.pacer.subscription_deadline(opening_seconds)
        return call

    def _recovers_from(self, error: Exception, was_live: bool) -> bool:
        """Prepare to try again, or to try the other source. False if neither can help."""
        if is_transient(error):
            if self._is_new_subscriber and isinstance(error, NotConnectedError):
                return False
            may_retry = self.pacer.note_failure(error)
            if may_retry and isinstance(error, errors.ProtocolError) and self.pacer.is_too_late:
                reason = f"the agent asks for a pause that outlasts the timeout ({error})"
                raise TaskTimeoutError(reason, self.progress.task_id) from error
            if may_retry or not was_live:
                return may_retry
        self.pacer.restart_pauses()
        if was_live:  # most often the task has ended, which only a new subscriber must be told
            self.is_polling_only = True
            return not self._is_new_subscriber or isinstance(error, errors.MethodNotFoundError)
        if self._has_polled or self.is_polling_only:
            return False
        self._needs_subscription = True  # the first poll was refused, as if there is no `GetTask`
        return True

    @property
    def _is_exact(self) -> bool:
        return self._core.endpoints[0].has_exact_subscriptions

    @property
    def _speaks_v1(self) -> bool:
        """On the official v0.3 server, a subscriber can spoil the stored task for good."""
        return self._core.endpoints[0].version != "0.3"

    @property
    def _is_new_subscriber(self) -> bool:
        return self._goal is Goal.SUBSCRIBE and self.progress.phase is phases.START

    # Time

    async def _pause(self) -> None:
        if seconds := seconds_until(least(self.pacer.next_request, self.pacer.deadline)):
            await self._core.transport.sleep(seconds)
        if self._core.transport.is_closed:
            raise IncompleteStreamError("the client was closed", self.progress.task_id)
        if self.pacer.is_too_late:
            raise self._timeout_error()

    def _timeout_error(self) -> TaskTimeoutError:
        reason = "the task was silent for longer than the timeout"
        if self._goal is Goal.WAIT:
            reason = "the task was still working when the timeout ran out"
        return TaskTimeoutError(reason, self.progress.task_id)

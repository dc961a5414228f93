"""Running a function for one turn, and stopping it when its outputs can no longer count.

A run has an asyncio task of its own, so it outlives the request that brought the message.
"""

import asyncio
from contextlib import aclosing, suppress
from copy import deepcopy
from functools import partial

from a2a_wire_pb import SendMessageResponse, TaskState

from ...bindings import errors
from .._call import Call
from .._store.records import Record
from .._store.tasks import RECALL_SECONDS, Store
from .._store.webhooks import Webhooks
from .._user_code import CallThread, Last, outputs_of
from .claims import Claim
from .outputs import AgentFunction
from .phases import Phase
from .sender import Sender
from .turn import Turn
from .writer import Writer

_OPENING_SECONDS = 1.0  # how long a stream waits for a first output before it gets its task
_GRACE_SECONDS = 2.0  # for a function to finish after its question has been answered


class Run:
    def __init__(
        self, store: Store, call: Call, claim: Claim, sender: Sender, max_bytes: int
    ) -> None:
        if claim.before is not None:  # a copy, since the function may change it
            call.task, call._follow_ups = deepcopy(claim.before.task), claim.before.follow_ups
        load_context = partial(store.others_in_context, claim.record)
        call._load_context = load_context, asyncio.get_running_loop()
        self._store, self._call, self._claim, self._sender = store, call, claim, sender
        self.writer = Writer(store, claim, sender, self)
        self.turn = Turn(call, claim.opening, self.writer.add, claim.notes, max_bytes)
        self._running = asyncio.current_task()  # until the function ends, or is told to stop
        self._grace: asyncio.Task[None] | None = None

    async def work(self, function: AgentFunction, thread: CallThread, webhooks: Webhooks) -> None:
        turn, sender, webhook = self.turn, self._sender, self._claim.webhook
        self.writer.hold()
        try:
            outcome = await self._run_function(function, thread)
            if isinstance(outcome, SendMessageResponse):
                await self.writer.save_whole(outcome)
            else:
                if webhook and turn.phase is Phase.REFUSED:
                    settings = self._call.request.configuration
                    if not settings.task_push_notification_config.id:  # or each try would add one
                        await webhooks.remove(webhook.config.task_id, webhook.config.id)
                await self.writer.save(is_last=True)
                if outcome is not None:
                    sender.conclude(outcome)
        finally:
            self.writer.release()
            turn.delegations.is_closed = True
            if turn.delegations.all:
                await turn.delegations.close(await self._delegates_to_keep())

    async def _run_function(
        self, function: AgentFunction, thread: CallThread
    ) -> SendMessageResponse | errors.ProtocolError | None:
        """Gives the answer if that needs no events, or the error if the message is refused."""
        turn, sender, loop = self.turn, self._sender, asyncio.get_running_loop()
        timer: asyncio.Handle | None = None
        refusal = None
        # Streams and webhooks need events, even for a single string.
        may_skip_events = not (sender.is_streamed or self._claim.webhook)
        outputs = outputs_of(
            function, self._call.request.message, self._call, marks_last=True, thread=thread
        )
        try:
            if sender.wants_task_at_once:
                turn.begin()
                await self.writer.save()
            elif sender.is_streamed:
                timer = loop.call_later(_OPENING_SECONDS, self._create_task_now)
            sender.on_leaving = self._create_task_now
            if not sender.is_waiting:
                self._create_task_now()
            if self._running is None:
                return None

            async with aclosing(outputs):
                async for output in outputs:
                    if self._running is None or turn.phase is Phase.LOST:
                        return None
                    try:
                        if not (may_skip_events and turn.keep_first_text(output)):
                            turn.add(output)
                        elif not isinstance(output, Last):
                            timer = loop.call_soon(turn.add_kept_output)  # if the function waits
                        may_skip_events = False
                    except Exception as error:  # fail now, since the function may be slow to close
                        refusal = turn.fail(error)
                        break
            if self._running is not None:
                if answer := turn.answer_in_one_write():
                    return answer
                turn.finish()
        except asyncio.CancelledError:  # by `_stop_function`, or because the event loop is ending
            self.shut_down()
        except Exception as error:
            refusal = turn.fail(error) or refusal
        finally:
            self._running = sender.on_leaving = None
            for pending in (timer, self._grace):
                if pending is not None:
                    pending.cancel()
        return refusal

    def _create_task_now(self) -> None:
        """Stop waiting for a first output. With no task, nobody can find this work or cancel it."""
        if self.turn.phase is Phase.SILENT:
            self.turn.begin()

    async def _delegates_to_keep(self) -> set[str]:
        """Other agents' questions stay open, unless our task has ended without their answers."""
        phase, task_id = self.turn.phase, self._call.task_id
        if phase is Phase.TERMINAL or (phase is Phase.REFUSED and self._claim.before is None):
            return set()
        if phase is Phase.LOST:  # whoever has recalled the task is about to write
            try:
                record = await self._store.wait_until(
                    task_id, lambda now: not now.is_handed_over, RECALL_SECONDS
                )
            except Exception:  # it was deleted, or the store has failed
                return set()
            if record and _is_canceled(record):
                return set()
        return {question.task_id for question in self.turn.open_questions()}

    # Stopping the function

    def shut_down(self) -> bool:
        """The worker is stopping. Says whether the function was still running."""
        if self._running is None:
            return False
        self.turn.shut_down()
        self._stop_function()
        return True

    def lose_task(self) -> None:
        """The writer can store no more."""
        has_asked = self.turn.status.state == TaskState.TASK_STATE_INPUT_REQUIRED
        was_interrupted = self.turn.phase is Phase.INTERRUPTED
        self.turn.move_to(Phase.LOST)
        if self._running is not None and was_interrupted and has_asked:
            self._grace = asyncio.create_task(self._stop_after_grace())
        else:
            self._stop_function()

    async def _stop_after_grace(self) -> None:
        """Its question has been answered, and it may still be saving what the answer needs."""
        with suppress(Exception):  # if the store cannot say, the function stops at once
            await self._store.wait_until(self._call.task_id, _is_canceled, _GRACE_SECONDS)
        self._stop_function()

    def _stop_function(self) -> None:
        """Only once, or its tidying up would be cancelled too."""
        running, self._running = self._running, None
        if running is not None and running is not asyncio.current_task():
            running.cancel()


def _is_canceled(record: Record) -> bool:
    return record.state == TaskState.TASK_STATE_CANCELED

"""One function at work on one message.

    function --outputs--> Turn --events--> Writer --> the store, and the message's Sender

A run joins these, and stops the function when its outputs can no longer count. It has an asyncio
task of its own, so it outlives the sender.

The sender of a plain message sees only the result. So there the run gathers strings, and gives
them to the turn as one, which is far quicker than an event a token.
"""

import asyncio
from collections.abc import Iterable
from contextlib import aclosing, suppress
from copy import deepcopy
from functools import partial

from a2a_wire_pb import SendMessageResponse, Task, TaskState

from ..._messages.content.events import INTERRUPTED, TERMINAL
from ...bindings import errors
from .._call import Call
from .._store.tasks import STOPPED, Record, Snapshot, Store, key_of
from .._store.webhooks import new_webhook, remove_webhook, require_room
from .._user_code import CallThread, Last, log, outputs_of
from .sender import Sender
from .turn import AgentFunction, Turn, TurnEvent
from .writer import BATCH_SECONDS, Writer

_OPENING_SECONDS = 1.0  # how long a stream waits for a first output before it names its task
_GRACE_SECONDS = 2.0  # for a function to finish after its question has been answered
_TOO_LARGE = "The task is over this agent's limit of {} bytes"
_NOT_IN_MEMORY = (
    "A message continues a task that is not in this process's memory. With several workers, or to "
    "outlast a restart, pass store= to App."
)


def owner_key(call: Call) -> str:
    return key_of(call.tenant, call.owner)


class Run:
    _turn: Turn  # once the message has been accepted

    def __init__(self, store: Store, call: Call, max_bytes: int, is_streamed: bool) -> None:
        self.call = call
        self.sender = Sender(store, call, is_streamed)
        self.thread = CallThread(max_ahead=64)  # no reader holds this function back
        self._store, self._max_bytes = store, max_bytes
        record = Record(call.task_id, call.context_id.encode(), owner_key(call))
        record.is_private = bool(call.owner) or not call.request.message.context_id
        self._writer = Writer(store, record, self.sender)
        self._function: asyncio.Task[None] | None = None  # until it ends, or is told to stop
        self._unnamed_webhook = ""  # the id that we gave to the message's own
        self._gathered: list[str] = []
        self._room = 0  # for how many more bytes of text may be gathered
        # What is due while the function runs: opening the task, storing text, or stopping it.
        self._timer: asyncio.TimerHandle | asyncio.Task[None] | None = None

    async def work(self, function: AgentFunction) -> None:
        writer, refusal = self._writer, None
        try:
            try:
                await self._accept_message()
                writer.hold()
                is_unwatched = not self.sender.is_waiting and self.call.task is None
                if self.sender.wants_task_at_once or is_unwatched:
                    self._add([self._turn.begin()])
                    await writer.save()
                if writer.is_open and (answer := await self._run_function(function)):
                    await writer.save_whole(answer, self._turn.task_to_keep(answer))
                    return
            except Exception as error:
                refusal = error
                self.abort()
            writer.is_open = False
            if writer.if_refused and self._unnamed_webhook:  # or each attempt would leave one
                await remove_webhook(self._store, self.call.task_id, self._unnamed_webhook)
            await writer.save()
        finally:
            writer.let_go()
            if self.sender.is_waiting:
                self.sender.conclude(refusal or errors.InternalError(STOPPED))

    def open_task(self) -> None:
        """Stop waiting for a first output. With no task, nobody can find this work or cancel it."""
        if self._function and self._turn.state is None and self.call.task is None:
            self._add([self._turn.begin()])

    async def save(self) -> None:
        """Store all that the function has given so far."""
        self._add_gathered()
        await self._writer.save()

    def abort(self, reason: str = STOPPED) -> None:
        """Stop the function, and fail its task."""
        self._add_gathered()
        self._writer.fail(reason)
        self._stop_function()

    # Before the function starts

    async def _accept_message(self) -> None:
        call, writer, settings = self.call, self._writer, self.call.request.configuration
        if settings.HasField("task_push_notification_config"):
            config, writer.webhook = new_webhook(settings.task_push_notification_config, call)
            self._unnamed_webhook = "" if settings.task_push_notification_config.id else config.id
        if call.request.message.task_id:
            await self._take_over_task()
        else:
            self._prepare_turn(None)
        recall = partial(self._store.others_in_context, writer.record)
        call._recall = recall, asyncio.get_running_loop()

    async def _take_over_task(self) -> None:
        """Take the task that the message continues from whoever has it."""
        store, writer = self._store, self._writer
        while True:
            try:
                record, snapshot = await store.load(self.call.task_id, writer.record.owner)
            except errors.TaskNotFoundError:
                if not store.is_shared:
                    log.warning(_NOT_IN_MEMORY)
                raise
            self._prepare_turn(snapshot.task)
            if record.state not in INTERRUPTED:
                raise errors.UnsupportedOperationError("The task is at work, and takes no message")
            if writer.webhook:
                await require_room(store, writer.webhook)
            # The first output may be long in coming, and nobody must find the question still open.
            # This status gets no time, so that a refusal can put the earlier one back.
            task = deepcopy(self._turn.opening.task)
            task.status.state = record.state = TaskState.TASK_STATE_WORKING
            follow_ups = [*snapshot.follow_ups, (len(task.history) - 1, len(task.artifacts))]
            taken = Snapshot(task, follow_ups)
            if await store.save(record, snapshot=taken, is_at_work=True, webhook=writer.webhook):
                writer.record, writer.follow_ups, writer.webhook = record, follow_ups, None
                writer.if_refused = deepcopy(snapshot)  # the function may change `call.task`
                self.call._follow_ups = snapshot.follow_ups
                return

    def _prepare_turn(self, stored: Task | None) -> None:
        self._turn = Turn(self.call, stored)
        room = self._max_bytes - self._turn.opening.ByteSize()
        if room < 0:
            raise errors.InvalidParamsError(_TOO_LARGE.format(self._max_bytes))
        if not (self.sender.is_streamed or self._writer.webhook):
            self._room = room

    # While it runs

    async def _run_function(self, function: AgentFunction) -> SendMessageResponse | None:
        """Gives the answer if that needs no events."""
        call, turn, writer = self.call, self._turn, self._writer
        self._function = asyncio.current_task()
        writer.lost.add_done_callback(self._give_way)
        if self.sender.is_streamed and call.task is None:
            self._timer = asyncio.get_running_loop().call_later(_OPENING_SECONDS, self.open_task)
        outputs = outputs_of(
            function, call.request.message, call, marks_last=True, thread=self.thread
        )
        try:
            async with aclosing(outputs):
                async for output in outputs:
                    self._take(output)
                    if not writer.is_open:
                        return None
        except asyncio.CancelledError:  # by `_stop_function`, or because the event loop is ending
            self.abort()
        except Exception as error:
            self._add_gathered()
            self._add(turn.fail(error))
        else:
            if writer.is_open and (answer := turn.whole_answer(self._gathered)):
                self._gathered = []
                return answer
            self._add_gathered(is_last=True)
            self._add(turn.finish())
        finally:
            self._function = None
            writer.lost.remove_done_callback(self._give_way)
            if self._timer is not None:
                self._timer.cancel()
        return None

    def _take(self, output: object) -> None:
        if self._room and self._gather(output):
            return
        self._add_gathered()
        if isinstance(output, str) and (event := self._turn.token_event(output)):
            self._add([event], token=output)
        else:
            self._add(self._turn.add(output))

    def _gather(self, output: object) -> bool:
        text = output.output if isinstance(output, Last) else output
        if not isinstance(text, str) or self._turn.state in TERMINAL:
            return False
        if (size := len(text.encode())) >= self._room:
            return False
        self._room -= size
        self._gathered.append(text)
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(BATCH_SECONDS, self._save_gathered)
        return True

    def _save_gathered(self) -> None:
        self._timer = None
        self._add_gathered()
        self._writer.save_within(0)

    def _add_gathered(self, is_last: bool = False) -> None:
        if self._gathered:
            text, self._gathered = "".join(self._gathered), []
            self._add(self._turn.add(Last(text) if is_last else text))

    def _add(self, events: Iterable[TurnEvent], token: str = "") -> None:
        for event in events:
            if self._writer.is_open and not self._writer.add(event, self._max_bytes, token):
                log.error("Task %s has failed, since it outgrew max_task_bytes", self.call.task_id)
                self.abort(_TOO_LARGE.format(self._max_bytes))

    # Stopping it

    def _give_way(self, lost: object) -> None:
        if self._function and self._turn.state == TaskState.TASK_STATE_INPUT_REQUIRED:
            if self._timer is not None:
                self._timer.cancel()
            self._timer = asyncio.create_task(self._stop_after_grace())
        else:
            self._stop_function()

    async def _stop_after_grace(self) -> None:
        """Its question has been answered, and it may still be saving what the answer needs."""
        with suppress(Exception):  # if the store cannot say, the function stops at once
            record = await self._store.record(self.call.task_id)
            if record.state != TaskState.TASK_STATE_CANCELED:
                await asyncio.sleep(_GRACE_SECONDS)
        self._stop_function()

    def _stop_function(self) -> None:
        """Only once, or its tidying up would be cancelled too."""
        function, self._function = self._function, None
        if function is not None and function is not asyncio.current_task():
            function.cancel()

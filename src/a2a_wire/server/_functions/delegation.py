"""`call.delegate`: the tasks that one turn has at other agents.

Each stream is read by an asyncio task of its own, which outlives the function. So when the function
is stopped, it can wait for the other task's id and then cancel that task.

A task that is left asking a question is noted with ours, and the next turn continues it.
"""

import asyncio
from collections.abc import AsyncGenerator, Iterable
from contextlib import AsyncExitStack, aclosing, suppress
from copy import deepcopy
from typing import NamedTuple

from a2a_wire_pb import Message, Role, SendMessageRequest, StreamResponse, TaskState

from ..._codec.schema.official import as_ours
from ..._messages.content.events import INTERRUPTED, TERMINAL, payload_of, status_of, task_id_of
from ..._messages.content.messages import new_id, new_status, user_message
from ...bindings import errors
from ...client import AsyncClient
from .._user_code import log

_CANCEL_SECONDS = 30  # to wait for the other task's id, and again for the answer to its cancel
# In place of a first event, these say that the agent has not acted on a message.
_REFUSALS = (errors.InvalidParamsError, errors.ContentTypeNotSupportedError, errors.InternalError)


class Question(NamedTuple):
    """A task at another agent that waits for an answer."""

    agent: str
    task_id: str
    context_id: str
    answer_id: str  # for the message that answers it, so that no second attempt passes for new
    is_current: bool  # our caller was asked it, and so the caller's next message answers it


class Delegations:
    def __init__(self, task_id: str, questions: Iterable[Question]) -> None:
        self.all: list[Delegation] = []
        self._task_id = task_id
        self.unanswered = sorted(questions, key=lambda each: not each.is_current)
        """The questions from earlier turns whose agents this turn has not called."""
        self._loop = asyncio.get_running_loop()
        self.is_closed = False

    async def delegate(
        self, agent: AsyncClient | str, message: Message | str
    ) -> AsyncGenerator[StreamResponse, None]:
        if asyncio.get_running_loop() is not self._loop:
            raise RuntimeError("call.delegate needs an agent function that is async")
        message = user_message(message) if isinstance(message, str) else deepcopy(as_ours(message))
        if not isinstance(agent, (AsyncClient, str)) or not isinstance(message, Message):
            raise TypeError(
                "call.delegate takes an AsyncClient or a URL, and a Message or a string"
            )
        async with AsyncExitStack() as stack:
            if isinstance(agent, str):
                agent = await stack.enter_async_context(AsyncClient.connect(agent))
            if self.is_closed:  # the function has left a task of its own behind, as `gather` does
                raise asyncio.CancelledError
            question = self._take_question(_address_of(agent), message.task_id)
            self.all.append(delegation := Delegation(self._task_id, agent, message, question))
            try:
                while event := await delegation.next_event():
                    yield event
            finally:
                if delegation.state not in INTERRUPTED:  # or else the turn's end decides
                    delegation.stop(cancels=True)

    def _take_question(self, agent: str, replied_to: str) -> Question | None:
        """This turn's question that the function replies to itself, or else an earlier turn's."""
        for each in self.all:
            if each.state in INTERRUPTED and (each.agent, each.task_id) == (agent, replied_to):
                each.stop(cancels=False)
                self.all.remove(each)
                return each.question(is_current=True)
        for question in self.unanswered:
            if question.agent == agent:
                self.unanswered.remove(question)
                return question
        return None

    def reopened(self, question: Question) -> Question:
        """An earlier turn's question, for the next turn to answer after this one was refused.

        The official v0.3 server keeps an answer that it refuses in the task's history. So the next
        answer needs a new id, or we would take it to have been sent already.
        """
        if any(each.was_refused and each.task_id == question.task_id for each in self.all):
            return question._replace(answer_id=new_id())
        return question

    async def close(self, kept_task_ids: Iterable[str]) -> None:
        """At the turn's end, cancel the other tasks that have not ended, apart from these."""
        for delegation in self.all:
            delegation.stop(cancels=delegation.task_id not in kept_task_ids)
        await asyncio.gather(*(delegation.job for delegation in self.all))


class Delegation:
    """One message to another agent, and the task that it starts or continues there."""

    def __init__(
        self, our_task_id: str, client: AsyncClient, message: Message, question: Question | None
    ) -> None:
        self.agent = _address_of(client)
        self.task_id = question.task_id if question else ""
        self.context_id = question.context_id if question else ""
        self.state = TaskState.TASK_STATE_INPUT_REQUIRED if question else 0
        """The other task's, as far as the function has been told."""
        self.was_refused = False
        self._our_task_id, self._client, self._answer_id = our_task_id, client, new_id()
        self._events: asyncio.Queue[StreamResponse | Exception | None] = asyncio.Queue(1)
        self._has_responded = asyncio.Event()
        self._must_cancel: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        client._borrow()  # the function may close it before the cancel has been sent
        self.job = asyncio.create_task(self._run(message, question))

    def question(self, is_current: bool) -> Question:
        return Question(self.agent, self.task_id, self.context_id, self._answer_id, is_current)

    async def next_event(self) -> StreamResponse | None:
        """None at the end of the stream, or once it has been stopped."""
        event = None if self._must_cancel.done() else await self._events.get()
        if isinstance(event, Exception):
            raise event
        if event is not None:
            self.state = status_of(event).state or self.state
        elif self.state not in INTERRUPTED:  # it has ended, or answered with a message
            self.stop(cancels=False)
        return event

    def stop(self, cancels: bool) -> None:
        if not self._must_cancel.done():
            self._must_cancel.set_result(cancels and self.state not in TERMINAL)
            with suppress(asyncio.QueueFull):  # wake whoever waits for the next event
                self._events.put_nowait(None)

    async def _run(self, message: Message, question: Question | None) -> None:
        reader = asyncio.create_task(self._read(message, question))
        try:
            if await self._must_cancel:
                if not self.task_id:
                    await asyncio.wait_for(self._has_responded.wait(), _CANCEL_SECONDS)
                with suppress(errors.TaskNotCancelableError, errors.TaskNotFoundError):
                    if self.task_id:
                        await self._client.cancel_task(self.task_id, timeout=_CANCEL_SECONDS)
        except Exception as error:
            log.warning(
                "Task %s could not cancel its delegate's task: %r", self._our_task_id, error
            )
        finally:
            reader.cancel()
            await asyncio.wait([reader])
            await self._client._give_back()

    async def _read(self, message: Message, question: Question | None) -> None:
        outcome = None
        try:
            async with aclosing(self._responses(message, question)) as events:
                async for event in events:
                    if not self.task_id and not event.HasField("message"):
                        payload = payload_of(event)
                        self.task_id, self.context_id = task_id_of(payload), payload.context_id
                    self._has_responded.set()
                    await self._events.put(event)
        except Exception as error:
            outcome = error
            self.was_refused = isinstance(error, _REFUSALS) and not self._has_responded.is_set()
        self._has_responded.set()
        await self._events.put(outcome)

    async def _responses(
        self, message: Message, question: Question | None
    ) -> AsyncGenerator[StreamResponse, None]:
        message.message_id = question.answer_id if question else new_id()
        message.task_id, message.context_id = self.task_id, self.context_id
        message.role = Role.ROLE_USER
        message.ClearField("reference_task_ids")
        request = SendMessageRequest(message=message)
        if not (self.task_id or self._client._core.can_stream):
            request.configuration.return_immediately = True  # or its id would come only at its end
        try:
            if question and not await self._is_to_be_answered(question):
                yield StreamResponse(task=await self._client.wait(self.task_id))
                return
            async with aclosing(self._client.stream_message(request)) as events:
                async for event in events:
                    yield event
        except (errors.TaskNotFoundError, errors.UnsupportedOperationError) as error:
            if not question:
                raise
            # An exception would put our question back, and no answer to it could ever succeed.
            failure = StreamResponse()
            update = failure.status_update
            update.task_id, update.context_id = self.task_id, self.context_id
            update.status.CopyFrom(new_status(TaskState.TASK_STATE_FAILED, error.message))
            yield failure

    async def _is_to_be_answered(self, question: Question) -> bool:
        """Not if our caller has answered another agent, or if this one has had its answer.

        It has if an earlier turn sent it and then failed, which put our question back. A second
        "yes" would then answer the agent's next question.
        """
        if not question.is_current:
            return False
        with suppress(errors.ProtocolError):  # not every agent has GetTask
            history = (await self._client.get_task(self.task_id)).history
            return all(message.message_id != question.answer_id for message in history)
        return True


def _address_of(client: AsyncClient) -> str:
    return f"{client.interface.url.rstrip('/')} {client.interface.tenant}"

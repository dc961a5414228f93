"""Accepting a message, and claiming the task that it starts or continues."""

from copy import deepcopy
from typing import NamedTuple

from a2a_wire_pb import Message, SendMessageResponse, Task, TaskState

from ..._messages.content.events import INTERRUPTED, TERMINAL
from ...bindings import errors
from .._call import Call
from .._store.records import Record, Snapshot, Webhook, key_of, microseconds_now
from .._store.tasks import Store

TOO_LARGE = "The task is over this agent's limit of {} bytes"


class Claim(NamedTuple):
    """The right to write a task. A new one is not stored yet, and a follow-up's is now working."""

    record: Record
    opening: SendMessageResponse  # the task with the caller's message, and no status yet
    webhook: Webhook | None  # the message's own
    before: Snapshot | None  # the task as a follow-up found it
    follow_ups: list[tuple[int, int]]  # as in `Snapshot`, with this message
    notes: str  # from the turn before


def owner_key(call: Call) -> str:
    return key_of(call.tenant, call.owner)


def opening_of(call: Call, stored: Task | None) -> SendMessageResponse:
    """Check the message against its task. It is copied now, since the function may change it."""
    message, opening = call.request.message, SendMessageResponse()
    task = opening.task
    if stored is not None:
        if stored.status.state in TERMINAL:
            raise errors.UnsupportedOperationError("The task has ended, and takes no message")
        if message.context_id not in ("", stored.context_id):
            raise errors.InvalidParamsError("message.contextId: the task is in another context")
        task.CopyFrom(stored)
        if task.status.HasField("message"):
            task.history.append(task.status.message)
        task.ClearField("status")
    elif message.task_id:
        raise errors.TaskNotFoundError
    else:
        task.id, task.context_id = call.task_id, call.context_id
    copy = task.history.add()
    copy.CopyFrom(message)
    copy.task_id, copy.context_id = task.id, task.context_id
    return opening


def claim_new_task(call: Call, webhook: Webhook | None, max_bytes: int) -> Claim:
    opening = opening_of(call, None)
    _require_room(opening.ByteSize(), max_bytes)
    is_private = bool(call.owner) or not call.request.message.context_id
    context_id, owner = call.context_id.encode(), owner_key(call)
    record = Record(call.task_id, context_id, owner, is_private, microseconds_now())
    return Claim(record, opening, webhook, before=None, follow_ups=[], notes="")


async def claim_stored_task(
    store: Store, call: Call, webhook: Webhook | None, max_bytes: int
) -> Claim | None:
    """Take the task that a follow-up continues. Gives None if it has had this message already."""
    while True:
        record, before = await store.load(call.task_id, owner_key(call))
        if has_message(before.task, call.request.message):
            return None
        opening, notes = opening_of(call, before.task), await store.notes(record.id)
        _require_room(opening.ByteSize() + len(notes), max_bytes)
        if record.state not in INTERRUPTED:
            raise errors.UnsupportedOperationError("The task is working, and takes no message")
        if record.is_held:
            await store.recall(record)
            continue
        # The first output may be long in coming, and nobody must find the question still open.
        # Leave the timestamp unset. Otherwise, if the function refuses, clients would ignore the
        # restored question as stale.
        task = deepcopy(opening.task)
        task.status.state = TaskState.TASK_STATE_WORKING
        follow_ups = [*before.follow_ups, (len(task.history) - 1, len(task.artifacts))]
        record, claimed = record._replace(state=task.status.state), Snapshot(task, follow_ups)
        if saved := await store.save(record, [], claimed, keeps_lease=True, webhook=webhook):
            return Claim(saved, opening, webhook, before, follow_ups, notes)


def has_message(task: Task, message: Message) -> bool:
    """The parts count too, since hand-written callers often give every message the same id."""
    return any(
        (each.message_id, each.role) == (message.message_id, message.role)
        and each.parts == message.parts
        for each in task.history
    )


def _require_room(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise errors.InvalidParamsError(TOO_LARGE.format(max_bytes))

"""A context's tasks as messages for a model: what was asked, and what was answered."""

from collections.abc import Iterator

from a2a_wire_pb import Message, Role

from .._content.events import ANSWERED
from ._store import Record, Snapshot, Store


async def conversation(store: Store, record: Record, continued: Snapshot | None) -> list[Message]:
    snapshots = [*await store.others_in_context(record), *filter(None, [continued])]
    return [message for snapshot in snapshots for message in _messages_of(snapshot)]


def _messages_of(snapshot: Snapshot) -> Iterator[Message]:
    """For each turn: the caller's message, the artifacts, and the agent's closing words."""
    task = snapshot.task
    turns: list[list[Message]] = []
    for message in task.history:
        if message.role == Role.ROLE_USER or not turns:
            turns.append([])
        turns[-1].append(message)

    # A task that was brought in from elsewhere has no counts, and its artifacts come last.
    counts = ([0] * len(turns) + snapshot.turns + [len(task.artifacts)])[-len(turns) - 1 :]
    for number, (asked, *said) in enumerate(turns):
        yield asked
        if number == len(turns) - 1:
            if task.status.state not in ANSWERED:  # half an answer would pass for a whole one
                return
            if task.status.HasField("message"):
                said = [task.status.message]
            elif task.artifacts[counts[number] :]:
                said = []  # it was progress
        for artifact in task.artifacts[counts[number] : counts[number + 1]]:
            yield Message(
                message_id=artifact.artifact_id,
                context_id=task.context_id,
                task_id=task.id,
                role=Role.ROLE_AGENT,
                parts=artifact.parts,
            )
        yield from said[-1:]

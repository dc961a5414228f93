"""Task ids that can be recognised later without storing them.

A function agent may ask a question, and the answer then names the task. The agent keeps no tasks,
yet it must refuse an id that it never gave out, and one that comes with the wrong context (3.4).
So an id is a random UUID whose last eight digits are a checksum of the rest and of the context:

    3f2a9c1e-77b0-4d5e-9a41-0c6d  81be52f4
    the random stem               CRC-32 of the stem and the context id

A new context's id has the same stem, so an answer to a conversation's first task may leave
it out. The checksum catches mistakes. It holds no secret, and proves nothing about the caller.
"""

from uuid import uuid4
from zlib import crc32

_STEM_LENGTH = 28


def new_ids(context_id: str) -> tuple[str, str]:
    """The ids of a new task and of its context, which is new too if `context_id` is empty."""
    return _ids(str(uuid4())[:_STEM_LENGTH], context_id)


def context_of(task_id: str, context_id: str) -> str | None:
    """The task's context, or None if `new_ids` did not make this task in that context."""
    expected_task_id, context_id = _ids(task_id[:_STEM_LENGTH], context_id)
    return context_id if task_id == expected_task_id else None


def _ids(stem: str, context_id: str) -> tuple[str, str]:
    context_id = context_id or _with_checksum(stem, "")
    return _with_checksum(stem, context_id), context_id


def _with_checksum(stem: str, context_id: str) -> str:
    return f"{stem}{crc32((stem + context_id).encode()):08x}"

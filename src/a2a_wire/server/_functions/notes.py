"""What one turn leaves for the next: `call.state`, and the open questions of other agents.

The notes are stored beside the task, as JSON, and are never sent.
"""

import json
from typing import Any

from .delegation import Question


def read_notes(text: str) -> tuple[dict[str, Any], list[Question]]:
    if not text:
        return {}, []
    notes = json.loads(text)
    return notes["state"], [Question(**fields) for fields in notes["questions"]]


def write_notes(state: object, questions: list[Question]) -> str:
    """Refuses a state that the next turn would not get back as it is."""
    if state == {} and not questions:
        return ""
    notes = {"state": state, "questions": [question._asdict() for question in questions]}
    try:
        text = json.dumps(notes, allow_nan=False, separators=(",", ":"))
        if not isinstance(state, dict) or json.loads(text) != notes:
            raise TypeError("use lists and not tuples, and only strings as keys")
    except (TypeError, ValueError) as error:
        raise TypeError(f"call.state must be a dict of JSON values: {error}") from None
    return text

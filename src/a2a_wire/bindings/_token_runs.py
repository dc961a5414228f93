"""Reading a run of events that differ only in their text, as the tokens of one answer do.

An event that needs translating, or has a fault, takes several times as long to read as a flawless
one, and a stream may hold thousands. So each is cut in three, around the JSON string of its text:

    {"result": {"kind": "artifact-update", ... "text":     "Hel"     }]}, "append": true}}

If two events in a row have the same first and last piece but different texts, the middle piece is
indeed the text. Any further event with those two pieces is then the same message with its own text.
"""

import re

from a2a_wire_pb import StreamResponse

from .._formats.json_text import load_json

_MAX_EVENT_BYTES = 8192  # a longer one costs more to search than this could save
_find_text = re.compile(rb'"text"\s*:\s*("[^"\\]*(?:\\.[^"\\]*)*")').search


class TokenRun:
    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = min(max_bytes, _MAX_EVENT_BYTES)
        self._before = self._after = b""
        self._last_text = ""
        self._event = b""  # in binary form, once the run is certain

    def read(self, data: bytes) -> StreamResponse | None:
        """The event, if it continues the run."""
        before, after = self._before, self._after
        fits = self._event and data.startswith(before) and data.endswith(after)
        if not fits or len(data) > self._max_bytes:
            return None
        try:
            text = load_json(data[len(before) : -len(after)])
        except ValueError:
            return None
        if not isinstance(text, str):
            return None
        event = StreamResponse.FromString(self._event)
        event.artifact_update.artifact.parts[0].text = text
        return event

    def learn(self, data: bytes, event: StreamResponse) -> None:
        """Note an event that has been read in full."""
        parts = event.artifact_update.artifact.parts
        found = len(parts) == 1 and len(data) <= self._max_bytes and _find_text(data)
        if not found:
            return
        before, after, text = data[: found.start(1)], data[found.end(1) :], parts[0].text
        is_run = (before, after) == (self._before, self._after) and text != self._last_text
        self._event = event.SerializeToString() if is_run else b""
        self._before, self._after, self._last_text = before, after, text

"""Server-sent events, as the HTML standard frames them.

`httpx-sse` will not do: it has no size limit, and drops an event that is cut short in silence.
"""

from collections.abc import Iterator

from .._protojson import texts
from .._protojson.problems import DecodeError, problem_at, refusal

_BOM = b"\xef\xbb\xbf"
_FRAMING = len(_BOM + b"data: ")
NOT_A_STREAM = b"\n"  # no event can have this name


class CutStreamError(DecodeError):
    """The bytes ended inside an event."""


def frame(json: bytes, name: bytes = b"") -> bytes:
    return b"".join((b"event: %b\n" % name if name else b"", b"data: ", json, b"\n\n"))


class Parser:
    """Bytes in, cut anywhere; the name and the data of each event out."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._partial = bytearray()
        self._after_cr = False
        self._at_start = True
        self._name = b""
        self._data: bytes | bytearray | None = None
        # Until a `data` line comes, the lines that SSE would ignore: they may be a JSON body.
        self._other: bytearray | None = bytearray()

    def feed(self, chunk: bytes) -> Iterator[tuple[bytes, bytes]]:
        for line in self._lines(chunk):
            if not line:
                name, data = self._name, self._data
                self._name, self._data = b"", None
                if data:
                    yield name, data if type(data) is bytes else bytes(data)
            elif self._data is None and line[:6] == b"data: " and len(line) <= self._max_bytes:
                self._data, self._other = line[6:], None
            else:
                self._field(line)
        if self._partial:
            self._limit(len(self._partial) - _FRAMING)

    def close(self) -> Iterator[tuple[bytes, bytes]]:
        """End the stream. If it was no stream, give its whole body the name `NOT_A_STREAM`."""
        rest = bytes(self._partial).removeprefix(_BOM)
        if rest:
            self._field(rest)
        if (
            self._data is not None
            or self._name
            or (rest and (b"data".startswith(rest) or b"event".startswith(rest)))
        ):
            raise CutStreamError([problem_at((), "the stream was cut inside an event")])
        if self._other and not self._other.isspace():
            yield NOT_A_STREAM, bytes(self._other)

    def _lines(self, chunk: bytes) -> list[bytes]:
        if not chunk:
            return []
        lines = chunk.splitlines()  # unlike str's, this splits on CR, LF and CRLF alone
        if chunk[-1] == 10 and not (self._partial or self._after_cr or self._at_start):
            return lines
        if self._after_cr and chunk[0] == 10:
            del lines[0]
        self._after_cr = chunk[-1] == 13
        unfinished = b"" if chunk[-1] in b"\r\n" else lines.pop()
        if lines:
            if self._partial:
                lines[0] = b"".join((self._partial, lines[0]))
                self._partial.clear()
            if self._at_start:
                lines[0], self._at_start = lines[0].removeprefix(_BOM), False
        self._partial += unfinished
        return lines

    def _field(self, line: bytes) -> None:
        self._limit(len(line) - _FRAMING)
        name, _, value = line.partition(b":")
        value = value.removeprefix(b" ")
        if name == b"data":
            if self._data is None:
                self._data, self._other = value, None
            elif isinstance(self._data, bytes):
                self._data = bytearray(b"\n").join((self._data, value))
            else:
                self._data += b"\n" + value
            self._limit(len(self._data))
        elif name == b"event":
            self._name = value
        elif name not in (b"", b"id", b"retry") and self._other is not None:
            self._other += line + b"\n"
            self._limit(len(self._other) - 1)

    def _limit(self, size: int) -> None:
        if size > self._max_bytes:
            raise refusal(texts.too_large(self._max_bytes))

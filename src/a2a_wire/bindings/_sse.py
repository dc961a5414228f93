"""Server-sent events, as the HTML standard frames them, and what agents send in their place.

An event is some lines of `name: value`, and then an empty line:

    event: error
    data: {"error": ...}

SSE ignores lines that it does not know, but a body may hold nothing else. If its first such line is
a whole JSON object, the body is JSON Lines, and each line is an event. Otherwise the lines are kept
until a `data` line comes. If none does, they are the whole answer, such as an error page.

`httpx-sse` will not do: it has no size limit, and silently drops an event that is cut short.
"""

from collections.abc import Iterator

from .._codec.protojson import texts
from .._codec.protojson.problems import DecodeError, Reason, problem_at, refusal
from .._codec.protojson.syntax import parse_json

WHOLE_BODY = b"\n"  # the name given to a body that was no stream; no event can have it

_BOM = b"\xef\xbb\xbf"
_DATA = b"data: "
_FRAMING = len(_BOM + _DATA)  # what a line may have on top of the limit
_CR, _LF = b"\r\n"
# JSON allows these in a string, but clients that use `str.splitlines` or the like end a line there.
_OTHER_LINE_BREAKS = [(chr(code).encode(), b"\\u%04x" % code) for code in (0x85, 0x2028, 0x2029)]
_CUT = Reason("cut_short", "the stream was cut inside an event")


class CutStreamError(DecodeError):
    """A stream's bytes ended in the middle of an event, as when a connection breaks."""


def frame(json: bytes) -> bytes:
    if not json.isascii():
        for character, escape in _OTHER_LINE_BREAKS:
            if character[0] in json and character[-1] in json:  # far quicker than a search
                json = json.replace(character, escape)
    return b"data: %b\n\n" % json


def error_frame(json: bytes) -> bytes:
    return b"event: error\n" + frame(json)


def _is_filler(line: bytes) -> bool:
    """White space or a comment, which keeps a connection alive."""
    return not line or line.isspace() or line.startswith(b":")


class Parser:
    """Bytes in, cut anywhere; the name and the data of each event out."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._partial = bytearray()  # a line whose end has not come
        self._after_cr = False
        self._at_start = True
        self._name = b""
        self._data: bytes | bytearray | None = None
        self._unknown_lines: bytearray | None = bytearray()  # None once the format is clear
        self._is_json_lines = False

    def feed(self, chunk: bytes) -> Iterator[tuple[bytes, bytes]]:
        for line in self._lines(chunk):
            if not line:
                name, data = self._name, self._data
                self._name, self._data = b"", None
                if data:
                    yield name, bytes(data)
            elif self._data is None and line.startswith(_DATA) and len(line) <= self._max_bytes:
                self._data, self._unknown_lines = line[len(_DATA) :], None  # by far the most common
            elif self._is_json_lines:
                if not _is_filler(line):
                    yield b"", line
            elif self._begins_json_lines(line):
                self._is_json_lines, self._unknown_lines = True, None
                yield WHOLE_BODY, line  # if no other line follows, this was the whole body
            else:
                self._field(line)
        if self._partial:
            self._limit(len(self._partial) - _FRAMING)

    def close(self) -> Iterator[tuple[bytes, bytes]]:
        rest = bytes(self._partial).removeprefix(_BOM)
        if self._is_json_lines and not _is_filler(rest):
            if self._is_cut_json(rest):
                raise CutStreamError([problem_at((), _CUT)])
            yield b"", rest
            return
        if rest:
            self._field(rest)
        is_cut_name = rest and (b"data".startswith(rest) or b"event".startswith(rest))
        if self._data is not None or self._name or is_cut_name:
            raise CutStreamError([problem_at((), _CUT)])
        if self._unknown_lines and not self._unknown_lines.isspace():
            yield WHOLE_BODY, bytes(self._unknown_lines)

    def _lines(self, chunk: bytes) -> list[bytes]:
        """The lines that this chunk completes."""
        if not chunk:
            return []
        lines = chunk.splitlines()  # unlike str's, this splits on CR, LF and CRLF alone
        if chunk[-1] == _LF and not (self._partial or self._after_cr or self._at_start):
            return lines
        if self._after_cr and chunk[0] == _LF:  # the second half of a CRLF
            del lines[0]
        self._after_cr = chunk[-1] == _CR
        unfinished = b"" if chunk[-1] in (_CR, _LF) else lines.pop()
        if lines:
            if self._partial:
                lines[0] = b"".join((self._partial, lines[0]))
                self._partial.clear()
            if self._at_start:
                lines[0], self._at_start = lines[0].removeprefix(_BOM), False
        self._partial += unfinished
        return lines

    def _begins_json_lines(self, line: bytes) -> bool:
        is_first = self._unknown_lines is not None and not self._unknown_lines
        return is_first and line.lstrip().startswith(b"{") and not self._is_cut_json(line)

    def _is_cut_json(self, line: bytes) -> bool:
        try:
            parse_json(line, self._max_bytes)
        except DecodeError as error:
            # The cut may fall inside a character, a number or a word, which reads as another fault.
            is_open = line.lstrip().startswith(b"{") and not line.rstrip().endswith(b"}")
            return is_open or error.problems[0].code == "cut_short"
        return False

    def _field(self, line: bytes) -> None:
        self._limit(len(line) - _FRAMING)
        name, _, value = line.partition(b":")
        value = value.removeprefix(b" ")
        if name == b"data":
            if self._data is None:
                self._data, self._unknown_lines = value, None
            elif isinstance(self._data, bytes):
                self._data = bytearray(b"\n").join((self._data, value))
            else:
                self._data += b"\n" + value
            self._limit(len(self._data))
        elif name == b"event":
            self._name = value
        elif name.strip() not in (b"", b"id", b"retry") and self._unknown_lines is not None:
            self._unknown_lines += line + b"\n"
            self._limit(len(self._unknown_lines) - 1)

    def _limit(self, size: int) -> None:
        if size > self._max_bytes:
            raise refusal(texts.too_large(self._max_bytes))

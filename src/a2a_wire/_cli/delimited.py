"""A series of binary messages, each after its length.

The length is a varint: seven bits a byte, the lowest first, with the top bit set on all bytes but
the last. Protobuf's own reader of this format has no size limit, which is why it is not used.
"""

import itertools
from collections.abc import Iterator
from typing import IO

from .._protojson import texts
from .._protojson.problems import Reason, refusal

_MORE = 0x80
_MAX_LENGTH_BYTES = 10


def with_length(message: bytes) -> bytes:
    size, prefix = len(message), bytearray()
    while size >= _MORE:
        size, low_bits = divmod(size, _MORE)
        prefix.append(_MORE | low_bits)
    prefix.append(size)
    return bytes(prefix) + message


def split(file: IO[bytes], max_bytes: int) -> Iterator[bytes]:
    for number in itertools.count(1):
        if not (first := file.read(1)):
            return
        size = _read_length(first, file)
        if size is None:
            raise refusal(Reason("not_binary", f"message {number} has no valid length before it"))
        if size > max_bytes:
            reason = texts.too_large(max_bytes)
            raise refusal(reason._replace(message=f"message {number}: {reason.message}"))
        message = file.read(size)
        if len(message) < size:
            raise refusal(Reason("cut_short", f"message {number} is cut short"))
        yield message


def _read_length(byte: bytes, file: IO[bytes]) -> int | None:
    size = 0
    for position in range(_MAX_LENGTH_BYTES):
        size |= byte[0] % _MORE << 7 * position
        if byte[0] < _MORE:
            return size
        if not (byte := file.read(1)):
            break
    return None

"""Runs one input down both of the codec's paths. The property tests and the fuzzer share it."""

from a2a_wire import DecodeError, EncodeError, check, to_dict, to_json
from support.codec_paths import transcoder

OPTIONS = [
    {},
    {"strict": True},
    {"validate": False},
    {"keep_unknown": True},
    {"keep_unknown": True, "validate": False, "strict": True},
    {"big_ints": "string"},
    {"big_ints": "round"},
]


def _outcome(read, data, cls, options):
    try:
        message = read(data, cls, **options)
    except DecodeError as error:
        assert error.problems
        assert all(problem.code for problem in error.problems)
        str(error).encode()
        return error.problems
    try:
        written = to_json(message), repr(to_dict(message))
    except EncodeError as error:
        written = error.problems
    return message.SerializeToString(deterministic=True), written, check(message)


def assert_same_either_way(read, data, cls, **options):
    """Compare the problems, or else the message, its text and what `check` says of it."""
    with transcoder(True):
        fast = _outcome(read, data, cls, options)
    with transcoder(False):
        slow = _outcome(read, data, cls, options)
    assert slow == fast, (data, cls, options, slow, fast)
    return fast

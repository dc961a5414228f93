"""Runs one input with the shortcuts on and off. The property tests and the fuzzer share it."""

from a2a_wire import DecodeError, EncodeError, check, to_json
from support.shortcuts import shortcuts_off


def _outcome(read, data, cls, options):
    try:
        message = read(data, cls, **options)
    except DecodeError as error:
        assert error.problems
        str(error).encode()
        return error.problems
    try:
        written = to_json(message)
    except EncodeError as error:
        written = error.problems
    return message.SerializeToString(deterministic=True), written, check(message)


def assert_same_either_way(read, data, cls, **options):
    fast = _outcome(read, data, cls, options)
    with shortcuts_off():
        assert _outcome(read, data, cls, options) == fast, data
    return fast

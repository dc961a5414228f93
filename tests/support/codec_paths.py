"""Sends the codec down one of its two paths."""

from contextlib import contextmanager
from unittest import mock

from a2a_wire._codec.protojson import codec
from a2a_wire._codec.transcoder.entry import SWITCH


@contextmanager
def transcoder(is_on):
    """Where nothing is compiled, switching the transcoder on runs its source."""
    was_on, SWITCH.is_on = SWITCH.is_on, is_on
    try:
        yield
    finally:
        SWITCH.is_on = was_on


def wrapper_alone():
    return transcoder(False)


@contextmanager
def transcoder_alone():
    """Reaching the wrapper fails the test."""

    def fail(*args):
        raise AssertionError(f"the transcoder gave up: {args!r:.300}")

    entries = dict.fromkeys(("find_problems", "find_message_problems", "require_writable"), fail)
    with transcoder(True), mock.patch.multiple(codec, **entries):
        yield

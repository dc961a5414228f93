from contextlib import contextmanager
from unittest import mock

from a2a_wire._protojson import codec, wrapper
from a2a_wire_pb import _checkers, _readers, _writers


@contextmanager
def shortcuts_off():
    with mock.patch.multiple(codec, READERS={}, WRITERS={}, CHECKERS={}):
        yield


@contextmanager
def shortcuts_only():
    """Reaching the wrapper fails the test."""

    def fail(*args):
        raise AssertionError(f"left the shortcuts: {args!r:.300}")

    tables = {
        "READERS": _readers.READERS,
        "WRITERS": _writers.WRITERS,
        "CHECKERS": _checkers.CHECKERS,
    }
    with (
        mock.patch.multiple(codec, **tables),
        mock.patch.multiple(wrapper, parse=fail, to_tree=fail, find_message_problems=fail),
    ):
        yield

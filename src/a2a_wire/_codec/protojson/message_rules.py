"""Judging a message: what JSON could not hold of it, and the binary fields that its schema lacks.

For all else, a message is valid if `rules` passes its JSON.
"""

import copy
import math
from collections.abc import Callable
from typing import Any

from google.protobuf.message import Message

from ..formats import field_masks, times
from ..schema import kept, policy, type_urls
from ..schema.options import Settings
from ..schema.shapes import DATA_KINDS, Field, Shape, shape_of
from . import texts, wrapper
from .problems import EncodeError, Findings, Problem, Reason, Steps
from .rules import Rules

# Told of each value that JSON cannot hold, with the message that would have to be cleared, if any.
OnUnwritable = Callable[[Steps, Reason, Message | None], object]

_BAD_FORMS = {
    "timestamp": texts.TIMESTAMP_RANGE,
    "duration": texts.BAD_DURATION,
    "mask": texts.BAD_FIELD_MASK,
}


def require_writable(message: Message, where: Steps) -> None:
    with Findings() as findings:
        _MessageRules(lambda place, reason, _: findings.error(place, reason)).root(message, where)
    if findings.problems:
        raise EncodeError(findings.problems)


def find_message_problems(message: Message, settings: Settings) -> list[Problem]:
    is_writable = True

    def report(where: Steps, reason: Reason, _: object) -> None:
        nonlocal is_writable
        is_writable = False
        if settings.validate or reason is texts.STRAY_ENTRY:
            findings.error(where, reason)

    with Findings(warnings=settings.strict) as findings:
        judge = _MessageRules(report, findings)
        judge.root(message)
        if not is_writable:  # the rest of it is still judged
            message = copy.deepcopy(message)
            _MessageRules(_clear).root(message)
        # A message that holds kept JSON was read with `keep_unknown`, and is judged likewise.
        keeps = settings.keep_unknown or judge.found_kept
        rules = Rules(findings, Settings(settings.validate, keep_unknown=keeps))
        rules.with_binary_fields = dict.fromkeys(judge.with_binary_fields, settings.keep_unknown)
        rules.root(wrapper.to_tree(message, False), shape_of(message.DESCRIPTOR))
    return findings.problems


def _clear(where: Steps, reason: Reason, culprit: Message | None) -> None:
    if culprit is not None:
        culprit.Clear()


class _MessageRules:
    def __init__(self, unwritable: OnUnwritable, unknown: Findings | None = None) -> None:
        """`unknown` collects the binary fields that the schema lacks, which JSON leaves out."""
        self._unwritable, self._unknown = unwritable, unknown
        self.found_kept = False
        self.with_binary_fields: list[Steps] = []

    def root(self, message: Message, where: Steps = ()) -> None:
        self._whole(message, shape_of(message.DESCRIPTOR), where, 0)

    def _whole(self, message: Any, shape: Shape, where: Steps, depth: int) -> None:
        if shape.kind == "message":
            self._message(message, shape, where, depth)
        elif shape.kind in DATA_KINDS:
            self._data(message, shape.kind, where, 0)
        elif shape.kind == "any":
            self._any(message, shape, where, depth + policy.LEVELS_OF_AN_ANY)
        elif shape.kind != "wrapper" and not _has_json_form(message, shape.kind):
            self._unwritable(where, _BAD_FORMS[shape.kind], message)

    def _message(self, message: Any, shape: Shape, where: Steps, depth: int) -> None:
        if depth >= policy.MAX_MESSAGE_DEPTH:
            self._unwritable(where, texts.MESSAGES_TOO_DEEP, message)
            return
        for descriptor, value in message.ListFields():
            field: Any = shape.field_numbered(descriptor.number)
            if field.needs_newer_protobuf:
                self._unwritable((*where, field.json_name), texts.REPEATED_EXTENSION, message)
            elif field.holds_messages or (field.kind == "string" and type(value) is not str):
                self._field(value, field, (*where, field.json_name), depth + 1)
        if unknown := kept.unknown_fields(message):
            self._unknown_fields({field.field_number for field in unknown}, message, shape, where)

    def _field(self, value: Any, field: Field, where: Steps, depth: int) -> None:
        for steps, item in field.elements(value):
            if field.holds_messages:
                self._whole(item, field.shape, where + steps, depth)
            elif isinstance(item, bytes):  # proto2 does not check its strings
                self._unwritable(where + steps, texts.NOT_UTF8, None)

    def _unknown_fields(self, numbers: set[int], message: Any, shape: Shape, where: Steps) -> None:
        try:
            self.found_kept |= bool(kept.members_of(message, shape))
        except ValueError:
            self._unwritable(where, texts.BAD_KEPT, None)
        others = sorted(numbers - kept.TAGS.keys())
        if not (self._unknown and others):
            return
        if shape.needed_oneof:
            self.with_binary_fields.append(where)
        for number in others:
            if field := shape.field_numbered(number):
                reason = texts.STRAY_ENTRY if field.map_key else texts.wrong_wire_type(shape)
                self._unknown.error((*where, field.json_name), reason)
            else:
                self._unknown.warn(where, texts.unknown_field_number(number, shape))

    def _any(self, packed: Any, shape: Shape, where: Steps, depth: int) -> None:
        if not (packed.type_url or packed.value):
            return
        try:
            content, inner = type_urls.unpack(packed, shape)
        except (KeyError, *type_urls.BINARY_ERRORS) as error:
            reason = texts.UNKNOWN_TYPE if isinstance(error, KeyError) else texts.BAD_ANY
            self._unwritable(where, reason, packed)
            return
        if depth >= policy.MAX_MESSAGE_DEPTH:
            self._unwritable(where, texts.MESSAGES_TOO_DEEP, packed)
            return
        outer = self._unwritable  # the content is only a copy, so a fault in it is the Any's
        self._unwritable = lambda place, reason, _: outer(place, reason, packed)
        self._whole(content, inner, where if inner.kind == "message" else (*where, "value"), depth)
        self._unwritable = outer

    def _data(self, data: Any, kind: str, where: Steps, depth: int) -> None:
        if kind == "struct":
            # `transcoder/binary_input.py` explains these. A Struct's entries are its field 1.
            unknown = kept.unknown_fields(data)
            if any(f.field_number == 1 and isinstance(f.data, bytes) for f in unknown):
                self._unwritable(where, texts.STRAY_ENTRY, None)
            for key in sorted(data.fields):
                self._data(data.fields[key], "value", (*where, key), depth + 1)
        elif kind == "list":
            for at, item in enumerate(data.values):
                self._data(item, "value", (*where, at), depth + 1)
        elif (member := data.WhichOneof("kind")) in ("struct_value", "list_value"):
            if depth == policy.MAX_DATA_DEPTH:
                self._unwritable(where, texts.TOO_DEEP, data)
            else:
                self._data(getattr(data, member), member.removesuffix("_value"), where, depth)
        elif not math.isfinite(data.number_value):
            self._unwritable(where, texts.NOT_FINITE, data)


def _has_json_form(message: Any, kind: str) -> bool:
    if kind == "mask":
        return field_masks.is_writable(message.paths)
    is_in_range = times.is_timestamp if kind == "timestamp" else times.is_duration
    return is_in_range(message.seconds, message.nanos)

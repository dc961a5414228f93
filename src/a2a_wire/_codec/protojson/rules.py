"""One pass over a JSON tree, led by the schema's tables, that finds every problem in it.

The rules only judge. What they pass, `wrapper.parse` can read without loss.
"""

import math
from typing import Any

from ..formats import times
from ..schema import policy, type_urls
from ..schema.options import Settings
from ..schema.shapes import DATA_KINDS, Field, Shape
from . import scalars, texts
from .data import DataRules, is_ordinary, is_unicode
from .problems import BrokenRule, Findings, Problem, Reason, Steps, quote


def find_problems(obj: Any, shape: Shape, settings: Settings) -> list[Problem]:
    """The errors, and with `settings.strict` the warnings too."""
    with Findings(warnings=settings.strict) as findings:
        Rules(findings, settings).root(obj, shape)
    return findings.problems


class Rules:
    def __init__(self, findings: Findings, settings: Settings) -> None:
        self._findings = findings
        self._validate, self._keep_unknown = settings.validate, settings.keep_unknown
        self._data = DataRules(findings, settings.big_ints)
        self._in_history = False
        self._depth = 0
        # For a message's own JSON: where it has unknown binary fields, and whether they count.
        self.with_binary_fields: dict[Steps, bool] = {}

    def root(self, obj: Any, shape: Shape) -> None:
        if isinstance(obj, dict) and shape.is_envelope(obj):
            self._findings.error((), texts.ENVELOPE)
        else:
            self.whole(obj, shape, ())

    def whole(self, value: Any, shape: Shape, where: Steps, in_chunk: bool = False) -> None:
        """A message of any kind."""
        try:
            if shape.kind == "message":
                self._message(value, shape, where, in_chunk)
            else:
                self._well_known(value, shape, where)
        except BrokenRule as error:
            self._findings.error(where, error.reason)

    def _message(self, obj: Any, shape: Shape, where: Steps, in_chunk: bool) -> None:
        findings = self._findings
        if not isinstance(obj, dict):
            raise BrokenRule(texts.not_an_object(shape, obj))
        if self._depth >= policy.MAX_MESSAGE_DEPTH:
            raise BrokenRule(texts.MESSAGES_TOO_DEEP)

        sent: dict[Field, str] = {}  # each field that was sent, with its key
        filled: list[Field] = []  # those that hold something, be it wrong
        unknown: list[str] = []
        self._depth += 1
        for key, value in obj.items():
            field = shape.field_named(key)
            if not isinstance(key, str):
                findings.error(where, texts.key_not_text(key))
            elif field is None:
                unknown.append(key)
            elif field in sent:
                findings.error((*where, key), texts.also_sent_as(sent[field]))
            else:
                sent[field] = key
                if key != field.json_name and findings.room_for_warnings:
                    findings.warn((*where, key), texts.other_spelling(field))
                if field.is_one_string and type(value) is str and value and is_unicode(value):
                    filled.append(field)  # a shortcut, since most fields are plain strings
                elif value is not None or shape.null_is_content(field, obj):
                    is_chunk = field.holds_chunk and _has_chunk_flag(obj, shape)
                    if self._field(value, field, (*where, key), is_chunk) or field.is_set_by_key:
                        filled.append(field)
        self._depth -= 1

        if unknown and self._unknown_keys(unknown, obj, shape, where, bool(filled)):
            return  # the object is in another dialect, so its missing fields would only be noise
        if shape.oneofs:
            self._oneofs(obj, shape, filled, unknown, where)
        if self._keep_unknown or self._in_history:
            self._kept(obj, shape, where)
        if self._validate and (findings.room_for_warnings or not self._in_history):
            for field in shape.required:
                # Of a oneof's required members, one is enough.
                is_met = field in filled or (
                    field.oneof and any(other.oneof == field.oneof for other in filled)
                )
                if not is_met and not (in_chunk and field.empty_in_chunk):
                    self._missing(field, sent.get(field), unknown, where)

    def _invalid(self, where: Steps, reason: Reason, hint: str = texts.WITHOUT_VALIDATION) -> None:
        """Report what only validation objects to."""
        if not self._validate:
            return
        if self._in_history:
            self._findings.warn(where, reason)
        else:
            self._findings.error(where, Reason(reason.code, reason.message, reason.hint or hint))

    def _unknown_keys(
        self, keys: list[str], obj: dict[Any, Any], shape: Shape, where: Steps, has_content: bool
    ) -> bool:
        """Report each key, and say whether any of them makes the object unreadable."""
        findings = self._findings
        if shape.never_only_unknown and not has_content:
            findings.error(where, texts.ONLY_UNKNOWN)
            return True
        errors = findings.errors
        for key in keys:
            if key in shape.v03_keys and shape.would_lose(key, obj):
                if policy.is_v03_proto_dialect(key, obj[key]):
                    findings.error((*where, key), texts.V03_PROTO_DIALECT)
                else:
                    findings.error((*where, key), texts.v03_content("this field", shape.name))
            elif findings.room_for_warnings:
                findings.warn((*where, key), texts.unknown_field(key, shape))
        return findings.errors > errors and bool(shape.oneofs)

    def _oneofs(
        self,
        obj: dict[Any, Any],
        shape: Shape,
        filled: list[Field],
        unknown: list[str],
        where: Steps,
    ) -> None:
        chosen = [field.oneof for field in filled if field.oneof]
        if len(chosen) > 1:
            for name, members in shape.oneofs.items():
                if chosen.count(name) > 1:
                    present = (field for field in members if field in filled)
                    self._findings.error(where, texts.several_members(present))
        if not shape.needed_oneof or shape.needed_oneof in chosen:
            return

        has_json = any(obj[key] is not None for key in unknown)
        has_binary = where in self.with_binary_fields
        if (has_json and self._keep_unknown) or self.with_binary_fields.get(where):
            return  # content of a newer kind stands in for the member
        only_warns = shape.oneof_is_open or self._in_history
        if self._validate and only_warns and self._findings.room_for_warnings:
            self._findings.warn(where, texts.empty_oneof(shape, unknown))
        elif self._validate and not only_warns:
            hint = texts.KEEPING_UNKNOWN if has_json or has_binary else texts.WITHOUT_VALIDATION
            self._invalid(where, texts.empty_oneof(shape, unknown), hint)

    def _kept(self, obj: dict[Any, Any], shape: Shape, where: Steps) -> None:
        """The unknown members that will be kept must be JSON that we can write again."""
        for key, value in obj.items():
            if isinstance(key, str) and not (is_ordinary(key) and is_ordinary(value)):
                field = shape.field_named(key)
                if field.has_newer_names(value) if field else self._keep_unknown:
                    for item in (key, value):
                        DataRules(self._findings, "keep").judge(item, "value", (*where, key))

    def _missing(self, field: Field, key: str | None, unknown: list[str], where: Steps) -> None:
        is_invalid = field.must_be_set or (field.may_be_missing and bool(unknown))
        is_odd = field.warn_if_empty or field.may_be_missing
        if is_invalid or (is_odd and self._findings.room_for_warnings):
            report = self._invalid if is_invalid else self._findings.warn
            report((*where, key or field.json_name), texts.missing_field(bool(key), unknown))

    def _field(self, value: Any, field: Field, where: Steps, is_chunk: bool) -> bool:
        """Judge a field's value, and say whether it holds something, be it wrong."""
        if field.is_single:
            return self._element(value, field, where, is_chunk)
        if field.needs_newer_protobuf:
            self._findings.error(where, texts.REPEATED_EXTENSION)
            return True
        if not isinstance(value, dict if field.map_key else (list, tuple)):
            wanted = "an object" if field.map_key else "an array"
            self._findings.error(where, texts.expected(wanted, value))
            return True
        if field.map_key:
            self._map(value, field, field.map_key, where)
        else:
            outer, self._in_history = self._in_history, self._in_history or field.lenient
            for at, item in enumerate(value):
                self._element(item, field, (*where, at))
            self._in_history = outer
        return bool(value)

    def _map(self, value: Any, field: Field, key_field: Field, where: Steps) -> None:
        for key, item in value.items():
            try:
                scalars.read_map_key(key, key_field)
            except BrokenRule as error:
                self._findings.error((*where, key) if isinstance(key, str) else where, error.reason)
            else:
                self._element(item, field, (*where, key))

    def _element(self, value: Any, field: Field, where: Steps, in_chunk: bool = False) -> bool:
        if field.holds_messages:
            self.whole(value, field.shape, where, in_chunk)
            return True
        try:
            if field.kind == "enum":
                return self._enum(value, field, where)
            read = scalars.READERS[field.kind](value, field)
        except BrokenRule as error:
            self._findings.error(where, error.reason)
            return True
        if field.bounds and not field.bounds[0] <= read <= field.bounds[1]:
            self._invalid(where, texts.out_of_bounds(*field.bounds))
        # Protobuf takes minus zero for a set value, unlike zero.
        return bool(read) or (field.kind == "float" and math.copysign(1, read) < 0)

    def _enum(self, value: Any, field: Field, where: Steps) -> bool:
        if value is None and field.takes_null:
            return False
        if isinstance(value, str):
            if value in field.enum_numbers:
                return field.enum_numbers[value] != 0
            if value in field.v03_enum_names:
                raise BrokenRule(texts.v03_content(quote(value)))
            if value == policy.V03_PROTO_ENUM:
                raise BrokenRule(texts.V03_PROTO_DIALECT)
        if field.is_newer_name(value):
            if not (self._keep_unknown or self._in_history):
                self._invalid(where, texts.unknown_enum(value, field), texts.KEEPING_UNKNOWN)
            elif self._validate and self._findings.room_for_warnings:
                self._findings.warn(where, texts.unknown_enum(value, field))
            return True
        try:
            number = field.enum_number(value)
        except (TypeError, ValueError):
            raise BrokenRule(texts.expected(f"the name of a {field.enum_name}", value)) from None
        if field.is_closed_enum and number not in field.enum_names:
            raise BrokenRule(texts.not_in_closed_enum(number, field))
        if self._findings.room_for_warnings:
            self._findings.warn(where, texts.enum_by_number(number, field))
        return number != 0

    def _well_known(self, value: Any, shape: Shape, where: Steps) -> None:
        if shape.kind in DATA_KINDS:
            self._data.judge(value, shape.kind, where)
        elif shape.kind == "timestamp":
            zone = scalars.zone_of_timestamp(value)
            if zone == times.OFFSET:
                self._findings.warn(where, texts.OFFSET)
            elif zone == times.NO_ZONE:
                self._invalid(where, texts.no_time_zone(value))
        elif shape.kind == "duration":
            scalars.require_duration(value)
        elif shape.kind == "mask":
            scalars.require_field_mask(value)
        elif shape.kind == "wrapper":
            self._element(value, shape.fields[0], where)
        else:
            self._any(value, shape, where)

    def _any(self, obj: Any, shape: Shape, where: Steps) -> None:
        """A message's fields stand beside `@type`, and a well-known type's form under `value`."""
        if not isinstance(obj, dict):
            raise BrokenRule(texts.not_an_object(shape, obj))
        if not obj:
            return
        members = dict(obj)
        try:
            _, inner = type_urls.resolve(
                scalars.read_string(members.pop("@type"), shape.fields[0]), shape
            )
        except (KeyError, BrokenRule):
            raise BrokenRule(texts.UNKNOWN_TYPE) from None
        content: Any = members
        if inner.kind != "message":
            if members.keys() != {"value"}:
                raise BrokenRule(texts.needs_value(inner))
            content, where = members["value"], (*where, "value")
        if self._depth + policy.LEVELS_OF_AN_ANY >= policy.MAX_MESSAGE_DEPTH:
            raise BrokenRule(texts.MESSAGES_TOO_DEEP)
        self._depth += policy.LEVELS_OF_AN_ANY
        self.whole(content, inner, where)
        self._depth -= policy.LEVELS_OF_AN_ANY


def _has_chunk_flag(obj: dict[Any, Any], shape: Shape) -> bool:
    return any(field.marks_chunk and field.value_in(obj) for field in shape.fields)

"""One pass over a JSON tree, led by the schema's tables, that finds every problem in it.

The pass also converts each value, and gives `building.fill` what it needs to make the message.
Once an error has been reported nothing will be built, so a method may then return anything.
"""

import math
from typing import Any

from .._formats import times
from .._schema import policy, type_urls
from .._schema.shapes import DATA_KINDS, Field, Shape
from . import scalars, texts
from .building import Draft, Packed
from .data import BigInts, DataRules, is_ordinary, is_unicode, require_big_ints
from .problems import BrokenRule, Findings, Reason, Steps, quote

_UNKNOWN_NAME: Any = object()  # in place of an enum's number
_LEFT_TO_PARSE_DICT = frozenset({"string", "bool", "int", "enum", "message"})


class Settings:
    def __init__(self, validate: bool, big_ints: BigInts, keep_unknown: bool) -> None:
        require_big_ints(big_ints)
        self.validate, self.big_ints, self.keep_unknown = validate, big_ints, keep_unknown


class OfNewerKind(dict[str, Any]):
    """The JSON of a message that also has binary fields which its schema lacks."""


class Rules:
    def __init__(
        self, findings: Findings, settings: Settings, *, builds: bool, holds_kept: bool = False
    ) -> None:
        """A message that `holds_kept` JSON was read with `keep_unknown`, and is judged likewise."""
        self._builds = builds
        self._findings = findings
        self._validate, self._big_ints = settings.validate, settings.big_ints
        self._keep_unknown = settings.keep_unknown or holds_kept
        self._keeps_binary = settings.keep_unknown
        self._in_history = False
        self._depth = 0
        self._draft: Any = None

    def root(self, obj: Any, shape: Shape) -> Any:
        if isinstance(obj, dict) and shape.is_envelope(obj):
            return self._findings.error((), texts.ENVELOPE)
        return self._whole(obj, shape, ())

    def _whole(self, value: Any, shape: Shape, where: Steps) -> Any:
        """A message that is built apart from its parent's `ParseDict`."""
        if shape.kind != "message":
            try:
                return self._well_known(value, shape, where)
            except BrokenRule as error:
                return self._findings.error(where, error.reason)
        outer = self._draft
        self._draft = draft = Draft(where)
        draft.rest = self._message(value, shape, where, False)
        self._draft = outer
        return draft

    def _message(self, obj: Any, shape: Shape, where: Steps, in_chunk: bool) -> Any:
        findings = self._findings
        if not isinstance(obj, dict):
            return findings.error(where, texts.not_an_object(shape, obj))
        if self._depth >= policy.MAX_MESSAGE_DEPTH:
            return findings.error(where, texts.MESSAGES_TOO_DEEP)

        rest: dict[str, Any] = {}
        sent: dict[Field, str] = {}  # each field that was sent, with its key
        filled: list[Field] = []  # those that hold something, be it wrong
        unknown: list[str] = []
        to_keep: dict[str, str] = {}  # the name under which a member is kept, and its key
        self._depth += 1
        for key, value in obj.items():
            field = shape.by_key.get(key)
            if field is None:
                if not isinstance(key, str):
                    findings.error(where, texts.key_not_text(key))
                    continue
                unknown.append(key)
                if self._keep_unknown:
                    to_keep[key] = key
            elif field in sent:
                findings.error((*where, key), texts.also_sent_as(sent[field]))
            elif type(value) is str and key == field.json_name and (read := _usual(value, field)):
                sent[field] = key
                filled.append(field)
                rest[key] = read
            else:
                sent[field] = key
                if key != field.json_name and findings.room_for_warnings:
                    findings.warn((*where, key), texts.other_spelling(field))
                if value is None and not _null_is_content(field, obj, shape):
                    continue
                is_chunk = field.holds_chunk and _has_chunk_flag(obj, shape)
                read = self._field(value, field, (*where, key), is_chunk)
                if field.kind == "enum":
                    read, had_unknown_names = _without_unknown_names(read)
                    if had_unknown_names and (self._keep_unknown or self._in_history):
                        to_keep[field.json_name] = key
                    if had_unknown_names and not read:
                        filled.append(field)
                        continue
                if read or read is None or field.has_presence or _is_minus_zero(read):
                    filled.append(field)
                if field.kind in _LEFT_TO_PARSE_DICT and not (field.map_key or field.takes_null):
                    rest[field.json_name] = read
                elif self._builds:
                    self._draft.set_aside.append((where, field, read))
        self._depth -= 1

        if unknown and self._unknown_keys(unknown, obj, shape, where, bool(filled)):
            return rest  # what is missing follows from the dialect, which has been named
        is_newer_kind = bool(shape.oneofs) and self._oneofs(obj, shape, filled, unknown, where)
        if to_keep:
            self._keep(obj, to_keep, is_newer_kind, where)
        if self._validate and (findings.room_for_warnings or not self._in_history):
            for field in shape.required:
                if field not in filled and not (in_chunk and field.empty_in_chunk):
                    self._missing(field, sent.get(field), unknown, where)
        return rest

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
    ) -> bool:
        """Check each oneof, and say whether kept content stands in for a needed member."""
        chosen = [field.oneof for field in filled if field.oneof]
        if len(chosen) > 1:
            for name, members in shape.oneofs.items():
                if chosen.count(name) > 1:
                    present = (field for field in members if field in filled)
                    self._findings.error(where, texts.several_members(present))
        if not shape.needed_oneof or shape.needed_oneof in chosen:
            return False

        has_json = any(obj[key] is not None for key in unknown)
        has_binary = isinstance(obj, OfNewerKind)
        if (has_json and self._keep_unknown) or (has_binary and self._keeps_binary):
            return True
        only_warns = shape.oneof_is_open or self._in_history
        if self._validate and only_warns and self._findings.room_for_warnings:
            self._findings.warn(where, texts.empty_oneof(shape, unknown))
        elif self._validate and not only_warns:
            hint = texts.KEEPING_UNKNOWN if has_json or has_binary else texts.WITHOUT_VALIDATION
            self._invalid(where, texts.empty_oneof(shape, unknown), hint)
        return False

    def _keep(
        self, obj: dict[Any, Any], keys: dict[str, str], is_newer_kind: bool, where: Steps
    ) -> None:
        members = {}
        for name, key in keys.items():
            value = obj[key]
            if not (is_ordinary(name) and is_ordinary(value)):
                plain = DataRules(self._findings, "keep").plain
                name, value = (plain(item, "value", (*where, key)) for item in (name, value))
            members[name] = value
        if self._builds:
            self._draft.set_aside.append((where, None, (members, is_newer_kind)))

    def _missing(self, field: Field, key: str | None, unknown: list[str], where: Steps) -> None:
        is_invalid = field.must_be_set or (field.may_be_missing and bool(unknown))
        is_odd = field.warn_if_empty or field.may_be_missing
        if is_invalid or (is_odd and self._findings.room_for_warnings):
            report = self._invalid if is_invalid else self._findings.warn
            report((*where, key or field.json_name), texts.missing_field(bool(key), unknown))

    def _field(self, value: Any, field: Field, where: Steps, is_chunk: bool) -> Any:
        if field.is_single:
            return self._element(value, field, where, is_chunk)
        if field.map_key:
            return self._map(value, field, field.map_key, where)
        if not isinstance(value, (list, tuple)):
            return self._findings.error(where, texts.expected("an array", value))
        outer, self._in_history = self._in_history, self._in_history or field.lenient
        items = [self._element(item, field, (*where, at)) for at, item in enumerate(value)]
        self._in_history = outer
        return items

    def _map(self, value: Any, field: Field, key_field: Field, where: Steps) -> Any:
        if not isinstance(value, dict):
            return self._findings.error(where, texts.expected("an object", value))
        entries = {}
        for key, item in value.items():
            try:
                slot = scalars.read_map_key(key, key_field)
            except BrokenRule as error:
                self._findings.error((*where, key) if isinstance(key, str) else where, error.reason)
            else:
                entries[slot] = self._element(item, field, (*where, key))
        return entries

    def _element(self, value: Any, field: Field, where: Steps, in_chunk: bool = False) -> Any:
        if field.kind == "message" and not field.map_key:
            return self._message(value, field.shape, where, in_chunk)
        if field.holds_messages:
            return self._whole(value, field.shape, where)
        try:
            if field.kind == "enum":
                return self._enum(value, field, where)
            read = scalars.READERS[field.kind](value, field)
        except BrokenRule as error:
            return self._findings.error(where, error.reason)
        if field.bounds and not field.bounds[0] <= read <= field.bounds[1]:
            self._invalid(where, texts.out_of_bounds(*field.bounds))
        return read

    def _enum(self, value: Any, field: Field, where: Steps) -> Any:
        if value is None and field.takes_null:
            return 0
        if isinstance(value, str):
            if value in field.enum_numbers:
                return field.enum_numbers[value]
            if value in field.v03_enum_names:
                raise BrokenRule(texts.v03_content(quote(value)))
            if value == policy.V03_PROTO_ENUM:
                raise BrokenRule(texts.V03_PROTO_DIALECT)
        if field.is_newer_name(value):
            if not (self._keep_unknown or self._in_history):
                self._invalid(where, texts.unknown_enum(value, field), texts.KEEPING_UNKNOWN)
            elif self._validate and self._findings.room_for_warnings:
                self._findings.warn(where, texts.unknown_enum(value, field))
            return _UNKNOWN_NAME
        try:
            number = scalars.read_int(value, field)
        except BrokenRule:
            raise BrokenRule(texts.expected(f"the name of a {field.enum_name}", value)) from None
        if field.is_closed_enum and number not in field.enum_names:
            raise BrokenRule(texts.not_in_closed_enum(number, field))
        if self._findings.room_for_warnings:
            self._findings.warn(where, texts.enum_by_number(number, field))
        return number

    def _well_known(self, value: Any, shape: Shape, where: Steps) -> Any:
        if shape.kind in DATA_KINDS:
            return DataRules(self._findings, self._big_ints).plain(value, shape.kind, where)
        if shape.kind == "timestamp":
            seconds, nanos, zone = scalars.read_timestamp(value)
            if zone == times.OFFSET:
                self._findings.warn(where, texts.OFFSET)
            elif zone == times.NO_ZONE:
                self._invalid(where, texts.no_time_zone(value))
            return seconds, nanos
        if shape.kind == "duration":
            return scalars.read_duration(value)
        if shape.kind == "mask":
            return scalars.read_field_mask(value)
        if shape.kind == "wrapper":
            return self._element(value, shape.fields[0], where)
        return self._any(value, shape, where)

    def _any(self, obj: Any, shape: Shape, where: Steps) -> Packed | None:
        """A message's fields stand beside `@type`, and a well-known type's form under `value`."""
        if not isinstance(obj, dict):
            raise BrokenRule(texts.not_an_object(shape, obj))
        if not obj:
            return None
        members = dict(obj)
        try:
            url, inner = type_urls.resolve(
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
        content = self._whole(content, inner, where)
        self._depth -= policy.LEVELS_OF_AN_ANY
        return Packed(url, inner, content)


def _usual(text: str, field: Field) -> Any:
    """A string or a known enum name, to which no rule can object. Most fields hold one."""
    if field.is_one_string:
        return text if text.isascii() or is_unicode(text) else None
    return field.enum_numbers.get(text) if field.is_single else None


def _null_is_content(field: Field, obj: dict[Any, Any], shape: Shape) -> bool:
    """Serializers that write every field send `"data": null` beside the real content."""
    rivals = shape.oneofs.get(field.oneof, ())
    return field.takes_null and field.is_single and all(f.value_in(obj) is None for f in rivals)


def _has_chunk_flag(obj: dict[Any, Any], shape: Shape) -> bool:
    return any(field.marks_chunk and field.value_in(obj) for field in shape.fields)


def _is_minus_zero(value: Any) -> bool:
    """Protobuf takes it for a set value, unlike zero."""
    return type(value) is float and math.copysign(1, value) < 0


def _without_unknown_names(read: Any) -> tuple[Any, bool]:
    """What is left of an enum field, and whether anything was taken out."""
    known: Any
    if isinstance(read, list):
        known = [number for number in read if number is not _UNKNOWN_NAME]
    elif isinstance(read, dict):
        known = {key: number for key, number in read.items() if number is not _UNKNOWN_NAME}
    else:
        return (None, True) if read is _UNKNOWN_NAME else (read, False)
    return known, len(known) < len(read)

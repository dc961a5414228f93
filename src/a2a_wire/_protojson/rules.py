"""One descriptor-driven pass that finds all that `json_format` would misread."""

from typing import Any

from .._schema import policy
from .._schema.shapes import DATA_KINDS, LEAF_KINDS, Field, Shape
from . import scalars, texts
from .data import BigInts, DataRules
from .problems import Findings, Steps, quote

_MAX_STEPS = 40  # only a schema with a recursive message can nest this far
_DROPPED: Any = object()

# Holds a leaf's place in a list or a map until the leaf converter fills it.
PLACEHOLDERS: dict[str, Any] = {
    "struct": {},
    "value": None,
    "list": [],
    "bytes": "",
    "timestamp": "1970-01-01T00:00:00Z",
}


class Rules:
    """Splits a JSON tree into problems, converted leaves, and a rest for `ParseDict`."""

    def __init__(self, findings: Findings, validate: bool, big_ints: BigInts) -> None:
        self.set_aside: list[tuple[Steps, Any]] = []
        self._findings = findings
        self._validate = validate
        self._data = DataRules(findings, big_ints)
        self._lenient = False

    def root(self, obj: Any, shape: Shape) -> Any:
        is_envelope = isinstance(obj, dict) and policy.ENVELOPE_KEY in obj
        if is_envelope and any(key in obj for key in ("method", "result", "error")):
            return self._findings.error((), texts.ENVELOPE)
        return self._message(obj, shape, (), False)

    def _invalid(self, where: Steps, text: str) -> None:
        if self._validate:
            (self._findings.warn if self._lenient else self._findings.error)(where, text)

    def _message(self, obj: Any, shape: Shape, where: Steps, in_chunk: bool) -> Any:
        findings = self._findings
        if not isinstance(obj, dict):
            return findings.error(where, texts.not_an_object(shape, obj))
        if len(where) > _MAX_STEPS:
            return findings.error(where, "messages are nested too deep")

        rest: dict[str, Any] = {}
        sent: dict[Field, str] = {}  # each field that was sent, with its key
        filled: set[Field] = set()  # those that hold something, be it wrong
        unknown: list[str] = []
        for key, value in obj.items():
            field = shape.by_key.get(key)
            if field is None:
                if isinstance(key, str):
                    unknown.append(key)
                else:
                    findings.error(where, texts.key_not_text(key))
                continue
            if field in sent:
                findings.error((*where, key), f"the same field is also sent as {sent[field]}")
                continue
            sent[field] = key
            if key != field.json_name:
                findings.warn((*where, key), f"A2A spells this field {field.json_name}")
            if value is None and not self._null_is_content(field, obj, shape):
                continue
            said = len(findings.problems)
            read = self._field(value, field, obj, shape, (*where, key))
            if read is _DROPPED:
                if len(findings.problems) > said:
                    filled.add(field)
                continue
            if read or read is None or field.has_presence:
                filled.add(field)
            if not (field.is_single and field.kind in LEAF_KINDS):
                rest[field.json_name] = read

        if unknown and self._unknown_keys(unknown, obj, shape, where, bool(filled)):
            return rest  # what is missing follows from the dialect, which has been named
        for name, members in shape.oneofs.items():
            self._oneof(name, members, filled, unknown, shape, where)
        for field in shape.required if self._validate else ():
            if field not in filled and not (in_chunk and field.empty_in_chunk):
                self._missing(field, sent.get(field), unknown, where)
        return rest

    @staticmethod
    def _null_is_content(field: Field, obj: dict[Any, Any], shape: Shape) -> bool:
        """Serializers that write every field send `"data": null` beside the real content."""
        rivals = shape.oneofs.get(field.oneof, ())
        return field.takes_null and field.is_single and all(f.value_in(obj) is None for f in rivals)

    def _unknown_keys(
        self, keys: list[str], obj: dict[Any, Any], shape: Shape, where: Steps, has_content: bool
    ) -> bool:
        """Report each key, and say whether any of them makes the object unreadable."""
        findings = self._findings
        if shape.name in policy.NEVER_ONLY_UNKNOWN and not has_content:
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

    def _oneof(
        self, name: str, members: list[Field], filled: set[Field], unknown: list[str],
        shape: Shape, where: Steps,
    ) -> None:  # fmt: skip
        present = [field for field in members if field in filled]
        if len(present) > 1:
            self._findings.error(where, f"has {texts.names_of(present)}, but may have only one")
        elif not present and self._validate:
            text = f"needs one of {texts.names_of(members)}{texts.unknown_keys_hint(unknown)}"
            if (shape.name, name) == policy.OPEN_ONEOF:
                self._findings.warn(where, f"{text}; it may be of a newer kind")
            else:
                self._invalid(where, text)

    def _missing(self, field: Field, key: str | None, unknown: list[str], where: Steps) -> None:
        here = (*where, key or field.json_name)
        text = f"required, but {'empty' if key else 'missing'}{texts.unknown_keys_hint(unknown)}"
        if field.warn_if_empty:
            self._findings.warn(here, text)
        elif field.must_be_set and not getattr(key, "may_be_empty", False):
            self._invalid(here, text)

    def _field(
        self, value: Any, field: Field, obj: dict[Any, Any], shape: Shape, where: Steps
    ) -> Any:
        if field.is_single:
            in_chunk = field.holds_chunk and any(
                shape.by_key[flag].value_in(obj) for flag in policy.CHUNK_FLAGS
            )
            return self._element(value, field, where, in_chunk)
        if field.map_key:
            return self._map(value, field, field.map_key, where)
        if not isinstance(value, (list, tuple)):
            return self._findings.error(where, texts.expected("an array", value))
        outer, self._lenient = self._lenient, self._lenient or field.lenient
        items = [self._element(item, field, (*where, at)) for at, item in enumerate(value)]
        self._lenient = outer
        return [item for item in items if item is not _DROPPED]

    def _map(self, value: Any, field: Field, key_field: Field, where: Steps) -> Any:
        if not isinstance(value, dict):
            return self._findings.error(where, texts.expected("an object", value))
        entries = {}
        for key, item in value.items():
            try:
                scalars.read_map_key(key, key_field)
            except ValueError as error:
                self._findings.error((*where, key) if isinstance(key, str) else where, str(error))
                continue
            before_its_leaves = len(self.set_aside)
            read = self._element(item, field, (*where, key))
            if field.kind == "message":
                # `ParseDict` copies a key into the path of each item below it, which is quadratic.
                self.set_aside.insert(before_its_leaves, ((*where, key), read))
                read = {}
            if read is not _DROPPED:
                entries[str.__str__(key)] = read
        return entries

    def _element(self, value: Any, field: Field, where: Steps, in_chunk: bool = False) -> Any:
        """What `ParseDict` gets for one value; None once an error has been reported."""
        kind = field.kind
        read: Any
        if kind == "message":
            return self._message(value, field.shape, where, in_chunk)
        try:
            if kind == "enum":
                return self._enum(value, field, where)
            if kind in DATA_KINDS:
                read = self._data.to_wire(value, kind, where)
            else:
                read = scalars.READERS[kind](value, field)
        except ValueError as error:
            return self._findings.error(where, str(error))

        if kind in LEAF_KINDS:
            self.set_aside.append((where, read))
            if kind == "timestamp" and not value.endswith("Z"):
                self._findings.warn(where, texts.OFFSET)
            return read if field.is_single else PLACEHOLDERS[kind]
        if field.bounds and not field.bounds[0] <= read <= field.bounds[1]:
            self._invalid(where, "must be from {} to {}".format(*field.bounds))
        return read

    def _enum(self, value: Any, field: Field, where: Steps) -> Any:
        if value is None and field.takes_null:
            return 0
        if isinstance(value, str) and not scalars.is_number_text(value):
            if value in field.enum_numbers:
                return field.enum_numbers[value]
            if value in policy.V03_ENUMS.get(field.enum_name, ()):
                raise ValueError(texts.v03_content(quote(value)))
            if value == policy.V03_PROTO_ENUM:
                raise ValueError(texts.V03_PROTO_DIALECT)
            self._invalid(where, texts.unknown_enum(value, field))
            return _DROPPED
        try:
            number = scalars.read_int(value, field)
        except ValueError:
            raise ValueError(texts.expected(f"the name of a {field.enum_name}", value)) from None
        names = [name for name, known in field.enum_numbers.items() if known == number]
        if names:
            self._findings.warn(where, f"A2A writes enums by name: {names[0]}")
        else:
            self._findings.warn(
                where, f"{field.enum_name} has no value {number}; the number is kept"
            )
        return number

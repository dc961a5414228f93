"""google.protobuf.FieldMask: `["user.display_name", "id"]` is `"user.displayName,id"` in JSON."""

import re
from collections.abc import Iterable

PATTERN = r"([A-Za-z0-9*]+([.,][A-Za-z0-9*]+)*)?"
_MAX_LENGTH = 2**16  # a mask counts as one value, however many paths it has
_CAPITALS = {code: f"_{chr(code).lower()}" for code in range(ord("A"), ord("Z") + 1)}


def parse(text: str) -> list[str]:
    if len(text) > _MAX_LENGTH or not re.fullmatch(PATTERN, text):
        raise ValueError
    return snake_case(text).split(",") if text else []


def snake_case(name: str) -> str:
    return name.translate(_CAPITALS)


def write(paths: Iterable[str]) -> str:
    given = list(paths)
    text = re.sub("_([a-z])", lambda letter: letter[1].upper(), ",".join(given))
    if parse(text) != given:  # such as "a_1" or "aB", which would come back changed
        raise ValueError
    return text


def is_writable(paths: Iterable[str]) -> bool:
    try:
        write(paths)
    except ValueError:
        return False
    return True

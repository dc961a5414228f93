"""google.protobuf.FieldMask: `["user.display_name", "id"]` is `"user.displayName,id"` in JSON."""

import re
from collections.abc import Iterable

JSON_PATH = r"[A-Za-z0-9*]+(\.[A-Za-z0-9*]+)*"


def parse(text: str) -> list[str]:
    paths = text.split(",") if text else []
    if not all(re.fullmatch(JSON_PATH, path) for path in paths):
        raise ValueError
    return [re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), path) for path in paths]


def write(paths: Iterable[str]) -> str:
    given = list(paths)
    text = re.sub("_([a-z])", lambda letter: letter[1].upper(), ",".join(given))
    if parse(text) != given:  # such as "a_1" or "aB", which would come back changed
        raise ValueError
    return text

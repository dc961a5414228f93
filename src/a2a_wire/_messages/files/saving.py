"""Saving a part under a name that its sender cannot abuse."""

import itertools
import os
import re
from pathlib import Path

from a2a_wire_pb import Part

from ..._codec.protojson.codec import to_dict
from ..._codec.protojson.syntax import dump_json
from ..content.parts import guess_extension

_MAX_STEM_BYTES, _MAX_SUFFIX_BYTES = 180, 32
_is_windows_device = re.compile(r"(con|prn|aux|nul|com.|lpt.|conin\$|conout\$) *(\.|$)", re.I).match


def save_part(part: Part, directory: str | os.PathLike[str]) -> Path:
    """Write a part's content to a new file in `directory`, and return its path.

    What is neither text nor bytes is saved as JSON. The sender's filename is cleaned, and numbered
    if it is taken. A url part raises ValueError: fetching it is the caller's decision.
    """
    content = _content(part)
    stem, suffix = _safe_name(part)
    folder = Path(directory)
    folder.mkdir(parents=True, exist_ok=True)
    attempts = itertools.count()
    while True:
        attempt = next(attempts)
        # Counting on and on would be quadratic in the number of parts that share a name.
        mark = "" if not attempt else f"-{attempt}" if attempt < 20 else f"-{os.urandom(4).hex()}"
        path = folder / f"{stem}{mark}{suffix}"
        try:
            file = path.open("xb")  # refuses a symbolic link too
        except FileExistsError:
            continue
        try:
            with file:
                file.write(content)
        except BaseException:
            path.unlink()
            raise
        return path


def _content(part: Part) -> bytes:
    kind = part.WhichOneof("content")
    if kind is None:
        raise ValueError("the part holds nothing to save")
    if kind == "url":
        raise ValueError("a url part is never fetched")
    value = getattr(part, kind)
    if isinstance(value, (str, bytes)):
        return value.encode() if isinstance(value, str) else value
    return dump_json(to_dict(part)[part.DESCRIPTOR.fields_by_name[kind].json_name])


def _safe_name(part: Part) -> tuple[str, str]:
    name = re.split(r"[/\\]", part.filename[-1024:])[-1]
    name = "".join(c if c.isprintable() and c not in '<>:"|?*' else "_" for c in name)
    name = name.lstrip(". -~").rstrip(". ")  # neither hidden, nor an option, nor a home folder
    if not name:
        return "part", guess_extension(part)
    file = Path(f"_{name}" if _is_windows_device(name) else name)
    return _cut(file.stem, _MAX_STEM_BYTES), _cut(file.suffix, _MAX_SUFFIX_BYTES)


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")

"""Media types: guessing them from names, and matching them against what a peer accepts."""

import mimetypes
import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from a2a_wire_pb import Part

from .messages import strings

_BYTES = "application/octet-stream"
_PARAMETER = re.compile(r'([^\s;=]+)=(?:"([^"]*)"|([^;]*))')
_IMPLIED = {"text": "text/plain", "data": "application/json"}
_COMPRESSED = {"gzip": "application/gzip", "bzip2": "application/x-bzip2", "xz": "application/x-xz"}


def guess_media_type(filename: str) -> str:
    media_type, compression = mimetypes.guess_type("file" + PurePosixPath(filename).suffix)
    return _COMPRESSED.get(compression, _BYTES) if compression else media_type or _BYTES


def guess_extension(part: Part) -> str:
    main, sub, _ = _media_type_of(part)
    return mimetypes.guess_extension(f"{main}/{sub}") or ""


def is_accepted(part: Part, accepted: Iterable[str]) -> bool:
    """Whether a part's media type is among `accepted`. An empty list accepts everything.

    Patterns may be `*/*`, `image/*` or `application/*+json`, and the part must have each parameter
    that a pattern names. A part with no media type counts as `text/plain`, `application/json` or
    `application/octet-stream`, by its kind.
    """
    patterns = [_parse(text) for text in strings(accepted)]
    main, sub, parameters = _media_type_of(part)
    if part.WhichOneof("content") in _IMPLIED:
        parameters = {"charset": "utf-8", **parameters}
    return not patterns or any(
        wanted_main in ("*", main)
        and wanted.get("q", "1").strip("0.")
        and wanted_sub in ("*", sub, "*+" + sub.partition("+")[2])
        and all(parameters.get(name) == value for name, value in wanted.items() if name != "q")
        for wanted_main, wanted_sub, wanted in patterns
    )


def _media_type_of(part: Part) -> tuple[str, str, dict[str, str]]:
    return _parse(part.media_type or _IMPLIED.get(part.WhichOneof("content") or "", _BYTES))


def _parse(text: str) -> tuple[str, str, dict[str, str]]:
    name, _, rest = text[:1024].partition(";")  # no real media type comes near this length
    main, _, sub = name.strip().lower().partition("/")
    parameters = {
        key.lower(): (quoted or bare).strip() for key, quoted, bare in _PARAMETER.findall(rest)
    }
    if "charset" in parameters:
        parameters["charset"] = parameters["charset"].lower()
    return main, sub or "*", parameters  # many cards say just "text"

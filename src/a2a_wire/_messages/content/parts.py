"""Building parts, and their media types."""

import mimetypes
import os
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from a2a_wire_pb import Part

from ..._codec.schema.options import BigInts
from .free_form import fill
from .messages import strings

_BYTES = "application/octet-stream"
_LONGEST_MEDIA_TYPE = 1024  # no real one comes near this length
_IMPLIED = {"text": "text/plain", "data": "application/json"}
_COMPRESSED = {"gzip": "application/gzip", "bzip2": "application/x-bzip2", "xz": "application/x-xz"}


def text_part(
    text: str,
    *,
    media_type: str = "",
    filename: str = "",
    metadata: Any = None,
    big_ints: BigInts = "refuse",
) -> Part:
    """A part that holds a string.

    Args:
        media_type: The content's type, such as "text/markdown".
        filename: A name for the content as a file.
        metadata: A mapping, a dataclass or a pydantic model, with values as `data_part` takes.
        big_ints: What becomes of an integer in the metadata that a double would change.
    """
    part = Part()
    part.text = text  # the constructor would take None, and make a part with no content
    return _describe(part, media_type, filename, metadata, big_ints)


def raw_part(
    data: bytes | bytearray | memoryview,
    *,
    media_type: str = "",
    filename: str = "",
    metadata: Any = None,
    big_ints: BigInts = "refuse",
) -> Part:
    """A part that holds bytes, which you need not encode. The keywords are those of `text_part`."""
    part = Part()
    part.raw = data if isinstance(data, bytes) else bytes(memoryview(data))
    return _describe(part, media_type, filename, metadata, big_ints)


def url_part(
    url: str,
    *,
    media_type: str = "",
    filename: str = "",
    metadata: Any = None,
    big_ints: BigInts = "refuse",
) -> Part:
    """A part that gives the URL of its content. The keywords are those of `text_part`."""
    part = Part()
    part.url = url
    return _describe(part, media_type, filename, metadata, big_ints)


def data_part(
    value: Any,
    *,
    media_type: str = "",
    filename: str = "",
    metadata: Any = None,
    big_ints: BigInts = "refuse",
) -> Part:
    """A part that holds a JSON value. The keywords are those of `text_part`.

    Dataclasses, pydantic models, protobuf messages, dates, UUIDs, enums, decimals and numpy values
    are converted. What JSON cannot carry raises `EncodeError` with its path. So does an integer
    that a double would change, unless `big_ints` is "string" or "round".
    """
    part = Part()
    fill(part.data, value, big_ints)
    return _describe(part, media_type, filename, metadata, big_ints)


def file_part(
    path: str | os.PathLike[str],
    *,
    media_type: str = "",
    filename: str = "",
    metadata: Any = None,
    big_ints: BigInts = "refuse",
) -> Part:
    """A raw part with a file's bytes. The keywords are those of `text_part`.

    By default, `filename` is the file's name without its folder, and `media_type` follows from it.
    """
    file = Path(path)
    filename = filename or os.fsencode(file.name).decode(errors="replace")
    media_type = media_type or _guess_media_type(filename)
    return _describe(Part(raw=file.read_bytes()), media_type, filename, metadata, big_ints)


def _describe(part: Part, media_type: str, filename: str, metadata: Any, big_ints: BigInts) -> Part:
    if media_type:
        part.media_type = media_type
    if filename:
        part.filename = filename
    if metadata is not None:
        fill(part.metadata, metadata, big_ints)
    return part


def _guess_media_type(filename: str) -> str:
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


def _media_type_of(part: Part) -> tuple[str, str, Mapping[str, str]]:
    return _parse(part.media_type or _IMPLIED.get(part.WhichOneof("content") or "", _BYTES))


def _parse(text: str) -> tuple[str, str, Mapping[str, str]]:
    return _parse_short(text[:_LONGEST_MEDIA_TYPE])


@lru_cache(maxsize=256)  # the same few types come again and again
def _parse_short(text: str) -> tuple[str, str, Mapping[str, str]]:
    """The main type, the subtype and the parameters."""
    from email.message import Message as Headers  # slow to import
    from email.utils import collapse_rfc2231_value

    headers = Headers()
    headers["Content-Type"] = text
    try:
        pairs = headers.get_params(failobj=[])[1:]
        parameters = {key.lower(): collapse_rfc2231_value(value) for key, value in pairs if key}
    except (TypeError, ValueError):  # RFC 2231's extended parameters, malformed
        parameters = {}
    main, _, sub = text.partition(";")[0].strip().lower().partition("/")
    if "charset" in parameters:
        parameters["charset"] = parameters["charset"].lower()
    return main, sub or "*", parameters  # many cards say just "text"

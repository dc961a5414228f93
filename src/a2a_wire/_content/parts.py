"""Building parts."""

import os
from pathlib import Path
from typing import Any

from a2a_wire_pb import Part

from .._protojson.data import BigInts
from .free_form import fill
from .media_types import guess_media_type


def text_part(
    text: str,
    *,
    media_type: str = "",
    filename: str = "",
    metadata: Any = None,
    big_ints: BigInts = "refuse",
) -> Part:
    """A part that holds a string."""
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
    """A part that holds bytes. The codec does the base64."""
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
    """A part that points to its content."""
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
    """A part that holds JSON data.

    Here and in any `metadata`, dataclasses, pydantic models, dates, UUIDs and enums are converted.
    What cannot be carried raises `EncodeError` with its path.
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
    """A raw part with a file's bytes, its bare name, and the media type for that name."""
    file = Path(path)
    filename = filename or os.fsencode(file.name).decode(errors="replace")
    media_type = media_type or guess_media_type(filename)
    return _describe(Part(raw=file.read_bytes()), media_type, filename, metadata, big_ints)


def _describe(part: Part, media_type: str, filename: str, metadata: Any, big_ints: BigInts) -> Part:
    if media_type:
        part.media_type = media_type
    if filename:
        part.filename = filename
    if metadata is not None:
        fill(part.metadata, metadata, big_ints)
    return part

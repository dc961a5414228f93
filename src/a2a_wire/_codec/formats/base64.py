"""Bytes as ProtoJSON spells them."""

from pybase64 import b64decode, b64encode_as_string

encode = b64encode_as_string
_TO_URL_SAFE = str.maketrans("+/", "-_", "\r\n")


def in_one_url_safe_line(text: str) -> str:
    return text.translate(_TO_URL_SAFE)


def decode(text: str) -> bytes:
    """Read standard or URL-safe base64, padded or not, in one line or several."""
    if not isinstance(text, str):
        raise TypeError("base64 is text")
    try:
        if len(text) % 4 == 0:  # failing costs more than decoding a short text
            return b64decode(text, validate=True)
    except ValueError:
        pass
    text = text.replace("\r", "").replace("\n", "")
    if "+" not in text and "/" not in text:
        text = text.replace("-", "+").replace("_", "/")
    if not text.endswith("="):
        text += "=" * (-len(text) % 4)
    return b64decode(text, validate=True)

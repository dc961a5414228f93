"""Recognising credentials, so that `repr` and `redacted` can leave them out."""

import re
from functools import lru_cache

MASK = "***"

# How the name of a field, or a key in data, ends if it holds a credential. A page token is none.
_is_secret_name = re.compile(
    r"((?<!page)token|pwd|authorization|bearer|jwt"
    r"|(secret|passw(or)?d|passphrase|credential|cookie|(api|access|private|secret)key)s?)$"
).search
_LONGEST_ENDING = 40
_USER_AND_PASSWORD = re.compile(r"(?<=//)[^/]*@")


def names_a_credential(name: str) -> bool:
    """Whether a name such as `token`, `apiKey` or `X-Api-Key` says that its value is secret."""
    return _ends_like_a_credential(name[-_LONGEST_ENDING:])


@lru_cache(maxsize=1024)  # the same few names come again and again
def _ends_like_a_credential(ending: str) -> bool:
    return bool(_is_secret_name(re.sub("[^a-z]", "", ending.lower())))


def url_without_credentials(url: str) -> str:
    """Mask the user, the password, the query and the fragment: signed URLs keep their key there.

    This takes any text, where `urlsplit` would refuse a malformed URL.
    """
    address, *rest = re.split("([?#])", url, maxsplit=1)
    address = _USER_AND_PASSWORD.sub(f"{MASK}@", address, count=1)
    return f"{address}{rest[0]}{MASK}" if rest else address


def is_web_address(text: str) -> bool:
    return "://" in text and re.fullmatch(r"[\w+.-]{2,40}://\S+", text) is not None

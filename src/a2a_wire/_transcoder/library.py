"""msgspec's conversions for the doubles that need more than one exact operation.

They are looked up once, on first use, since a list of such numbers calls them for each item.
"""

from typing import Any, Final, final

from .._formats.json_text import msgspec_json


@final
class _Functions:
    def __init__(self) -> None:
        self.parse: Any = None
        self.print: Any = None


_FUNCTIONS: Final = _Functions()


def parse_double(text: bytes) -> float:
    if _FUNCTIONS.parse is None:
        _FUNCTIONS.parse = msgspec_json().Decoder(float).decode
    parse = _FUNCTIONS.parse
    number: float = parse(text)
    return number


def print_number(number: object) -> bytes:
    if _FUNCTIONS.print is None:
        _FUNCTIONS.print = msgspec_json().Encoder().encode
    print_ = _FUNCTIONS.print
    text: bytes = print_(number)
    return text

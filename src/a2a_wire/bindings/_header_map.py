"""Headers as HTTP libraries, ASGI and gRPC hand them over."""

from collections.abc import Iterable, Iterator, Mapping

Headers = Mapping[str, str] | Mapping[bytes, bytes] | Iterable[tuple[str | bytes, str | bytes]]
"""Headers as a mapping or as pairs, of text or of bytes."""


def as_text(value: str | bytes) -> str:
    return value if isinstance(value, str) else value.decode("latin-1")


def pairs_of(headers: Headers) -> Iterable[tuple[str | bytes, str | bytes]]:
    return headers.items() if isinstance(headers, Mapping) else headers


class HeaderMap(Mapping[str, str]):
    """Finds a header by its name in any case. Repeated ones are joined with commas."""

    def __init__(self, headers: Headers = ()) -> None:
        self._values: dict[str, list[str]] = {}
        for name, value in pairs_of(headers):
            self._values.setdefault(as_text(name).lower(), []).append(as_text(value))

    def __getitem__(self, name: str) -> str:
        return ", ".join(self._values[name.lower()])

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"<headers {', '.join(self)}>"  # a value may be a cookie

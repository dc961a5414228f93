"""What the two clients share: their options and their state."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

import a2a_wire_pb as pb

from .._extras import needs_extra
from .._protojson.codec import ReadOptions
from .._protojson.data import BigInts
from .._protojson.syntax import MAX_BYTES
from ..bindings import Binding
from ._credentials import holds_credentials
from ._types import DEFAULT, GrpcChannel, HttpClient, ResponseInfo, Timeout

if TYPE_CHECKING:
    from ._agent import Agent
    from ._transport import Transport


class BaseClient(ABC):
    def __init__(
        self,
        url: str,
        binding: Binding = "JSONRPC",
        *,
        version: str = "1.0",
        tenant: str = "",
        headers: Mapping[str, str] | None = None,
        extensions: Iterable[str] = (),
        trust: Iterable[str] = (),
        timeout: Timeout = DEFAULT,
        http_client: HttpClient | None = None,
        grpc_channel: GrpcChannel | None = None,
        validate: bool = True,
        strict: bool = False,
        big_ints: BigInts = "refuse",
        max_bytes: int = MAX_BYTES,
        keep_unknown: bool = False,
    ) -> None:
        """Call the endpoint at `url` directly, with no card. The options are those of `connect`."""
        with needs_extra("client"):
            from ._agent import open_session  # httpx takes as long to import as all the rest

        reading = ReadOptions(
            validate=validate,
            strict=strict,
            big_ints=big_ints,
            max_bytes=max_bytes,
            keep_unknown=keep_unknown,
        )
        transport = self._new_transport(http_client, grpc_channel)
        self._session = open_session(
            transport,
            url,
            binding,
            version,
            tenant,
            headers,
            extensions,
            trust,
            timeout,
            http_client,
            reading,
        )

    @abstractmethod
    def _new_transport(
        self, http_client: HttpClient | None, grpc_channel: GrpcChannel | None
    ) -> "Transport": ...

    @property
    def card(self) -> pb.AgentCard | None:
        """The card that `connect` found or was given."""
        return self._session.card

    @card.setter
    def card(self, card: pb.AgentCard | None) -> None:
        self._session.card = card

    @property
    def interface(self) -> pb.AgentInterface:
        """The interface in use, with the address that is really called."""
        return self._session.endpoints[0].interface

    def _agent(
        self,
        headers: Mapping[str, str] | None,
        timeout: Timeout,
        extensions: Iterable[str],
        on_response: Callable[[ResponseInfo], object] | None,
    ) -> "Agent":
        from ._agent import Agent

        options = self._session.settings.options.changed(headers, timeout, extensions, on_response)
        if headers and holds_credentials(headers, self.card):
            options = options.for_another_user()
        return Agent(self._session, options)

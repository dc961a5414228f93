"""One request to an agent, and the interface that it goes to."""

from dataclasses import dataclass
from typing import Generic

import httpx

from a2a_wire_pb import AgentInterface

from ..bindings import Binding, Operation, Version, headers
from ._settings import CallOptions
from ._types import Req, Res


@dataclass(eq=False, repr=False)
class Endpoint:
    """An interface that this client can call, and what it has learnt about it."""

    interface: AgentInterface
    url: httpx.URL
    """For gRPC, https means TLS."""
    binding: Binding
    version: Version
    gets_credentials: bool = True
    has_connected: bool = False
    subscribes_with_get: bool = False


@dataclass(repr=False)
class Call(Generic[Req, Res]):
    operation: Operation[Req, Res]
    params: Req
    options: CallOptions
    deadline: float | None = None
    """Past this, waiting raises `DeadlineError`. It may be moved between a stream's events."""
    saw_final: bool = False
    """The last event had v0.3's `final: true`, for which v1.0 has no field."""

    def service_headers(self, endpoint: Endpoint) -> dict[str, str]:
        written = headers.write(self.options.extensions, version=endpoint.version)
        return {name.lower(): value for name, value in written.items()}

"""What the commands that reach an agent share."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager

from .._protojson.problems import quote
from ..bindings.errors import ExtensionSupportRequiredError, ProtocolError
from ..client import Client, IncompleteStreamError, TransportError, UntrustedHostError
from ..client._client import card_as_sent
from .connecting import network_options


@contextmanager
def explaining_agent_errors() -> Iterator[None]:
    """Turn the client's errors into failures of the command, with advice in its own options."""
    try:
        yield
    except ExtensionSupportRequiredError as error:
        raise ValueError(f"{type(error).__name__}: {error} (see --extension)") from None
    except ProtocolError as error:
        raise ValueError(f"{type(error).__name__}: {error}") from None
    except IncompleteStreamError as error:
        task = f"; the task is {error.task_id}" if error.task_id else ""
        raise ValueError(error.reason + task) from None
    except UntrustedHostError as error:
        advice = f"to send requests and credentials there, pass --trust {quote(error.host)}"
        raise ValueError(f"{error.reason}; {advice}") from None
    except TransportError as error:
        raise ValueError(str(error)) from None


def fetch_card(args: argparse.Namespace) -> bytes:
    with explaining_agent_errors(), Client(args.location, **network_options(args)) as client:
        return card_as_sent(client)

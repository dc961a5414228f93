"""What the commands that reach an agent share."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..bindings.errors import ProtocolError
from ..client import IncompleteStreamError, TransportError, UntrustedHostError
from .terminal import with_command_hints


@contextmanager
def explaining_agent_errors() -> Iterator[None]:
    try:
        yield
    except ProtocolError as error:
        raise ValueError(with_command_hints(f"{type(error).__name__}: {error}")) from None
    except IncompleteStreamError as error:
        task = f"; the task is {error.task_id}" if error.task_id else ""
        raise ValueError(str(error).partition("; resume with")[0] + task) from None
    except (TransportError, UntrustedHostError, ValueError) as error:
        raise ValueError(with_command_hints(str(error))) from None

"""The phases of a turn, which is the work that one message starts, and how one leads to another."""

import enum

from ..._messages.content.events import INTERRUPTED, TERMINAL


class Phase(enum.Enum):
    SILENT = enum.auto()
    """A new message's function has given no output. There is no task yet."""
    CLAIMED = enum.auto()
    """A follow-up's function has given no output. Its task is stored as working."""
    WORKING = enum.auto()
    INTERRUPTED = enum.auto()
    """The task waits for input or authorization, though the function may still be running."""
    TERMINAL = enum.auto()
    """The task has ended, or the message got a direct answer."""
    REFUSED = enum.auto()
    """The function failed before any output. A follow-up's task gets its question back."""
    LOST = enum.auto()
    """Another writer has taken the task, as a cancel does, or the store has failed."""


NEXT_PHASES = {
    Phase.SILENT: (Phase.WORKING, Phase.TERMINAL, Phase.REFUSED, Phase.LOST),
    Phase.CLAIMED: (Phase.WORKING, Phase.REFUSED, Phase.LOST),
    Phase.WORKING: (Phase.WORKING, Phase.INTERRUPTED, Phase.TERMINAL, Phase.LOST),
    Phase.INTERRUPTED: (Phase.WORKING, Phase.INTERRUPTED, Phase.TERMINAL, Phase.LOST),
    # The last write of these two may still find that another writer came first.
    Phase.TERMINAL: (Phase.LOST,),
    Phase.REFUSED: (Phase.LOST,),
    Phase.LOST: (),
}
BEFORE_OUTPUT = (Phase.SILENT, Phase.CLAIMED)
OVER = (Phase.TERMINAL, Phase.REFUSED, Phase.LOST)  # in these, the turn makes no more events


def phase_of(state: int) -> Phase:
    """The phase of a turn that has just given its task this state."""
    if state in TERMINAL:
        return Phase.TERMINAL
    return Phase.INTERRUPTED if state in INTERRUPTED else Phase.WORKING

"""The text that `TaskAssembler.apply` hands out, piece by piece."""

from collections.abc import Hashable

_NOTHING = object()
_REMARK = object()  # the source of all text from outside the artifacts


class Transcript:
    """Puts line breaks between texts from different places, and keeps an answer from repeating.

    A task's answer is in its artifacts if they have text, and otherwise in a message, which is
    called a remark here. Agents often send the same answer both ways.
    """

    def __init__(self) -> None:
        self.source: Hashable = _NOTHING
        """Where the last piece came from: the key of an artifact, or else a marker."""
        self._remark: list[str] = []  # the pieces of the last remark
        self._remark_id = ""
        self._is_open = False  # whether later text may be that remark, or its continuation

    def restart(self) -> None:
        """Let the next piece be the first."""
        self.source, self._is_open = _NOTHING, False

    def end_turn(self) -> None:
        self._is_open = False

    def artifact_text(self, text: str, key: Hashable) -> str:
        if not text or key == self.source:
            return text
        if self._is_open:
            self._is_open = False
            if text.startswith(said := "".join(self._remark)):
                self.source = key
                return text[len(said) :]
        return self._begin(text, key)

    def remark(self, text: str, message_id: str, *, may_be_its_end: bool = False) -> str:
        """What is new in a whole remark. It may be only the end of one that came in pieces."""
        said = "".join(self._remark)
        if not text or (text == said and message_id == self._remark_id):
            return ""
        if self._is_open and may_be_its_end and said.endswith(text):
            return ""
        continues = self._is_open and text.startswith(said)
        self._remark, self._remark_id, self._is_open = [text], message_id, True
        return text[len(said) :] if continues else self._begin(text, _REMARK)

    def more_of_remark(self, text: str, message_id: str) -> str:
        if not self._is_open:
            return self.remark(text, message_id)
        self._remark.append(text)
        return text

    def _begin(self, text: str, source: Hashable) -> str:
        is_first, self.source = self.source is _NOTHING, source
        return text if is_first else "\n" + text

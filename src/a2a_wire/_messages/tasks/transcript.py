"""The text that `TaskAssembler.apply` hands out, piece by piece. It has no effect on the task."""

Key = str | int
"""An artifact's id, or its number among those that have none."""

_NOTHING, _MESSAGE = object(), object()


class Transcript:
    """Hands out each piece of the answer once, with a line break between texts of different places.

    Text is known to have been shown only where an event replaces it. Each method returns what is
    to be shown next.
    """

    def __init__(self) -> None:
        self._source: object = _NOTHING  # of the last piece: an artifact's key, or a marker
        # Of an artifact that has gone back to its own beginning, as when an agent sends it again:
        # all that has been shown of it, and the length that it has regained.
        self._ahead: dict[Key, tuple[str, int]] = {}
        self._of_earlier_turn: set[Key] = set()
        self._message: list[str] = []  # the pieces of the last message that was shown
        self._message_id = ""
        self._is_open = False  # whether later text may be that message, or its continuation

    def restart(self, of_earlier_turn: set[Key]) -> None:
        """Let the next piece be the first. Artifacts that a new turn changes are shown whole."""
        self._source, self._is_open, self._of_earlier_turn = _NOTHING, False, of_earlier_turn

    def end_turn(self) -> None:
        self._is_open = False

    def appended(self, key: Key, text: str) -> str:
        if self._of_earlier_turn:
            self._of_earlier_turn.discard(key)
        if key in self._ahead:
            shown, length = self._ahead.pop(key)
            if shown.startswith(text, length):
                self._ahead[key] = shown, length + len(text)
                return ""
            text = (shown[:length] + text).removeprefix(shown)
        return text if key == self._source else self._from_artifact(key, text)

    def replaced(self, key: Key, old: str, new: str) -> str:
        if key in self._of_earlier_turn:
            return self.appended(key, new) if new != old else ""
        if shown := self._ahead.get(key, (old,))[0]:
            self._ahead[key] = shown, 0
        return self.appended(key, new)

    def all_replaced(self, old: dict[Key, str], new: dict[Key, str]) -> str:
        gone = {key: text for key, text in old.items() if key not in new}
        if gone and new.keys() - old.keys():  # the agent may have stored our text under other ids
            shown = "\n".join(t for key, t in old.items() if t and key not in self._of_earlier_turn)
            whole = "\n".join(filter(None, new.values()))
            if shown and whole.startswith(shown):
                self._source, self._ahead = next(key for key in reversed(new) if new[key]), {}
                return whole[len(shown) :]
        renamed = set(gone.values())
        texts = [
            self.replaced(key, old.get(key, ""), text)
            for key, text in (new | dict.fromkeys(gone, "")).items()
            if key in old or text not in renamed
        ]
        return "".join(texts)

    def _from_artifact(self, key: Key, text: str) -> str:
        if not text:
            return ""
        if self._is_open:  # agents often send one answer both as a message and as an artifact
            self._is_open = False
            if text.startswith(said := "".join(self._message)):
                self._source = key
                return text[len(said) :]
        return self._begin(key, text)

    def message(self, text: str, message_id: str, *, may_be_its_end: bool = False) -> str:
        """What is new in a whole message. It may be only the end of one that came in pieces."""
        said = "".join(self._message)
        if not text or (text == said and message_id == self._message_id):
            return ""
        if self._is_open and may_be_its_end and said.endswith(text):
            return ""
        continues = self._is_open and text.startswith(said)
        self._message, self._message_id, self._is_open = [text], message_id, True
        return text[len(said) :] if continues else self._begin(_MESSAGE, text)

    def more_of_message(self, text: str, message_id: str) -> str:
        if not self._is_open:
            return self.message(text, message_id)
        self._message.append(text)
        return text

    def _begin(self, source: object, text: str) -> str:
        is_first, self._source = self._source is _NOTHING, source
        return text if is_first else "\n" + text

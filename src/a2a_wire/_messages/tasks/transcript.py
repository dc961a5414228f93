"""Working out the text that `TaskAssembler.apply` returns. This has no effect on the task.

A caller prints that text as it comes, and cannot take it back. But agents repeat themselves: they
stream an artifact and then send it whole, or send one answer both as a message and as an artifact.
So when new text replaces old text and starts with it, we return only the part that is new.
"""

Key = str | int
"""An artifact's id, or its number among those that have none."""

_NOTHING, _MESSAGE = object(), object()


class Transcript:
    """Each method is told of one change to the task, and returns the text to print for it.

    Texts from different artifacts or messages get a line break between them.
    """

    def __init__(self) -> None:
        self._source: object = _NOTHING  # of the last piece: an artifact's key, or a marker
        # For each artifact that is being sent again from its start: the text that we have
        # returned for it, and how many characters of that have come again so far.
        self._resent: dict[Key, tuple[str, int]] = {}
        self._of_earlier_turn: set[Key] = set()
        self._message: list[str] = []  # the pieces of the last message that we returned
        self._message_id = ""
        self._message_may_continue = False  # whether later text may repeat or extend it

    def restart(self, of_earlier_turn: set[Key]) -> None:
        """Start afresh. If an earlier turn's artifact is replaced, all its new text is returned."""
        self._source, self._of_earlier_turn = _NOTHING, of_earlier_turn
        self.end_turn()

    def end_turn(self) -> None:
        self._message_may_continue = False

    def appended(self, key: Key, text: str) -> str:
        if self._of_earlier_turn:
            self._of_earlier_turn.discard(key)
        if key in self._resent:
            printed, length = self._resent.pop(key)
            if printed.startswith(text, length):
                self._resent[key] = printed, length + len(text)
                return ""
            text = (printed[:length] + text).removeprefix(printed)
        return text if key == self._source else self._from_artifact(key, text)

    def replaced(self, key: Key, old: str, new: str) -> str:
        if key in self._of_earlier_turn:
            return self.appended(key, new) if new != old else ""
        if printed := self._resent.get(key, (old,))[0]:
            self._resent[key] = printed, 0
        return self.appended(key, new)

    def all_replaced(self, old: dict[Key, str], new: dict[Key, str]) -> str:
        """A snapshot has replaced the artifacts. Both arguments give each one's text."""
        gone = {key: text for key, text in old.items() if key not in new}
        if gone and new.keys() - old.keys():  # the agent may have stored our text under other ids
            earlier = self._of_earlier_turn
            printed = "\n".join(text for key, text in old.items() if text and key not in earlier)
            whole = "\n".join(filter(None, new.values()))
            if printed and whole.startswith(printed):
                self._source, self._resent = next(key for key in reversed(new) if new[key]), {}
                return whole[len(printed) :]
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
        if self._message_may_continue:  # the artifact may repeat the message
            self._message_may_continue = False
            if text.startswith(previous := "".join(self._message)):
                self._source = key
                return text[len(previous) :]
        return self._begin(key, text)

    def message(self, text: str, message_id: str, *, may_be_its_end: bool = False) -> str:
        """What is new in a whole message. It may be only the end of one that came in pieces."""
        previous = "".join(self._message)
        if not text or (text == previous and message_id == self._message_id):
            return ""
        if self._message_may_continue and may_be_its_end and previous.endswith(text):
            return ""
        continues = self._message_may_continue and text.startswith(previous)
        self._message, self._message_id, self._message_may_continue = [text], message_id, True
        return text[len(previous) :] if continues else self._begin(_MESSAGE, text)

    def more_of_message(self, text: str, message_id: str) -> str:
        if not self._message_may_continue:
            return self.message(text, message_id)
        self._message.append(text)
        return text

    def _begin(self, source: object, text: str) -> str:
        is_first, self._source = self._source is _NOTHING, source
        return text if is_first else "\n" + text

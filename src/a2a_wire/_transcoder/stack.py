"""Scratch space for the keys of the objects that are open at the moment."""

from librt.vecs import append, vec
from mypy_extensions import i64


class WithStack:
    """An object notes `top`, pushes numbers for its keys, and sets `top` back at its end."""

    def __init__(self) -> None:
        self.stack = vec[i64]()
        self.top: i64 = 0

    def push(self, number: i64) -> None:
        if self.top < len(self.stack):
            self.stack[self.top] = number
        else:
            self.stack = append(self.stack, number)
        self.top += 1

"""Rules that pass from a folder to those below it."""

import os
from collections.abc import Callable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Inherited(dict[str, Value], Generic[Value]):
    """A value for each folder at or below `top`, derived when first needed from that of the folder above."""

    def __init__(self, top: str, first: Value, derive: Callable[[str, Value], Value]) -> None:
        super().__init__({top: first})
        self._derive = derive

    def __missing__(self, folder: str) -> Value:
        missing = []
        while folder not in self:
            missing.append(folder)
            if folder == (folder := os.path.dirname(folder)):
                raise KeyError(missing[0])
        value = self[folder]
        for inner in reversed(missing):
            value = self[inner] = self._derive(inner, value)
        return value

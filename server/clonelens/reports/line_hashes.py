"""The fingerprint by which GitHub code scanning follows an alert from one upload to the next.

Its upload action warns of any other value, and keys the alerts of earlier uploads by this one.
"""

from functools import lru_cache

import numpy as np

_WINDOW = 100
_END_OF_FILE = "\uffff"
_WEIGHTS = np.array([pow(37, power, 1 << 64) for power in reversed(range(_WINDOW))], np.uint64)


def line_hash(text: bytes, line: int) -> str:
    """A hash of the 100 UTF-16 units, blanks aside, that start at a line, and which of its equals it is."""
    units, starts = _without_blanks(text)
    windows = np.lib.stride_tricks.sliding_window_view(units, _WINDOW)
    earlier = starts[:line]
    own = windows[earlier[-1]]
    alike = earlier[(units[earlier] == own[0]) & (units[earlier + _WINDOW - 1] == own[-1])]
    return f"{int(own @ _WEIGHTS):x}:{(windows[alike] == own).all(axis=1).sum()}"


@lru_cache(maxsize=16)
def _without_blanks(text: bytes) -> tuple[np.ndarray, np.ndarray]:
    """The units, and where each line starts among them."""
    padded = text.translate(None, b" \t").decode(errors="replace") + _END_OF_FILE + "\0" * _WINDOW
    units = np.frombuffer(padded.encode("utf-16-le"), "<u2")
    return units, np.append(0, np.flatnonzero(units == ord("\n")) + 1)

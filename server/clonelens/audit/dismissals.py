"""The comment that says that a copy differs on purpose."""

import re

from clonelens.audit.suspicions import Lack
from clonelens.core.fragments import Fragment
from clonelens.engine.engine import Engine

COMMENT = "clonelens: intended"

_MARKER = re.compile(rb"clonelens:[ \t]*intended\b")


def is_dismissed(engine: Engine, lack: Lack) -> bool:
    """By a comment at the place or just above it, or at the head of the copy or of a function around that."""
    fragment, file = lack.fragment, lack.fragment.file
    if b"clonelens:" not in file.text:
        return False
    spans = file.tokens.spans
    code = spans[spans[:, 0] < spans[:, 1]]

    def stretch(start: int, end: int, is_head: bool) -> range:
        """From the code above some lines to the end of the last. A comment beside that code counts nearby."""
        above = code[code[:, 1] <= file.line_start(start), 1]
        top = int(above.max()) if len(above) else 0
        return range(file.line_end(top) if is_head and top else top, file.line_end(end))

    def head(one: Fragment) -> range:
        return stretch(one.top, max(one.start, one.name_start), is_head=True)

    hosts = [one for one in engine.functions(fragment.path) if one.start <= lack.start < one.end]
    stretches = [stretch(lack.start, lack.end, is_head=False), *map(head, (fragment, *hosts))]
    return any(
        any(marker.start() in one for one in stretches)
        and not ((code[:, 0] <= marker.start()) & (marker.start() < code[:, 1])).any()
        for marker in _MARKER.finditer(file.text)
    )

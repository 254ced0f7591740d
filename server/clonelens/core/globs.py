"""Patterns as .gitignore has them, matched in bounded time whatever a repository puts in one."""

import re
from collections.abc import Iterable
from typing import AnyStr

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from clonelens.core.errors import CloneLensError

# How pathspec spells `/**` inside a pattern, and a `*` with all that stands before the name's next one.
_ANY_FOLDERS = "(?:/.+)?"
_STAR_BEFORE_STAR = re.compile(r"\[\^/\]\*((?:\[\^/\]|[^/])*?)(?=\[\^/\]\*)")
_CHARACTER_CLASSES = {
    "[:alnum:]": "a-zA-Z0-9",
    "[:alpha:]": "a-zA-Z",
    "[:digit:]": "0-9",
    "[:lower:]": "a-z",
    "[:upper:]": "A-Z",
    "[:xdigit:]": "a-fA-F0-9",
}


def compile_globs(lines: Iterable[str], lenient: bool = False) -> GitIgnoreSpec:
    """A bad line is an error or, if `lenient`, passed over as git does."""
    patterns = []
    for line in lines:
        try:
            patterns.append(_Pattern(line))
        except (ValueError, re.error) as error:
            if not lenient:
                raise CloneLensError(f"bad pattern {line[:100]!r}") from error
    return GitIgnoreSpec(patterns, backend="simple")


class _Pattern(GitIgnoreSpecPattern):
    """What stands between two wildcards keeps its first match. A later one would leave the rest less room."""

    __slots__ = ()

    @classmethod
    def pattern_to_regex(cls, pattern: AnyStr) -> tuple[AnyStr | None, bool | None]:
        assert isinstance(pattern, str)
        for name, members in _CHARACTER_CLASSES.items():
            pattern = pattern.replace(name, members)
        regex, include = super().pattern_to_regex(pattern)
        if regex is None:
            return None, include
        first, *rest = _STAR_BEFORE_STAR.sub(r"(?>[^/]*?\1)", regex).split(_ANY_FOLDERS)
        inner = "".join(f"(?>(?:/.+?)??{part}(?=/))" for part in rest[:-1])
        return first + inner + (_ANY_FOLDERS + rest[-1] if rest else ""), include

"""Git's patterns for paths. Dulwich translates them, and RE2 matches them in linear time."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

_LONGEST_WAY = 16
# Within these limits RE2 can compile any set of patterns.
_LONGEST_PATTERN = 1024
_PATTERNS_AT_ONCE = 100
_MAX_MEMORY = 64 << 20
_SPARE_BLANKS = re.compile(r"((?:\\.|[^\\ ]| ++(?=.))*+) *", re.S)
# Git reads three stars as two, and an escaped slash as a slash. Dulwich expects the plain spellings.
_ODD_SPELLINGS = re.compile(rb"(\*\*)\*+|\\(/)|(\\.)", re.S)


class Globs:
    """A list of patterns as .gitignore has them. As in git, a malformed one matches nothing."""

    def __init__(self, patterns: Iterable[str], ignore_case: bool = False) -> None:
        import re2

        options = re2.Options()
        options.encoding = re2.Options.Encoding.LATIN1  # Git compares bytes.
        options.dot_nl, options.case_sensitive = True, not ignore_case
        options.log_errors, options.max_mem = False, _MAX_MEMORY
        self.patterns = [without_spare_blanks(pattern) or "" for pattern in patterns]
        self._sets = []
        for start in range(0, len(self.patterns), _PATTERNS_AT_ONCE):
            together, positions = re2.Set.FullMatchSet(options), []
            for position, pattern in enumerate(self.patterns[start : start + _PATTERNS_AT_ONCE], start):
                if regex := _regex(pattern):
                    with suppress(re2.error):  # Brackets that no character can match, such as `[/]`.
                        together.Add(regex)
                        positions.append(position)
            together.Compile()
            self._sets.append((together, positions))

    def positions(self, relative: str, is_folder: bool) -> list[int]:
        """Where the patterns stand that match the path itself. The folders above it do not count."""
        name = _as_bytes(relative.replace(os.sep, "/"))
        return [
            positions[index]
            for together, positions in self._sets
            for index in sorted(together.Match(name) or ())
            if is_folder or not self.patterns[positions[index]].endswith("/")
        ]

    def matching(self, relative: str, is_folder: bool) -> list[str]:
        """Those patterns. The last one decides, and a `!` before it takes the path back."""
        return [self.patterns[one] for one in self.positions(relative, is_folder)]


def without_spare_blanks(pattern: str) -> str | None:
    """Blanks at the end count only if escaped. None if a backslash at the end escapes nothing."""
    found = _SPARE_BLANKS.fullmatch(pattern)
    return found[1] if found else None


def ways_to(patterns: Iterable[str]) -> Iterator[str]:
    """Patterns for the folders that these ones spell out on the way to their matches."""
    for pattern in patterns:
        names = pattern.removeprefix("!").strip("/").split("/")
        for end in range(1, min(len(names) + (names[-1] == "**"), _LONGEST_WAY)):
            if names[:end] != ["**"]:
                yield "/" + "/".join(names[:end])


def _regex(pattern: str) -> bytes | None:
    from dulwich.wildmatch import MalformedPattern, translate

    body = _as_bytes(pattern.removeprefix("!").removesuffix("/"))
    if not body or pattern.startswith("#") or len(body) > _LONGEST_PATTERN:
        return None
    anywhere = b"" if b"/" in body else b"(?:.*/)?"
    try:
        return anywhere + translate(_ODD_SPELLINGS.sub(rb"\1\2\3", body.removeprefix(b"/")))
    except MalformedPattern:
        return None


def _as_bytes(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:  # Names on Windows can hold half of any surrogate pair.
        return text.encode(errors="surrogatepass")

"""Mines a repository for changes that reached one copy first and its twin only in a later commit.

It shares no code with the audit: it reads git's own diffs, and compares their words.
"""

import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache, lru_cache
from pathlib import Path

from rapidfuzz.distance import Indel

from clonelens.syntax.file_kinds import language_of
from clonelens.syntax.languages import WITH_GRAMMAR
from clonelens.workspace.conventions import is_test_path

# Two places are copies if this many words around the change, before it, were this alike.
AROUND, ALIKE = 40, 0.8
MOST_LINES, MOST_PLACES = 15, 40
# Larger files and hunks are mostly generated, and slow to compare.
MOST_BYTES, MOST_CHARACTERS = 150_000, 5000

_KEYWORDS = {word for language in WITH_GRAMMAR.values() for word in language.keywords.split()}
PATHSPECS = ["*.vue", *(f"*{one}" for language in WITH_GRAMMAR.values() for one in language.extensions)]
_WORD = re.compile(
    r"""/\*.*?\*/ | (?<!\S)(?://|\#(?![\w\[{]))[^\n]* | \"\"\".*?\"\"\"
    | ("(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)*' | [\w$]+ | \S)""",
    re.S | re.X,
)
_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_IMPORT = re.compile(
    r"\s*(?:(?:import|from|use|using|package|namespace|require|#include)\b|.*\brequire\("
    r'|(?:\w+ )?"[\w./-]+"$)'  # A line in a list of Go's.
)


@dataclass(frozen=True)
class Hunk:
    """`old` and `new` are lines of the file, counted from 0."""

    commit: str
    path: str
    old: range
    new: range


@dataclass(frozen=True)
class Case:
    first: Hunk
    later: Hunk


def git(folder: Path, *arguments: str) -> str:
    """A failure stops the script, since part of a history gives wrong figures. No merge base is an answer."""
    result = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, check=False)
    if result.returncode not in (0, arguments[0] == "merge-base"):
        raise SystemExit(result.stderr.decode(errors="replace"))
    return result.stdout.decode(errors="replace").replace("\r\n", "\n")


def words_of(text: str) -> list[str]:
    """Without layout, comments, semicolons and trailing commas, and with all quotes alike."""
    words = [word.replace("'", '"') for word in _WORD.findall(text) if word not in ("", ";")]
    following = [*words[1:], ""]
    return [word for word, after in zip(words, following, strict=False) if word != "," or after not in ")]}"]


@lru_cache(maxsize=512)
def lines_at(folder: Path, commit: str, path: str) -> list[str]:
    reader = _reader(folder)
    assert reader.stdin and reader.stdout
    reader.stdin.write(f"{commit}:{path}\n".encode())
    reader.stdin.flush()
    size = reader.stdout.readline().split()[-1]
    content = reader.stdout.read(int(size) + 1)[:-1] if size.isdigit() else b""
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n").split("\n")


@cache
def _size(folder: Path, commit: str, path: str) -> int:
    return sum(map(len, lines_at(folder, commit, path)))


@cache
def _reader(folder: Path) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        ["git", "-C", folder, "cat-file", "--batch"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )


def cases_of(folder: Path) -> Iterator[Case]:
    """At most one for any later commit and change."""
    alike: defaultdict[tuple[str, ...], list[Hunk]] = defaultdict(list)
    for hunk, removed, added in _hunks(folder, PATHSPECS):
        if change := _change(removed, added):
            alike[change].append(hunk)
    for hunks in alike.values():
        settled = set()
        for index, later in enumerate(hunks if len(hunks) <= MOST_PLACES else ()):
            for first in reversed(hunks[:index]):
                if (
                    later.commit not in settled
                    and first.commit != later.commit
                    and _is_case(folder, first, later)
                ):
                    settled.add(later.commit)
                    yield Case(first, later)


def _hunks(folder: Path, paths: list[str]) -> Iterator[tuple[Hunk, list[str], list[str]]]:
    """The oldest first."""
    order = ("--reverse", "--date-order", "--no-merges", "--format=%x00%H")
    history = git(folder, "log", *order, "-p", "-U0", "-w", "--no-renames", "--diff-filter=M", "--", *paths)
    for commit, _, diff in (one.partition("\n") for one in history.split("\0")[1:]):
        for file in diff.split("\n+++ b/")[1:]:
            path, *parts = re.split(r"\n(?=@@ )", file.partition("\ndiff --git")[0])
            is_read = language_of(path, b"") and not is_test_path(path)
            for head, *lines in (part.split("\n") for part in parts if is_read):
                numbers = _HUNK.match(head)
                assert numbers
                old, removed, new, added = (int(number or 1) for number in numbers.groups())
                if max(removed, added) <= MOST_LINES and sum(map(len, lines)) <= MOST_CHARACTERS:
                    old, new = old - bool(removed), new - bool(added)
                    yield (
                        Hunk(commit, path, range(old, old + removed), range(new, new + added)),
                        [line[1:] for line in lines if line.startswith("-")],
                        [line[1:] for line in lines if line.startswith("+")],
                    )


def _change(removed: list[str], added: list[str]) -> tuple[str, ...]:
    """The words that went and came, with variables numbered. Renaming a variable is no change.

    Neither are imports, nor lines that are not indented: those are lists of declarations, and no copies.
    """
    lines = [line for line in (*removed, *added) if line.strip()]
    if any(_IMPORT.match(line) or not line[0].isspace() for line in lines):
        return ()
    old, new = words_of("\n".join(removed)), words_of("\n".join(added))
    if _numbered(old) == _numbered(new):
        return ()
    edits = [one for one in SequenceMatcher(None, old, new, False).get_opcodes() if one[0] != "equal"]
    both = _numbered(
        [*old, "\n", *new], {at for _, i, j, k, m in edits for at in _spanned(i, j, k, m, len(old))}
    )
    return tuple(both)


def _spanned(start: int, stop: int, new_start: int, new_stop: int, old_size: int) -> list[int]:
    return [*range(start, stop), old_size, *range(old_size + 1 + new_start, old_size + 1 + new_stop)]


def _numbered(words: list[str], only: set[int] | None = None) -> list[str]:
    numbers: dict[str, str] = {}
    return [
        numbers.setdefault(word, f"#{len(numbers)}") if _is_variable(words, at) else word
        for at, word in enumerate(words)
        if only is None or at in only
    ]


def _is_variable(words: list[str], at: int) -> bool:
    is_plain = re.match(r"[a-z_$]", words[at]) and words[at] not in _KEYWORDS
    return bool(is_plain) and words[at - 1 : at] not in (["."], [">"]) and words[at + 1 : at + 2] != ["("]


def around(lines: list[str], changed: range) -> tuple[list[str], list[str], list[str]]:
    before = words_of("\n".join(lines[: changed.start][-2 * AROUND :]))[-AROUND:]
    after = words_of("\n".join(lines[changed.stop :][: 2 * AROUND]))[:AROUND]
    return before, words_of("\n".join(lines[changed.start : changed.stop])), after


@lru_cache(maxsize=4 * MOST_PLACES)
def _before(folder: Path, hunk: Hunk) -> tuple[tuple[list[str], list[str], list[str]], list[str]]:
    """The code around a hunk, and its words with all variables alike."""
    code = around(lines_at(folder, f"{hunk.commit}^", hunk.path), hunk.old)
    words = [word for part in code for word in part]
    return code, ["#" if _is_variable(words, at) else word for at, word in enumerate(words)]


def _is_case(folder: Path, first: Hunk, later: Hunk) -> bool:
    """Whether they were copies, the twin stood unchanged between the commits, and the first change stayed."""
    if os.path.splitext(first.path)[1] != os.path.splitext(later.path)[1]:
        return False
    if max(_size(folder, first.commit, first.path), _size(folder, later.commit, later.path)) > MOST_BYTES:
        return False
    (_, our_words), (theirs, their_words) = _before(folder, first), _before(folder, later)
    if Indel.normalized_similarity(our_words, their_words) < ALIKE:
        return False
    if _new_names(folder, first) != _new_names(folder, later):
        return False
    changed = around(lines_at(folder, first.commit, first.path), first.new)
    return (
        _holds(folder, f"{first.commit}^", later.path, theirs)
        and _holds(folder, first.commit, later.path, theirs)
        and _holds(folder, f"{later.commit}^", first.path, changed)
        and git(folder, "merge-base", first.commit, f"{later.commit}^").strip() == first.commit
    )


def _new_names(folder: Path, hunk: Hunk) -> set[str]:
    """Those that a hunk brings and that are not in use around it. Two entries of a list differ in them."""
    added = words_of("\n".join(lines_at(folder, hunk.commit, hunk.path)[hunk.new.start : hunk.new.stop]))
    return {one for one in added if one.isidentifier()}.difference(*_before(folder, hunk)[0]) - _KEYWORDS


def _holds(folder: Path, commit: str, path: str, code: tuple[list[str], list[str], list[str]]) -> bool:
    """Whether a file has some changed lines, with ten words on either side."""
    core = " ".join([*code[0][-10:], *code[1], *code[2][:10]])
    return core in _joined_words(folder, commit, path)


@lru_cache(maxsize=256)
def _joined_words(folder: Path, commit: str, path: str) -> str:
    return " ".join(words_of("\n".join(lines_at(folder, commit, path))))

"""Recognises families whose members were written alike on purpose."""

import re
from collections.abc import Sequence

from clonelens.core.fragments import Fragment
from clonelens.core.hashing import is_one_of

_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_PLATFORM_WORDS = """
aix android bsd darwin freebsd ios linux mac macos netbsd openbsd osx posix solaris sunos unix win win32
windows amd64 arm arm64 aarch64 i386 mips powerpc ppc64 riscv s390x x64 x86
"""
_PLATFORMS = frozenset(_PLATFORM_WORDS.split())
_OPPOSITE_WORDS = """
add/remove add/sub add/subtract after/before backward/forward backwards/forwards bottom/top ceil/floor
close/open decode/encode decrement/increment decrypt/encrypt disable/enable down/up end/start first/last
ge/le greater/less gt/lt height/width horizontal/vertical left/right lock/unlock lower/upper max/min
next/prev next/previous read/write x/y
"""
_OPPOSITES = {frozenset(pair.split("/")) for pair in _OPPOSITE_WORDS.split()}


def deliberate_pattern(members: Sequence[Fragment]) -> str | None:
    """A label for people, where one pattern explains the whole family."""
    if _are_sync_and_async(members):
        return "sync and async twins"
    if len({(member.path, member.name) for member in members}) == 1:
        return "variants of one function"
    names = [_words(member.name) for member in members]
    places = [name | _words(member.path) for name, member in zip(names, members, strict=True)]
    if len(set(places)) == len(members) and _varying(places) <= _PLATFORMS:
        return "one for each platform"
    if len(set(names)) == len(members) == 2 and _varying(names) in _OPPOSITES:
        return "opposite operations"
    return None


def _are_sync_and_async(members: Sequence[Fragment]) -> bool:
    """Whether every member has a namesake, but for `a` or `async`, that differs in whether it awaits."""
    awaiting: set[str] = set()
    blocking: set[str] = set()
    for member in members:
        words = [word.lower() for word in _WORD.findall(member.name.rpartition(".")[2])]
        name = "".join(word for word in words if word not in ("async", "sync", "blocking"))
        (awaiting if _awaits(member) else blocking).add(name)
    return bool(awaiting) and blocking == {
        name if name in blocking else name.removeprefix("a") for name in awaiting
    }


def _awaits(fragment: Fragment) -> bool:
    return bool(
        is_one_of(fragment.file.tokens.values[fragment.body_first : fragment.body_last], "await").any()
    )


def _words(text: str) -> frozenset[str]:
    return frozenset(word.lower() for word in _WORD.findall(text))


def _varying(word_sets: Sequence[frozenset[str]]) -> frozenset[str]:
    return word_sets[0].union(*word_sets) - word_sets[0].intersection(*word_sets)

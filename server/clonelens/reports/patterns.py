"""Recognises families whose members were written alike on purpose."""

import os
import re
from collections.abc import Sequence

from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.core.hashing import is_one_of

_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_PLATFORM_WORDS = """
aix android bsd darwin freebsd ios linux mac macos netbsd openbsd osx posix solaris sunos unix win win32
windows amd64 arm arm64 aarch64 i386 mips powerpc ppc64 riscv s390x x64 x86
"""
_PLATFORMS = frozenset(_PLATFORM_WORDS.split())
_OPPOSITE_WORDS = """
accept/reject acquire/release add/remove add/sub add/subtract after/before allow/deny approve/reject asc/desc
ascending/descending attach/detach backward/forward backwards/forwards begin/end bottom/top ceil/floor
close/open collapse/expand credit/debit dec/inc decode/encode decoder/encoder decrease/increase
decrement/increment decrypt/encrypt deflate/inflate deposit/withdraw dequeue/enqueue disable/enable
disabled/enabled down/up downgrade/upgrade downvote/upvote end/start enter/exit enter/leave export/import
first/last ge/le grant/revoke greater/less gt/lt height/width hide/show horizontal/vertical in/out
left/right login/logout lower/upper max/min maximum/minimum next/prev next/previous off/on pause/resume
pop/push promote/demote read/write redo/undo start/stop x/y
"""
_OPPOSITES = {frozenset(pair.split("/")) for pair in _OPPOSITE_WORDS.split()}
_UNDOING = ("un", "de", "dis")


def deliberate_pattern(members: Sequence[Fragment]) -> str | None:
    """A label for people, where one pattern explains the whole family."""
    if _are_sync_and_async(members):
        return "sync and async twins"
    if len({(member.path, member.name) for member in members}) == 1:
        is_named = members[0].kind is FragmentKind.FUNCTION and not members[0].is_unnamed
        return "variants of one function" if is_named else None
    names = [_words(member.name) for member in members]
    places = [name | _words(member.path) for name, member in zip(names, members, strict=True)]
    if len(set(places)) == len(members) and _varying(places) <= _PLATFORMS:
        return "one for each platform"
    return "opposite operations" if len(members) == 2 and are_opposites(*members) else None


def are_for_other_platforms(a: Fragment, b: Fragment) -> bool:
    """Whether their names or paths name different ones."""
    return bool(_varying([_words(one.name) | _words(one.path) for one in (a, b)]) & _PLATFORMS)


def are_opposites(a: Fragment, b: Fragment) -> bool:
    """Whether two are named alike but for words such as `min` and `max`, or `pack` and `unpack`.

    A block that only bears its file's name is no operation.
    """
    if any(one.name == os.path.basename(one.path) for one in (a, b)):
        return False
    differing = _varying([_words(a.name), _words(b.name)])
    if len(differing) != 2 or differing <= _words(a.name) or differing <= _words(b.name):
        return False
    short, long = sorted(differing, key=len)
    return differing in _OPPOSITES or (len(short) > 2 and long in (f"{prefix}{short}" for prefix in _UNDOING))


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

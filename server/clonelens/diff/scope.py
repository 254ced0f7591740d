"""Whether a twin has the names that some new code needs. Where that is in doubt, it lacks them."""

import builtins
import os
import re
from collections.abc import Sequence

import numpy as np

from clonelens.core.fragments import Fragment
from clonelens.core.tokens import KIND_BITS, Role, TokenKind
from clonelens.diff.forms import LOCAL, MEMBER, SELF
from clonelens.diff.spelling import UNKNOWN, Names, Written
from clonelens.diff.splicing import Splice

# In these groups a name that the file does not import or define may come from its folder, or from an
# import of a whole namespace.
_SCOPED_BY_FOLDER = ("c", "csharp", "go", "java", "kotlin", "php", "swift")
_EVERYWHERE = frozenset(
    """append cap copy delete len make max min panic error string int int64 bool byte float long double char
    size_t String Math Integer Exception RuntimeException IllegalArgumentException IllegalStateException
    Int require check maxOf minOf""".split()  # noqa: SIM905
)
_DECLARES = r"(?m)^\s*(?:import|from|use|using|(?:export\s+)?(?:def|class|function|const|let|var|fn|func|fun))\b.*"


def lacks_names(new: Written, twin: Written, splices: Sequence[Splice], names: Names) -> bool:
    """`names` lead from those of the new code to the twin's."""
    bound: set[str] = set()
    for splice in splices:
        bound |= {new.words[at] for at in splice.new if new.roles[at] & Role.BINDS}
        for at in splice.new:
            used = [new.name_at(at), *((LOCAL, name) for name in new.variables_at(at) if (LOCAL, name) in names)]
            if any(_lacks_local(twin, splice, word, names.get((kind, word), UNKNOWN), bound) for kind, word in used if kind == LOCAL):
                return True
            is_other = not new.roles[at] & Role.LOCAL and new.name_at(at) not in names
            if is_other and _lacks_other(new, at, twin):
                return True
    return _loses_a_local(twin, splices, {names.get((LOCAL, word), word) for word in bound})


def _lacks_local(twin: Written, splice: Splice, word: str, counterpart: str, bound: set[str]) -> bool:
    if word in bound:  # A new variable must not take the name of another.
        return counterpart == UNKNOWN and (LOCAL, word) in map(twin.name_at, range(len(twin.words)))
    places = [at for at, one in enumerate(twin.words) if one == counterpart]
    return not places or (places[0] >= splice.twin.stop and bool(twin.roles[places[0]] & Role.BINDS))


def _loses_a_local(twin: Written, splices: Sequence[Splice], bound: set[str]) -> bool:
    """Whether the only declaration of a variable would go, while the twin still uses it."""
    removed = {at for splice in splices for at in splice.twin}
    gone = {twin.words[at] for at in removed if twin.roles[at] & Role.BINDS} - bound
    rest = [at for at, word in enumerate(twin.words) if word in gone and at not in removed and twin.roles[at] & Role.LOCAL]
    return bool({twin.words[at] for at in rest} - {twin.words[at] for at in rest if twin.roles[at] & Role.BINDS})


def _lacks_other(new: Written, at: int, twin: Written) -> bool:
    (kind, word), ours, theirs = new.name_at(at), new.fragment, twin.fragment
    if word in ("await", "yield") or (word in SELF and new.kinds[at] == TokenKind.KEYWORD):
        return not {word, "async" if word == "await" else word} & set(twin.words) and not _has_self(word, new, twin)
    if not TokenKind.NAME <= new.kinds[at] <= TokenKind.CALL or word in twin.words:
        return False
    value = ours.file.tokens.values[new.tokens[at]] >> KIND_BITS
    if kind == MEMBER:
        is_own = not new.roles[at] & Role.LABEL and new.words[at - 2] in SELF
        is_other_class = ours.path == theirs.path and _owner(ours) != _owner(theirs)
        return is_own and (is_other_class or not _mentions(theirs, value))
    if _mentions(theirs, value):
        return False
    if re.search(rf"{_DECLARES}(?<![\w.]){re.escape(word)}\b(?!.*\)\s*(?:=>|;|$))", ours.file.text.decode(errors="replace")):
        return True
    return not _is_everywhere(word, new, at, theirs)


def _has_self(word: str, new: Written, twin: Written) -> bool:
    return word in ("this", "$this") and "static" not in twin.words and bool(_owner(twin.fragment))


def _is_everywhere(word: str, new: Written, at: int, twin: Fragment) -> bool:
    """Of a name that the twin's file does not mention."""
    ours = new.fragment
    if ours.group == "python":
        return hasattr(builtins, word)
    if ours.group == "php" and word.islower() and new.kinds[at] == TokenKind.CALL:
        return True
    if ours.group in _SCOPED_BY_FOLDER:
        return word in _EVERYWHERE
    return not re.search(rf"(?m)^\s*(?:{re.escape(word)},?$|{re.escape(word)}\s*=[^=])", ours.file.text.decode(errors="replace"))


def _mentions(fragment: Fragment, value: np.uint32) -> bool:
    """Whether its file has a name anywhere, other than as a local of some function."""
    tokens = fragment.file.tokens
    places = (tokens.values >> KIND_BITS == value).nonzero()[0]
    starts = tokens.spans[places, 0].tolist()
    return any(
        not tokens.roles[at] & Role.LOCAL or not _is_indented(fragment, start)
        for at, start in zip(places.tolist(), starts, strict=True)
    )


def _is_indented(fragment: Fragment, offset: int) -> bool:
    start = fragment.file.line_start(offset)
    return fragment.file.between(start, start + 1).isspace()


def _owner(fragment: Fragment) -> str:
    return fragment.name.rpartition(".")[0] if fragment.name != os.path.basename(fragment.path) else ""

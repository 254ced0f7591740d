"""Missed renames: a name that a copy has replaced everywhere but at one place."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from rapidfuzz.distance import Indel

from clonelens.audit.natures import Nature, Sort
from clonelens.audit.suspicions import Lack, offsets_of
from clonelens.core.cache import digest
from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.core.tokens import Role
from clonelens.core.words import reworded
from clonelens.diff.carrying import Obstacle
from clonelens.diff.forms import CALL, CLASS_MASK, LOCAL, MEMBER, NAME, Form, logic_of
from clonelens.diff.nouns import nouns_between
from clonelens.diff.patches import Edits, TextEdit
from clonelens.diff.script import facing_symbols, shapes_of
from clonelens.reports.wording import counted
from clonelens.syntax.more_languages import MARKUP

_SAME_SHAPE = 0.85
# A name that is still defined was mostly left on purpose.
_STILL_MEANS_SOMETHING = 0.45
# A name that tells what the copy is about counts as so many more places.
_OWN_NOUN = 2
_ACCESS = (["."], ["->"], ["::"], ["?."])
_KINDS = {LOCAL: NAME, NAME: NAME, MEMBER: MEMBER, CALL: CALL}

_Name = tuple[int, str]


def missed_renames(copy: Fragment, twin: Fragment) -> Iterator[Lack]:
    """Where the `twin` has one name throughout, the `copy` has another but for once."""
    ours, theirs = logic_of(copy), logic_of(twin)
    mine, others = _names(ours), _names(theirs)
    uses, twin_uses = Counter(mine[ours.head :]), Counter(others[theirs.head :])
    suspects = {name for name, count in uses.items() if name and count == 1 and twin_uses[name] > 1}
    if (
        not suspects
        or (likeness := Indel.normalized_similarity(shapes_of(ours), shapes_of(theirs))) < _SAME_SHAPE
    ):
        return
    nouns = nouns_between(twin, copy)
    facing: defaultdict[_Name | None, list[tuple[int, int]]] = defaultdict(list)
    for at, other in facing_symbols(ours, theirs):
        if at >= ours.head:
            facing[others[other]].append((at, other))
    for old in sorted(suspects):
        names = Counter(mine[at] for at, _ in facing[old])
        new = next((name for name in names if name != old), None)
        if new is None or len(names) != 2 or names[old] != 1 or new[0] != old[0]:
            continue
        # A variable that is called as a member is, and was renamed in the same way, bears that out.
        alike = [mine[at] for at, _ in facing[_namesake(old)]]
        count = names[new] + (len(alike) if set(alike) == {_namesake(new)} else 0)
        # So does the copy's own name, as where updateComment reads `comments` and writes `posts`.
        is_its_noun = reworded(old[1], nouns) == new[1] and _is_last_mention(ours, old[1], nouns)
        if count + is_its_noun < 2:
            continue
        # A twin that uses the new name as well has swapped the two, or means different things by them.
        if twin_uses[new] > (old[0] != NAME) or names.total() < twin_uses[old] - 1:
            continue
        at, other = next(pair for pair in facing[old] if mine[pair[0]] == old)
        renamed = [one for one, _ in facing[old] if one != at]
        is_local_there = theirs.symbols[other] & CLASS_MASK == LOCAL
        if weight := _weight(copy, ours, at, renamed, count + _OWN_NOUN * is_its_noun, is_local_there):
            yield _lack(copy, at, old[1], new[1], count, weight * likeness**3)


def _is_last_mention(form: Form, name: str, nouns: Mapping[str, str]) -> bool:
    """A copy that has the twin's nouns in other names too still deals with the twin's subject."""
    names = (
        word for word, one in zip(form.spellings, form.symbols, strict=True) if one & CLASS_MASK in _KINDS
    )
    return all(one == name or reworded(one, nouns) == one for one in names)


def _namesake(name: _Name) -> _Name:
    return NAME if name[0] == MEMBER else MEMBER, name[1]


def _names(form: Form) -> list[_Name | None]:
    kinds = (_KINDS.get(symbol & CLASS_MASK) for symbol in form.symbols)
    return [(kind, word) if kind else None for kind, word in zip(kinds, form.spellings, strict=True)]


def _weight(
    copy: Fragment, form: Form, at: int, renamed: list[int], count: int, is_local_there: bool
) -> float:
    """0 where the one name that stayed is plainly another thing."""
    roles, kind = copy.file.tokens.roles, form.symbols[at] & CLASS_MASK
    role, evidence = roles[form.tokens[at]], min(0.4 + 0.15 * count, 1.0)
    if kind in (MEMBER, CALL):
        # The member of another object, or the name of an argument, need not follow.
        alike = sum(form.spellings[one - 2 : one] == form.spellings[at - 2 : at] for one in renamed)
        is_accessed = form.spellings[at - 1 : at] in _ACCESS
        if role & Role.LABEL or any(roles[form.tokens[one]] & Role.LABEL for one in renamed):
            return 0.0
        evidence *= 0.5 if copy.group == MARKUP else 1.0
        return evidence * (0.7 if alike else 0.25) * (1 if is_accessed and kind == MEMBER else 0.4)
    # In PHP every mention may be a variable's first, but nothing has members before it is set.
    is_unset = copy.group == "php" and kind == LOCAL and form.spellings[at + 1 : at + 2] == ["->"]
    is_named_once = form.symbols.count(form.symbols[at]) == 1
    if is_unset and is_named_once and copy.kind is FragmentKind.FUNCTION and not copy.is_unnamed:
        return 1.0
    if role & Role.BINDS and not any(roles[form.tokens[one]] & Role.BINDS for one in renamed if one < at):
        return 0.0
    is_undefined = kind == NAME and is_local_there and form.symbols[renamed[0]] & CLASS_MASK == LOCAL
    if is_undefined and copy.kind is FragmentKind.FUNCTION:
        return 1.0
    # Where it is known, what it stands for may have a member that the other lacks.
    access = "".join(form.spellings[at + 1 : at + 3]) if form.spellings[at + 1 : at + 2] in _ACCESS else ""
    if access and (form.spellings[renamed[0]] + access).encode(errors="replace") not in copy.file.text:
        evidence *= 0.5
    is_declared_since = any(roles[form.tokens[one]] & Role.BINDS for one in renamed[:1] if one > at)
    return 0.0 if is_declared_since else evidence * _STILL_MEANS_SOMETHING


def _lack(copy: Fragment, at: int, old: str, new: str, count: int, weight: float) -> Lack:
    file = copy.file
    start, end = offsets_of(copy, range(at, at + 1))
    written = file.between(start, end)
    mended = re.sub(rf"(?<![\w.]){re.escape(old)}(?!\w)", lambda _: new, written)
    if written == old and file.tokens.roles[logic_of(copy).tokens[at]] & Role.LABEL:
        mended = f"{old}: {new}"
    above, below = file.between(file.line_start(start), start).lstrip(), file.between(end, file.line_end(end))
    lines = [(copy.line_of(start), [f"- {above}{written}{below}", f"+ {above}{mended}{below}"])]
    nature = Nature(Sort.VARIABLE, weight, f"`{old}` became `{new}` at {counted(count, 'place')}")
    edits: Edits | Obstacle = (TextEdit(start, end, mended),) if mended != written else Obstacle.OWN_CODE
    # Nothing says that this object has the new member, unless the file reads it there.
    owner = re.search(r"\w*(?:\??\.|->|::)$", above)
    if owner and (owner[0] + new).encode(errors="replace") not in file.text:
        edits = Obstacle.NAME
    return Lack(copy, start, end, nature, digest(old, new), weight, lines, edits)

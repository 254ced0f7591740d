"""Finds the copies that disagree with their siblings today, which needs no history."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial

from msgspec import Struct
from msgspec.structs import replace
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from clonelens.audit.groups import groups_of
from clonelens.audit.majority import Sibling, oddities
from clonelens.audit.memo import KeptWork, surrounding_key
from clonelens.audit.renames import missed_renames
from clonelens.audit.suspicions import Lack, Suspicion, restored, stored
from clonelens.core.cache import digest
from clonelens.core.fragments import Fragment
from clonelens.core.spreading import spread
from clonelens.core.versions import installed_version
from clonelens.diff.forms import CALL, CLASS_MASK, LOCAL, SYNTAX, Form, logic_of, symbol_of
from clonelens.diff.script import edit_script
from clonelens.engine.engine import Engine
from clonelens.history.corrections import calls_in_texts
from clonelens.reports.findings import Rule

# The closest siblings tell whether a copy may be odd, and then many more have a vote.
_MOST_SIBLINGS, _MOST_VOTERS = 20, 200
_MOST_NAMESAKES = 4
_LARGEST = 3000
_LEAST_ALIKE = 0.6
# At least this share of a family is taken to be so alike.
_SHARE_ALIKE = 0.7
_GROUPS_AT_ONCE, _GROUPS_FOR_A_PROCESS = 100, 100


class _Found(Struct, frozen=True, array_like=True, gc=False):
    """`member` and `twins` are numbers in a group."""

    problem: Rule
    lack: Lack
    member: int
    twins: list[int]
    total: int = 0


def disagreements(engine: Engine) -> Iterator[Suspicion]:
    groups = {
        digest(ascii([(one.path, engine.content_key(one.path), one.first, one.last) for one in group])): group
        for group in groups_of(engine)
    }
    memo: KeptWork[list[_Found]] = KeptWork(engine, list[_Found], "siblings", installed_version())
    known = memo.recall(groups)
    # That a group has nothing odd stays true while other parts of its files change.
    nearer = {key: _key_of_functions(engine, group) for key, group in groups.items() if key not in known}
    sound = memo.recall(nearer.values())
    known |= {key: [] for key in nearer if nearer[key] in sound}
    unknown = [key for key in groups if key not in known]
    tasks = [
        partial(_all_within, group, {one.path: engine.functions(one.path) for one in group})
        for group in map(groups.__getitem__, unknown)
    ]
    with closing(spread(tasks, _GROUPS_FOR_A_PROCESS, engine.settings.workers)) as results:
        for done in range(0, len(unknown), _GROUPS_AT_ONCE):
            engine.observer.progress("Comparing copies", done, len(unknown))
            fresh = {key: next(results) for key in unknown[done : done + _GROUPS_AT_ONCE]}
            lacks = iter(stored(engine, [one.lack for found in fresh.values() for one in found]))
            fresh = {key: [replace(one, lack=next(lacks)) for one in found] for key, found in fresh.items()}
            memo.remember(fresh | {nearer[key]: [] for key, found in fresh.items() if not found})
            known |= fresh
    for key, group in groups.items():
        for one in known[key]:
            twins = tuple(group[number] for number in one.twins)
            lack, kind = restored(engine, one.lack, group[one.member].path), (key, one.lack.change)
            yield Suspicion(one.problem, lack, twins, lack.weight, kind, None, len(twins), one.total)


def _key_of_functions(engine: Engine, group: Sequence[Fragment]) -> int:
    places = [(one.path, *surrounding_key(engine, one.path, one.start, one.end), one.exact) for one in group]
    return digest("functions", ascii(places))


def _tally(form: Form) -> Counter[int]:
    """Its keywords, operators and callees, and its locals by the order in which they first appear."""
    order: dict[int, int] = {}
    calls = calls_in_texts(form.spellings).elements()
    return Counter(symbol_of(one, CALL) for one in calls) + Counter(
        order.setdefault(one, -len(order)) if one & CLASS_MASK == LOCAL else one
        for one in form.symbols
        if one & CLASS_MASK in (SYNTAX, CALL, LOCAL)
    )


def _may_be_odd(tally: Counter[int], count: int, others: Sequence[tuple[Counter[int], int]]) -> bool:
    """Whether most copies have more of some word. That is far cheaper than lining them all up."""
    votes: Counter[int] = Counter()
    for other, copies in others:
        votes.update(dict.fromkeys(other - tally, copies))
    most = max(votes.values(), default=0)
    return most >= 2 and 2 * most > count + sum(copies for _, copies in others) * _SHARE_ALIKE


def _siblings(form: Form, others: Sequence[tuple[Form, list[Fragment]]]) -> list[Sibling]:
    scripts = (Sibling(edit_script(form, other), copies) for other, copies in others)
    return [one for one in scripts if one.script.alike >= _LEAST_ALIKE]


def _all_within(group: Sequence[Fragment], functions: Mapping[str, Sequence[Fragment]]) -> list[_Found]:
    """The `functions` are those of its members' files, by path."""
    return list(_within(group, functions))


def _within(group: Sequence[Fragment], functions: Mapping[str, Sequence[Fragment]]) -> Iterator[_Found]:
    numbers = {one.place: number for number, one in enumerate(group)}
    same: defaultdict[int, list[Fragment]] = defaultdict(list)
    for member in (one for one in group if one.size <= _LARGEST):
        same[member.exact].append(member)
    kinds = list(same.values())
    forms = [logic_of(copies[0]) for copies in kinds]
    tallies = list(map(_tally, forms))
    blinded = [form.blinded() for form in forms]
    for own, copies in enumerate(kinds):
        closeness = cdist([blinded[own]], blinded, scorer=Indel.normalized_similarity)[0]
        others = [one for one in (-closeness).argsort(kind="stable").tolist() if one != own]
        others = [one for one in others[:_MOST_VOTERS] if not kinds[one][0].overlaps(copies[0])]
        nearest = others[:_MOST_SIBLINGS]
        for other in nearest[:_MOST_NAMESAKES]:
            for copy in copies:
                for lack in missed_renames(copy, kinds[other][0]):
                    yield _Found(
                        Rule.MISSED_RENAME, lack, numbers[copy.place], [numbers[kinds[other][0].place]]
                    )
        if not _may_be_odd(tallies[own], len(copies), [(tallies[one], len(kinds[one])) for one in nearest]):
            continue
        siblings = _siblings(forms[own], [(forms[one], kinds[one]) for one in nearest])
        if not any(oddities(functions[copies[0].path], copies[0], len(copies), siblings)):
            continue
        for copy in copies:  # A script points at the tokens of one place, so each copy needs its own.
            siblings = _siblings(logic_of(copy), [(forms[one], kinds[one]) for one in others])
            for odd in oddities(functions[copy.path], copy, len(copies), siblings):
                twins = [numbers[one.place] for one in odd.twins]
                yield _Found(Rule.ODD_ONE_OUT, odd.lack, numbers[copy.place], twins, odd.total)

"""Edits that change only how a page looks."""

import re
from collections import Counter
from collections.abc import Sequence

from clonelens.core.words import words_of
from clonelens.diff.forms import CLASS_MASK, LITERAL, SYNTAX, Form
from clonelens.diff.script import Edit, Script
from clonelens.history.corrections import PROTECTS, STYLING, calls_in_texts

_PLAIN_TAG = re.compile(r"div|span|p|h[1-6]|[bh]r|[biu]|em|strong|small|section|ng-container")
_PUNCTUATION = frozenset("<>/=")


def only_restyles(script: Script, edits: Sequence[Edit]) -> bool:
    """Whether, in markup, nothing comes or goes but classes, styles and elements that only wrap others."""
    old, new = [at for one in edits for at in one.a], [at for one in edits for at in one.b]
    words = {script.a.spellings[at] for at in old} | {script.b.spellings[at] for at in new}
    substance = _substance(script.a, old)
    return substance == _substance(script.b, new) and not words <= substance.keys() | _PUNCTUATION


def _substance(form: Form, places: Sequence[int]) -> Counter[str]:
    """A value needs escaping in a class or a style as much as anywhere."""
    calls = calls_in_texts(form.spellings[at] for at in places).elements()
    escapes = Counter(call for call in calls if any(map(PROTECTS.fullmatch, words_of(call))))
    return escapes + Counter(form.spellings[at] for at in places if not _is_for_looks(form, at))


def _is_for_looks(form: Form, at: int) -> bool:
    words, kind = form.spellings, form.symbols[at] & CLASS_MASK
    if kind == SYNTAX:
        return words[at] in _PUNCTUATION
    if kind == LITERAL:
        return _is_styling(words, at - 2)
    return _is_styling(words, at) or _is_plain_tag(words, at)


def _is_plain_tag(words: list[str], at: int) -> bool:
    """And not a variable, as in `a < b` or `a / p`."""
    is_in_tag = words[at + 1 : at + 2] in ([">"], ["/"]) or words[at + 2 : at + 3] == ["="]
    opens, closes = words[at - 1] == "<" and is_in_tag, words[at - 2 : at] == ["<", "/"]
    return (opens or closes) and bool(_PLAIN_TAG.fullmatch(words[at]))


def _is_styling(words: list[str], at: int) -> bool:
    return at >= 0 and words[at + 1 : at + 2] == ["="] and bool(STYLING.match(words[at]))

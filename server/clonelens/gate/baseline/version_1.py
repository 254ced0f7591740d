"""Reads the records of format 1, which knew only the functions that had a twin, and no code but theirs.

A record's `outline` has six bits of CRC-32 for each run of a few tokens, and its `digest` is a SHA-256 of the
body with its variables numbered. Both are made again here from today's code, the way that format 1 made them,
to find which function a record means and what that was.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from itertools import pairwise
from zlib import crc32

from msgspec import Struct
from rapidfuzz.distance import Indel

from clonelens.core.fragments import Fragment
from clonelens.core.tokens import KIND_MASK, TokenKind
from clonelens.diff.forms import CLASS_MASK, LITERAL, LOCAL, Form, logic_of, symbol_of
from clonelens.diff.script import edit_script
from clonelens.gate.baseline.records import DIGITS, Version1Record
from clonelens.history.ancestry import ancestry
from clonelens.history.snapshots import Version, name_hash

_VARIABLE = "\x02"
_ACCESS = frozenset({".", "->", "::", "?."})
_PREFIXES = frozenset("([{!-*&")
_VALUES = frozenset({"None", "True", "False", "null", "nil", "nullptr", "NULL", "true", "false"})
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|\\\([^()]*\)|\$\w+")
_NAME = re.compile(r"(?<![\w.:!>])[^\W\d]\w*+(?!\()")
_LITTLE_CHANGED = 0.5


class Recognised(Struct, frozen=True):
    """What a record says of one of today's functions. Without `is_intact`, other code has taken its place."""

    record: Version1Record
    fragment: Fragment
    family: str
    form: Form | None
    is_intact: bool


def recognise(
    records: Sequence[Version1Record], functions: Sequence[Fragment], absolute: Callable[[str], str]
) -> tuple[list[Recognised], list[Version1Record]]:
    """Those of today's `functions` that are on record, and the records whose functions are gone."""
    before = {Version(absolute(one.path), name_hash(one.name), one.outline): one for one in records}
    bodies = {Version(one.path, name_hash(one.name), (body := _Body(one)).outline): body for one in functions}
    heirs = [(before[old], bodies[new]) for new, old in ancestry(list(before), list(bodies)).items()]
    unchanged: defaultdict[str, list[_Body]] = defaultdict(list)
    for record, body in heirs:
        if record.digest == body.digest:
            unchanged[record.family].append(body)
    found = [
        Recognised(
            record,
            body.fragment,
            record.family,
            _form_then(record, body, unchanged[record.family]) if record.family else None,
            Indel.normalized_similarity(record.outline, body.outline) >= _LITTLE_CHANGED,
        )
        for record, body in heirs
    ]
    claimed = {record for record, _ in heirs}
    return found, [record for record in records if record not in claimed]


class _Body:
    """`runs` has the position in the form at which each character of the outline begins, and then its end."""

    def __init__(self, fragment: Fragment) -> None:
        self.fragment, self.form = fragment, logic_of(fragment)
        words = list(_words(fragment, self.form))
        spelled = {word for _, word, _ in words}
        declared = (_VARIABLE + name for name in self.form.spellings[1 : self.form.head])
        numbers = {word: number for number, word in enumerate(filter(spelled.__contains__, declared))}
        numbered = (
            f"{_VARIABLE}{numbers.setdefault(word, len(numbers))}" if word[0] == _VARIABLE else word
            for _, word, _ in words
        )
        self.digest = sha256("".join(numbered).encode(errors="replace")).hexdigest()[:10]
        starts, is_open = [0], True
        for index, (_, word, kind) in enumerate(words):
            starts += [index] * bool(kind and not is_open)
            if kind:
                is_open = kind == TokenKind.KEYWORD and word not in _VALUES
            else:
                is_open = word in _ACCESS or (is_open and word in _PREFIXES)
        blinded = [_VARIABLE if word[0] == _VARIABLE else word for _, word, _ in words]
        runs = ("".join(blinded[start:stop]) for start, stop in pairwise([*starts, len(words)]))
        self.outline = "".join(DIGITS[crc32(run.encode(errors="replace")) >> 26] for run in runs)
        places = [*(at for at, _, _ in words), len(self.form.symbols)]
        self.runs = [places[start] for start in (*starts, len(words))]


def _words(fragment: Fragment, form: Form) -> Iterator[tuple[int, str, int]]:
    """The place, spelling and kind of each token of the body. Any plain name in lower case was a variable."""
    kinds = (fragment.file.tokens.values[form.tokens] & KIND_MASK).tolist()
    for at, (token, word, kind) in enumerate(zip(form.tokens, form.spellings, kinds, strict=True)):
        symbol_class, is_repeat = form.symbols[at] & CLASS_MASK, form.tokens[at - 1] == token
        if token < fragment.body_first or is_repeat or (kind == TokenKind.STRING and symbol_class != LITERAL):
            continue
        if kind == TokenKind.STRING:
            word = '"' + _PLACEHOLDER.sub(lambda code: _NAME.sub("_", code[0].replace(" ", "")), word)
        elif symbol_class == LOCAL or (kind == TokenKind.NAME and not _is_constant_or_label(form, at)):
            word = _VARIABLE + word
        yield at, word, kind


def _is_constant_or_label(form: Form, at: int) -> bool:
    before, word, after, *_ = *form.spellings[max(at - 1, 0) : at + 2], "", ""
    is_shorthand = form.tokens[at + 1 : at + 2] == [form.tokens[at]]
    return word[0].isupper() or (before in ("(", "[", "{", ",") and after in (":", "=") and not is_shorthand)


def _form_then(record: Version1Record, body: _Body, unchanged: Sequence[_Body]) -> Form:
    """A twin that is as this function was stands in for it. Else it is pieced together from the outlines.

    Format 1 did not record signatures, so those are taken to be as they are today.
    """
    if record.digest == body.digest:
        return body.form
    twin = min(
        unchanged,
        key=lambda one: (one.digest != record.digest, Indel.distance(one.outline, record.outline)),
        default=body,
    )
    sources = [twin] if twin.outline == record.outline else [body, twin]
    known: dict[int, list[int]] = {}
    for source in reversed(sources):
        symbols = edit_script(body.form, source.form, only_locals=True).b_as_a
        for block in Indel.opcodes(record.outline, source.outline).as_matching_blocks():
            for step in range(block.size):
                known[block.a + step] = symbols[source.runs[block.b + step] : source.runs[block.b + step + 1]]
    symbols = body.form.symbols[: body.runs[0]]
    for at, character in enumerate(record.outline):
        symbols += known.get(at) or [symbol_of(character, LITERAL)]
    return _with_breaks_of(body.form, symbols)


def _with_breaks_of(model: Form, symbols: list[int]) -> Form:
    blocks = Indel.opcodes(model.symbols, symbols).as_matching_blocks()
    places = {block.a + step: block.b + step for block in blocks for step in range(block.size)}
    breaks = {places[at] for at in model.breaks if places.get(at, 0) > model.head}
    return Form(symbols, sorted({model.head, *breaks, len(symbols)}))

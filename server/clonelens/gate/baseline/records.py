"""The lines of a baseline, and how snapshots and forms are spelled in them: a durable format."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from clonelens.core.tokens import Mask, Offsets
from clonelens.diff.forms import Form
from clonelens.history.details import DETAIL_BITS
from clonelens.history.snapshots import Snapshot, Version

DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
NO_DIGEST = "0" * 12

_Hash = Annotated[str, Meta(pattern=r"\A[0-9a-f]{6,}\Z")]
_Count = Annotated[int, Meta(ge=0)]
_Form = Annotated[str, Meta(pattern=r"(?a)\A(?:[\w-]{5})*+:[\w-]*+\.[\w.-]*+\Z")]
_VALUES = {digit: value for value, digit in enumerate(DIGITS)}
_PAIRS = [high + low for high in DIGITS for low in DIGITS]
_PHRASES = {pair: chr(value) for value, pair in enumerate(_PAIRS)}
NAME_DIGITS, _SYMBOL_DIGITS = 3, 5
_OUTLINE_PART = re.compile(r"\((...)|(\))|([^()]+)")
_BRACKET = re.compile(r"\(...|\)")
_TO_VALUES = bytes.maketrans(DIGITS.encode(), bytes(range(len(DIGITS))))
_TO_DIGITS = bytes.maketrans(bytes(range(len(DIGITS))), DIGITS.encode())


class FileRecord(Struct, frozen=True, order=True, array_like=True, forbid_unknown_fields=True):
    """A source file. Its `outline` has two digits a phrase, and each function as `(NAME...)`.

    After a colon comes one more digit a phrase, with its details and whether it begins a claimed run.
    A file that was not read has no outline. One of which only some functions were accepted has NO_DIGEST.
    """

    path: str
    digest: _Hash
    outline: Annotated[str, Meta(pattern=r"(?a)\A(?:[\w-]{2}|\([\w-]{3}|\))*+(?::[\w-]*+)?\Z")]


class CopyRecord(Struct, frozen=True, order=True, array_like=True, forbid_unknown_fields=True):
    """The function of that `name` with `earlier` namesakes above it in its file.

    `family` is the label that its twins share, a dot, and its own seat. See `claims`.
    `form` has five digits for each distinct symbol, a colon, and then each symbol's number, with a dot
    wherever a part of a statement begins.
    """

    path: str
    name: str
    earlier: _Count
    family: str
    form: _Form


class BlockRecord(Struct, frozen=True, order=True, array_like=True, forbid_unknown_fields=True):
    """A block, with a `family` and a `form` as in a CopyRecord.

    `place` is its part of the file's outline, a colon, and the number of equal parts above it. So it stays
    the same while the code around it changes.
    """

    path: str
    place: Annotated[str, Meta(pattern=r"(?a)\A(?:[\w-]{2})++:\d{1,9}\Z")]
    family: str
    form: _Form


class Version1Record(Struct, frozen=True, order=True, array_like=True, forbid_unknown_fields=True):
    """A function, as format 1 had it. `family` is empty for a near miss. See `version_1`."""

    path: str
    name: str
    family: str
    digest: _Hash
    shape: _Hash
    outline: Annotated[str, Meta(pattern=r"(?a)\A[\w-]*\Z")]


class Version1Remains(Struct, frozen=True, order=True, array_like=True, forbid_unknown_fields=True):
    """Says that the files without a FileRecord were last recorded in format 1."""

    path: Literal[""] = ""


class Extensions(Struct, frozen=True, array_like=True, forbid_unknown_fields=True, tag="extensions"):
    """The kinds of file that were read, with blanks between them. A later release may read more."""

    names: str


class UnreadFolder(Struct, frozen=True, array_like=True, forbid_unknown_fields=True, tag="unread"):
    """A folder that was taken for vendored or generated, or a folder or a file that was excluded."""

    path: str


class Untracked(Struct, frozen=True, array_like=True, forbid_unknown_fields=True, tag="untracked"):
    """A file with a recorded copy, which git did not track at the time. It may have been a backup."""

    path: str


class Departures(Struct, frozen=True, array_like=True, forbid_unknown_fields=True, tag="departed"):
    """The functions that have left a file. See `departures`."""

    marks: Annotated[str, Meta(pattern=r"(?a)\A[\w-]{6}:(?:[\w-]{6})*+\Z")]


# These have two fields, of which the first says which it is.
Note = Extensions | UnreadFolder | Untracked | Departures
InFamily = CopyRecord | BlockRecord | Version1Record
OfFile = FileRecord | InFamily
Record = OfFile | Version1Remains | Note


def digest_of(text: bytes) -> str:
    return xxh3_64_hexdigest(text.replace(b"\r\n", b"\n"))[:12]


def seated(label: str, seat: str) -> str:
    return f"{label}.{seat}"


def label_of(family: str) -> str:
    return family.partition(".")[0]


def seat_of(family: str) -> str:
    return family.partition(".")[2]


def numbered(functions: Iterable[Version]) -> Iterator[tuple[Version, tuple[int, int]]]:
    """Each with what a CopyRecord calls it: its name, and the number of namesakes above it."""
    seen: Counter[int] = Counter()
    for function in functions:
        yield function, (function.name, seen[function.name])
        seen[function.name] += 1


def spell_outline(phrases: str, functions: Iterable[Version]) -> str:
    parts, written = list[str](), 0
    ends: list[int] = []

    def advance(to: int) -> None:
        nonlocal written
        while ends and ends[-1] <= to:
            parts.extend((phrases[written : ends[-1]].translate(_PAIRS), ")"))
            written = max(written, ends.pop())
        parts.append(phrases[written:to].translate(_PAIRS))
        written = max(written, to)

    for function in functions:
        advance(function.phrases.start)
        parts.append("(" + in_digits(function.name, NAME_DIGITS))
        ends.append(function.phrases.stop)
    advance(len(phrases))
    return "".join(parts)


def spell_file(file: Snapshot, claims: Mask) -> str:
    marks = file.details() | claims.astype(np.uint8) << DETAIL_BITS
    return f"{spell_outline(file.phrases, file.functions)}:{marks.tobytes().translate(_TO_DIGITS).decode()}"


def read_claims(outlines: Sequence[str]) -> tuple[NDArray[np.uint16], Mask, Offsets]:
    """The phrases of many files at once, whether each begins a claimed run, and the number of its file."""
    parts = [_BRACKET.sub("", one).partition(":") for one in outlines]
    parts = [one if len(one[0]) == 2 * len(one[2]) else ("", "", "") for one in parts]
    digits = _values("".join(one[0] for one in parts)).astype(np.uint16)
    claims = _values("".join(one[2] for one in parts)) >> DETAIL_BITS > 0
    owners = np.arange(len(parts)).repeat(np.array([len(one[2]) for one in parts], np.intp))
    return (digits[::2] << 6 | digits[1::2]).astype(np.uint16), claims, owners


def _values(digits: str) -> NDArray[np.uint8]:
    return np.frombuffer(digits.encode().translate(_TO_VALUES), np.uint8)


def read_outline(path: str, spelled: str) -> Snapshot:
    """Its functions have neither forms nor families."""
    spelled, _, marks = spelled.partition(":")
    phrases: list[str] = []
    functions: list[tuple[int, int, list[int]]] = []
    unclosed: list[list[int]] = []
    for name, closer, digits in _OUTLINE_PART.findall(spelled):
        if name:
            unclosed.append([])
            functions.append((number_of(name), len(phrases), unclosed[-1]))
        elif closer and unclosed:
            unclosed.pop().append(len(phrases))
        phrases += [_PHRASES[digits[at : at + 2]] for at in range(0, len(digits), 2)]
    outline = "".join(phrases)
    spans = ((name, range(start, stop[0] if stop else len(outline))) for name, start, stop in functions)
    versions = tuple(Version(path, name, outline[one.start : one.stop], one) for name, one in spans)
    details = _values(marks[: len(outline)]) % (1 << DETAIL_BITS)
    return Snapshot(path, outline, versions, None, details.tobytes())


def spell_place(outline: str, earlier: int) -> str:
    return f"{spell_outline(outline, ())}:{earlier}"


def read_block(record: BlockRecord, file: Snapshot) -> Version | None:
    """None if this version of its file lacks it."""
    spelled, _, earlier = record.place.partition(":")
    outline = read_outline(file.path, spelled).phrases
    start = next(islice(occurrences(outline, file.phrases), int(earlier), None), None)
    if start is None:
        return None
    phrases = range(start, start + len(outline))
    return Version(file.path, 0, outline, phrases, None, read_form(record.form), record.family)


def occurrences(part: str, outline: str) -> Iterator[int]:
    start = -1
    while (start := outline.find(part, start + 1)) >= 0:
        yield start


def spell_form(form: Form) -> str:
    distinct = dict.fromkeys(form.symbols)
    codes = {symbol: in_digits(number, _width(len(distinct))) for number, symbol in enumerate(distinct)}
    parts = (
        "".join(map(codes.__getitem__, form.symbols[start:stop]))
        for start, stop in pairwise([0, *form.breaks])
    )
    return (
        "".join(in_digits(symbol, _SYMBOL_DIGITS) for symbol in distinct)
        + ":"
        + ".".join(parts)
        + "." * (len(form.breaks) < 2)
    )


def read_form(spelled: str) -> Form:
    vocabulary, _, parts = spelled.partition(":")
    distinct = _numbers(vocabulary, _SYMBOL_DIGITS)
    form = Form([], [])
    for part in parts.split("."):
        form.symbols.extend(
            distinct[number] for number in _numbers(part, _width(len(distinct))) if number < len(distinct)
        )
        form.breaks.append(len(form.symbols))
    return form


def _width(count: int) -> int:
    return max(((count - 1).bit_length() + 5) // 6, 1)


def in_digits(number: int, width: int) -> str:
    return "".join(DIGITS[number >> 6 * place & 63] for place in reversed(range(width)))


def number_of(digits: str) -> int:
    return sum(_VALUES[digit] << 6 * place for place, digit in enumerate(reversed(digits)))


def _numbers(digits: str, width: int) -> list[int]:
    return [number_of(digits[at : at + width]) for at in range(0, len(digits), width)]

"""The phrases that the formats for people share, and the escaping that keeps users' text harmless."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from clonelens.core.files import shown_path
from clonelens.core.results import Confidence, Family, Hit, Likeness, Omission, Pair, Scan, percent
from clonelens.syntax.file_kinds import may_be_code

if TYPE_CHECKING:  # It brings NumPy, which the language server's first replies must not wait for.
    from clonelens.core.fragments import Fragment

_MOST_KINDS_OF_CODE = 8
_MOST_OTHER_KINDS = 4


def counted(count: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + ("es" if noun.endswith("ch") else "s")
    return f"{count:,} {noun if count == 1 else plural}"


def location(fragment: Fragment, base: str) -> str:
    """`path:line`, as terminals and editors link it, and then a notebook's cell."""
    return f"{shown_path(fragment.path, base)}:{fragment.start_line}{cell_note(fragment.cell)}"


def cell_note(cell: int | None) -> str:
    return f" (cell {cell})" if cell else ""


def likeness(pair: Pair) -> Likeness:
    from clonelens.diff.likeness import likeness_of

    return likeness_of(pair.a, pair.b)


def title(fragment: Fragment) -> str:
    """A function's name, or `block in` what a block is named after."""
    return f"block in {fragment.name}" if fragment.kind == "block" else fragment.name


def saving(family: Family, against: str | None) -> str:
    lines = counted(family.removable_lines, "shared line" if against else "removable line")
    return f"{lines} in {len(family.members):,} copies" + " of a block" * (family.members[0].kind == "block")


def at_level(families: Iterable[Family], confidence: Confidence) -> list[Family]:
    return [family for family in families if family.confidence is confidence]


def share(lines: int, total: int) -> str:
    return "under 0.1%" if 0 < lines * 1000 < total else f"{lines / max(total, 1):.1%}"


def headline(scan: Scan, against: str | None = None) -> str:
    """The result in one sentence."""
    likely = at_level(scan.families, Confidence.LIKELY)
    if scan.skipped and not scan.files:
        return "Nothing was compared: every source file was skipped."
    if not likely:
        return f"No likely copies of code in {against}." if against else "No likely clones."
    families = counted(len(likely), "likely family")
    if against:
        return f"{families} with code in {against}."
    totals = scan.totals
    copied = f"{share(totals.copied_lines, totals.compared_lines)} of the compared code is copied"
    return f"{families}, {counted(totals.removable_lines, 'removable line')}; {copied}."


def search_headline(hits: Sequence[Hit]) -> str:
    good = sum(not hit.is_weak for hit in hits)
    if not good:
        return "Only weak matches: no function seems to do that." if hits else "No matches. Try other words."
    weak = f", and {counted(len(hits) - good, 'weak one')}" if good < len(hits) else ""
    return f"{counted(good, 'match')}{weak}."


def extent(scan: Scan) -> str:
    """What was read, and with what."""
    return (
        f"Scanned {counted(scan.functions, 'function')} in {counted(scan.files, 'file')}, "
        f"{counted(scan.lines, 'line')}, with the {scan.profile} profile ({', '.join(scan.encoders)})."
    )


def coverage(scan: Scan) -> str:
    """What share of the code was compared, and what the rest is. Tests that are left out do not count."""
    totals = scan.totals
    if not (own := totals.code_lines - totals.test_lines):
        return "Compared no code."
    code = "code outside tests" if totals.test_lines else "code"
    others = "imports, declarations" if totals.has_blocks else "code outside functions (blocks are off)"
    return (
        f"Compared {percent(totals.compared_lines / own)} of the {code}: "
        f"{totals.compared_lines:,} of {counted(own, 'line')}."
        + f" The rest is {others} and what is left out."
        * (own > totals.compared_lines)
    )


def left_out_counts(omissions: Sequence[Omission]) -> list[str]:
    """A phrase each for functions, files and folders, such as `3 functions (too small: 2, stub: 1)`."""
    reasons: dict[str, Counter[str]] = {"function": Counter(), "file": Counter(), "folder": Counter()}
    for omission in omissions:
        noun = "function" if omission.line else "folder" if os.path.isdir(omission.path) else "file"
        reasons[noun][omission.reason] += 1
    return [
        f"{counted(counts.total(), noun)} "
        f"({', '.join(f'{reason}: {count:,}' for reason, count in counts.most_common())})"
        for noun, counts in reasons.items()
        if counts
    ]


def unread_note(scan: Scan) -> str:
    return f"Not read: {unread_counts(scan.not_read)}." if scan.not_read else ""


def unread_counts(kinds: Mapping[str, int]) -> str:
    """`12 files that may be code (.foo: 12), and 40 of data, ...`"""
    phrases = []
    for is_code, what, most in (
        (True, "that may be code", _MOST_KINDS_OF_CODE),
        (False, "of data, prose, styles or settings", _MOST_OTHER_KINDS),
    ):
        if counts := {kind: count for kind, count in kinds.items() if may_be_code(kind) == is_code}:
            listed = [f"{kind}: {count:,}" for kind, count in counts.items()][:most] + ["..."] * (
                len(counts) > most
            )
            phrases.append(f"{counted(sum(counts.values()), 'file')} {what} ({', '.join(listed)})")
    return ", and ".join(phrases)


def omitted_place(omission: Omission, base: str) -> str:
    return shown_path(omission.path, base) + (f":{omission.line}" if omission.line else "")


def full_reason(omission: Omission) -> str:
    return f"{omission.reason}: {omission.detail}" if omission.detail else omission.reason

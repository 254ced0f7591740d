"""The phrases that the formats for people share, and the escaping that keeps users' text harmless."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from clonelens.core.files import shown_path
from clonelens.core.results import CloneType, Confidence, Family, Hit, Omission, Scan, percent

if TYPE_CHECKING:  # It brings NumPy, which the language server's first replies must not wait for.
    from clonelens.core.fragments import Fragment


def counted(count: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + ("es" if noun.endswith("ch") else "s")
    return f"{count:,} {noun if count == 1 else plural}"


def location(fragment: Fragment, base: str) -> str:
    """`path:line`, as terminals and editors link it."""
    return f"{shown_path(fragment.path, base)}:{fragment.start_line}"


def likeness(clone_type: CloneType, score: float) -> str:
    return clone_type.word if clone_type is CloneType.T1 else f"{clone_type.word}, {percent(score)}"


def saving(family: Family, against: str | None) -> str:
    lines = counted(family.removable_lines, "line" if against else "removable line")
    return f"{lines} in {len(family.members):,} copies"


def at_level(families: Iterable[Family], confidence: Confidence) -> list[Family]:
    return [family for family in families if family.confidence is confidence]


def removable_lines(families: Iterable[Family]) -> int:
    """The lines saved by keeping each family's longest member. A line in two nested members counts once."""
    return covered_lines(
        member
        for family in families
        for member in sorted(family.members, key=lambda member: member.lines)[:-1]
    )


def covered_lines(functions: Iterable[Fragment]) -> int:
    total, path, reached = 0, "", 0
    for member in sorted(functions, key=lambda one: one.place):
        if member.path != path:
            path, reached = member.path, 0
        total += max(member.end_line - max(reached, member.start_line - 1), 0)
        reached = max(reached, member.end_line)
    return total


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
    lines = removable_lines(likely)
    return f"{families}, {counted(lines, 'removable line')} ({share(lines, scan.lines)} of the code)."


def search_headline(hits: Sequence[Hit]) -> str:
    good = sum(not hit.is_weak for hit in hits)
    if not good:
        return "Only weak matches: no function seems to do that." if hits else "No function has those words."
    weak = f", and {counted(len(hits) - good, 'weak one')}" if good < len(hits) else ""
    return f"{counted(good, 'match')}{weak}."


def extent(scan: Scan) -> str:
    """What was read, and with what."""
    return (
        f"Scanned {counted(scan.functions, 'function')} in {counted(scan.files, 'file')}, "
        f"{counted(scan.lines, 'line')}, with the {scan.profile} profile ({', '.join(scan.encoders)})."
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


def omitted_place(omission: Omission, base: str) -> str:
    return shown_path(omission.path, base) + (f":{omission.line}" if omission.line else "")


def full_reason(omission: Omission) -> str:
    return f"{omission.reason}: {omission.detail}" if omission.detail else omission.reason

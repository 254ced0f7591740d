"""Reports made without an engine, so that any name or size is cheap to try."""

import os

from msgspec.structs import replace

from clonelens.core.results import CloneType, Confidence, Family, Omission, Pair, Scan, Totals
from clonelens.reports.report import Report
from tests.parsing import extract
from tests.support import SETTLE, SETTLE_EDITED

BASE = os.path.abspath("workspace")
HOSTILE_NAME = "</script><img src=x onerror=alert(1)><!-- `a`` | [x](y) {0} @team #1 \x1b[2J\u202e"
HOSTILE_PATH = "=cmd|' /C calc'!A0 ``` </script> \x1b]0;x\x07\r=1\n#?%.py"
HOSTILE_CODE = SETTLE_EDITED.replace("paid %s", "</script><script>alert(1)</script> ``` \x1b[2J")


def function(path, text=SETTLE, language="python", **changes):
    parsed = extract(text, language).functions[0]
    return replace(parsed, path=os.path.join(BASE, *path.split("/")), **changes)


def family(*members, type=CloneType.ST3, confidence=Confidence.LIKELY):
    lines = sorted(member.lines for member in members)
    pairs = tuple(Pair(members[0], other, 0.9, type, confidence) for other in members[1:])
    return Family(members[0].name, type, 0.9, confidence, sum(lines[:-1]), members, pairs)


def report(*families, skipped=(), notices=(), **options):
    members = [member for one in families for member in one.members]
    scan = Scan(
        len(members), len(members), 100 * len(members), families, skipped, (), "fast", ("builtin",), notices
    )
    by_file = {member.path: (member.lines, 100) for member in members}
    copied, compared = (sum(lines[side] for lines in by_file.values()) for side in (0, 1))
    removable = sum(one.removable_lines for one in families)
    return Report(
        replace(scan, totals=Totals(compared, 0, compared, copied, removable, by_file=by_file)),
        lambda: [pair for one in families for pair in one.pairs],
        BASE,
        **options,
    )


def hostile_report():
    return report(
        family(function(HOSTILE_PATH, name=HOSTILE_NAME), function("b.py", HOSTILE_CODE)),
        skipped=(Omission(os.path.join(BASE, "skipped " + HOSTILE_PATH), "minified"),),
        notices=(HOSTILE_NAME,),
    )


def large_report(count):
    a, b = function("a.py"), function("b.py", SETTLE_EDITED)
    return report(
        *(
            family(
                replace(
                    a, path=os.path.join(BASE, f"part{number % 100}", f"a{number}.py"), name=f"f{number}_"
                ),
                replace(a if number % 100 else b, path=os.path.join(BASE, "copies", f"b{number}.py")),
            )
            for number in range(count)
        )
    )

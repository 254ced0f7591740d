import pytest

from clonelens.core.results import CloneType, Confidence, Pair
from clonelens.diff.likeness import family_likeness, likeness_of
from clonelens.diff.side_by_side import compact_diff, differences
from clonelens.search.sharing import shared_lines
from tests.reports.samples import family, function
from tests.support import SETTLE, SETTLE_EDITED, SETTLE_RENAMED, SHORTEST_PATH

WRAPPED = SETTLE.replace('amount, memo="settlement")', "\n  amount,\n  memo='settlement',\n)")
EXPLAINED = SETTLE.replace(
    "    settled = []", '    """Settles.\n\n    All.\n    """\n\n    # Now.\n    settled = []'
)


@pytest.mark.parametrize(
    ("other", "words", "shared"),
    [
        (EXPLAINED, "identical", 15),
        (WRAPPED, "identical", 15),
        (SETTLE_RENAMED, "renamed", 15),
        (SETTLE.replace("0.015", "0.02").replace("round", "floor"), "edited, 98% alike", 14),
        (SETTLE.replace("invoice.total - invoice.credit", "invoice.credit - invoice.total"), "edited", 14),
        (SETTLE.replace('"settlement"', 'b"settlement"'), "edited", 14),
        (SETTLE.replace("today)", "today=None)"), "edited", 14),
        (f"@cached\n{SETTLE}", "edited", 15),
        (SETTLE.replace("today)", "today: date)"), "edited", 15),
        (SETTLE_EDITED, "edited, 8", 15),
        (SHORTEST_PATH, "similar logic", 2),
    ],
)
def test_words_and_shared_lines(other, words, shared):
    a, b = function("a.py"), function("b.py", other)
    assert str(likeness_of(a, b)).startswith(words) and likeness_of(b, a) == likeness_of(a, b)
    assert shared_lines([Pair(a, b, 1, CloneType.T2, Confidence.LIKELY)]) == [shared]


def test_a_family_is_renamed_only_if_every_link_is():
    members = [function("a.py"), function("b.py", SETTLE_RENAMED), function("c.py")]
    assert str(family_likeness(family(*members))) == "renamed"
    assert family_likeness(family(*members, function("d.py", f"@cached\n{SETTLE}"))).relation == "edited"


def test_types_that_differ_are_in_the_diff():
    text = "function f(raw: string) {\n  const port: number = read(raw);\n  return port;\n}\n"
    a, b = (function("a.ts", one, "typescript") for one in (text, text.replace("number", "bigint")))
    assert compact_diff(differences(a, b)) == [
        "- const port: number = read(raw);",
        "+ const port: bigint = read(raw);",
    ]

"""Names the functions that seem to do the job of new ones. It is a guess, so it never fails a check."""

from collections import defaultdict
from collections.abc import Callable

from msgspec.structs import replace

from clonelens.history.past import History
from clonelens.reports.findings import Findings
from clonelens.reports.patterns import are_opposites


def advised(
    result: Findings, history: History, is_judged: Callable[[str], bool], with_model: bool
) -> Findings:
    """A function that is reported as a copy needs no advice."""
    engine, reported = history.engine, defaultdict(list)
    for finding in result.findings:
        reported[finding.fragment.path].append(finding.fragment)
    new = [
        function
        for path in filter(is_judged, history.changed)
        for function in engine.functions(path)
        if history.ancestor(function) is None
    ]
    asked = [one for one in new if not any(map(one.overlaps, reported[one.path]))]
    pairs = engine.doing_the_same(asked, new, with_model) if asked else []
    return replace(result, advice=tuple(pair for pair in pairs if not are_opposites(pair.a, pair.b)))

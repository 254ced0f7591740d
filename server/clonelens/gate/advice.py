"""Names the functions that seem to do the job of new ones. It is a guess, so it never fails a check."""

from collections.abc import Callable

from msgspec.structs import replace

from clonelens.history.past import History
from clonelens.reports.findings import Findings
from clonelens.reports.patterns import are_opposites


def advised(
    result: Findings, history: History, is_judged: Callable[[str], bool], with_model: bool
) -> Findings:
    """A function that is reported as a copy needs no advice."""
    engine, reported = history.engine, [finding.fragment for finding in result.findings]
    new = [
        function
        for path in filter(is_judged, history.changed)
        for function in engine.functions(path)
        if history.ancestor(function) is None
    ]
    asked = [one for one in new if not any(map(one.overlaps, reported))]
    pairs = engine.doing_the_same(asked, new, with_model) if asked else []
    return replace(result, advice=tuple(pair for pair in pairs if not are_opposites(pair.a, pair.b)))

"""Chooses the language in which a snippet is read."""

from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from clonelens.core.errors import CloneLensError
from clonelens.core.fragments import Fragment, ParsedFile, SourceFile
from clonelens.core.results import Pair
from clonelens.syntax.languages import WITH_GRAMMAR


def possible_languages(files: Iterable[SourceFile], cross_language: bool) -> list[str]:
    """Those in which a snippet could resemble some files."""
    present = {region.language for file in files for region in file.regions}
    return sorted({*present, *WITH_GRAMMAR} if cross_language or not present else present)


def best_reading(
    readings: Sequence[ParsedFile], find: Callable[[Fragment], list[Pair]], possible: float
) -> tuple[Fragment, list[Pair]]:
    """The largest function of the reading with the closest match. One that scores `possible` is a copy."""
    functions = [max(one.functions, key=lambda each: each.size) for one in readings if one.functions]
    if not functions:
        raise CloneLensError(f"cannot use the snippet: {readings[0].skipped or 'it holds no code'}")

    # A reading with a name has parsed as a function, so the others need no search.
    least = max(function.size for function in functions) / 2
    functions = [one for one in functions if one.name and one.size >= least] or functions

    def fit(found: tuple[Fragment, list[Pair]]) -> tuple[float, bool, float, int]:
        """Words match in any language, so a weak match says less than that the snippet parses."""
        best = found[1][0].score if found[1] else 0
        is_copy = best >= possible
        return best * is_copy, bool(found[0].name), best, found[0].size

    function, pairs = max(((function, find(function)) for function in functions), key=fit)
    named = replace(function, name=function.name or "the snippet")
    return named, [replace(pair, a=replace(pair.a, name=named.name)) for pair in pairs]

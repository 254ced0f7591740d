"""The floors that make an evaluation a CI check."""

from collections.abc import Collection, Sequence

from msgspec import Struct

from clonelens.core.errors import CloneLensError
from clonelens.evaluation.results import Result


class Floor(Struct, frozen=True):
    metric: str
    value: float


def parse_floor(text: str) -> Floor:
    """From `recall=0.9` or `recall=90%`. A bare 90 is refused, since a bare 1 could mean either."""
    metric, _, number = (part.strip() for part in text.rpartition("="))
    try:
        value = round(float(number.removesuffix("%")) / (100 if number.endswith("%") else 1), 12)
    except ValueError:
        value = -1
    if not metric or not 0 <= value <= 1:
        raise CloneLensError(f"--fail-under {text}: expected METRIC=VALUE, such as recall=0.9 or recall=90%")
    if metric.startswith("false_positive_rate"):
        raise CloneLensError(f"--fail-under {text}: a lower rate is better; put a floor under precision")
    return Floor(metric, value)


def check_names(floors: Sequence[Floor], known: Collection[str]) -> None:
    """A floor under nothing would always hold."""
    for floor in floors:
        if floor.metric not in known:
            choices = ", ".join(name for name in dict.fromkeys(known) if ":" not in name)
            raise CloneLensError(f"--fail-under: no metric {floor.metric!r} here; there are {choices}")


def breaches(floors: Sequence[Floor], results: Sequence[Result]) -> list[str]:
    """A sentence for each result that is under a floor."""
    check_names(floors, [metric.name for result in results for metric in result.metrics])
    return [
        f"{result.name}: {floor.metric} is {metric.value * 100:.5g}%, under {floor.value * 100:.5g}%"
        for result in results
        for floor in floors
        if (metric := result.metric(floor.metric)) and metric.value < floor.value
    ]

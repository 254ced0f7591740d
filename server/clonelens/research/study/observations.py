"""What a study measured, or was given. All recall is in percentage points."""

from collections.abc import Collection

from msgspec import Struct

from clonelens.encoders.manifest import Characteristics

FEATURES = {
    "languages": "Matching languages",
    "million_parameters": "Encoder parameters",
    "embedding_size": "Embedding size",
    "vocabulary_size": "Vocabulary size",
    "other_training_data": "Not trained on CodeSearchNet",
}


class Trial(Struct, frozen=True):
    """One encoder, or several and a fusion method, on one data set. `parts` is by cut-off or clone type."""

    data_set: str
    encoders: tuple[str, ...]
    recall: float
    method: str = ""
    parts: dict[str, float] = {}


class Difference(Struct, frozen=True):
    """How many pairs only one of two encoders lists, and how many either does."""

    data_set: str
    encoders: tuple[str, ...]
    symmetric: int
    union: int


class Observations(Struct, frozen=True):
    """`features` has a value for each of FEATURES by encoder, and `settings` what the trials shared.

    `curves` is (recall, precision) as shares, by data set and encoder.
    """

    trials: list[Trial]
    features: dict[str, dict[str, float]] = {}
    differences: list[Difference] = []
    curves: dict[str, dict[str, list[tuple[float, float]]]] = {}
    settings: dict[str, str | int] = {}

    def data_sets(self) -> list[str]:
        return list(dict.fromkeys(trial.data_set for trial in self.trials))

    def singles(self, data_set: str) -> dict[str, Trial]:
        found = (trial for trial in self.trials if trial.data_set == data_set and not trial.method)
        return {trial.encoders[0]: trial for trial in found}

    def ensembles(self, data_set: str) -> list[Trial]:
        return [trial for trial in self.trials if trial.data_set == data_set and trial.method]


def features_of(characteristics: Characteristics, languages: Collection[str]) -> dict[str, float]:
    """As the paper simplifies them. `languages` are those of the data sets."""
    values = (
        len(set(characteristics.languages).intersection(languages)),
        characteristics.million_parameters,
        characteristics.embedding_size,
        characteristics.vocabulary_size,
        is_other_training_data(characteristics.training_data),
    )
    return dict(zip(FEATURES, map(float, values), strict=True))


def is_other_training_data(name: str) -> bool:
    return not name.casefold().startswith("codesearchnet")

"""Reads results that exist already: a CSV table, or the JSON of an earlier study."""

import re
from collections.abc import Collection, Mapping
from statistics import fmean

import msgspec

from clonelens.core.errors import CloneLensError
from clonelens.core.files import read_text, shown_path
from clonelens.core.settings import FUSION_METHODS
from clonelens.encoders.manifest import encoder_names, find_manifest
from clonelens.reports.pair_lists import CsvRow, number, read_rows
from clonelens.research.study.analysis import FORMAT_VERSION
from clonelens.research.study.observations import (
    FEATURES,
    Observations,
    Trial,
    features_of,
    is_other_training_data,
)

_PAPER_NAMES = {
    "cbft": "codebert",
    "gcb": "graphcodebert",
    "ct5": "codet5",
    "ct5p-110": "codet5p-110m",
    "ct5p-220": "codet5p-220m",
    "sptcode": "spt-code",
}
_PART = re.compile(r"recall@\w+|t[12]|v?st3|mt3|wt3/t4")
_NUMERIC_FEATURES = tuple(FEATURES)[:-1]


class _Version(msgspec.Struct):
    version: int


class _Saved(msgspec.Struct):
    observations: Observations


def read_results(path: str, languages: Collection[str], model_dir: str | None) -> Observations:
    """`languages` are those of the data sets, for the encoders whose features come from manifests."""
    text = read_text(path)
    found = (
        _read_json(text, path) if text.lstrip().startswith("{") else _read_table(path, languages, model_dir)
    )
    _check(found, shown_path(path))
    return found


def _read_json(text: str, path: str) -> Observations:
    try:
        if msgspec.json.decode(text, type=_Version).version > FORMAT_VERSION:
            raise CloneLensError(f"{shown_path(path)}: written by a newer clonelens; upgrade to read it")
        return msgspec.json.decode(text, type=_Saved).observations
    except (msgspec.DecodeError, RecursionError) as error:
        raise CloneLensError(f"{shown_path(path)}: {error}") from error


def _read_table(path: str, languages: Collection[str], model_dir: str | None) -> Observations:
    known = encoder_names(model_dir)
    rows = list(read_rows(path, ("data_set", "encoder")))
    measured = [_recalls(row, where) for where, row in rows]
    scale = 100 if all(value <= 1 for recalls in measured for value in recalls.values()) else 1
    trials, features = [], {}
    for (where, row), recalls in zip(rows, measured, strict=True):
        # A plus sign that ends a name, as in CodeT5+, has no space before it.
        names = tuple(_encoder(name, known) for name in re.split(r"\s\+\s", row["encoder"]))
        parts = {name: value * scale for name, value in recalls.items()}
        recall = parts.pop("recall") if "recall" in parts else fmean(parts.values())
        method = re.sub(r"\s*\((\w+)\)", r"_\1", row.get("method", "").lower())
        trials.append(Trial(row["data_set"], names, recall, method, parts))
        if len(names) == 1 and any(row.get(name) for name in (*_NUMERIC_FEATURES, "training_data")):
            features[names[0]] = _features(row, where)
    for name in known:
        is_tried = any(trial.encoders == (name,) for trial in trials)
        if (
            is_tried
            and name not in features
            and (described := find_manifest(name, model_dir).characteristics)
        ):
            features[name] = features_of(described, languages)
    order = dict.fromkeys(trial.encoders[0] for trial in trials)
    return Observations(trials, {name: features[name] for name in order if name in features})


def _encoder(name: str, known: Collection[str]) -> str:
    lower = name.strip().lower()
    return _PAPER_NAMES.get(lower) or (lower if lower in known else name.strip())


def _recalls(row: CsvRow, where: str) -> Mapping[str, float]:
    """As they are written, with or without a percent sign."""
    columns = [name for name, cell in row.items() if cell and (name == "recall" or _PART.fullmatch(name))]
    if not columns:
        raise CloneLensError(f"{where}: no recall; give a column recall, or some like recall@10 or ST3")
    bare = {name: row[name].removesuffix("%") for name in columns}
    return {
        name if name.startswith("recall") else name.upper(): number(bare, name, where) for name in columns
    }


def _features(row: CsvRow, where: str) -> dict[str, float]:
    if missing := [name for name in (*_NUMERIC_FEATURES, "training_data") if not row.get(name)]:
        raise CloneLensError(f"{where}: no value for {missing[0]}; give all five characteristics, or none")
    # Sizes are whole, so a comma before three digits groups thousands.
    cells = {name: re.sub(r",(?=\d{3}\b)", "", row[name]) for name in _NUMERIC_FEATURES}
    values = [number(cells, name, where) for name in _NUMERIC_FEATURES]
    return dict(zip(FEATURES, [*values, float(is_other_training_data(row["training_data"]))], strict=True))


def _check(observations: Observations, name: str) -> None:
    if not observations.trials:
        raise CloneLensError(f"{name} holds no result")
    if any(features.keys() != FEATURES.keys() for features in observations.features.values()):
        raise CloneLensError(f"{name}: each encoder needs the features {', '.join(FEATURES)}")
    singles = {(trial.data_set, *trial.encoders) for trial in observations.trials if not trial.method}
    seen = set()
    for trial in observations.trials:
        what = f"{name}: {' + '.join(trial.encoders)} on {trial.data_set}"
        if (key := (trial.data_set, frozenset(trial.encoders), trial.method)) in seen:
            raise CloneLensError(f"{what} is listed twice")
        seen.add(key)
        if not all(0 <= value <= 100 for value in (trial.recall, *trial.parts.values())):
            raise CloneLensError(f"{what} has a recall outside 0 to 100")
        if trial.method not in (("",) if len(trial.encoders) == 1 else FUSION_METHODS) or not trial.encoders:
            raise CloneLensError(f"{what}: ensembles, and only they, need a method such as min-max_sum")
        if missing := [one for one in trial.encoders if (trial.data_set, one) not in singles]:
            raise CloneLensError(f"{what} needs a row for {missing[0]} alone")

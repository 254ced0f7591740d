"""Settings: their defaults, the files that hold them, and which ones apply to a path."""

import os
import tomllib
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from clonelens.errors import CloneLensError
from clonelens.files import read_text, shown_path

SETTINGS_FILES = ("clonelens.toml", "pyproject.toml")
FORMAT_VERSION = 1
FUSION_METHODS = tuple(
    f"{normalisation}_{aggregation}"
    for normalisation in ("non-norm", "min-max", "z-score", "rrf")
    for aggregation in ("average", "sum", "max")
)

Count = Annotated[int, Meta(ge=0, le=2**31)]
Positive = Annotated[int, Meta(ge=1, le=2**31)]


class Settings(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """Every setting, named as its flag is. `None` leaves the choice to the profile or the encoder."""

    profile: Literal["fast", "default", "deep"] | None = None
    encoder: tuple[str, ...] = ()
    fusion: str = "min-max_sum"
    weight: tuple[Annotated[float, Meta(gt=0, le=1e6)], ...] = ()
    align: bool = True
    pooling: Literal["mean", "first", "last"] | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"
    cross_language: bool = False
    include_tests: bool = False
    exclude: tuple[str, ...] = ()
    min_tokens: Count = 25
    min_lines: Count = 2
    min_score: Annotated[float, Meta(ge=0, le=1)] | None = None
    top_n: Positive = 10
    top_k: Positive | None = None
    code_length: Positive | None = None
    # A repository's files cannot set the rest: see USER_ONLY.
    model_dir: str | None = None
    may_download: bool = True
    workers: Positive | None = None

    def __post_init__(self) -> None:
        if self.fusion not in FUSION_METHODS:
            raise ValueError(f"unknown fusion method {self.fusion!r}; use one of {', '.join(FUSION_METHODS)}")

    @property
    def effective_profile(self) -> str:
        """Naming encoders asks for the pipeline in which each embeds every function."""
        return "deep" if self.encoder else self.profile or "default"

    @property
    def names_models(self) -> bool:
        """Whether someone chose the encoders, so that running without one would be a silent downgrade."""
        return self.profile is not None or bool(self.encoder)


USER_ONLY = frozenset({"model-dir", "may-download", "workers"})
PER_PATH = frozenset({"min-tokens", "min-lines", "include-tests"})


class Configuration:
    """The settings in force for a workspace and for each file in it.

    A file obeys the nearest settings file above it, then that file's `overrides`, then `flags`. What cannot
    vary by path, such as the profile, comes from the settings file that `root` obeys.
    """

    def __init__(
        self, root: str, flags: Mapping[str, Any] | None = None, settings_files: bool = True
    ) -> None:
        self._reads_files = settings_files
        self.flags = _with_flag_names(flags or {})
        self._files: dict[str, _SettingsFile] = {}
        self._resolved: dict[tuple[str, tuple[int, ...]], Settings] = {}
        self._flag_excludes = glob_matcher(_convert(self.flags, "options").exclude, os.getcwd(), root)
        nearest = self._nearest(root)
        self.source = nearest.path
        self.settings = self._resolve(nearest, ())

    def for_file(self, path: str) -> Settings:
        nearest = self._nearest(os.path.dirname(path))
        return self._resolve(
            nearest, tuple(i for i, (covers, _) in enumerate(nearest.overrides) if covers(path, False))
        )

    def excludes(self, path: str, is_folder: bool) -> bool:
        nearest = self._nearest(os.path.dirname(path))
        return self._flag_excludes(path, is_folder) or nearest.excludes(path, is_folder)

    def _nearest(self, folder: str) -> "_SettingsFile":
        if folder not in self._files:
            found = _read_folder(folder) if self._reads_files else _SettingsFile()
            parent = os.path.dirname(folder)
            if found is None and parent != folder:
                found = self._nearest(parent)
            self._files[folder] = found or _SettingsFile()
        return self._files[folder]

    def _resolve(self, file: "_SettingsFile", overrides: tuple[int, ...]) -> Settings:
        key = (file.path or "", overrides)
        if key not in self._resolved:
            values = dict(file.values)
            for index in overrides:
                values |= file.overrides[index][1]
            if "profile" in self.flags:
                values.pop("encoder", None)
            if self.flags.keys() & {"profile", "encoder"}:
                values.pop("weight", None)
            elif values.get("encoder") or values.get("profile") == "deep":
                values["may-download"] = False
            self._resolved[key] = _convert(values | self.flags, "options")
        return self._resolved[key]


PathMatcher = Callable[[str, bool], bool]


def glob_matcher(patterns: Sequence[str], *bases: str) -> PathMatcher:
    """Tests a path, and whether it is a folder, against gitignore-style patterns anchored at any base."""
    if not patterns:
        return _matches_nothing
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(pattern.removeprefix("./") for pattern in patterns)
    except ValueError as error:
        raise CloneLensError(f"bad pattern: {error}") from error
    prefixes = {base.rstrip(os.sep) + os.sep for base in bases}
    return lambda path, is_folder: any(
        spec.match_file(path[len(prefix) :] + "/" * is_folder)
        for prefix in prefixes
        if path.startswith(prefix)
    )


def _matches_nothing(path: str, is_folder: bool) -> bool:
    return False


class _SettingsFile(Struct, frozen=True):
    path: str | None = None
    values: dict[str, Any] = {}
    excludes: PathMatcher = _matches_nothing
    overrides: tuple[tuple[PathMatcher, dict[str, Any]], ...] = ()


def _read_folder(folder: str) -> _SettingsFile | None:
    for name in SETTINGS_FILES:
        path = os.path.join(folder, name)
        if os.path.isfile(path) and (table := _read_table(path)) is not None:
            return _validate(path, table)
    return None


def _read_table(path: str) -> object:
    text = read_text(path)
    is_shared = os.path.basename(path) == "pyproject.toml"
    if is_shared and "tool.clonelens" not in text and "[tool]" not in text:
        return None
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise CloneLensError(f"{shown_path(path)}: {error}") from error
    if not is_shared:
        return document
    tools = document.get("tool")
    return tools.get("clonelens") if isinstance(tools, dict) else None


def _validate(path: str, table: object) -> _SettingsFile:
    where, folder = shown_path(path), os.path.dirname(path)
    values = _with_flag_names(_typed(table, dict[str, Any], where))
    if _typed(values.pop("version", FORMAT_VERSION), int, where) > FORMAT_VERSION:
        raise CloneLensError(f"{where}: written for a newer clonelens; upgrade to read it")
    overrides = []
    for entry in _typed(values.pop("overrides", []), list[dict[str, Any]], f"{where}: overrides"):
        changes = _with_flag_names(entry)
        paths = _typed(changes.pop("paths", None), list[str], f"{where}: an override's paths")
        if fixed := sorted(changes.keys() - PER_PATH):
            allowed = ", ".join(sorted(PER_PATH))
            raise CloneLensError(f"{where}: an override cannot set {fixed[0]}, only {allowed}")
        _convert(changes, where)
        overrides.append((glob_matcher(paths, folder), changes))
    if forbidden := sorted(values.keys() & USER_ONLY):
        raise CloneLensError(f"{where}: a repository cannot set {forbidden[0]}; pass it as an option")
    excludes = glob_matcher(_convert(values, where).exclude, folder)
    return _SettingsFile(path, values, excludes, tuple(overrides))


def _with_flag_names(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name.replace("_", "-"): value for name, value in values.items()}


def _convert(values: Mapping[str, Any], where: str) -> Settings:
    if unknown := sorted(values.keys() - set(Settings.__struct_encode_fields__)):
        from difflib import get_close_matches

        close = get_close_matches(unknown[0], Settings.__struct_encode_fields__, n=1)
        hint = f"; did you mean {close[0]!r}?" if close else ""
        raise CloneLensError(f"{where}: unknown setting {unknown[0]!r}{hint}")
    settings: Settings = _typed(values, Settings, where)
    return settings


def _typed(value: object, kind: Any, where: str) -> Any:  # noqa: ANN401
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise CloneLensError(f"{where}: {str(error).replace('`$.', '`')}") from error

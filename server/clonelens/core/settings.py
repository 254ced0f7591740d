"""Settings: their defaults, the files that hold them, and which ones apply to a path."""

import os
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from clonelens.core.errors import CloneLensError
from clonelens.core.files import is_inside, read_small_file, shown_path
from clonelens.core.path_patterns import PathPatterns, all_but
from clonelens.core.text import decode

SETTINGS_FILES = ("clonelens.toml", "pyproject.toml")
FORMAT_VERSION = 1
MAX_RULES_BYTES = 1 << 20
FUSION_METHODS = tuple(
    f"{normalisation}_{aggregation}"
    for normalisation in ("non-norm", "min-max", "z-score", "rrf")
    for aggregation in ("average", "sum", "max")
)

# tomllib takes time and memory in the square of a dotted key's parts.
_ENDLESS_KEY = r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){100}"""

Profile = Literal["fast", "default", "deep"]
Pooling = Literal["mean", "first", "last"]
Device = Literal["auto", "cpu", "cuda"]
_CHOICES = {"profile": Profile, "pooling": Pooling, "device": Device}
_OPTIONS = "options"
_TYPE_WORDS = {
    "array": "a list",
    "bool": "true or false",
    "float": "a number",
    "int": "a whole number",
    "object": "a table",
    "str": "text",
}
Count = Annotated[int, Meta(ge=0, le=2**31)]
Positive = Annotated[int, Meta(ge=1, le=2**31)]


class Settings(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """Every setting, named as its flag is. `None` leaves the choice to the profile or the encoder."""

    profile: Profile | None = None
    encoder: tuple[str, ...] = ()
    fusion: str = "min-max_sum"
    weight: tuple[Annotated[float, Meta(gt=0, le=1e6)], ...] = ()
    align: bool = True
    pooling: Pooling | None = None
    device: Device = "auto"
    cross_language: bool = False
    include_tests: bool = False
    blocks: bool = True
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
    # Nothing is read but these paths, which are relative to the top of the workspace.
    within: tuple[str, ...] = ()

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


USER_ONLY = frozenset({"model-dir", "may-download", "workers", "within"})
PER_PATH = frozenset({"min-tokens", "min-lines", "include-tests"})


# Gives the content of a settings file by its path, or None where there is no such file.
SettingsReader = Callable[[str], bytes | None]


def read_from_disk(path: str) -> bytes | None:
    if not os.path.lexists(path):
        return None
    try:
        data = read_small_file(path, MAX_RULES_BYTES)
    except OSError as error:
        raise CloneLensError(f"cannot read {shown_path(path)}: {error.strerror}") from error
    if data is None and not _is_shared(path):
        raise CloneLensError(f"cannot read {shown_path(path)}: not a regular file")
    return data


class Configuration:
    """The settings in force for a workspace and for each file in it.

    A file obeys the nearest settings file above it, then that file's `overrides`, then `flags`. What cannot
    vary by path, such as the profile, comes from the settings file that `root` obeys. `ranks` is set by
    the commands that use a transformer in the default profile. `settings_files` may be a reader of them.
    """

    def __init__(
        self,
        root: str,
        flags: Mapping[str, Any] | None = None,
        settings_files: bool | SettingsReader = True,
        ranks: bool = False,
    ) -> None:
        self._read = read_from_disk if settings_files is True else settings_files
        self.flags = _with_flag_names(flags or {})
        self._files: dict[str, _SettingsFile] = {}
        self._resolved: dict[tuple[str, tuple[int, ...]], Settings] = {}
        options = _convert(self.flags, _OPTIONS)
        excluded = [_as_pattern(given, root) for given in options.exclude]
        self._outside = PathPatterns(all_but(options.within), root)
        self._flag_excludes = PathPatterns(excluded, os.path.realpath("."), root)
        nearest = self._own = self._nearest(root)
        self.source = nearest.path
        self.settings = self._resolve(nearest, ())
        _refuse_idle_flags(self.flags, self.settings, ranks)

    def for_file(self, path: str) -> Settings:
        nearest = self._nearest(os.path.dirname(path))
        return self._resolve(
            nearest, tuple(i for i, (paths, _) in enumerate(nearest.overrides) if paths.covers(path, False))
        )

    def exclusions(self, folder: str) -> tuple[PathPatterns, ...]:
        """The `exclude` patterns that hold for a folder's entries."""
        return self._outside, self._flag_excludes, self._nearest(folder).excludes

    def excludes(self, path: str, is_folder: bool) -> bool:
        return any(patterns.covers(path, is_folder) for patterns in self.exclusions(os.path.dirname(path)))

    def origin(self, name: str) -> str | None:
        """Who chose one of `settings`, by its flag's name. None for a default."""
        if name in self.flags:
            return f"--{name}"
        return shown_path(self.source) if self.source and name in self._own.values else None

    def files_read(self) -> list[str]:
        return sorted({file.path for file in self._files.values() if file.path})

    def _nearest(self, folder: str) -> "_SettingsFile":
        if folder not in self._files:
            found = _read_folder(folder, self._read) if self._read else _SettingsFile()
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
            self._resolved[key] = _convert(values | self.flags, _OPTIONS)
        return self._resolved[key]


def _refuse_idle_flags(flags: Mapping[str, Any], settings: Settings, ranks: bool) -> None:
    """A file may hold values for another profile to use. Whoever gives a flag expects its effect now."""
    if settings.encoder and flags.get("profile", "deep") != "deep":
        raise CloneLensError(
            f"--encoder runs the deep profile, which contradicts --profile {flags['profile']}; drop one"
        )
    profile = settings.effective_profile
    ensemble = {"--weight": "weight" in flags, "--fusion": "fusion" in flags}
    ensemble["--no-align"] = flags.get("align") is False
    transformer = {"--pooling": "pooling" in flags, "--code-length": "code-length" in flags}
    transformer["--device cuda"] = flags.get("device") == "cuda"
    unused = ensemble | transformer
    idle = {"fast": unused, "default": ensemble if ranks else unused, "deep": {}}[profile]
    if flag := next((flag for flag, is_given in idle.items() if is_given), None):
        raise CloneLensError(
            f"{flag} has no effect in the {profile} profile; drop it, or use --profile deep or --encoder NAME"
        )


def _as_pattern(given: str, root: str) -> str:
    """A shell gives the system's separators, absolute paths and `..`, none of which a pattern has."""
    if os.path.isabs(given) or given.startswith(os.pardir + os.sep):
        path = os.path.realpath(given)
        for base in (os.path.realpath("."), root):
            if path != base and is_inside(path, base) and os.path.dirname(base) != base:
                return "/" + shown_path(path, base)
    return given.replace(os.sep, "/")


class _SettingsFile(Struct, frozen=True):
    path: str | None = None
    values: dict[str, Any] = {}
    excludes: PathPatterns = PathPatterns()
    overrides: tuple[tuple[PathPatterns, dict[str, Any]], ...] = ()


def _read_folder(folder: str, read: SettingsReader) -> _SettingsFile | None:
    for name in SETTINGS_FILES:
        path = os.path.join(folder, name)
        if (data := read(path)) is not None and (table := _read_table(path, data)) is not None:
            return _validate(path, table)
    return None


def _is_shared(path: str) -> bool:
    return os.path.basename(path) == "pyproject.toml"


def _read_table(path: str, data: bytes) -> object:
    """None where the file is another tool's alone."""
    where, is_shared, text = shown_path(path), _is_shared(path), decode(data)
    if is_shared and "clonelens" not in text:  # Its faults are then none of our business.
        return None
    if re.search(_ENDLESS_KEY, text):
        raise CloneLensError(f"{where}: a key is nested too deeply")
    try:
        document = tomllib.loads(text)
    except ValueError as error:
        raise CloneLensError(f"{where}: not valid TOML: {error}") from error
    except RecursionError as error:
        raise CloneLensError(f"{where}: nested too deeply") from error
    tools = document.get("tool")
    table = tools.get("clonelens") if isinstance(tools, dict) else None
    if not is_shared and (table is not None or "clonelens" in document):
        raise CloneLensError(f"{where}: settings stand at the top here; only pyproject.toml needs a heading")
    return table if is_shared else document


def _validate(path: str, table: object) -> _SettingsFile:
    where = shown_path(path)
    values = _with_flag_names(_typed(table, dict[str, Any], where))
    if _typed(values.pop("version", FORMAT_VERSION), int, f"{where}: version") > FORMAT_VERSION:
        raise CloneLensError(f"{where}: written for a newer clonelens; upgrade to read it")
    overrides = []
    for entry in _typed(values.pop("overrides", []), list[dict[str, Any]], f"{where}: overrides"):
        changes = _with_flag_names(entry)
        paths = _typed(changes.pop("paths", None), list[str], f"{where}: an override's paths")
        if fixed := sorted(changes.keys() - PER_PATH):
            allowed = ", ".join(sorted(PER_PATH))
            raise CloneLensError(f"{where}: an override cannot set {fixed[0]}, only {allowed}")
        _convert(changes, where)
        overrides.append((_patterns_in(path, paths), changes))
    if forbidden := sorted(values.keys() & USER_ONLY):
        raise CloneLensError(f"{where}: a repository cannot set {forbidden[0]}; pass it as an option")
    excludes = _patterns_in(path, _convert(values, where).exclude)
    return _SettingsFile(path, values, excludes, tuple(overrides))


def _patterns_in(path: str, patterns: Sequence[str]) -> PathPatterns:
    try:
        return PathPatterns(patterns, os.path.dirname(path))
    except CloneLensError as error:
        raise CloneLensError(f"{shown_path(path)}: {error}") from error


def _with_flag_names(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name.replace("_", "-"): value for name, value in values.items()}


def _convert(values: Mapping[str, Any], where: str) -> Settings:
    if unknown := sorted(values.keys() - set(Settings.__struct_encode_fields__)):
        from difflib import get_close_matches

        close = get_close_matches(unknown[0], Settings.__struct_encode_fields__, n=1)
        hint = f"; did you mean {close[0]!r}?" if close else ""
        raise CloneLensError(f"{where}: unknown setting {unknown[0][:100]!r}{hint}")
    settings: Settings = _typed(values, Settings, where)
    return settings


def _typed(value: object, kind: Any, where: str) -> Any:  # noqa: ANN401
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        cause, _, key = str(error).partition(" - at `$")
        key = key.strip(".`")
        cause = re.sub(r"`(\w+)(?: \| null)?`", lambda found: _TYPE_WORDS.get(found[1], found[1]), cause)
        if key in _CHOICES:
            cause = f"expected one of {', '.join(get_args(_CHOICES[key]))}"
        subject = f"--{key}" if key and where == _OPTIONS else f"{where}: {key}".removesuffix(": ")
        raise CloneLensError(f"{subject}: {cause[0].lower()}{cause[1:]}") from error

"""Whether a folder called vendor, dist or generated is what it sounds like, or a package of the project."""

import os
import re
from collections.abc import Callable, Iterable
from itertools import islice

from msgspec import Struct

from clonelens.core.files import peek
from clonelens.workspace.conventions import ASSET_FOLDERS, UNSEEN_FOLDERS, VENDORED, suggested_reason
from clonelens.workspace.peeking import listing

# A survey stays this small, since the editor asks on every edit.
_MOST_FOLDERS = 8
_MOST_SAMPLES = 6
_SAMPLE_BYTES = 2048

_PLAIN_WORDS = frozenset({"vendor", "dist", "generated", "Pods", "Carthage"})
_NEVER_A_PACKAGE = frozenset({"_vendor", "vendored", "_vendored", "__generated__", "generated-sources"})

_MANIFEST = re.compile(
    r"(package|composer|bower|deno)\.json|(pyproject|Cargo)\.toml|setup\.(py|cfg)|go\.mod|pom\.xml"
    r"|build\.gradle(\.kts)?|Package\.swift|(Gem|Pod|Cart)file|.*\.(gemspec|podspec|csproj|sln)"
)
# What package managers write beside the code that they copy, and what comes along with it.
_BROUGHT_IN = re.compile(
    r"modules\.txt|vendor\.(txt|json)|autoload\.php|\.cargo-checksum\.json|Manifest\.lock|.*\.(dist|egg)-info"
    r"|(?i:(.*[-._])?(licen[sc]e|copying)([-_][\w-]+)?(\.(txt|md|rst|mit|bsd|apache))?)|.*[.-]min\.(js|css)"
)
_BUILD_PRODUCT = re.compile(
    r".*(\.(js|css)\.map|[.-]min\.(js|css)|\.whl|\.tar\.gz)"
    r"|.*([.-][0-9a-f]{8,}|-(?=[\w-]*[A-Z].*[A-Z\d])[\w-]{8})\.(js|css)"  # Named by a hash of its content.
)
_WORKSPACE_FOLDERS = frozenset({"packages", "apps", "libs", "crates", "services", "modules"})
_LIBRARY_FOLDERS = frozenset({"js", "javascript", "javascripts", "lib", "libs"})

_MACHINE_MADE = re.compile(
    rb"(?i:auto-?generated|generated (by|with|from|using|code|file)|do not (edit|modify)|@generated)"
    rb"|__esModule|webpack|(eslint-disable|tslint:disable) *\*/|@ts-nocheck"
)
_RELEASED = re.compile(rb"(?m)^__version__ *=|@license|^/\*!|\b[Vv]endor(ed|ing)\b")
_COPYRIGHT = re.compile(
    rb"(?i)(?:copyright|\(c\))(?=[ :]*(?:\(c\)|\xc2\xa9|\d{4}))(?:\(c\)|[^a-z\n])*+(\w+(?: \w+)?)"
)
_DECLARATION = (
    r"(?im)^\s*(?:<\?php\s+)?(?:(?:package|namespace|module)\s+(?:\w+[.\\:]+)*{0}\b|class\s+(?:\w+::)*{0}::)"
)


class _Survey(Struct, frozen=True):
    """The names in a folder and in its first subfolders, and the heads of some of their source files."""

    names: list[str]
    inner_names: list[str]
    heads: list[bytes]

    def mostly(self, holds: Callable[[bytes], object]) -> bool:
        return bool(self.heads) and 2 * sum(bool(holds(head)) for head in self.heads) >= len(self.heads)


def doubtful_folder_reason(folder: str, top: str, is_source: Callable[[str], object]) -> str | None:
    """Why the folder is left out, if it is. What it holds counts first, and then where it stands."""
    parent, name = os.path.split(folder)
    reason = suggested_reason(name)
    if not reason or name in _NEVER_A_PACKAGE:
        return reason
    survey = _survey(folder, is_source)
    in_workspace = os.path.basename(parent) in _WORKSPACE_FOLDERS
    if name in _PLAIN_WORDS and _any(_MANIFEST, survey.names) and (in_workspace or "src" in survey.names):
        return None
    names = survey.names + survey.inner_names
    if reason == VENDORED:
        if _any(_BROUGHT_IN, names) or (_any(_MANIFEST, survey.inner_names) and not in_workspace):
            return reason
    elif survey.mostly(_MACHINE_MADE.search):
        return reason
    if survey.mostly(re.compile(_DECLARATION.format(re.escape(name)).encode()).search):
        return None
    if reason == VENDORED and _is_by_others(survey, folder, is_source):
        return reason
    beside = listing(parent)[1]
    if "__init__.py" in survey.names or "mod.rs" in survey.names or f"{name}.rs" in beside:
        return None
    is_site = name == "dist" and "index.html" in survey.names
    if name not in _PLAIN_WORDS or is_site or _any(_BUILD_PRODUCT, names):
        return reason
    above = parent[len(top) :].split(os.sep)
    is_among_assets = above[-1] in _LIBRARY_FOLDERS or not ASSET_FOLDERS.isdisjoint(above)
    return reason if parent == top or is_among_assets or _any(_MANIFEST, beside) else None


def _is_by_others(survey: _Survey, folder: str, is_source: Callable[[str], object]) -> bool:
    """Whether the files look like releases of their own, or name authors that those around them do not."""
    ours = b""
    if any(map(_COPYRIGHT.search, survey.heads)):
        ours = b"".join(_survey(os.path.dirname(folder), is_source).heads).lower()
    return survey.mostly(
        lambda head: (
            found[1].lower() not in ours if (found := _COPYRIGHT.search(head)) else _RELEASED.search(head)
        )
    )


def _survey(folder: str, is_source: Callable[[str], object]) -> _Survey:
    folders, levels = [folder], []
    heads: list[bytes] = []
    for current in folders:
        inner, files = listing(current)
        levels.append(inner + files)
        wanted = (name for name in inner if name not in UNSEEN_FOLDERS and not suggested_reason(name))
        folders += [os.path.join(current, name) for name in islice(wanted, _MOST_FOLDERS - len(folders))]
        read = (peek(path, _SAMPLE_BYTES) for name in files if is_source(path := os.path.join(current, name)))
        share = _MOST_SAMPLES // 2 if current == folder else 1
        heads += islice(filter(bytes.strip, read), min(share, _MOST_SAMPLES - len(heads)))
    return _Survey(levels[0], [name for names in levels[1:] for name in names], heads)


def _any(pattern: re.Pattern[str], names: Iterable[str]) -> bool:
    return any(map(pattern.fullmatch, names))

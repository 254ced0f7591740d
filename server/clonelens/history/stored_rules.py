"""Which files of a commit or of the index a scan would pass over, if they were on disk.

Whether a file is vendored, compiled or excluded depends on the files around it, and those may be gone as
well. So the evidence is laid out in a temporary folder, and judged there by the usual rules.
"""

import os
import tempfile
from collections.abc import Collection, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from clonelens.core.errors import CloneLensError
from clonelens.core.files import folders_above, is_inside
from clonelens.core.results import Omission
from clonelens.core.settings import Configuration
from clonelens.history import git
from clonelens.syntax.file_kinds import is_source
from clonelens.workspace.conventions import RULE_FILES, UNSEEN_FOLDERS, suggested_reason
from clonelens.workspace.discovery import Discovery
from clonelens.workspace.sieve import EXCLUDED

_MOST_WITNESSES = 500


def passed_over_in(
    files: git.Files,
    asked: Collection[str],
    roots: Collection[str],
    flags: Mapping[str, Any],
    lacking: Collection[str],
) -> dict[str, Omission]:
    """For each of the `asked` files that is not read, the omission that covers it.

    The outermost root is the checkout. `lacking` are the object ids that git cannot give.
    """
    checkout = min(roots, key=len)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        top = os.path.join(os.path.realpath(scratch), "top")
        Path(scratch, "clonelens.toml").touch()  # No settings file further up counts.
        witnesses = {path: needs for path, needs in _witnesses(files, asked).items() if is_plain(path)}
        filled = [path for path, needs in witnesses.items() if needs and files[path] not in lacking]
        for path in witnesses.keys() - filled:
            put_file(top + path[len(checkout) :], b"")
        for path, content in zip(filled, git.blobs(checkout, [files[path] for path in filled]), strict=True):
            put_file(top + path[len(checkout) :], content)
        places = [top + root[len(checkout) :] for root in roots]
        try:
            found = _omissions(places, Configuration(top, flags))
        except CloneLensError:  # A change may mend the settings that its base had broken.
            found = _omissions(places, Configuration(top, flags, settings_files=False))
    omissions = {(path := checkout + one.path[len(top) :]): replace(one, path=path) for one in found}
    options = Configuration(checkout, flags, settings_files=False)
    omissions |= {path: Omission(path, EXCLUDED) for path in asked if options.excludes(path, False)}
    return {path: one for path in asked if (one := covering(path, omissions, roots))}


def covering(path: str, omissions: Mapping[str, Omission], roots: Collection[str]) -> Omission | None:
    """That of the file, or of a folder between it and its root."""
    for place in (path, *folders_above(path)):
        if place in omissions or place in roots:
            return omissions.get(place)
    return None


def _omissions(roots: list[str], configuration: Configuration) -> list[Omission]:
    found = Discovery(roots, configuration, is_source).look(min(roots, key=len))
    return [one for one in found if isinstance(one, Omission)]


def _witnesses(files: git.Files, asked: Collection[str]) -> dict[str, bool]:
    """The files that can bear on the verdict, each with whether its content does or only its name."""
    folders = {folder for own in set(map(os.path.dirname, asked)) for folder in (own, *folders_above(own))}
    names = set(map(os.path.basename, asked))
    stems = {name.partition(".")[0] for name in names}
    witnesses = dict.fromkeys(asked, True)
    for path in files.keys() - witnesses.keys():
        folder, name = os.path.split(path)
        # A compiled file is named like its source, and only scripts are compiled to their own language.
        is_source = name.partition(".")[0] in stems and (name not in names or name.endswith("js"))
        if is_source or folder in folders:
            is_rule = any(fnmatchcase(name, pattern) for pattern in RULE_FILES)
            witnesses[path] = is_source or is_rule
    for doubtful in (folder for folder in folders if suggested_reason(os.path.basename(folder))):
        for place in (doubtful, os.path.dirname(doubtful)):
            near = sorted(
                (path for path in files if is_inside(path, place)), key=lambda one: one.count(os.sep)
            )
            witnesses |= dict.fromkeys(near[:_MOST_WITNESSES], True)
    return witnesses


def is_plain(path: str) -> bool:
    """A commit can hold names that git itself would refuse to check out."""
    parts = os.path.splitdrive(path)[1].lower().split(os.sep)[1:]
    return all(part.strip(". ") and part not in UNSEEN_FOLDERS for part in parts)


def put_file(path: str, content: bytes) -> None:
    with suppress(OSError):  # A name that this system cannot hold is no evidence.
        os.makedirs(os.path.dirname(path), exist_ok=True)
        Path(path).write_bytes(b"" if path.endswith(".gitignore") else content)

"""Git's ignore rules, inside a checkout or not."""

import os
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from contextlib import suppress
from typing import TYPE_CHECKING

from clonelens.core.files import is_inside, read_small_file
from clonelens.core.settings import MAX_RULES_BYTES
from clonelens.core.text import decode

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_Layers = tuple[tuple[str, "GitIgnoreSpec"], ...]


class IgnoreRules:
    """The rules that hold below one root.

    Naming a root overrides the rules that would hide it, so a folder in a virtual environment can be scanned.
    """

    def __init__(self, root: str) -> None:
        self._root = root
        self._layers: dict[str, _Layers] = {}
        checkout = checkout_of(root)
        self._top = checkout or (os.getcwd() if is_inside(root, os.getcwd()) else root)
        if self._hides_root():
            self._top = root
            self._layers.clear()

    def ignores(self, path: str, is_folder: bool) -> bool:
        for prefix, spec in self._layers_of(os.path.dirname(path)):
            verdict = spec.check_file(path[len(prefix) :] + "/" * is_folder).include
            if verdict is not None:
                return verdict
        return False

    def _hides_root(self) -> bool:
        folder = self._root
        while folder != self._top:
            if self.ignores(folder, is_folder=True):
                return True
            folder = os.path.dirname(folder)
        return False

    def _layers_of(self, folder: str) -> _Layers:
        """Innermost first, which is their order of precedence."""
        if folder not in self._layers:
            files = [os.path.join(folder, ".gitignore")]
            is_checkout = os.path.exists(os.path.join(folder, ".git"))
            if is_checkout:
                files += _checkout_exclude_files(folder)
            outer = () if is_checkout or folder == self._top else self._layers_of(os.path.dirname(folder))
            prefix = folder.rstrip(os.sep) + os.sep
            self._layers[folder] = (
                *((prefix, _read(file)) for file in files if os.path.isfile(file)),
                *outer,
            )
        return self._layers[folder]


def checkout_of(folder: str) -> str | None:
    """The top of the git checkout that holds a folder."""
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def _checkout_exclude_files(checkout: str) -> list[str]:
    from clonelens.workspace.git import git_answer

    local = os.path.join(".git", "info", "exclude")
    if os.path.isfile(os.path.join(checkout, ".git")):
        local = git_answer(checkout, "rev-parse", "--git-path", "info/exclude") or local
    home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser(os.path.join("~", ".config"))
    configured = git_answer(checkout, "config", "--path", "--get", "core.excludesFile")
    return [
        os.path.join(checkout, file) for file in (local, configured or os.path.join(home, "git", "ignore"))
    ]


def _read(file: str) -> "GitIgnoreSpec":
    """Like git, passes over files that it cannot read and lines that it cannot parse."""
    from clonelens.core.globs import compile_globs

    data = b""
    with suppress(OSError):
        data = read_small_file(file, MAX_RULES_BYTES) or b""
    # Names are matched byte for byte, as git does. Only a file that PowerShell wrote needs decoding.
    is_wide = data.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    text = decode(data) if is_wide else data.decode("utf-8-sig", "surrogateescape")
    return compile_globs(re.split(r"\r\n?|\n", text), lenient=True)

"""Open documents, and the way from the client's URIs to the engine's paths and back."""

import os
import re
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from pygls.uris import to_fs_path
from xxhash import xxh3_64_hexdigest

from clonelens.core.files import cache_folder, is_inside, shown_path, write_atomically
from clonelens.live.messages import Document
from clonelens.syntax.file_kinds import language_of
from clonelens.syntax.languages import LANGUAGES

_VIEWS_KEPT_SECONDS = 7 * 24 * 3600
_LINE_END = re.compile(r"\r\n|\r|\n")
# Where VS Code, Neovim or Helix has its own name for a language.
_LANGUAGE_IDS = {
    "javascriptreact": "javascript",
    "jsx": "javascript",
    "typescriptreact": "tsx",
    "cs": "csharp",
    "c-sharp": "csharp",
    "shellscript": "shell",
    "sh": "shell",
    "bash": "shell",
    "zsh": "shell",
    "bat": "batch",
    "ps1": "powershell",
    "objc": "objective-c",
    "cuda-cpp": "cpp",
    "jade": "pug",
    "eruby": "erb",
    "django-html": "jinja",
    "htmldjango": "jinja",
    "aspnetcorerazor": "razor",
}


def open_document(uri: str, language_id: str, version: int, text: str) -> Document | None:
    """Named by its URI. None for another language, a `git:` view, or a file that we wrote."""
    path = path_of(uri)
    if path is None or is_inside(path, str(views_folder())):
        return None
    language = language_of(path, text.encode(errors="replace"), language_for(language_id))
    return Document(uri, path, language, version, text, text) if language and language in LANGUAGES else None


def language_for(language_id: str) -> str:
    """Our name for an editor's language, which may be none that we read."""
    name: str = getattr(language_id, "value", language_id)
    return _LANGUAGE_IDS.get(name, name)


def split_lines(text: str) -> list[str]:
    """As the protocol counts them: a form feed or U+2028 ends none."""
    return _LINE_END.split(text)


def line_end_of(text: str) -> str:
    found = _LINE_END.search(text)
    return found[0] if found else "\n"


def path_of(uri: str) -> str | None:
    """The engine's name for a file or an untitled buffer, which is the same for every URI that means it."""
    scheme = urlsplit(uri).scheme
    if scheme == "untitled":
        return uri
    path = to_fs_path(uri) if scheme == "file" else None
    return os.path.realpath(path) if path and "\0" not in path else None


def views_folder() -> Path:
    """Holds what a client can only be shown as a file: diffs, reports and code from reference indexes."""
    return cache_folder().resolve() / "views"


class Folders:
    """The workspace folders. Replies spell a file's URI the way the client spells its folder's."""

    def __init__(self, uris: Sequence[str]) -> None:
        named = {path: uri for uri in reversed(uris) if (path := path_of(uri)) and os.path.isabs(path)}
        self._uris = dict(sorted(named.items(), key=lambda item: len(item[0])))
        self.paths = tuple(self._uris)

    def uri_of(self, path: str) -> str:
        if path in self._uris:
            return self._uris[path]
        if root := self._root_of(path):
            return f"{self._uris[root].rstrip('/')}/{quote(os.fsencode(shown_path(path, root)))}"
        return Path(path).as_uri() if os.path.isabs(path) else path

    def shown(self, path: str) -> str:
        """Relative to its folder, which is named where there are several."""
        if root := self._root_of(path):
            return shown_path(path, os.path.dirname(root) if len(self.paths) > 1 else root)
        return path.replace(os.sep, "/") if os.path.isabs(path) else unquote(path.partition(":")[2])

    def _root_of(self, path: str) -> str | None:
        return next((root for root in self.paths if is_inside(path, root)), None)


def write_view(name: str, text: str) -> str:
    """Puts a text where the client can open it, and returns its URI. Equal texts share one file."""
    content = text.encode(errors="replace")
    path = views_folder() / xxh3_64_hexdigest(content) / re.sub(r"[^\w.@+-]+", "_", name)[-100:]
    if not path.is_file():
        _remove_old_views()
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_atomically(path, content)
    os.utime(path.parent)
    return path.as_uri()


def _remove_old_views() -> None:
    with suppress(OSError):
        for folder in views_folder().iterdir():
            if folder.stat().st_mtime < time.time() - _VIEWS_KEPT_SECONDS:
                shutil.rmtree(folder)

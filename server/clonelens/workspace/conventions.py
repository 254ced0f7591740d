"""What the names of files and folders say about them."""

import os
import re
from collections.abc import Container

UNSEEN_FOLDERS = frozenset({".git", ".hg", ".svn", ".jj", "__pycache__"})

_VENDORED = re.compile(
    r"node_modules|bower_components|(site|dist)-packages|_?vendor(ed)?|(?i:(third|3rd)[-_]?party)"
    r"|Pods|Carthage|\.yarn|\.eggs"
)
_BUILT = re.compile(r"dist|\.next|\.nuxt|\.svelte-kit|\.build|\.tox|\.nox|_*generated_*|generated-sources")
_GENERATED_FILE = re.compile(
    r".*(_pb2(_grpc)?\.py|\.pb(\.gw)?\.\w+|\.(designer|g|g\.i)\.cs|[._]generated\.\w+)|zz_generated.*", re.I
)
_MINIFIED_FILE = re.compile(r".*[.-]min\.[cm]?js", re.I)
_TEST_PATH = re.compile(
    r"(^|/)((?i:(unit|integration|e2e)?[-_]?tests?|testdata|testsuite|__tests__|__mocks__|e2e)"
    r"|[^/]*[a-z.]Tests?|[^/]+[-_]tests?)/"
    r"|(^|/)(spec/.*\.(?i:rb|[jt]s)|(?i:test_[^/]*|(conftest|tests?)\.\w+))$"
    r"|((?i:[._-](tests?|spec|unittest))|[a-z0-9](Tests?|TestCase|IT))\.\w+$"
)


def folder_reason(path: str, names: Container[str]) -> str | None:
    """Why a folder with these entries holds no code of the project's own, if so."""
    if "pyvenv.cfg" in names or "conda-meta" in names:
        return "vendored"
    if "CACHEDIR.TAG" in names:
        return "generated"
    if ".git" in names and os.path.isfile(os.path.join(path, ".git")):
        return "submodule or worktree"
    return None


def folder_name_reason(name: str) -> str | None:
    return "vendored" if _VENDORED.fullmatch(name) else "generated" if _BUILT.fullmatch(name) else None


def file_name_reason(name: str) -> str | None:
    return (
        "minified"
        if _MINIFIED_FILE.fullmatch(name)
        else "generated"
        if _GENERATED_FILE.fullmatch(name)
        else None
    )


def is_test_path(relative: str) -> bool:
    """For a path with forward slashes, relative to the top of the workspace."""
    return _TEST_PATH.search(relative) is not None

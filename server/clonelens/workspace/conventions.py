"""What the names of files and folders say about them."""

import os
import re
from collections.abc import Callable, Container

from clonelens.core.settings import SETTINGS_FILES

VENDORED = "vendored"
GENERATED = "generated"
UNSEEN_FOLDERS = frozenset({".git", ".hg", ".svn", ".jj", "__pycache__"})
ASSET_FOLDERS = frozenset({"static", "assets", "public", "wwwroot", "webapp"})
TSCONFIG_FILES = "tsconfig*.json"
COMPOSER_FILE = "composer.json"
# The names, as shell patterns, of the files that are read once for a whole workspace.
RULE_FILES = (*SETTINGS_FILES, ".gitignore", ".gitattributes", TSCONFIG_FILES, COMPOSER_FILE)

_INSTALLED = ("node_modules", "bower_components", "site-packages", "dist-packages", ".yarn", ".eggs")
_BUILT = (".next", ".nuxt", ".svelte-kit", ".build", ".tox", ".nox")
_TOOL_FOLDERS = dict.fromkeys(_INSTALLED, VENDORED) | dict.fromkeys(_BUILT, GENERATED)
_DOUBTFUL_FOLDER = re.compile(
    rf"(?P<{VENDORED}>_?vendor(ed)?|(?i:(third|3rd)[-_]?party)|Pods|Carthage)"
    rf"|(?P<{GENERATED}>dist|_*generated_*|generated-sources)"
)
_GENERATED_FILE = re.compile(
    r"(_pb2(_grpc)?\.py|\.pb(\.gw)?\.\w+|\.(designer|g|g\.i)\.cs|\.generated\.\w+"
    r"|\.(g|gr|freezed|mocks|pb\w+)\.dart|\.designer\.vb)$"
)
# Scripts that build tools copy into a project.
_TOOL_SCRIPT = re.compile(
    r"gradlew(\.bat)?|mvnw(\.cmd)?|ltmain\.sh|install-sh|depcomp|ylwrap|test-driver|mkinstalldirs|ar-lib"
)
_MINIFIED_FILE = re.compile(r"[.-]min\.([cm]?js|css)$")

# Every test's path holds one of these, and most other paths none.
_TEST_WORDS = re.compile(r"test|spec|e2e|mocks|\.stories\.|\.cy\.|it\.|\.bats|\.t$|\.t\.sol")
_TEST_FOLDER = re.compile(
    r"(^|/)((?i:(unit|integration|e2e)?[-_]?tests?|testdata|testsuite|__tests__|__mocks__|e2e"
    r"|tests?[-_]?(unit|integration|e2e|functional)|spec/fixtures)|[^/]*\.Tests?)/"
)
# A package of the product, such as lab_tests, may be named so too.
_DOUBTFUL_TEST_FOLDER = re.compile(r"[^/][-_]tests?(?=/)")
# The rest is matched against a path without its extension.
_PLAIN = r"(?i:(^|/)(test_[^/]*|tests?)|[._-](tests?|unittest))$"
_CAMEL_CASE = r"[a-z]Tests?/|[a-z0-9](Tests?|TestCase)$"
_IN_SPEC_FOLDER = r"(^|/)spec/"
# Storybook's stories and the handlers of a mock server are fixtures.
_BESIDE_JAVASCRIPT = r"(?i:\.((\w+-)?spec|cy|stories))$|(^|/)mocks/"
_TESTS_BY_EXTENSIONS = {
    "go": r"_test$",
    "py pyw": rf"{_PLAIN}|(^|/)conftest$|(^|/)specs?/.*_spec$",
    "rb rake": rf"{_PLAIN}|{_IN_SPEC_FOLDER}|_spec$",
    "js jsx mjs cjs ts tsx mts cts vue svelte": rf"{_PLAIN}|{_IN_SPEC_FOLDER}|{_BESIDE_JAVASCRIPT}",
    "java kt kts scala groovy": rf"{_PLAIN}|{_CAMEL_CASE}|[a-z0-9]IT$",
    "lua": rf"{_PLAIN}|{_IN_SPEC_FOLDER}|_spec$",
    "hs": rf"{_PLAIN}|[a-z0-9]Spec$",
    "bats t": r"",
    "sol": rf"{_PLAIN}|\.t$",
    "rs sh bash sql html": _PLAIN,
}
_TESTS_BY_EXTENSION = {
    extension: pattern
    for extensions, pattern in _TESTS_BY_EXTENSIONS.items()
    for extension in extensions.split()
}
_TESTS_ELSEWHERE = rf"{_PLAIN}|{_CAMEL_CASE}"


def tool_folder_reason(path: str, names: Container[str]) -> str | None:
    """Why a folder with these entries belongs to a tool or to another repository, if it does."""
    if reason := _TOOL_FOLDERS.get(os.path.basename(path)):
        return reason
    if "pyvenv.cfg" in names or "conda-meta" in names:
        return VENDORED
    if "CACHEDIR.TAG" in names:
        return GENERATED
    if ".git" in names and os.path.isfile(os.path.join(path, ".git")):
        return "submodule or worktree"
    return None


def suggested_reason(folder_name: str) -> str | None:
    """What a name such as vendor or dist suggests. A package of the project's own may bear it too."""
    named = _DOUBTFUL_FOLDER.fullmatch(folder_name)
    return named.lastgroup if named else None


def file_name_reason(name: str) -> str | None:
    name = name.lower()
    if _MINIFIED_FILE.search(name):
        return "minified"
    if _TOOL_SCRIPT.fullmatch(name):
        return VENDORED
    return GENERATED if _GENERATED_FILE.search(name) or name.startswith("zz_generated") else None


def is_test_path(relative: str, holds_tests: Callable[[str], bool] = lambda _: True) -> bool:
    """By the customs of its language, for a path with forward slashes from the top of the workspace.

    `holds_tests` is asked about a folder whose name leaves a doubt.
    """
    if not _TEST_WORDS.search(relative.lower()):
        return False
    stem, extension = os.path.splitext(relative)
    own_custom = _TESTS_BY_EXTENSION.get(extension[1:].lower(), _TESTS_ELSEWHERE)
    if _TEST_FOLDER.search(relative) or re.search(own_custom, stem):
        return True
    return any(holds_tests(relative[: found.end()]) for found in _DOUBTFUL_TEST_FOLDER.finditer(relative))


def may_hold_tests(folder: str) -> bool:
    """Whether anything below it is named as a test. Where there is nothing to look at, it may."""
    is_empty = True
    for inner, _, names in os.walk(folder):
        below = inner[len(folder) :].replace(os.sep, "/")
        if any(is_test_path(f"{below}/{name}") for name in names if not name.endswith(".pyc")):
            return True
        is_empty = is_empty and all(name.endswith(".pyc") for name in names)
    return is_empty

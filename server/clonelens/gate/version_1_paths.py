"""The names by which the first release passed over files. Its baselines hold no record of those."""

import os
import re

_EXTENSION = re.compile(
    r"\.(c|cc|cpp|cxx|c\+\+|h|hh|hpp|hxx|h\+\+|inl|ipp|tpp|cs|go|java|[cm]?[jt]s|[jt]sx|kts?|php|phtml"
    r"|pyw?|rb|rake|rs|swift)",
    re.I,
)
_FOLDER = re.compile(
    r"\.git|\.hg|\.svn|\.jj|__pycache__"
    r"|node_modules|bower_components|(site|dist)-packages|_?vendor(ed)?|(?i:(third|3rd)[-_]?party)"
    r"|Pods|Carthage|\.yarn|\.eggs"
    r"|dist|\.next|\.nuxt|\.svelte-kit|\.build|\.tox|\.nox|_*generated_*|generated-sources"
)
_FILE = re.compile(
    r".*(_pb2(_grpc)?\.py|\.pb(\.gw)?\.\w+|\.(designer|g|g\.i)\.cs|[._]generated\.\w+)|zz_generated.*"
    r"|.*[.-]min\.[cm]?js",
    re.I,
)
_TEST_PATH = re.compile(
    r"(^|/)((?i:(unit|integration|e2e)?[-_]?tests?|testdata|testsuite|__tests__|__mocks__|e2e)"
    r"|[^/]*[a-z.]Tests?|[^/]+[-_]tests?)/"
    r"|(^|/)(spec/.*\.(?i:rb|[jt]s)|(?i:test_[^/]*|(conftest|tests?)\.\w+))$"
    r"|((?i:[._-](tests?|spec|unittest))|[a-z0-9](Tests?|TestCase|IT))\.\w+$"
)


def hidden_from_first_release(relative_path: str) -> bool:
    """Whether it left the file out, or took it for a test. The path has forward slashes."""
    *folders, name = relative_path.split("/")
    return bool(
        any(map(_FOLDER.fullmatch, folders)) or _FILE.fullmatch(name) or _TEST_PATH.search(relative_path)
    )


def is_first_release_file(path: str) -> bool:
    """Whether it read files with this extension."""
    return bool(_EXTENSION.fullmatch(os.path.splitext(path)[1]))

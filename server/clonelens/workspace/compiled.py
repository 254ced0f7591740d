"""Finds the source that a file was compiled from, such as cart.ts for cart.js."""

import os
import re
from collections.abc import Collection, Container, Iterator
from functools import cached_property

from msgspec import Struct

from clonelens.core.files import is_inside, peek
from clonelens.workspace.inheriting import Inherited
from clonelens.workspace.peeking import exists
from clonelens.workspace.source_maps import links_to_map, mapped_sources
from clonelens.workspace.tsconfig import Build, builds_near

COMPILED = "compiled"

_C_SOURCES = (".pyx", ".y", ".l", ".re", ".rl", ".vala", ".gperf")
# By the ending of an output. An ending is its own source where a file is only translated or copied.
_SOURCES = {
    ".d.ts": (".ts", ".tsx"),
    ".bs.js": (".res", ".re", ".ml"),
    ".res.js": (".res",),
    ".js": (".ts", ".tsx", ".jsx", ".coffee", ".ls", ".res", ".js", ".mjs"),
    ".mjs": (".mts", ".ts", ".tsx", ".js"),
    ".cjs": (".cts", ".ts", ".tsx", ".js", ".mjs"),
    ".jsx": (".tsx",),
    ".css": (".scss", ".sass", ".less", ".styl"),
    ".html": (".pug", ".jade", ".haml", ".slim"),
    ".c": _C_SOURCES,
    ".cpp": (*_C_SOURCES, ".yy", ".ll"),
    ".cc": (*_C_SOURCES, ".yy", ".ll"),
    "_templ.go": (".templ",),
    ".go": (".y", ".rl"),
}
_ENDINGS = tuple(_SOURCES)
_SCRIPTS = (".js", ".mjs", ".cjs", ".jsx", ".d.ts")
_MAPPED = (".js", ".mjs", ".cjs", ".css")
_OUTPUT_FOLDERS = ("lib", "build", "out", "dist", "es", "esm", "cjs")

_HEAD_BYTES = 4096
_SOURCE_BYTES = 1 << 16
_SHARED_WORDS = 0.7
_COMPILER_MARK = re.compile(
    rb"""\n(?: Object\.defineProperty\(exports,\ ["']__esModule | exports\.__esModule\ =
             | var\ __\w+\ =\ \(this\ && | function\ _(?:interopRequire|classCallCheck)
             | \#line\ \d+\ " | (?://|/\*)\ *(?:Code\ g|G)enerated\ by )""",
    re.X,
)
_COMMENT = re.compile(rb"/\*.*?(?:\*/|\Z)|//[^\n]*", re.S)
_WORD = re.compile(rb"[A-Za-z_]\w{2,}")


class _Mirror(Struct, frozen=True):
    """A folder whose files are compiled to the same places in another.

    `compiles` has the extensions for which a tsconfig.json says so. For others it is a guess.
    """

    source: str
    output: str
    compiles: tuple[str, ...] = ()


class CompiledFiles:
    """Below one root. A source outside it does not count, so naming a folder of output has it read."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._found: dict[str, str] = {}

    def holds(self, path: str, names: Container[str]) -> bool:
        """Whether a file is compiled. `names` are those beside it."""
        if not path.endswith(_ENDINGS):
            return False
        if source := next(self._sources(path, names), None):
            self._found[path] = source
        return bool(source) or (path.endswith(_SCRIPTS) and self._is_declared_output(path))

    def outputs_of(self, path: str) -> set[str]:
        """The files that may be judged otherwise once a source, a map or a folder of them has changed."""
        below = os.path.join(path, "")
        places = {
            output for output, source in self._found.items() if source == path or source.startswith(below)
        }
        stem, extension = os.path.splitext(path)
        if extension == ".map":
            places.add(stem)
        if endings := [ending for ending, sources in _SOURCES.items() if extension in sources]:
            mirrors = [one for one in self._mirrors(path, _OUTPUT_FOLDERS) if is_inside(path, one.source)]
            stems = {stem, *(one.output + stem[len(one.source) :] for one in mirrors)}
            places.update(one + ending for one in stems for ending in endings)
        return {place for place in places if place != path and exists(place)}

    @cached_property
    def _builds(self) -> Inherited[tuple[Build, ...]]:
        return Inherited(self._root, _with_builds_near(self._root, ()), _with_builds_near)

    def _sources(self, path: str, names: Container[str]) -> Iterator[str]:
        ending = next(ending for ending in _ENDINGS if path.endswith(ending))
        stem = path.removesuffix(ending)
        name = os.path.basename(stem)
        for extension in _SOURCES[ending]:
            if extension != ending and name + extension in names and _is_made_from(path, stem + extension):
                yield stem + extension
        if path.endswith(_MAPPED):
            mapped = mapped_sources(path, names, self._root)
            yield from (source for source in mapped if source != path and os.path.isfile(source))
        if path.endswith(_SCRIPTS):
            outputs = set(path.split(os.sep)).intersection(_OUTPUT_FOLDERS)
            for mirror in (one for one in self._mirrors(path, outputs) if is_inside(path, one.output)):
                for extension in _SOURCES[ending]:
                    source = mirror.source + stem[len(mirror.output) :] + extension
                    is_stated = extension in mirror.compiles
                    if source != path and exists(source) and (is_stated or _is_made_from(path, source)):
                        yield source

    def _is_declared_output(self, path: str) -> bool:
        """The one file of a build, or what the compiler left behind of a source that is gone."""
        return any(
            path == build.output
            or (
                is_inside(path, build.output)
                and not any(is_inside(source, build.output) for source in build.sources)
                and _has_compiler_mark(path)
            )
            for build in self._builds[os.path.dirname(path)]
        )

    def _mirrors(self, path: str, customary: Collection[str]) -> Iterator[_Mirror]:
        """Those that may hold the path on either side. `customary` names output folders beside src."""
        folder = os.path.dirname(path)
        for build in self._builds[folder]:
            yield from (_Mirror(source, build.output, build.compiles) for source in build.sources)
        while customary and is_inside(folder, self._root):
            source = os.path.join(folder, "src")
            if exists(source):
                for output in (os.path.join(folder, name) for name in customary):
                    yield from (_Mirror(source, output), _Mirror(source, os.path.join(output, "src")))
            if folder == (folder := os.path.dirname(folder)):
                break


def _with_builds_near(folder: str, outer: tuple[Build, ...]) -> tuple[Build, ...]:
    return tuple(dict.fromkeys([*outer, *builds_near(folder)]))


def _is_made_from(output: str, source: str) -> bool:
    """A name proves nothing: the file must bear a compiler's mark, or consist of its source's words.

    A file in its source's own language needs the mark, or a pasted copy would pass for compiled.
    """
    if _has_compiler_mark(output):
        return True
    if source.endswith((".js", ".mjs")):
        return False
    words = set(_WORD.findall(_COMMENT.sub(b"", peek(output, _HEAD_BYTES))))
    text = peek(source, _SOURCE_BYTES)
    return sum(word in text for word in words) > _SHARED_WORDS * len(words)


def _has_compiler_mark(path: str) -> bool:
    return bool(_COMPILER_MARK.search(b"\n" + peek(path, _HEAD_BYTES))) or links_to_map(path)

"""Where the TypeScript compiler is told to write."""

import os
from fnmatch import fnmatchcase
from itertools import takewhile

import msgspec
from msgspec import Struct

from clonelens.core.files import peek
from clonelens.core.settings import MAX_RULES_BYTES
from clonelens.core.text import decode
from clonelens.workspace.conventions import TSCONFIG_FILES
from clonelens.workspace.peeking import Names, listing

_TYPESCRIPT = (".ts", ".tsx", ".mts", ".cts")
_JAVASCRIPT = (".js", ".jsx", ".mjs")
_MOST_FILES = 8  # That one configuration may extend, which also ends a cycle.


class Build(Struct, frozen=True):
    """`output` is a folder that mirrors one of `sources`, or else the one file that they all become."""

    sources: tuple[str, ...]
    output: str
    compiles: tuple[str, ...]


class _Options(Struct, frozen=True, rename="camel"):
    out_dir: str | None = None
    out_file: str | None = None
    root_dir: str | None = None
    allow_js: bool | None = None


class _File(Struct, frozen=True, rename="camel"):
    extends: str | tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    compiler_options: _Options = _Options()


def builds_near(folder: str) -> list[Build]:
    """Those of a folder, and of its subfolders, which often write to a folder beside them."""
    inner, names = listing(folder)
    files = [os.path.join(folder, name) for name in names if fnmatchcase(name, TSCONFIG_FILES)]
    subfolders = (os.path.join(folder, name) for name in inner)
    files += [os.path.join(one, "tsconfig.json") for one in subfolders if "tsconfig.json" in Names(one)]
    return [build for file in files if (build := _build(file))]


def _build(file: str) -> Build | None:
    """A path counts from the file that states it, and the first one stated wins."""
    home = os.path.dirname(file)
    chain, outputs, roots, included = [file], [], [], []
    allows_js = None
    for current in chain:
        stated, folder = _read(current), os.path.dirname(current)
        options = stated.compiler_options
        allows_js = options.allow_js if allows_js is None else allows_js
        outputs += [_path(one, folder, home) for one in (options.out_file, options.out_dir) if one]
        roots += [_path(options.root_dir, folder, home)] if options.root_dir else []
        included += [_path(_before_wildcards(one), folder, home) for one in stated.include[:_MOST_FILES]]
        bases = [stated.extends] if isinstance(stated.extends, str) else reversed(stated.extends)
        own_bases = [
            _path(base.removesuffix(".json") + ".json", folder, home) for base in bases if base[:1] == "."
        ]
        chain += own_bases[: _MOST_FILES - len(chain)]
    sources = roots[:1] or [*included, home, os.path.join(home, "src")]
    compiles = _TYPESCRIPT + _JAVASCRIPT if allows_js else _TYPESCRIPT
    return Build(tuple(dict.fromkeys(sources)), outputs[0], compiles) if outputs else None


def _read(file: str) -> _File:
    """A file that the compiler would refuse says nothing."""
    import pyjson5

    try:
        return msgspec.convert(pyjson5.decode(decode(peek(file, MAX_RULES_BYTES))), _File)
    except (pyjson5.Json5Exception, msgspec.ValidationError, ValueError):
        return _File()


def _path(stated: str, folder: str, home: str) -> str:
    return os.path.normpath(os.path.join(folder, stated.replace("\\", "/").replace("${configDir}", home)))


def _before_wildcards(pattern: str) -> str:
    return "/".join(takewhile(lambda name: "*" not in name, pattern.split("/")))

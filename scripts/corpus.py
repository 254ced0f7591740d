"""Fetch the real code that training, tuning and benchmarks run on.

    python scripts/corpus.py DIR [--role ROLE...] [--only NAME...]

Packages are pinned in corpus.toml and come through pip, npm and apt as this machine has them set
up. Nothing is built or run: only source files and licences are unpacked, into
DIR/<role>/<name>@<version>/. A folder that exists is complete and is not fetched again.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import IO, Literal

ROLES = ("train", "tune", "heldout", "bench", "scale")
DEBIAN_SUITES = ("bullseye", "bookworm", "trixie")
SUFFIXES = {
    "c": (".c", ".h"),
    "cpp": (".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".ipp"),
    "csharp": (".cs",),
    "go": (".go",),
    "java": (".java",),
    "javascript": (".js", ".jsx", ".mjs", ".cjs"),
    "kotlin": (".kt", ".kts"),
    "php": (".php",),
    "python": (".py",),
    "ruby": (".rb",),
    "rust": (".rs",),
    "swift": (".swift",),
    "typescript": (".ts", ".tsx", ".mts", ".cts"),
}
_BUILD_PRODUCTS = re.compile(r"(^|/)(dist|node_modules)/|\.min\.js$|\.d\.[cm]?ts$")
_LICENCE = re.compile(r"([^/]+\.dist-info/(licenses/)?)?(licen[cs]e|copying|mit-licen)[^/]*", re.I)


@dataclass(frozen=True)
class Package:
    """One table of corpus.toml."""

    name: str
    role: str
    registry: Literal["pypi", "npm", "debian"]
    versions: list[str]
    licence: str
    languages: list[str]
    include: Collection[str] = ("*",)
    exclude: Collection[str] = ()

    def folder(self, directory: Path, version: str) -> Path:
        """Where one release lies; npm scopes become part of the name."""
        return directory / self.role / f"{self.name.lstrip('@').replace('/', '-')}@{version}"


@dataclass(frozen=True)
class Release:
    """One unpacked release. Those of one package are listed oldest first."""

    package: Package
    version: str
    path: Path


def packages(roles: Collection[str] = ROLES, only: Collection[str] = ()) -> list[Package]:
    """The pinned packages of these roles, narrowed to some names if any are given."""
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return [
        Package(name=name, role=role, **table)
        for role in roles
        for name, table in tables[role].items()
        if not only or name in only
    ]


def fetch(directory: Path, roles: Collection[str] = ROLES, only: Collection[str] = ()) -> list[Release]:
    """Bring the chosen releases into `directory`, unless they are there, and list them."""
    return fetch_packages(directory, packages(roles, only))


def fetch_packages(directory: Path, wanted: Collection[Package]) -> list[Release]:
    """The same for any packages, in corpus.toml or not."""
    releases = [
        Release(package, version, package.folder(directory.resolve(), version))
        for package in wanted
        for version in package.versions
    ]
    for release in releases:
        if not release.path.exists():
            print(f"fetching {release.path.name}", file=sys.stderr)
            _fetch_release(release, directory.resolve())
    return releases


def main() -> None:
    """Fetch what the command line names."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("directory", type=Path)
    parser.add_argument("--role", nargs="+", choices=ROLES, default=ROLES)
    parser.add_argument("--only", nargs="+", default=(), metavar="NAME")
    arguments = parser.parse_args()
    if unknown := set(arguments.only) - {package.name for package in packages(arguments.role)}:
        parser.error(f"not in corpus.toml under these roles: {', '.join(sorted(unknown))}")
    for release in fetch(arguments.directory, arguments.role, arguments.only):
        print(release.path)


def _fetch_release(release: Release, directory: Path) -> None:
    release.path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=directory, prefix=".fetching-") as scratch:
        unpacked = Path(scratch, "unpacked")
        for name, content in _members(_download(release, Path(scratch), directory / ".apt")):
            if _is_wanted(name, release.package):
                (unpacked / name).parent.mkdir(parents=True, exist_ok=True)
                with (unpacked / name).open("wb") as target:
                    shutil.copyfileobj(content, target)
        if not any(not _LICENCE.fullmatch(path.name) for path in unpacked.glob("*")):
            raise SystemExit(f"{release.path.name}: no source file matches corpus.toml")
        unpacked.rename(release.path)


def _download(release: Release, scratch: Path, apt_state: Path) -> Path:
    name, version = release.package.name, release.version
    run = partial(_run, cwd=scratch)
    match release.package.registry:
        case "pypi":
            pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
            run([*pip, f"{name}=={version}"])
            return next(scratch.glob("*.whl"))
        case "npm":
            run(["npm", "pack", "--ignore-scripts", "--silent", f"{name}@{version}"])
            return next(scratch.glob("*.tgz"))
        case "debian":
            options = _apt_options(apt_state)
            # Debian's own revisions come and go with security updates, so we pin upstream's part.
            known = run(["apt-cache", *options, "showsrc", "--only-source", name])
            found = re.search(rf"^Version: ((\d+:)?{re.escape(version)}(?!\d).*)", known, re.M)
            if found is None:
                raise SystemExit(f"Debian no longer has {name} {version}: update corpus.toml")
            run(["apt-get", *options, "source", "--download-only", "--only-source",
                 f"{name}={found[1]}"])  # fmt: skip
            return next(path for path in scratch.glob("*.orig.tar.*") if path.suffix != ".asc")


@cache
def _apt_options(state: Path) -> list[str]:
    """Point apt at the source lists of several suites, leaving the system's own lists alone."""
    for folder in ("lists/partial", "parts", "cache"):
        (state / folder).mkdir(parents=True, exist_ok=True)
    ask = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    mirrors = _run(ask, state).split()
    if not mirrors:
        raise SystemExit("no Debian mirror is known here: run `apt-get update` on a Debian system")
    (state / "sources.list").write_text(
        "".join(f"deb-src {mirrors[0]} {suite} main\n" for suite in DEBIAN_SUITES), encoding="utf-8"
    )
    options = [
        f"-oDir::Etc::SourceList={state / 'sources.list'}",
        f"-oDir::Etc::SourceParts={state / 'parts'}",
        f"-oDir::State::Lists={state / 'lists'}",
        f"-oDir::Cache={state / 'cache'}",
        "-oDir::Cache::pkgcache=pkgcache.bin",
        "-oAcquire::GzipIndexes=false",
    ]
    _run(["apt-get", *options, "update"], state)
    return options


def _run(command: list[str], cwd: Path) -> str:
    program = shutil.which(command[0])
    if program is None:
        raise SystemExit(f"{command[0]} is needed to fetch this package")
    done = subprocess.run([program, *command[1:]], cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{command[0]} failed for {command[-1]}:\n{done.stderr}")
    return done.stdout


def _members(archive: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """Plain files by their path inside the project; a tarball's top folder is dropped."""
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            for name in wheel.namelist():
                if not name.endswith("/"):
                    yield name, wheel.open(name)
    else:
        with tarfile.open(archive) as tarball:
            for member in tarball:
                if member.isfile() and (content := tarball.extractfile(member)):
                    yield member.name.removeprefix("./").partition("/")[2], content


def _is_wanted(name: str, package: Package) -> bool:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts:
        return False
    return bool(_LICENCE.fullmatch(name)) or (
        any(path.suffix in SUFFIXES[language] for language in package.languages)
        and any(fnmatchcase(name, pattern) for pattern in package.include)
        and not any(fnmatchcase(name, pattern) for pattern in package.exclude)
        and not _BUILD_PRODUCTS.search(name)
    )


if __name__ == "__main__":
    main()

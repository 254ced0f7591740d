"""Recognises and reads the formats of labelled data."""

import lzma
import os
import tarfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from clonelens.core.errors import CloneLensError
from clonelens.core.files import read_text, shown_path
from clonelens.evaluation.label_tables import company_labels, is_company_table, location_labels, record_labels
from clonelens.evaluation.labels import DataSet, GroupSet, LocationSet, PairSet, Protocol, Record
from clonelens.evaluation.splits import is_test_group
from clonelens.reports.wording import counted
from clonelens.syntax.languages import LANGUAGES

PROTOCOLS: tuple[Protocol, ...] = ("per-case", "pooled")
RECORDS_FILE, PAIRS_FILE = "functions.jsonl", "pairs.csv"
MAX_UNPACKED_BYTES = 2 << 30

_ARCHIVES = (".tar.xz", ".tar.gz", ".tgz", ".tar")
# The built-in encoder has seen the training groups of these.
_TRAINED_ON = ("neetcode",)
_ALIASES = {"c++": "cpp", "c#": "csharp", "js": "javascript", "ts": "typescript", "py": "python"}


@contextmanager
def open_data_sets(
    path: str | Path, protocol: Protocol | None = None, split: str | None = None, root: str | None = None
) -> Iterator[Sequence[DataSet]]:
    """The data sets in a folder, a file or an archive, which stays unpacked while they are open.

    `protocol` chooses one of the Company layout's two, `split` some groups, and `root` the folder that
    labelled paths start from.
    """
    source = Path(os.path.realpath(path))
    if not source.exists():
        raise CloneLensError(f"no such file or folder: {path}")
    with ExitStack() as opened:
        if source.is_file() and source.name.lower().endswith(_ARCHIVES):
            unpacked = Path(opened.enter_context(TemporaryDirectory(prefix="clonelens-"))).resolve()
            source = _unpack(source, unpacked / source.name.partition(".")[0])
        found = _read(source, protocol, split, root)
        if not found:
            raise CloneLensError(
                f"{path} is no data set: expected {RECORDS_FILE}, or a CSV of labelled pairs"
            )
        if protocol and not any(isinstance(one, LocationSet) and one.protocol for one in found):
            raise CloneLensError("--protocol applies only to the Company layout")
        if split and not isinstance(found[0], GroupSet):
            raise CloneLensError("--split applies only to records in groups")
        if root and not isinstance(found[0], LocationSet):
            raise CloneLensError("--root applies only to labelled locations")
        yield found


def read_records(path: Path) -> list[Record]:
    records: dict[str, Record] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            where = f"{shown_path(path)}:{number}"
            record = _record(line, where)
            if records.setdefault(record.id, record) is not record:
                raise CloneLensError(f"{where}: the id {record.id!r} is used twice")
    if not records:
        raise CloneLensError(f"{shown_path(path)} holds no record")
    return list(records.values())


class _Line(msgspec.Struct):
    id: str | int
    language: str
    code: str
    group: str | int | None = None
    component: str | int | None = None
    split: str | None = None


def _record(line: str, where: str) -> Record:
    try:
        read = msgspec.json.decode(line, type=_Line)
    except (msgspec.DecodeError, RecursionError) as error:
        raise CloneLensError(f"{where}: {error}") from error
    language = _ALIASES.get(read.language.lower(), read.language.lower())
    if language not in LANGUAGES:
        raise CloneLensError(
            f"{where}: unknown language {read.language!r}; use one of {', '.join(LANGUAGES)}"
        )
    group, component = ("" if value is None else str(value) for value in (read.group, read.component))
    return Record(str(read.id).strip(), language, read.code, group, component, read.split or "")


def _unpack(archive: Path, folder: Path) -> Path:
    """Only plain files come out, and only inside the folder."""
    folder.mkdir(exist_ok=True)
    size = 0
    try:
        with tarfile.open(archive) as opened:
            for member in filter(tarfile.TarInfo.isfile, opened):
                if (size := size + member.size + tarfile.BLOCKSIZE) > MAX_UNPACKED_BYTES:
                    raise CloneLensError(f"{shown_path(archive)} holds over 2 GiB; unpack it yourself")
                if not Path(member.name).name.startswith("._"):  # macOS's file attributes
                    opened.extract(member, folder, filter="data")
    except (tarfile.TarError, lzma.LZMAError, zlib.error, EOFError) as error:
        cause = "it is damaged, or no tar archive" if isinstance(error, tarfile.ReadError) else error
        raise CloneLensError(f"cannot unpack {shown_path(archive)}: {cause}") from error
    entries = list(folder.iterdir())
    return entries[0] if len(entries) == 1 and entries[0].is_dir() else folder


def _read(source: Path, protocol: Protocol | None, split: str | None, root: str | None) -> list[DataSet]:
    folder = source if source.is_dir() else source.parent
    if source.suffix == ".jsonl":
        return [_record_set(source, split)]
    if (source == folder or source.name == PAIRS_FILE) and (folder / RECORDS_FILE).is_file():
        return [_record_set(folder / RECORDS_FILE, split)]
    tables = sorted(folder.glob("*.csv")) if source == folder else [source]
    base = Path(os.path.realpath(root)) if root else folder
    found: list[DataSet] = []
    for table in tables:
        if is_company_table(table):
            labels, blocks = company_labels(table, base)
            for one in [protocol] if protocol else PROTOCOLS:
                found.append(
                    LocationSet(
                        f"{table.stem} ({one})", base, labels, one, blocks=blocks if one == "per-case" else ()
                    )
                )
        else:
            found.append(LocationSet(table.stem, base, location_labels(table, base)))
    return found


def _record_set(path: Path, split: str | None) -> PairSet | GroupSet:
    records = read_records(path)
    name = path.parent.name if path.name == RECORDS_FILE else path.stem
    if (pairs := path.parent / PAIRS_FILE).is_file():
        components: Mapping[str, str] = {record.id: record.component for record in records}
        return PairSet(name, records, record_labels(pairs, components))
    if stray := next((record for record in records if not record.group), None):
        raise CloneLensError(f"{shown_path(path)}: {stray.id!r} has no group, and there is no {PAIRS_FILE}")
    split = split or ("test" if name.startswith(_TRAINED_ON) else "all")
    records = [record for record in records if split in ("all", _split_of(record))]
    groups = len({record.group for record in records})
    if groups == len(records):
        raise CloneLensError(f"{shown_path(path)}: no two records share a group in the split {split!r}")
    extent = f"{counted(len(records), 'record')} in {counted(groups, 'group')}"
    return GroupSet(name, records, (f"{extent} (split: {split}), with names hidden.",))


def _split_of(record: Record) -> str:
    return record.split or ("test" if is_test_group(record.group) else "train")

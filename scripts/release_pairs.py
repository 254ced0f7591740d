"""Pairs each function with its own edited self in a later release: real divergence, labelled for free.

python scripts/release_pairs.py OLD_FOLDER NEW_FOLDER OUTPUT_FOLDER
clonelens eval OUTPUT_FOLDER
"""

import argparse
import csv
import json
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rapidfuzz.distance import LCSseq

from clonelens.core.files import shown_path
from clonelens.core.fragments import Fragment
from clonelens.core.streams import Streams
from clonelens.engine.engine import Engine
from clonelens.evaluation.mutation import renamed
from clonelens.evaluation.pieces import dissect

MIN_KEPT = 0.5
MIN_TOKENS = 50


@dataclass(frozen=True)
class Version:
    """A function in one release, with its whole lines."""

    function: Fragment
    source: str


@dataclass(frozen=True)
class ReleasePair:
    """`kept` is the share of the old body's tokens that stand in the new one, in the same order."""

    path: str
    old: Version
    new: Version
    kept: float


def release_pairs(old: Path, new: Path, min_tokens: int = MIN_TOKENS) -> list[ReleasePair]:
    """The functions with one path and qualified name in both releases, edited with at least half kept."""
    before, after = _versions(old), _versions(new)
    pairs = []
    for key in sorted(before.keys() & after.keys()):
        bodies = before[key].function, after[key].function
        if bodies[0].key != bodies[1].key and min(body.size for body in bodies) >= max(min_tokens, 1):
            streams = [Streams([body]).tokens.tolist() for body in bodies]
            if (kept := LCSseq.similarity(*streams) / bodies[0].size) >= MIN_KEPT:
                pairs.append(ReleasePair(key[0], before[key], after[key], kept))
    return pairs


def write_data_set(pairs: Sequence[ReleasePair], folder: Path) -> None:
    """Writes functions.jsonl and pairs.csv. The two sides get different names, which say nothing."""
    records, rows = [], [("a", "b", "label", "type")]
    for pair in pairs:
        name = f"{pair.path}:{pair.old.function.name}"
        for side, version in (("old", pair.old), ("new", pair.new)):
            pieces = dissect(version.function)
            code = renamed(pieces, {pieces.name: f"{side}_function"} if pieces.can_be_renamed else {})
            record = {"id": f"{side}:{name}", "language": version.function.language}
            records.append(json.dumps(record | {"code": textwrap.dedent(code)}) + "\n")
        grade = next(floor for floor in (90, 70, 50) if pair.kept * 100 >= floor)
        rows.append((f"old:{name}", f"new:{name}", "1", f"kept{grade}"))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "functions.jsonl").write_text("".join(records), encoding="utf-8")
    with (folder / "pairs.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows(rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("old", "new", "output"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--min-tokens", type=int, default=MIN_TOKENS, help="smallest body, on both sides")
    arguments = parser.parse_args()
    pairs = release_pairs(arguments.old, arguments.new, arguments.min_tokens)
    write_data_set(pairs, arguments.output)
    print(f"{len(pairs)} pairs in {arguments.output}")


def _versions(folder: Path) -> dict[tuple[str, str], Version]:
    """Overloads and redefinitions are left out, since nothing says which became which."""
    found: defaultdict[tuple[str, str], list[Version]] = defaultdict(list)
    with Engine([folder], {"profile": "fast"}, settings_files=False) as engine:
        engine.load()
        for path in engine.paths:
            relative = shown_path(path, engine.roots[0])
            for function in engine.functions(path):
                found[relative, function.name].append(Version(function, function.source))
    return {key: versions[0] for key, versions in found.items() if len(versions) == 1}


if __name__ == "__main__":
    main()

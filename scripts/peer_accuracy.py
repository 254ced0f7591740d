"""Asks jscpd about pairs of code. It sees each pair alone, so that no third copy can hide one."""

import json
import subprocess
import textwrap
from collections.abc import Sequence
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

from clonelens.evaluation.metrics import COVERAGE_PERCENT
from clonelens.syntax.languages import LANGUAGES

# Everything that it can find without a downloaded model.
OPTIONS = ("--similarity=0.7", "--ignore-identifiers", "--ignore-literals", "--max-gap-lines", "2")
# What a function needs around it to parse. Each adds one line above it.
_WRAPPERS = {"java": "class A {\n%s\n}", "csharp": "class A {\n%s\n}", "php": "<?php class A {\n%s\n}"}
_WRAPPERS |= dict.fromkeys(("javascript", "typescript"), "class A {\n%s\n}")
_STANDS_ALONE = ("function", "async function", "export", "const", "let", "var")


class Codes(NamedTuple):
    a: str
    b: str
    language: str


def found_by_jscpd(pairs: Sequence[Codes], most: int) -> float:
    """The share of a random sample in which its findings cover 70% of the lines of both sides."""
    sample = Random(0).sample(pairs, min(len(pairs), most))
    return sum(map(_is_found, sample)) / len(sample)


def _is_found(pair: Codes) -> bool:
    with TemporaryDirectory() as folder:
        lines = {
            name: _write(Path(folder, name), code, pair.language)
            for name, code in zip("ab", pair[:2], strict=True)
        }
        command = ("jscpd", ".", *OPTIONS, "--silent", "-r", "json", "-o", "report")
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        findings = json.loads(Path(folder, "report", "jscpd-report.json").read_bytes())["duplicates"]
    covered: dict[str, set[int]] = {name: set() for name in lines}
    for finding in findings:
        sides = {Path(side["name"]).name[0]: side for side in (finding["firstFile"], finding["secondFile"])}
        for name, side in sides.items() if len(sides) == 2 else ():
            covered[name] |= set(range(side["start"], side["end"] + 1))
    return all(100 * len(covered[name] & own) >= COVERAGE_PERCENT * len(own) for name, own in lines.items())


def _write(stem: Path, code: str, language: str) -> set[int]:
    """Returns the numbers of its lines that are not blank."""
    code = textwrap.dedent(code).strip("\n")
    is_script = language in ("javascript", "typescript") and code.startswith(_STANDS_ALONE)
    wrapper = "\n%s" if is_script else _WRAPPERS.get(language, "\n%s")
    stem.with_suffix(LANGUAGES[language].extensions[0]).write_text(wrapper % code + "\n", encoding="utf-8")
    return {number for number, line in enumerate(code.split("\n"), 2) if line.strip()}

"""Run function extraction over real code, and check it against independent parsers.

    python scripts/check_extraction.py DIR... [--per-language N] [--list]

Python is compared with the `ast` module: the same functions, on the same lines. C, C++ and Go are compared
with Universal Ctags where that is installed. The exit code is 1 if Python differs or a result is unsound.
"""

import argparse
import ast
import random
import shutil
import subprocess
import sys
import time
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from clonelens.core.files import read_text
from clonelens.core.fragments import ParsedFile
from clonelens.syntax.extract import extract
from clonelens.syntax.file_kinds import language_of
from clonelens.syntax.languages import WITH_GRAMMAR

CTAGS_LANGUAGES = {"c": "C", "cpp": "C++", "go": "Go"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR")
    parser.add_argument("--per-language", type=int, default=2500, help="size of the seeded sample")
    parser.add_argument("--list", action="store_true", help="name each skipped file and each difference")
    arguments = parser.parse_args()
    by_language = defaultdict(list)
    for path in sorted(path for folder in arguments.folders for path in folder.rglob("*")):
        if (language := language_of(str(path))) in WITH_GRAMMAR and language and path.is_file():
            by_language[language].append(path)

    print("| Language | Files | Functions | Generated or minified | Unparsable | Reference functions found |")
    print("|---|--:|--:|--:|--:|--:|")
    total: Counter[str] = Counter()
    for language, paths in sorted(by_language.items()):
        sample = random.Random(0).sample(paths, min(arguments.per_language, len(paths)))
        counts = _check(language, sample, arguments.list)
        total += counts
        print(_row(language, counts), flush=True)
    print(_row("all", total))
    print(f"\n{total['bytes'] / 1e6:.0f} MB in {total['microseconds'] / 1e6:.0f} s of CPU.")
    print(f"Python files that differ from ast: {total['differs']}. Unsound results: {total['unsound']}.")
    sys.exit(bool(total["differs"] or total["unsound"]))


def _check(language: str, paths: list[Path], is_listing: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    tagged = _ctags_ends(language, paths)
    for path in paths:
        text = read_text(path)
        started = time.process_time()
        parsed = extract(text, language)
        counts["microseconds"] += round((time.process_time() - started) * 1e6)
        counts.update(files=1, functions=sum(not one.is_unnamed for one in parsed.functions), bytes=len(text))
        for kind, detail in _findings(text, language, parsed, tagged[str(path)]):
            counts[kind] += 1
            if is_listing and kind != "found":
                print(f"{path}: {kind} {detail}", file=sys.stderr)
    return counts


def _findings(
    text: str, language: str, parsed: ParsedFile, tagged: list[int]
) -> Iterator[tuple[str, object]]:
    if parsed.skipped:
        yield (
            "not hand-written" if parsed.skipped in ("generated", "minified") else "unparsable",
            parsed.skipped,
        )
        return
    for function in parsed.functions:
        is_in_order = 1 <= function.start_line <= function.end_line <= parsed.lines
        if not is_in_order or function.size > function.body_last - function.body_first:
            yield "unsound", function.name
    ends = {function.end_line for function in parsed.functions}
    for end in tagged:
        yield "found" if end in ends else "missed", end
    if language == "python" and (expected := _ast_functions(text)) is not None:
        actual = {
            (function.start_line, function.end_line)
            for function in parsed.functions
            if not function.is_unnamed
        }
        for lines in expected:
            yield "found" if lines in actual else "missed", lines
        if actual != expected:
            yield "differs", sorted(actual ^ expected)


def _ast_functions(text: str) -> set[tuple[int, int]] | None:
    """The first and last line of every `def` and every lambda bound to a name; None for invalid code."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError):
        return None
    found: list[ast.stmt] = [
        node for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    ]
    for node in nodes:
        if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, ast.Lambda):
            target = node.targets[-1] if isinstance(node, ast.Assign) else node.target
            if isinstance(target, ast.Name | ast.Attribute):
                found.append(node)
    return {(node.lineno, node.end_lineno or node.lineno) for node in found}


def _ctags_ends(language: str, paths: list[Path]) -> dict[str, list[int]]:
    """By path, the last line of each function of three lines or more that Universal Ctags sees."""
    ends = defaultdict(list)
    if language in CTAGS_LANGUAGES and (ctags := shutil.which("ctags")):
        name = CTAGS_LANGUAGES[language]
        options = [f"--language-force={name}", f"--kinds-{name}=f", "--extras=-{anonymous}", "-u", "-x"]
        listing = subprocess.run(
            [ctags, *options, "--_xformat=%n\t%e\t%F", "-L", "-"],
            input="\n".join(map(str, paths)),
            capture_output=True,
            encoding="utf-8",
            check=True,
        )
        for start, end, path in (row.split("\t") for row in listing.stdout.splitlines()):
            if end and int(end) >= int(start) + 2:
                ends[path].append(int(end))
    return ends


def _row(name: str, counts: Counter[str]) -> str:
    expected = counts["found"] + counts["missed"]
    cells = [f"{counts[key]:,}" for key in ("files", "functions", "not hand-written", "unparsable")]
    cells.append(f"{counts['found']:,} of {expected:,}" if expected else "")
    return f"| {name} | {' | '.join(cells)} |"


if __name__ == "__main__":
    main()

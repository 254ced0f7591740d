"""The questions of benchmark_search.py: documented functions, drawn at random.

    python scripts/search_questions.py PROJECT... [--count 10]

prints only the documentation of some, so that each can be written afresh without seeing it.
"""

import argparse
import random
import re
from collections import Counter
from pathlib import Path

from clonelens.core.descriptions import documentation_of, documentation_span, summary_of
from clonelens.core.fragments import Fragment
from clonelens.engine.engine import Engine

_WORD = re.compile(r"[^\W\d_]{2,}")


def described(engine: Engine, least_words: int) -> list[tuple[Fragment, str]]:
    """Functions outside tests, each with a first sentence that no other one has, in a fixed random order."""
    functions = [one for path in sorted(engine.paths) for one in engine.functions(path)]
    sentences = [without_name(summary_of(one), one, "") for one in functions]
    counts = Counter(sentences)
    found = [
        (function, sentence)
        for function, sentence in zip(functions, sentences, strict=True)
        if counts[sentence] == 1 and len(_WORD.findall(sentence)) >= least_words and not function.is_test
    ]
    random.Random(0).shuffle(found)
    return found


def without_name(text: str, function: Fragment, instead: str) -> str:
    """Go's comments start with the function's name, and others quote it. A plain word in prose stays."""
    name = function.name.rpartition(".")[2]
    is_word = name.isalpha() and name[1:].islower() and function.language != "go"
    return text if is_word else re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", instead, text).strip()


def remove_documentation(engine: Engine) -> None:
    """Lines stay where they are."""
    texts = {}
    for path in engine.paths:
        if functions := engine.functions(path):
            text = bytearray(functions[0].file.text)
            for start, end in map(documentation_span, functions):
                is_docstring = bytes(text[start:end]).lstrip(b"rRuU")[:1] in (b"'", b'"')
                text[start:end] = re.sub(rb"[^\n]", b" ", text[start:end])
                if is_docstring:  # It may be all of the body.
                    text[start : start + 2] = b'""'
            texts[path] = bytes(text)
    engine.set_buffers(texts)


def to_write_afresh(engine: Engine, count: int) -> list[Fragment]:
    """Of 25 to 150 tokens, with a first sentence of eight words or more."""
    return [one for one, _ in described(engine, 8) if 25 <= one.size <= 150 and not one.trivial][:count]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("projects", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=10, help="functions of each project")
    arguments = parser.parse_args()
    for project in arguments.projects:
        with Engine([project], settings_files=False) as engine:
            engine.load()
            for number, function in enumerate(to_write_afresh(engine, arguments.count)):
                text = " ".join(without_name(documentation_of(function), function, "NAME").split())
                print(f"{project.name} {number} {function.language}: {text[:400]}")


if __name__ == "__main__":
    main()

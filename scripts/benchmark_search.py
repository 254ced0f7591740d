"""Measures how well `search` and `find` rank, and prints Markdown tables.

    python scripts/benchmark_search.py CORPUS [--rows descriptions afresh] [--role tune]

CORPUS is the folder of corpus.py. `tune` has the questions that the weights were fitted on,
and `heldout` those that are reported.
"""

import argparse
import json
import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from clonelens.core.fragments import Fragment
from clonelens.core.words import words_of
from clonelens.engine.engine import Engine
from clonelens.evaluation.render import markdown_table, share
from search_questions import described, remove_documentation

QUESTIONS_A_PROJECT = 100
OWN_FUNCTIONS_A_PROJECT = 60
Rows = Iterator[list[str]]


@dataclass(frozen=True)
class Bench:
    corpus: Path
    role: str
    flags: Mapping[str, Any]

    def projects(self) -> Iterator[tuple[Engine, list[dict[str, Any]]]]:
        """Each one loaded, with the functions that were written afresh for it."""
        afresh = defaultdict(list)
        text = (Path(__file__).parent / "labels" / f"afresh-{self.role}.jsonl").read_text(encoding="utf-8")
        for record in map(json.loads, text.splitlines()):
            afresh[record["project"]].append(record)
        for project, records in afresh.items():
            with Engine([self.corpus / self.role / project], self.flags, settings_files=False) as engine:
                engine.load()
                yield engine, records


def descriptions(bench: Bench) -> Rows:
    """With all documentation removed, its first sentence asks for a function."""
    yield ["Project", "Language", "Functions", "First", "Top five", "BM25: first", "BM25: top five"]
    ours, plain = [], []
    for engine, records in bench.projects():
        questions = described(engine, 4)[:QUESTIONS_A_PROJECT]
        remove_documentation(engine)
        functions = [one for path in sorted(engine.paths) for one in engine.functions(path)]
        bm25 = _plain_bm25(functions)
        ours += [_rank([hit.function for hit in engine.search(text)], _line(one)) for one, text in questions]
        plain += [_rank(bm25(text), _line(one)) for one, text in questions]
        shares = [*_shares(ours[-len(questions) :]), *_shares(plain[-len(questions) :])]
        yield [records[0]["project"], records[0]["language"], f"{len(functions):,}", *shares]
    yield [f"All {len(ours):,} questions", "", "", *_shares(ours), *_shares(plain)]


def afresh(bench: Bench) -> Rows:
    """A function that was written from another's documentation alone asks for that one."""
    yield ["The project's documentation", "Functions", "First", "Top five"]
    ranks = defaultdict(list)
    for engine, records in bench.projects():
        for state in ("kept", "removed"):
            for record in records:
                _, pairs = engine.find_snippet(record["code"], record["language"], engine.find)
                ranks[state].append(_rank([pair.b for pair in pairs], _original(engine, record)))
            remove_documentation(engine)
    yield from ([state, str(len(found)), *_shares(found)] for state, found in ranks.items())


def advice(bench: Bench) -> Rows:
    """What `check` says of the functions written afresh, and of a project's own if each were new."""
    yield ["Encoders", "Afresh: names the original", "names another", "The project's own: gets advice"]
    right, wrong, own = (defaultdict[bool, list[bool]](list) for _ in range(3))
    for engine, records in bench.projects():
        functions = [
            one for path in sorted(engine.paths) for one in engine.functions(path) if not one.is_test
        ]
        snippets = engine.parse_snippets([(record["code"], record["language"]) for record in records])
        for with_model in (False, True):
            for record, parsed in zip(records, snippets, strict=True):
                new = parsed.functions[:1]
                named = {_line(pair.b) for pair in engine.doing_the_same(new, new, with_model)}
                right[with_model].append(_original(engine, record) in named)
                wrong[with_model].append(bool(named - {_original(engine, record)}))
            for function in random.Random(0).sample(functions, OWN_FUNCTIONS_A_PROJECT):
                own[with_model].append(bool(engine.doing_the_same([function], [function], with_model)))
    for with_model, title in ((False, "Built-in"), (True, "With MiniLM")):
        yield [title, *(share(fmean(found[with_model])) for found in (right, wrong, own))]


ROWS: dict[str, Callable[[Bench], Rows]] = {rows.__name__: rows for rows in (descriptions, afresh, advice)}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--rows", nargs="+", choices=list(ROWS), default=list(ROWS))
    parser.add_argument("--role", choices=("tune", "heldout"), default="heldout")
    parser.add_argument("--profile", choices=("fast", "default"), default="default")
    arguments = parser.parse_args()
    bench = Bench(arguments.corpus, arguments.role, {"profile": arguments.profile})
    for name in arguments.rows:
        print(markdown_table(list(ROWS[name](bench))), flush=True)


def _plain_bm25(functions: Sequence[Fragment]) -> Callable[[str], list[Fragment]]:
    """The textbook's, over the words of each function's source: no stems, fields or transformer."""
    texts = [Counter(words_of(function.source)) for function in functions]
    usual = fmean(text.total() for text in texts)
    holders = defaultdict(list)
    for number, text in enumerate(texts):
        discount = 1.2 * (0.25 + 0.75 * text.total() / usual)
        for word, count in text.items():
            holders[word].append((number, count / (count + discount)))

    def best(question: str) -> list[Fragment]:
        scores: defaultdict[int, float] = defaultdict(float)
        for word in sorted(set(words_of(question))):
            rarity = math.log((len(texts) + 1) / (len(holders[word]) + 0.5))
            for number, strength in holders[word]:
                scores[number] += rarity * strength
        return [functions[number] for number in sorted(scores, key=lambda one: -scores[one])[:5]]

    return best


def _original(engine: Engine, record: Mapping[str, Any]) -> tuple[str, int]:
    return str(Path(engine.roots[0], record["path"])), record["line"]


def _line(function: Fragment) -> tuple[str, int]:
    return function.path, function.start_line


def _rank(found: Sequence[Fragment], wanted: tuple[str, int]) -> float:
    return next((rank for rank, one in enumerate(found, 1) if _line(one) == wanted), math.inf)


def _shares(ranks: Sequence[float]) -> list[str]:
    return [share(fmean(rank <= most for rank in ranks)) for most in (1, 5)]


if __name__ == "__main__":
    main()

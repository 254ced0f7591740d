from importlib import import_module
from random import Random

import pytest
import tree_sitter

from clonelens.core.tokens import TokenKind
from clonelens.evaluation.mutation import T1, T2, Recipe, donors_from, mutate, renamed
from clonelens.evaluation.pieces import dissect
from clonelens.syntax.languages import LANGUAGES
from tests.parsing import extract_snippet, kinds, spellings
from tests.support import PARSE_HEADERS, SETTLE, SHORTEST_PATH

BRACES = """\
{signature} {{
    {declare} sum = start(items, 0){end}
    {declare} count = measure(items, "all"){end}
    while (count > limit) {{
        sum += weigh(items,
                     count){end}
        count -= 1{end}
    }}
    if (sum == limit) {{
        report(sum, "reached"){end}
    }} else {{
        report(count, "short"){end}
    }}
    return sum{end}
}}"""


def braces(signature, declare, end=";"):
    return BRACES.format(signature=signature, declare=declare, end=end)


PHP = braces("function total(array items, int limit)", "")
for variable in ("items", "limit", "sum", "count"):
    PHP = PHP.replace(f" {variable}", f" ${variable}").replace(f"({variable}", f"(${variable}")
PYTHON = """\
def total(items: list[int], limit=3):
    sum = start(items, 0)
    count = measure(items, "all")
    while count > limit:
        sum += weigh(items,
                     count)
        count -= 1
    if sum == limit:
        report(sum, "reached")
    else:
        report(count, "short")
    return sum"""
RUBY = (PYTHON.replace(": list[int]", "").replace(":\n", "\n").replace("    if", "    end\n    if")).replace(
    "    return sum", "    end\n    return sum\nend"
)
SAMPLES = {
    "c": braces("int total(struct list *items, size_t limit)", "int"),
    "cpp": braces("int Cart::total(const std::map<int, int> &items, int limit = 3)", "auto"),
    "csharp": braces("public int total(List<int> items, int limit)", "var"),
    "go": braces("func total(items []int, limit int) int", "var", "").replace("while", "for"),
    "java": braces("int total(Map<String, Item> items, int limit)", "int"),
    "javascript": braces("function total(items, limit = 3)", "let"),
    "kotlin": braces("fun total(items: List<Int>, limit: Int): Int", "var", ""),
    "php": PHP,
    "python": PYTHON,
    "ruby": RUBY,
    "rust": braces("fn total(items: &[i32], limit: i32) -> i32", "let mut"),
    "swift": braces("func total(_ items: [Int], upTo limit: Int) -> Int", "var", ""),
    "typescript": braces("function total(items: Map<string, number>, limit: number): number", "let"),
}
every_language = pytest.mark.parametrize("language", SAMPLES)


def read(text, language="python"):
    (function,) = extract_snippet(text, language).functions
    return function


def pieces_of(text, language="python"):
    return dissect(read(text, language))


def mutants(language, recipe):
    pieces = pieces_of(SAMPLES[language], language)
    return [mutate(pieces, recipe, Random(seed), donors_from([pieces])) for seed in range(25)]


def parses(text, language):
    module, function = LANGUAGES[language].grammar.split(":")
    parser = tree_sitter.Parser(tree_sitter.Language(getattr(import_module(module), function)()))
    readings = [(wrapper % text + "\n").encode() for wrapper in ("%s", *LANGUAGES[language].wrappers)]
    return any(not parser.parse(reading).root_node.has_error for reading in readings)


def shape(function):
    pairs = zip(spellings(function), kinds(function), strict=True)
    return [spelling if kind <= TokenKind.KEYWORD else kind for spelling, kind in pairs]


@every_language
def test_variables_and_statements_are_found(language):
    pieces = pieces_of(SAMPLES[language], language)
    assert [name.lstrip("$") for name in pieces.variables] == ["items", "limit", "sum", "count"]
    assert len(pieces.statements) == 9


@every_language
def test_a_new_layout_is_identical_code(language):
    for mutant in mutants(language, T1):
        assert mutant.text != SAMPLES[language] and parses(mutant.text, language)
        assert read(mutant.text, language).exact == read(SAMPLES[language], language).exact


@every_language
def test_renaming_replaces_every_own_name_and_keeps_the_shape(language):
    original = read(SAMPLES[language], language)
    for mutant in mutants(language, T2):
        copy = read(mutant.text, language)
        assert parses(mutant.text, language) and shape(copy) == shape(original)
        assert copy.name != original.name
        assert not {"items", "limit", "sum", "count"} & {word.lstrip("$") for word in spellings(copy)}
        assert len(pieces_of(mutant.text, language).variables) == 4


@every_language
def test_edited_functions_still_parse(language):
    edited = mutants(language, Recipe(layout=True, names=0.5, edits=3))
    for mutant in edited:
        assert len(mutant.edits) == 3 and parses(mutant.text, language), mutant.text
    assert {edit for mutant in edited for edit in mutant.edits} == {"insert", "delete", "modify", "move"}


@every_language
def test_one_edit_always_changes_the_body(language):
    key = read(SAMPLES[language], language).key
    assert all(read(mutant.text, language).key != key for mutant in mutants(language, Recipe(edits=1)))


def test_inserted_statements_come_from_the_donors_and_the_seed_decides():
    donors = donors_from([pieces_of(SHORTEST_PATH), pieces_of(PARSE_HEADERS)])
    runs = [
        [mutate(pieces_of(SETTLE), Recipe(edits=2), Random(seed), donors).text for seed in range(30)]
        for _ in range(2)
    ]
    assert runs[0] == runs[1] and len(set(runs[0])) > 25
    assert any("heapq" in text for text in runs[0])


def test_renaming_spares_members_and_keywords_but_reaches_interpolations():
    text = 'def größe(né, r):\n    return show(f"é {né!r}\\n", r=r.né)'
    assert renamed(pieces_of(text), {"né": "a", "r": "b"}) == (
        'def größe(a, b):\n    return show(f"é {a!r}\\n", r=b.né)'
    )


def test_the_only_statement_of_a_block_stays():
    pieces = pieces_of("def run(job):\n    pass")
    assert mutate(pieces, Recipe(edits=3), Random(0), donors_from([])).edits == ()


def test_donor_names_that_are_no_plain_words_are_passed_over():
    donors = donors_from([pieces_of("def run(job):\n    größe(job)\n    return job")])
    assert parses(mutate(pieces_of(SETTLE), T2, Random(0), donors).text, "python")

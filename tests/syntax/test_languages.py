"""Each fixture says what it holds: `=> name (note)` in a comment on the line that names a function."""

import re
from pathlib import Path

import pytest

from clonelens.core.tokens import BLOCK_END
from clonelens.syntax.file_kinds import language_of
from clonelens.syntax.languages import LANGUAGES, WITH_GRAMMAR
from tests.parsing import extract, extract_snippet, spellings

FIXTURES = {path.stem: path for path in (Path(__file__).parent / "fixtures").iterdir() if path.is_file()}
each_language = pytest.mark.parametrize("language", WITH_GRAMMAR)


def fixture(language):
    return FIXTURES[language].read_text(encoding="utf-8")


def described(function):
    note = "test" if function.is_test else function.trivial
    return f"{function.name} ({note})" if note else function.name


@each_language
def test_the_fixture_holds_what_it_says(language):
    text = fixture(language)
    lines = enumerate(text.split("\n"), 1)
    expected = [
        (number, match[1]) for number, line in lines if (match := re.search(r"(?://|#) => (.*)", line))
    ]
    assert language_of(FIXTURES[language].name.upper()) == language
    assert [
        (each.line_of(each.name_start), described(each)) for each in extract(text, language).functions
    ] == expected


@each_language
def test_comments_and_blank_lines_change_nothing_but_lines(language):
    text = fixture(language)
    changed = re.sub(r" (//|#) => .*", r"\n\n  \1 it's {another} remark", text)
    before, after = (extract(each, language).functions for each in (text, changed))
    assert [(each.name, each.exact, each.key) for each in before] == [
        (each.name, each.exact, each.key) for each in after
    ]


@each_language
def test_spans_point_at_the_source(language):
    parsed = extract(fixture(language), language)
    for function in parsed.functions:
        assert parsed.file.between(function.name_start, function.name_end).strip('"`:') in function.name
        assert all(word == BLOCK_END or word in function.source for word in spellings(function))
        assert spellings(function.detached()) == spellings(function)
        assert function.detached().source == function.source


@each_language
def test_an_ignore_comment_above_accepts_that_function_alone(language):
    lines = fixture(language).split("\n")
    for chosen in extract("\n".join(lines), language).functions:
        comment = f"{LANGUAGES[language].comment} clonelens: ignore kept apart"
        marked = [*lines[: chosen.start_line - 1], comment, *lines[chosen.start_line - 1 :]]
        functions = extract("\n".join(marked), language).functions
        assert [(each.name, each.accepted) for each in functions if each.accepted is not None] == [
            (chosen.name, "kept apart")
        ]


@each_language
def test_every_prefix_of_a_file_can_be_read(language):
    text = fixture(language)
    for end in range(0, len(text), 23):
        for parsed in (extract(text[:end], language), extract_snippet(text[end:], language)):
            assert all(1 <= each.start_line <= each.end_line <= parsed.lines for each in parsed.functions)

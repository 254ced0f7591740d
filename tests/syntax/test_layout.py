"""Statements from layout. In the samples, « and » enclose a statement, and ° follows a local."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clonelens.core.tokens import KIND_MASK, TokenKind
from clonelens.syntax.languages import LANGUAGES, WITH_GRAMMAR
from tests.parsing import assert_sound, extract, marked_again, values, written

SAMPLES = {
    "dart": """«@override
Widget build(Context context°) {
  «final rows° = load(context°,
      limit: 1);»
  «return Column(
    width: 1,
    children: [
      «const Text('a'),»
      «Text.rich(rows°),»
    ],
    onTap: () {
      «go();»
    },
  );»
}»""",
    "scala": """«def f(a°: Int) =
  «val b° = a°
    .map(c° => c° + 1)»
  «b° match {
    «case 1 =>
      «g()»»
  }»»""",
    "lua": """«function M.f(a°)
  «local t° = {
    x = 1,
    y = a°
  }»
  «each(t°, function(b°)
    «print(b°)»
  end)»
  «repeat
    «g()»
  until a°»
end»""",
    "shell": """«for a in *
do
\t«if [ -f "$a" ]; then
\t\t«cat <<EOF
text
EOF»
\telse
\t\t«cp a \\
\t\tb»
\tfi»
done»
«cd ..»
«./run &&
stop»""",
    "sql": """«WITH a AS (
  «SELECT b,
     c
    FROM d»
)
  SELECT *
FROM a;»
 «CREATE PROCEDURE p AS»
«BEGIN
  «UPDATE a
  SET b = 1;»
  «DELETE FROM a;»
END;»""",
    "r": """«f° <- function(a°) {
  «b° <- a° %>%
    filter(x = a°$b)»
  «b°»
}»""",
    "objective-c": """«- (void)run
{
«[self a:1
       b:2];»
«if (a &&
    b) {
    «go();»
    «stop();»
}»
}»""",
    "elixir": """«def f(a) do
  «a
  |> g()»
  «h a,
    b: 1»
rescue
  «_ -> 1»
end»""",
    "vb": """«For Each a In b
    «If a Then
        «Go(a)»
    End If»
Next»""",
    "haskell": """«main = do
  «a <- get»
  «put a»»""",
    "clojure": """«(defn f [a]
  «(g a)»
  «(h a))»»""",
}


@pytest.mark.parametrize("language", SAMPLES)
def test_statements_and_locals(language):
    assert marked_again(SAMPLES[language], language) == SAMPLES[language]


@pytest.mark.parametrize("language", [name for name, row in LANGUAGES.items() if row.lexer])
def test_each_row_names_a_lexer_that_knows_its_comment(language):
    row = LANGUAGES[language]
    margin = " " * 7 * (row.group in ("fortran", "cobol"))
    words = written(extract(f"{margin}{row.comment} a note {row.comment_end}\n{margin}total\n", language))
    assert words == ["total"]


def test_the_lexer_gives_strings_and_keywords():
    parsed = extract('if é then x = [[a\n-- b]] .. "é" end -- c', "lua")
    kinds = dict(zip(written(parsed), parsed.file.tokens.values & KIND_MASK, strict=True))
    assert [word for word in kinds if kinds[word] == TokenKind.STRING] == ["[[a\n-- b]]", '"é"']
    assert [word for word in kinds if kinds[word] == TokenKind.KEYWORD] == ["if", "then", "end"]


def test_case_counts_only_in_strings_where_a_language_ignores_it():
    assert values("SELECT A FROM b WHERE c = 'd';", "sql") == values("select a from B where c = 'd'", "sql")
    assert values("select 'a'", "sql") != values("select 'A'", "sql")


@pytest.mark.parametrize(
    ("language", "aside"),
    [
        ("dart", "import 'a.dart'\n    show b;"),
        ("scala", "import a.{\n  b,\n  c\n}"),
        ("lua", 'local a = require "a"'),
        ("r", "library(a)"),
        ("perl", "use strict;"),
        ("objective-c", "#import <a.h>"),
        ("sql", "INSERT INTO a (b, c) VALUES (1, N'd');"),
    ],
)
def test_imports_and_rows_of_data_are_asides(language, aside):
    assert values(f"{aside}\ngo(1)\n", language) == values("go(1)\n", language)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("go", "?? $$ ?? $$\nfirst(1)\nsecond(2)\n$$ ?? ))\n"),
        ("python", "def f(a:\n    first(1)\n    second(2)\n\ndef g():\n    return 1\n"),
        ("java", "class {{ ) int\n  first(1)\n  second(2)\n"),
        ("javascript", "function f() {\n  if (a {{\n    first(1)\n    second(2)\n}\nfunction g() {}\n"),
        ("c", "void f() {\n  g((1;\n  first(1)\n  second(2)\n}\nvoid h() { ( }\n"),
    ],
)
def test_code_that_a_grammar_fails_on_keeps_its_statements(language, text):
    parsed = extract(text, language)
    spans = parsed.file.tokens.spans
    found = [parsed.file.between(spans[a, 0], spans[b - 1, 1]) for a, b in parsed.file.tokens.statements]
    assert {"first(1)", "second(2)"} <= set(found)
    assert_sound(parsed)


WORDS = """( ) { } [ ] ; , . : = " ' # end if else do def f a 1 é select"""
PIECES = ["\n", "\n  ", "\n\t\t", " ", *WORDS.split()]


@settings(max_examples=400)
@given(st.sampled_from([*SAMPLES, *WITH_GRAMMAR]), st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_text_gives_nested_statements(language, pieces):
    assert_sound(extract("".join(pieces), language))

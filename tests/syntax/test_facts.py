"""Statements and bindings. In the samples, « and » enclose a statement, and ° follows a local."""

import re
from collections import defaultdict

import pytest

from clonelens.core.tokens import Role
from clonelens.evaluation.pieces import dissect
from clonelens.syntax.languages import LANGUAGES
from tests.parsing import annotated, extract

SCRIPT = """«function f(a°, { b°, c: d° } = {}) {
  «for (const e° of a°) { «total += e°.a»
    «if (b°) g({ d: d° }); else h();» }»
  «switch (b°) { case 1: «let i° = a°.map((j°) => j°);» «break;» }»
}»"""
C = """«int f(struct a *a°, int n°) {
  «int i°, *p° = g(n°, m), t°[] = {1, 2};»
  «for (size_t j° = 0; j° < n°; j°++) { «total = m * a°->n;» }»
  «do { «i°--;» } while (i°);»
  «if (p°) g(); else { «h(t°);» }»
  «switch (n°) { case 1: «g();» default: «break;» }»
done:
  «return i°;»
}»"""
SAMPLES = {
    "c": C,
    "cpp": """«int A::f(const std::vector<int> &v°) {
  «std::map<int, int> m°;» «for (auto &e° : v°) { «m°[e°] = width;» }»
  «try { «g(m°);» } catch (...) { «return 0;» }»
}»""",
    "csharp": """class A { int F(int a°) {
  «foreach (var e° in a°) { «width = G(a: e°, out var o°);» }»
  «switch (a°) { case 1: «return o°;» }»
} }""",
    "go": """package p
func (s° *S) F(a°, b° int) {
  «for _°, e° := range s°.a { «total = T{a: a°}» «n° := e°» }»
}""".replace("}» «n", "}»\n «n"),
    "java": """class A { int f(int size°) {
  «for (T e° : all) { «width = e°.size + size();» }»
  «try (R r° = o()) { «g(x° -> x°, r°);» } catch (E p°) { «return size°;» }»
} }""",
    "javascript": SCRIPT,
    "typescript": SCRIPT.replace("f(a°", "f(a°: A"),
    "tsx": "«function F(id°: Id) {\n  «const a° = 1;»\n  «return g(id°, a°);»\n}»",
    "kotlin": """«fun f(a°: Int) {
  «val (b°, c°) = g(a = a°)»
  «for (e° in b°) { «width = e°.c» }»
}»""",
    "php": """<?php «function f($a°) {
  «foreach ($a° as $e°) { «$this->a = $_GET[$e°];» }»
}»""",
    "python": """«def f(a°, *b°, c°=1):
    «global total»
    «for d°, e° in a°:
        «total = g(c=c°, n=[i° for i° in b°])»
        «with o(d°) as h°:
            «h°.a = e°»»»
    «return random»»""",
    "ruby": """«def f(a°, b°: 1)
  «@a = a°»
  «begin
    «c° = g(b: b°)»
  rescue E => e°
    «h(c°, e°)»
  end»
end»""",
    "rust": """fn f(a°: u8) -> u8 {
  «let (b°, mut c°) = a::g(P { a: a° });»
  «if let Some(d°) = b° { «c° += d°;» }»
  «c° + LIMIT»
}""",
    "swift": """«func f(to a°: Int) {
  «guard let b° = g(a: a°), let d° = h() else { «return» }»
  «for c° in b° { «width = c°» }»
}»""",
}


@pytest.mark.parametrize("language", [name for name, row in LANGUAGES.items() if row.grammar])
def test_statements_and_locals(language):
    assert annotated(extract(re.sub("[«»°]", "", SAMPLES[language]), language)) == SAMPLES[language]


def test_a_name_is_local_only_where_it_is_bound():
    text = "«n° = 1»\n«def f():\n    «def g(k°):\n        «return k°, n»»\n    «return k»»\n«h(n°)»\n"
    assert annotated(extract(re.sub("[«»°]", "", text), "python")) == text


def test_statements_of_two_branches_are_two_runs():
    tokens = extract("if a:\n    b\n    c\nelse:\n    d\ne\n", "python").file.tokens
    assert tokens.runs().tolist() == [0, 1, 1, 3, 0]


@pytest.mark.parametrize("language", ["javascript", "tsx"])
def test_the_children_of_an_element_are_a_run_of_markup(language):
    text = """function F() {
      go();
      return (
        <p id={a}>
          Hi {b}
          <br /> <i>c</i>
        </p>
      );
    }"""
    [function] = extract(text, language).functions
    file, runs = function.file, defaultdict(list)
    for (first, last), run in zip(file.tokens.statements, file.tokens.runs(), strict=True):
        if file.tokens.roles[first] & Role.MARKUP:
            runs[run].append(file.between(file.tokens.spans[first, 0], file.tokens.spans[last - 1, 1]))
    assert list(runs.values())[1:] == [["Hi", "{b}", "<br />", "<i>c</i>"], ["c"]]
    assert (file.tokens.roles & Role.MARKUP > 0).sum() == 6
    assert [statement.lines for statement in dissect(function).statements] == [range(1, 2), range(2, 8)]

"""Syntax that the grammars do not know."""

import textwrap

import pytest

from clonelens.syntax import dialects
from clonelens.syntax.languages import LANGUAGES
from clonelens.syntax.recovery import recovered_structure
from tests.parsing import extract, extract_snippet, spellings

# A file, the heading of a function, and its end.
SHAPES = {
    "cpp": ("%s", "int NAME(int a) {", "}"),
    "csharp": ("namespace N\n{\npublic class A : B\n{\n%s}\n}\n", "int NAME(int a)\n{", "}"),
    "go": ("package p\n%s", "func NAME(a int) {", "}"),
    "java": ("class A\n    extends B {\n%s}\n", "int NAME(int a,\n         int b) {", "}"),
    "javascript": ("class A {\n%s}\n", "NAME(a) {", "}"),
    "kotlin": ("class A {\n%s}\n", "fun NAME(a: Int) {", "}"),
    "php": ("<?php\nclass A {\n%s}\n", "function NAME($a) {", "}"),
    "python": ("class A:\n%s", "def NAME(a):", ""),
    "ruby": ("class A\n%send\n", "def NAME(a)", "end"),
    "rust": ("impl A {\n%s}\n", "fn NAME(a: u8) {", "}"),
    "swift": ("class A {\n%s}\n", "func NAME(a: Int) {", "}"),
    "typescript": ("class A {\n%s}\n", "NAME(a: B) {", "}"),
}
STATEMENTS = [
    ("kotlin", "when (a) {\n  is B if a.c > 1 -> g()\n  is C if d -> h()\n  else -> Unit\n}"),
    ("kotlin", "val open = G()\nopen.value = 1"),
    ("python", "b = (a +\n<<c)"),
    ("python", 'b = {"a":\n<<c}'),
    ("swift", "let b = unsafe p.load()"),
    ("cpp", "scale<<<blocks, 256>>>(a);"),
]
HEADINGS = [
    ("go", "func NAME[T any, U ~[]T](\n  a T,\n) U {"),
    ("kotlin", 'context(log: Log) fun NAME(@V($$"${a:4}") a: Int) {'),
    ("kotlin", "fun <T> NAME(a: T): Int | Failure {"),
    ("javascript", "NAME<T: {+id: ?string, ...}>(a: Array<T>, b?: ?(T) => void): T => void {"),
    ("swift", "@lifetime(borrow a)\nfunc NAME(a: borrowing T) throws(E) {"),
    ("cpp", "template <class T> __global__ void __launch_bounds__(256) NAME(T *a) {"),
    ("cpp", "template <class T> T NAME(T a) requires requires { a + a; } {"),
    ("cpp", "int NAME(int a) pre(a > 0) post(r: r > 0) {"),
    *((name, SHAPES[name][1].replace("NAME", "NAME[T: Eq, ~U]")) for name in SHAPES if name != "cpp"),
    *((name, SHAPES[name][1].replace("NAME(", "NAME(in out ~b: c d, ")) for name in SHAPES),
    ("python", "comptime pure def NAME(a):"),
]


def sample(language, heading=None, statement="", file=None):
    """Three functions, of which the second is unusual. `<<` takes a line's indentation away."""
    usual_file, usual_heading, end = SHAPES[language]
    semicolon = ";" * (language in ("cpp", "csharp", "java", "php", "rust"))

    def function(name, heading, statement):
        body = textwrap.indent(f"run(a){semicolon}\n{statement}\nstop(a){semicolon}\n", "    ")
        return f"{heading.replace('NAME', name)}\n{body}{end}\n"

    parts = [("first", usual_heading, ""), ("second", heading or usual_heading, statement)]
    text = "".join(function(*part) for part in (*parts, ("third", usual_heading, "")))
    return ((file or usual_file) % textwrap.indent(text, "    ")).replace("        <<", "")


def bodies(text, language):
    return {each.name: spellings(each) for each in extract(text, language).functions}


@pytest.fixture(params=["known", "never seen"])
def knowledge(request, monkeypatch):
    """Without what `dialects` knows, the general cure must give the same functions."""
    if request.param == "never seen":
        kept = {name: dialects._PATTERNS[name] for name in ("cpp", "javascript")}
        monkeypatch.setattr(dialects, "_PATTERNS", kept)


@pytest.mark.usefixtures("knowledge")
@pytest.mark.parametrize(("language", "heading"), HEADINGS)
def test_an_unknown_heading_loses_nothing(language, heading):
    assert bodies(sample(language, heading), language) == bodies(sample(language), language)


@pytest.mark.usefixtures("knowledge")
@pytest.mark.parametrize(("language", "statement"), STATEMENTS)
def test_an_unknown_statement_is_compared_with_its_function(language, statement):
    found, usual = (bodies(sample(language, statement=one), language) for one in (statement, ""))
    [name] = [name for name in usual if name.endswith("second")]
    assert found | {name: usual[name]} == usual
    expected = "".join(usual[name]).replace("stop", "".join(statement.replace("\n<<", "").split()) + "stop")
    assert "".join(found[name]) == expected


@pytest.mark.parametrize(
    ("language", "file"),
    [
        ("kotlin", 'class A(\n    @V($$"${a:4}") val b: Int,\n) {\n%s}\n'),
        ("kotlin", "class A {\n    fun <R : Any> suspend(job: J<R>): R\n%s}\n"),
        ("javascript", "opaque type I = string;\nclass A extends B<P, S> {\n    +state: S = {};\n%s}\n"),
        ("swift", "struct A<let n: Int>: ~Copyable {\n%s}\n"),
        ("cpp", "export module a.b;\nimport std;\nexport {\n%s}\n"),
    ],
)
def test_unknown_syntax_around_functions_loses_none(language, file):
    assert bodies(sample(language, file=file), language) == bodies(sample(language), language)


def test_a_here_document_may_hold_another():
    statement = "emit <<~OUTER\n  sum #{\n    <<~INNER\n      #{a}\n    INNER\n  }\nOUTER"
    found = bodies(sample("ruby", statement=statement).replace("\n    ~INNER", "\n    <<~INNER"), "ruby")
    assert list(found) == ["A.first", "A.second", "A.third"]
    assert all(body[-4:] == ["stop", "(", "a", ")"] for body in found.values())


def test_several_unknown_places_are_all_passed():
    text = sample("go", "func NAME(a T) raises !E {") + sample("go", "func NAME(in out a T) {")[10:]
    assert [each.name for each in extract(text, "go").functions] == ["first", "second", "third"] * 2


def test_only_what_the_plain_parse_gives_is_known_to_the_first_release():
    text = sample("go", "func (b *B) NAME[T any](a T) {")
    assert recovered_structure(text.encode(), LANGUAGES["go"]).is_recovered
    assert [each.is_first_release_function for each in extract(text, "go").functions] == [True, False, True]
    assert not recovered_structure(sample("go").encode(), LANGUAGES["go"]).is_recovered


FLOW = """function load<T>(id: ?string, done: (?Error, T) => void, {a}: {|a: T, ...B|}): Promise<T> {
  type Row = {+id: string, ...};
  const seen = new Map<string, ?Array<T>>();
  let undo: ?() => void = null;
  if (seen.has((id: any))) { done(null, find<T>(id, (row: Row): boolean => row.id < a)); }
}"""
PLAIN = """function load(id, done, {a}) {
  const seen = new Map();
  let undo = null;
  if (seen.has((id))) { done(null, find(id, (row) => row.id < a)); }
}"""


@pytest.mark.parametrize("read", [extract, extract_snippet])
@pytest.mark.parametrize("pragma", ["", "// @flow\n"])
def test_the_types_of_flow_are_asides(read, pragma):
    [typed], [plain] = read(pragma + FLOW, "javascript").functions, read(PLAIN, "javascript").functions
    assert (typed.name, typed.language, spellings(typed)) == ("load", "javascript", spellings(plain))
    assert typed.key == plain.key
    assert typed.exact != plain.exact


def test_the_pragma_tells_type_arguments_from_comparisons():
    text = "function f() { return g<T>(a); }"
    assert "T" in bodies(text, "javascript")["f"]
    assert "T" not in bodies(f"/* @flow strict */\n{text}", "javascript")["f"]


def test_a_component_of_flow_is_a_function():
    text = "// @flow\nexport default component Row(id: string) renders Cell {\n  return <Cell id={id} />;\n}"
    assert list(bodies(text, "javascript")) == ["Row"]

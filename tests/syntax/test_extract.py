import pytest

from clonelens.core.tokens import TokenKind
from tests.parsing import extract, extract_snippet, kinds, spellings


def only(text, language):
    [function] = extract_snippet(text, language).functions
    return function


@pytest.mark.parametrize(
    ("language", "plain", "annotated"),
    [
        (
            "python",
            "def f(a):\n b = g(a)\n return b",
            'def f(a: int) -> str:\n "Doc."\n import g\n b: str = g(a)\n return b',
        ),
        (
            "typescript",
            "function f(a) { const b = g(a); return b }",
            "function f<T>(a?: T): T { const b: T = g<T>(a as T)!; return b satisfies T; }",
        ),
        ("rust", "fn f() { let b = g(); }", "fn f() { use x::g; #[allow(unused)] let b: Vec<u8> = g(); }"),
        ("kotlin", "fun f() { val b = g() }", "fun f() { val b: List<Int>? = g() }"),
        ("swift", "func f() { let b = g() }", "func f() { let b: [Int] = g() }"),
        ("java", "void f() { int b = g(); }", "void f() { @Unused final int b = g(); }"),
        ("c", "void f() { g(); }", "void f() {\n#ifdef G\n g();\n#endif\n}"),
    ],
)
def test_annotations_are_no_part_of_the_body_but_make_code_differ(language, plain, annotated):
    plain, annotated = only(plain, language), only(annotated, language)
    assert plain.key == annotated.key
    assert plain.exact != annotated.exact


def test_languages_of_one_family_give_one_body():
    c, script = "int f(int a) { return g(a) + 1; }", "function f(a) { return g(a, 'x'); }"
    assert only(c, "c").key == only(c, "cpp").key != only(c, "java").key
    assert only(script, "javascript").key == only(script.replace("'", '"'), "tsx").key


def test_tokens_have_kinds():
    body = only('function f() { return a.new + g(1.5, "s t", ...b) }', "javascript")
    names = [TokenKind(kind).name for kind in kinds(body)]
    assert [pair for pair in zip(spellings(body), names, strict=True) if pair[1] != "SYMBOL"] == [
        ("return", "KEYWORD"),
        ("a", "NAME"),
        ("new", "MEMBER"),
        ("g", "CALL"),
        ("1.5", "NUMBER"),
        ('"s t"', "STRING"),
        ("b", "NAME"),
    ]


def test_only_lines_with_code_count_towards_the_body():
    function = only("int f(int a,\n      int b)\n{\n  // sum\n  a += b;\n\n  return a;\n}", "c")
    assert (function.lines, function.body_lines) == (8, 2)


def test_a_python_function_ends_at_its_last_statement():
    text = 'def a():\n    run()\n    """Note."""\n    # remark\n\ndef b():\n    run()\n    import c\n'
    assert [(each.start_line, each.end_line) for each in extract(text, "python").functions] == [
        (1, 3),
        (6, 8),
    ]


def test_a_template_belongs_to_its_function():
    assert only("template <class T>\nT twice(T a) {\n  return a + a;\n}", "cpp").start_line == 1


def test_offsets_count_bytes():
    function = only("/* 🙂é */ int größe() { return a + 1; }", "java")
    assert (function.name_start, function.name_end) == (17, 24)


def test_a_function_knows_those_nested_in_it():
    outer, inner, other = extract(
        "function a() { const b = () => c(1); b() }\nfunction d() { e() }", "javascript"
    ).functions
    assert outer.contains(inner)
    assert not outer.contains(other)


@pytest.mark.parametrize(
    ("language", "text", "name"),
    [
        ("java", "public Cart(int a) {\n  fill(a);\n}", "Cart"),
        ("csharp", "public int Total {\n  get { return Sum(a); }\n}", "Total.get"),
        ("javascript", "async load(a) {\n  await fill(a);\n}", "load"),
        ("php", "private function load($a) {\n  fill($a);\n}", "load"),
        ("php", "<?php function load($a) {\n  fill($a);\n}", "load"),
        ("python", "    def load(self):\n        fill(self)", "load"),
        ("go", "func (c *Cart) Load() {\n  fill(c)\n}", "Cart.Load"),
        ("java", "for (Item item : items) {\n  fill(item);\n}", ""),
        (
            "c",
            "if (a) {\n  fill(item);\n}\nreturn done(a);",
            "",
        ),
        ("java", "try {\n  fill(item);\n} finally { a(); }\n}\nb = c;", ""),
        ("php", "foreach ($items as $item) {\n  fill($item);\n}", ""),
        ("python", "for item in items:\n    fill(item)", ""),
    ],
)
def test_a_snippet_is_a_bare_method_or_else_statements(language, text, name):
    function = only(text, language)
    assert function.name == name
    assert {"(", ")"} <= set(spellings(function))
    assert function.end_line <= text.count("\n") + 1


@pytest.mark.parametrize(
    ("language", "text", "reasons"),
    [
        ("python", "# clonelens: ignore\n@cache\ndef a():\n    b()\ndef c():\n    d()", ["", None]),
        (
            "python",
            "def a():\n    b()\ndef c():  # clonelens: ignore: by design\n    d()",
            [None, "by design"],
        ),
        ("python", "x = 1  # clonelens: ignore\ndef a():\n    b('clonelens: ignore')", [None]),
        ("rust", "// clonelens: ignore hot path\n/// Doc.\n#[inline]\nfn a() { b() }", ["hot path"]),
        (
            "java",
            "class A {\n/** Doc.\n * clonelens: ignore old API\n */\n@Override void a() { b(); } }",
            ["old API"],
        ),
        ("c", "/* clonelens: ignore */\nint x;\nint a() { b(); }", [None]),
    ],
)
def test_an_ignore_comment_counts_on_or_just_above_a_function(language, text, reasons):
    assert [each.accepted for each in extract(text, language).functions] == reasons


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("python", "def f(self, a):\n self.a = parse(a)\n self.b = split(a)\n self.c = join(a, b)"),
        ("python", "def f(a):\n raise wrap(a) if a.fatal else retry(a)\n cleanup()"),
        ("java", "void f(B b) { x = b.x; y = b.y; z = b.z; }"),
        (
            "c",
            "int f(int a) { switch (a) { case 1: g(a); break; case 2: h(a); break;"
            " case 3: i(a); break; case 4: j(); } }",
        ),
        (
            "python",
            "def f(a):\n for b in [1, 2, 3, 4, 5, 6, 7, 8]:\n"
            "  if a % b == 0 and g(a, b) > h(b):\n   yield a // b, i(a, b)",
        ),
    ],
)
def test_logic_is_not_taken_for_boilerplate(language, text):
    assert only(text, language).trivial is None


@pytest.mark.parametrize(
    ("language", "table", "row"),
    [
        ("csharp", "string F(K k) { switch (k) { %s } return s; }", "case K.A: s += Text.A; break;"),
        ("cpp", "S f(K k) { switch (k) { %s } }", 'case K::A: return tr("a");'),
        ("go", "func f(k K) (string, error) { switch k { %s } }", 'case A: return "a", nil\n'),
        ("kotlin", "fun f(k: K) = when (k) { %s }", "K.A -> Size.SMALL\n"),
        ("rust", "fn f(k: K) -> u8 { match k { %s } }", "K::A => 1,"),
        ("php", "function f() { return [%s]; }", "'a' => 'b',"),
        ("ruby", "def f(k)\ncase k\n%s end\nend", 'when :a then "b"\n'),
        ("java", "Object f() { return new Object[][] { %s }; }", '{"a", 1},'),
    ],
)
def test_lookups_are_data_tables(language, table, row):
    assert only(table % (row * 8), language).trivial == "data table"

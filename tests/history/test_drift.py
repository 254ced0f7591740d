import pytest

from clonelens.diff.substance import substance
from clonelens.history.drift import changed_in_substance
from clonelens.history.lineage import edited_functions
from clonelens.syntax.extract import extract
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_EDITED, SHORTEST_PATH


def differ(language, before, after):
    return changed_in_substance(
        *(substance(extract(text, language).functions[0], text) for text in (before, after))
    )


@pytest.mark.parametrize(
    ("language", "before", "after"),
    [
        ("python", "def f(n):\n    return n * f(n - 1)", "def g(k):\n    return k * g(k - 1)"),
        ("python", "def f(self):\n    return self.f()", "def g(self):\n    return self.g()"),
        ("python", "def f(done, x):\n    done(x)", "def f(then, x):\n    then(x)"),
        ("python", "def f(G):\n    return G.nodes", "def f(graph):\n    return graph.nodes"),
        ("python", "def f(size):\n    g(size=size)", "def f(n):\n    g(size=n)"),
        ("python", "def f(a):\n    return f'{a.b:>4} a'", 'def f(c):\n    return f"{c.b:>4} a"'),
        (
            "python",
            "def f(a, b):\n    return int(a)",
            "def f(a: dict[str, int], b: int) -> int:\n    return int(a)",
        ),
        (
            "python",
            "def f(a):\n    if a and b: g(a)",
            "def f(a):\n    if (\n        a and b\n    ):\n        g(a)",
        ),
        ("python", "def f():\n    g('one two')", "def f():\n    g(\n        'one '\n        'two',\n    )"),
        ("python", "def f():\n    return 0XFF, 'it\\'s'", 'def f():\n    return (0xff, "it\'s")'),
        (
            "javascript",
            "function f(a) { return a.map(x => `${x}`) }",
            "function f(b) { return b.map((y) => `${y}`); }",
        ),
        ("python", "def f():\n    g()\n    a, b = h()", "def f():\n    g()\n    (\n a,\n b,\n    ) = h()"),
        ("javascript", "function f(a) { g(a && b || c) }", "function f(a) { g((a && b) || c) }"),
        ("javascript", "function f(a) { g({ a: a }) }", "function f(b) { g({ a: b, }); }"),
        (
            "go",
            "package p\nfunc F(n int) int { s := n; return s }",
            "package p\nfunc G(k int) int {\n t := k\n return t\n}",
        ),
        (
            "java",
            "class A { int f(int a) { return a + 1; } }",
            "class B { int g(final int b) { return (b + 1); } }",
        ),
        ("php", '<?php function f($a) { return "x $a"; }', '<?php function g($b) { return "x $b"; }'),
        ("ruby", 'def f(a)\n  puts "#{a}"\nend', 'def g(b)\n  puts "#{b}"\nend'),
    ],
)
def test_upkeep_is_no_change_of_substance(language, before, after):
    assert not differ(language, before, after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("g(a, b, a)", "g(a, b, b)"),
        ("(a + b) * 2", "a + b * 2"),
        ("(a or b) and c", "a or b and c"),
        ("not (a and b)", "not a and b"),
        ("g((a, b))", "g(a, b)"),
        ("a < MAX_SIZE", "a < MIN_SIZE"),
        ("a.width", "a.height"),
        ("g(size=a)", "g(count=a)"),
        ("'one'", "'two'"),
        ("f'{a.b}'", "f'{a.c}'"),
        ("a - b", "b - a"),
    ],
)
def test_changes_of_substance(before, after):
    assert differ("python", *(f"def f(a, b):\n    return {value}" for value in (before, after)))


def test_edited_functions_follows_a_renaming_and_leaves_out_the_rest():
    before = extract(SETTLE + SHORTEST_PATH, "python").functions
    after = extract(PARSE_HEADERS + SHORTEST_PATH + SETTLE_EDITED, "python").functions
    assert [(old.name, new.name) for old, new in edited_functions(before, after)] == [
        ("settle_invoices", "pay_bills")
    ]

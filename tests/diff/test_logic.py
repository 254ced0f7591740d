import re

import pytest

from clonelens.diff.forms import logic_of
from clonelens.diff.script import edit_script
from tests.parsing import extract


def differ(language, before, after):
    forms = (logic_of(extract(text, language).functions[0]) for text in (before, after))
    return bool(edit_script(*forms, only_locals=True).edits())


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
        (
            "java",
            "class A { void f(int size) { int n = size(); g(n, size); } }",
            "class A { @Override void f(int s) throws IOException { int k = size(); g(k, s); } }",
        ),
        (
            "c",
            "int f(struct list *list) { return list->n; }",
            "static int f(struct list *l) { return l->n; }",
        ),
        ("javascript", "function f(a) { return { a } }", "function f(b) { return { a: b } }"),
        ("tsx", "const F = (id) => <a id={id} />", "const G = (key: Id) => <a id={key} />"),
        ("kotlin", 'fun f(a: Int) = g("$a", a = a)', 'private fun f(b: Int) = g("$b", a = b)'),
        ("ruby", "def f(name)\n  @name = name\nend", "def f(text)\n  @name = text\nend"),
        ("rust", 'fn f(a: u8) { println!("{a}") }', '#[inline]\npub fn f(b: u8) { println!("{b}") }'),
        ("swift", 'func f(to a: Int) { g("\\(a)") }', 'func f(to b: Int) throws { g("\\(b)") }'),
        ("csharp", 'class A { void F(int a) { G($"{a}"); } }', 'class A { void F(int b) { G($"{b}"); } }'),
        ("go", "package p\nfunc (s S) F() { s.F() }", "package p\nfunc (t S) G() { t.G() }"),
        ("php", '<?php function f($a) { return "x $a"; }', '<?php function g($b) { return "x $b"; }'),
        ("ruby", 'def f(a)\n  puts "#{a}"\nend', 'def g(b)\n  puts "#{b}"\nend'),
    ],
)
def test_upkeep_is_no_change_of_logic(language, before, after):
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
def test_changes_of_logic(before, after):
    assert differ("python", *(f"def f(a, b):\n    return {value}" for value in (before, after)))


@pytest.mark.parametrize(
    ("language", "text", "old", "new"),
    [
        ("python", "def f(a):\n    return random.choice(a), random.choice(a)", "random", "secrets"),
        ("python", "def f(a, n=3):\n    return a[:n]", "3", "4"),
        ("python", "@cache\ndef f(a):\n    return a", "cache", "retry"),
        ("python", "def f(a):\n    global n\n    n = a", "n", "m"),
        ("python", "def f(a, b):\n    return f'{a}', b", "{a}", "{b}"),
        ("java", "class A { int f() { width = 2; return width; } }", "width", "height"),
        ("java", "class A { @Timeout(5) void f() { g(); } }", "5", "9"),
        ("csharp", "class A { [Authorize] int F(int n = 1) { return n; } }", "Authorize", "AllowAnonymous"),
        ("csharp", "class A { int F(int n = 1) { return n; } }", "1", "2"),
        ("c", "int f(int n) { total += n; return total; }", "total", "count"),
        ("cpp", "int A::f(int n = 1) { return n; }", "1", "2"),
        ("go", "package p\nfunc F() int { return rand.Int() }", "rand", "crand"),
        ("javascript", "function f(p) { const { width } = p; return width }", "width", "height"),
        ("typescript", "class A { @Get('a') f(n: number = 1) { return n } }", "1", "2"),
        ("typescript", "class A { @Get('a') f() { return 1 } }", "Get", "Post"),
        ("kotlin", "fun f(n: Int = 1) { width = n }", "width", "height"),
        ("kotlin", "fun f(n: Int = 1) { width = n }", "1", "2"),
        ("php", "<?php function f($n = 1) { return $_GET[$n]; }", "_GET", "_POST"),
        ("ruby", "def f(n: 1)\n  @width = n\nend", "width", "height"),
        ("ruby", "def f(n: 1)\n  @width = n\nend", "1", "2"),
        ("rust", "#[timeout(5)]\nfn f() -> u8 { limit }", "5", "9"),
        ("rust", "fn f() -> u8 { limit }", "limit", "floor"),
        ("swift", "func f(n: Int = 1) { width = n }", "width", "height"),
    ],
)
def test_names_from_outside_defaults_and_decorators_are_logic(language, text, old, new):
    changed = re.sub(rf"(?<![a-zA-Z]){re.escape(old)}(?![a-zA-Z])", new, text)
    assert differ(language, text, changed)

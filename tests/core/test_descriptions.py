import pytest

from clonelens.core.descriptions import signature_of, summary_of
from clonelens.engine.engine import Engine

CASES = {
    "a.py": (
        "@cached\ndef add(\n    a: int,  # first\n    b=1,\n) -> int:\n"
        '    r"""Adds\n    two. More."""\n    return a\n',
        "def add(a: int, b=1) -> int",
    ),
    "b.py": ("x = 1  # Not this.\n# Adds two.\ndef add(a):\n    return 'no docstring'\n", "def add(a)"),
    "A.java": (
        "class A {\n  /**\n   * Adds two.\n   *\n   * @param a first\n   */\n  @Override\n"
        "  public int add(int a) { return a + 2; }\n}\n",
        "public int add(int a)",
    ),
    "A.cs": (
        "class A {\n  /// <summary>\n  /// Adds two.\n  /// </summary>\n  int Add(int a) => a + 2;\n}\n",
        "int Add(int a)",
    ),
    "a.go": (
        "package a\n\n// Licence.\n\n// Adds two.\nfunc Add(a int) int { return a }\n",
        "func Add(a int) int",
    ),
    "a.rs": ("/// Adds two.\n#[inline]\npub fn add(a: i32) -> i32 { a + 2 }\n", "pub fn add(a: i32) -> i32"),
    "a.c": ("/* Adds two. */\nstatic int\nadd(int a)\n{\n  return a + 2;\n}\n", "static int add(int a)"),
    "a.rb": ("# Adds two.\ndef add(a)\n  a + 2\nend\n", "def add(a)"),
    "a.ts": (
        "/** Adds two. */\nexport const add = (a: number) => {\n  return a + 2;\n};\n",
        "add = (a: number) =>",
    ),
    "a.php": ("<?php\n/** Adds two. */\nfunction add($a) { return $a + 2; }\n", "function add($a)"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_function_has_a_signature_and_a_first_sentence(project, name):
    source, signature = CASES[name]
    with Engine([project]) as engine:
        [(_, parsed)] = engine.parse_files([(name, source.encode())])
    [function] = parsed.functions
    assert signature_of(function).endswith(signature) and summary_of(function) == "Adds two."
    assert "@" not in signature_of(function)

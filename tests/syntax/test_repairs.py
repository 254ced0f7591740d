import pytest

from tests.parsing import extract, spellings

SHAPES = {
    "c": ("%s", "int %s(int a)\n{\n    run(a);\n", "}\n"),
    "cpp": ("namespace n {\n%s}\n", "int %s(int a) {\n    run(a);\n", "}\n"),
    "csharp": (
        "namespace N\n{\n  class A\n  {\n%s  }\n}\n",
        "    void %s()\n    {\n      run(a);\n",
        "    }\n",
    ),
    "go": ("package p\n%s", "func %s() {\n\trun(a)\n", "}\n"),
    "java": ("class A {\n%s}\n", "  @Override\n  void %s() {\n    run(a);\n", "  }\n"),
    "kotlin": ("class A {\n%s}\n", "  fun %s() {\n    run(a)\n", "  }\n"),
    "php": ("<?php\nclass A\n{\n%s}\n", "  function %s()\n  {\n    run($a);\n", "  }\n"),
    "python": ("class A:\n%s", "  @cache\n  def %s(a):\n    run(a)\n", "\n"),
    "ruby": ("class A\n%send\n", "  def %s\n    run(a)\n", "  end\n"),
    "rust": ("impl A {\n%s}\n", "  fn %s() {\n    run(a);\n", "  }\n"),
    "swift": ("class A {\n%s}\n", "  func %s() {\n    run(a)\n", "  }\n"),
    "typescript": ("class A {\n%s}\n", "  %s(): void {\n    run(a);\n", "  }\n"),
}


def bodies(text, language):
    return {each.name: spellings(each) for each in extract(text, language).functions}


@pytest.mark.parametrize("language", SHAPES)
@pytest.mark.parametrize(("typed", "is_closed"), [("total(a, ", True), ("if (a) {", True), ("", False)])
def test_half_typed_code_disturbs_no_other_function(language, typed, is_closed):
    file, opening, closing = SHAPES[language]
    first, second, third, fourth = (
        opening % name + closing for name in ("first", "second", "third", "fourth")
    )
    last_line = opening.split("\n")[-2]
    unfinished = opening % "second" + last_line[: last_line.index("run")] + typed + "\n" + closing * is_closed
    expected = bodies(file % (first + third + fourth), language)
    assert len(expected) == 3
    assert expected.items() <= bodies(file % (first + unfinished + third + fourth), language).items()
    assert len(bodies(file % (first + second + third + fourth), language)) == 4


@pytest.mark.parametrize("language", SHAPES)
@pytest.mark.parametrize("has_base", [False, True])
def test_a_merge_conflict_yields_our_side_alone(language, has_base):
    file, opening, closing = SHAPES[language]
    ours, theirs, after = (opening % name + closing for name in ("ours", "theirs", "after"))
    base = f"||||||| base\n{theirs}" * has_base
    text = file % f"<<<<<<< HEAD\n{ours}{base}=======\n{theirs}>>>>>>> topic\n{after}"
    assert bodies(text, language) == bodies(file % (ours + after), language)
    last = extract(text, language).functions[-1]
    assert "after" in text.split("\n")[last.line_of(last.name_start) - 1]


def test_a_heading_underlined_in_a_docstring_is_no_conflict():
    text = 'def a():\n    """<<<<<<<\nExample\n=======\n"""\n    return b()\n'
    assert bodies(text, "python")["a"] == ["return", "b", "(", ")"]

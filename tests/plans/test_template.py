import pytest
from hypothesis import given
from hypothesis import strategies as st

from clonelens.core.tokens import BLOCK_END
from clonelens.plans.holes import HoleKind
from clonelens.plans.template import template_of
from tests.parsing import extract
from tests.support import SETTLE, SETTLE_EDITED, SETTLE_RENAMED


def template(*texts, language="python"):
    return template_of([extract(text, language, f"/{at}").functions[0] for at, text in enumerate(texts)])


def shown(found):
    return [
        line.option + "".join(one if isinstance(one, str) else f"«{one}»" for one in line.pieces).strip()
        for line in found.lines()
    ]


def holes(found):
    return [(hole.kind, *hole.values) for hole in found.holes]


NAMES = st.sampled_from(["a", "b", "total"])
ATOMS = NAMES | st.sampled_from(["1", "2", '"x"', "'x'", "LIMIT", "a.size", "b.cost", "(a)"])
VALUES = st.recursive(
    ATOMS,
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["f({}, {})", "g({},\n {},)", "{} + {}", "({} * {})", "[{}][{}]"]),
        inner,
        inner,
    ),
    max_leaves=4,
)
SYNTAXES = {
    "python": (
        ["{0} = {1}", "log({1})  # why", "return {1}", "{0} += {1}", 'say(f"{{{0}}}" "!")', "{0}: int = {1}"],
        lambda head, body: f"{head}:\n" + "".join(f"    {line}\n" for line in body.splitlines()).rstrip(),
        ["if {}", "while {}"],
        ["def run(a, b)", "@cached\ndef go(b, a=1)", "async def run(total)"],
    ),
    "javascript": (
        ["let {0} = {1};", "log({1}) /* why */", "return {1};", "{0} += {1};", "say(`${{{0}}}`, {{ {0} }});"],
        lambda head, body: f"{head} {{\n{body}\n}}",
        ["if ({})", "while ({})"],
        ["function run(a, b)", "function go(b, a = 1)", "async function run(total)"],
    ),
    "java": (
        ["int {0} = {1};", "log({1});", "return {1};", "{0} += {1};"],
        lambda head, body: f"{head} {{ {body}\n}}",
        ["if ({})", "while ({})"],
        ["int run(int a, int b)", "@Cached long go(long b)"],
    ),
}


@st.composite
def families(draw):
    """Members pick from one stock of statements, so that they share some and differ in others."""
    language = draw(st.sampled_from(list(SYNTAXES)))
    simple, nest, headings, signatures = SYNTAXES[language]
    statements = st.recursive(
        st.builds(str.format, st.sampled_from(simple), NAMES, VALUES),
        lambda inner: st.builds(
            nest,
            st.builds(str.format, st.sampled_from(headings), ATOMS),
            st.lists(inner, min_size=1, max_size=3).map("\n".join),
        ),
        max_leaves=4,
    )
    stock = draw(st.lists(statements, min_size=2, max_size=6))
    texts = []
    for _ in range(draw(st.integers(2, 4))):
        body = "\n".join(draw(st.sampled_from([one, one, one, "done();"]) | statements) for one in stock)
        body = body.replace(
            *draw(st.sampled_from([("total", "due"), ("1", "7"), ("log", "warn"), ("+", "-")]))
        )
        text = nest(draw(st.sampled_from(signatures)), body) + "\n"
        texts.append(f"class A {{\n{text}}}" if language == "java" else text)
    return language, texts


@given(families())
def test_filling_the_holes_gives_each_member_its_tokens_back(family):
    language, texts = family
    found = template(*texts, language=language)
    for number, member in enumerate(found.members):
        spans = member.file.tokens.spans[member.first : member.last].tolist()
        rest = found.filled(number)
        for token in (member.file.between(*span) or BLOCK_END for span in spans):
            assert rest.lstrip().startswith(token)
            rest = rest.lstrip().removeprefix(token)
        assert not rest.strip()


def test_a_renamed_copy_has_no_holes_but_its_names_are_listed():
    found = template(SETTLE, SETTLE_RENAMED)
    assert (found.holes, found.options) == ((), {})
    assert shown(found) == [line.strip() for line in SETTLE.splitlines()]
    assert dict(found.renames[1]) == {"invoices": "bills", "invoice": "bill", "amount": "due"}


def test_a_statement_that_some_have_is_marked_and_in_the_kept_names():
    found = template(SETTLE, SETTLE_EDITED, SETTLE_EDITED.replace("paid %s", "done %s"))
    assert found.options == {(1, 2): "A"}
    assert [line for line in shown(found) if line.startswith("A")] == ["Alogger.info(«7», invoice.number)"]
    assert holes(found)[-1] == (HoleKind.VALUE, None, '"paid %s"', '"done %s"')
    assert {hole.kind for hole in found.holes[:-1]} == {HoleKind.TYPE}


@pytest.mark.parametrize(
    ("old", "new", "hole"),
    [
        ("0.015", "0.02", (HoleKind.VALUE, "0.015", "0.02")),
        ("RuntimeError", "errors.Failed", (HoleKind.VALUE, "RuntimeError", "errors.Failed")),
        ("ledger.commit", "ledger.flush", (HoleKind.VALUE, "ledger.commit", "ledger.flush")),
        ("invoice.credit", "invoice.debit", (HoleKind.MEMBER, "credit", "debit")),
        ("> today", ">= today", (HoleKind.CODE, ">", ">=")),
        ("amount, memo", "abs(amount), memo", (HoleKind.CODE, "amount", "abs(amount)")),
        ("today)", "today=None)", (HoleKind.SIGNATURE, "", "=None")),
    ],
)
def test_a_hole_is_a_whole_thing_and_says_what_it_is(old, new, hole):
    assert holes(template(SETTLE, SETTLE.replace(old, new))) == [hole]


def test_long_strings_differ_by_their_words():
    text = SETTLE.replace("could not post", "the ledger is closed, and so we could not post")
    found = template(text, text.replace("the ledger is", "the old book is"))
    assert holes(found) == [(HoleKind.TEXT, "ledger", "old book")]
    assert 'f"the old book is closed, and' in found.filled(1)


def test_holes_that_vary_together_are_one_parameter():
    def variant(rate, error, memo):
        text = SETTLE.replace("0.015", rate).replace("RuntimeError", error).replace("settlement", memo)
        return text.replace("ledger.commit()", f'ledger.commit("{memo}")')

    found = template(variant("1", "A", "x"), variant("1", "A", "y"), variant("2", "B", "z"))
    assert "".join(shown(found)).count("«2»") == 2
    assert found.parameters() == [["1", "3"], ["2"]]


def test_a_brace_goes_with_the_statement_that_it_closes():
    text = "func f(n int) int {\n\tif n > 9 {\n\t\tn = g(n)\n\t}\n%s\tvar t Total\n\treturn h(t, n)\n}\n"
    other = (text % "\tfor n < 0 {\n\t\tn += step\n\t}\n").replace("Total", "Sum")
    found = template(text % "", other, language="go")
    assert shown(found)[3:8] == ["}", "Afor n < 0 {", "An += step", "A}", "var t «1»"]
    assert found.holes[0].kind is HoleKind.TYPE

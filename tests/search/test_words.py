import pytest
from hypothesis import given
from hypothesis import strategies as st

from clonelens.core.words import is_prose, words_of
from clonelens.search.words.cutting import terms_in, terms_of


def test_names_are_cut_into_words():
    assert words_of("parseHTTPHeader2 max_größe 解析") == [
        "parse",
        "http",
        "header",
        "2",
        "max",
        "größe",
        "解",
        "析",
    ]


PARTS = ["a", "B", "parse", "HTTP", "Header", "internationalisation", "internatXonalisation".lower(), "12"]


@given(st.lists(st.lists(st.sampled_from([*PARTS, "_", " ", "\0", " größe ", " 解析— "])).map("".join)))
def test_the_index_cuts_the_same_words_as_a_query(texts):
    terms, owners = terms_in([text.encode() for text in texts])
    expected = [(term, number) for number, text in enumerate(texts) for term in terms_of(words_of(text))]
    assert sorted(zip(terms.tolist(), owners.tolist(), strict=True)) == sorted(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Retry a request, waiting longer each time.", True),
        ("convert a user's name (or e-mail) to a slug", True),
        ("total = price * count", False),
        ("return retry(request)", False),
        ("def greet\n  puts name\nend", False),
    ],
)
def test_prose_is_told_from_code(text, expected):
    assert is_prose(text) is expected

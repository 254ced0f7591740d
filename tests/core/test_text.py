import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from clonelens.core.text import decode

texts = st.text(st.characters(codec="utf-8", exclude_characters="\r\ufeff"))


@given(texts)
@example("x = 'Ã©'")
@example("# coding: latin-1\nx = 'é'")
@example("x = '\u181e\u1cb7'")
@example("+/v8-é")
@example("\x1b$B\0é")
def test_valid_utf8_is_never_misread(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@given(texts.filter(lambda text: not text.startswith("\0")))
def test_a_byte_order_mark_names_the_encoding_and_is_dropped(encoding, text):
    assert decode(f"\ufeff{text}".encode(encoding)) == text


@pytest.mark.parametrize("text", ["é", "# “Café”, 5 €", "x = 1\n" * 2_000_000 + "# ß"], ids=len)
def test_windows_1252_is_read_wherever_its_first_letter_stands(text):
    assert decode(text.encode("cp1252")) == text


@given(st.binary())
@example("表示 ①".encode("cp932") + b"\x81\x8d")
@example(b"\xff\xfeodd")
def test_any_bytes_keep_their_lines(data):
    assert decode(b"x" + data.replace(b"\r", b"")).count("\n") == data.count(b"\n")
    assert "\r" not in decode(data)

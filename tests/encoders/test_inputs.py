import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

from clonelens.encoders.inputs import GAP, open_reader
from clonelens.encoders.inputs.cubert import NEWLINE, parts, subword_tokenizer
from clonelens.encoders.inputs.spt_code import VOCABULARIES
from clonelens.encoders.inputs.spt_code_views import views
from clonelens.encoders.manifest import find_manifest
from clonelens.syntax.languages import LANGUAGES

JAVA = """int readHTTPFile2(File f) { // note
  if (f.isOpen()) { log("a b"); }
  return 1;
}"""


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("parseHTTPBody2 __my_name MAX_SIZE", "parse^|HTTP^|Body2|__^|my_^|name|MAX_^|SIZE"),
        ("abcdefghijklmnopq", "abcdefghijklmno^|pq"),
        ('"Hello,  big\\n12"', '"^|Hello^|,^|  ^|big^|\\^|n^|12^|"'),
        ("a >>= b ^ 1.5e-3 >> c /* no */ // no", "a|>>=|b|___CARET___|1.5e-3|>|>|c"),
        ("\na;\n\n  b", f"a|;|{NEWLINE}|b"),
    ],
)
def test_cubert_splits_lexemes_as_its_authors_do(source, expected):
    assert list(parts(source, as_python=False)) == [*expected.split("|"), NEWLINE]


def test_cubert_marks_pythons_indentation():
    found = "|".join(parts("if a:\n  b  # no\nc", as_python=True))
    assert found == f"if|a|:|{NEWLINE}|___INDENT___  |b|{NEWLINE}|___DEDENT___|c|{NEWLINE}"


def test_cubert_takes_the_longest_sub_words(tmp_path):
    words = [
        "<pad>_",
        "[CLS]_",
        "[SEP]_",
        "get^_",
        "Na",
        "Name",
        "s_",
        "\\u\\u\\uNEWLINE\\u\\u\\u_",
        *"\\;_239",
    ]
    subword_tokenizer(f"'{word}'" for word in words).save(str(tmp_path / "tokenizer.json"))
    [ids] = open_reader(find_manifest("cubert"), tmp_path, 128)(["getNames é"], ["java"])
    assert [words[index] for index in ids] == [
        "[CLS]_",
        "get^_",
        "Name",
        "s_",
        *"\\233;_",
        words[7],
        "[SEP]_",
    ]


def test_spt_code_sees_tokens_a_tree_and_names():
    assert views(JAVA, "java") == (
        "int readHTTPFile2 ( File f ) { if ( f . isOpen ( ) ) { log ( ___STR ) ; } return 1 ; }",
        "if_statement__ parenthesized_expression expression_statement __if_statement return_statement",
        "read http file 2 is open log",
    )


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("python", 'def my_name(a):\n    """Doc."""\n    return a.send_it("x")'),
        ("cpp", 'int *Box::myName(int a) { return a->sendIt("x"); }'),
        ("c", 'static int my_name(void) { return send_it("x"); }'),
        ("javascript", 'myName(a) { return a.sendIt("x"); }'),
        ("go", 'func (b Box) MyName() int { return b.SendIt("x") }'),
        ("php", 'public function myName() { return $this->sendIt("x"); }'),
        ("ruby", 'def my_name(a)\n  return a.send_it("x")\nend'),
        ("csharp", 'public int MyName() { return a.SendIt("x"); }'),
    ],
)
def test_spt_code_reads_each_language(language, source):
    code, tree, names = views(source, language)
    assert (code.count("___STR"), "return_statement" in tree, names) == (1, True, "my name send it")


def test_spt_code_has_a_grammar_for_every_language():
    assert all(views("x", language)[0].startswith("x") for language in LANGUAGES)


def test_spt_code_offsets_each_vocabulary_and_pads_each_segment(tmp_path):
    shared = ["[PAD]", "[SOS]", "[EOS]", "[UNK]", "[MSK]", "[SEP]"]
    own = {"code": ["int", "("], "nl": ["read"], "ast": ["if_statement__"]}
    for name, file in VOCABULARIES.items():
        tokenizer = Tokenizer(
            models.WordLevel({word: i for i, word in enumerate(shared + own[name])}, "[UNK]")
        )
        tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        tokenizer.save(str(tmp_path / file))
    [ids] = open_reader(find_manifest("spt-code"), tmp_path, 4)([JAVA], ["java"])
    assert ids[:256] == [6, 3, 7, 5, *[GAP] * 252]
    assert ids[256:288] == [6 + 8 + 7, 3, 3, 3, 3, 5, *[GAP] * 26]
    assert ids[288:] == [6 + 8, *[3] * 6, 2]
    [ids] = open_reader(find_manifest("spt-code"), tmp_path, 300)([JAVA], ["java"])
    assert (ids[300], ids[332]) == (6 + 8 + 7, 6 + 8)

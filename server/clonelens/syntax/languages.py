"""The table of languages. Each row with a grammar has a query file of its name in `queries/`."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from clonelens.syntax.more_languages import rows_without_grammar


class Language(Struct, frozen=True, kw_only=True):
    """What extraction must know beyond the grammar and the query.

    `grammar` is `module:function` of the tree-sitter wheel. Languages of one `group` are compared by
    default, and share their keywords. Built-in types are not keywords, so that `int` to `long` is a
    renaming. `optional` lists the tokens that formatters add or drop freely, and `member_access` those
    that a member's name follows. `wrappers` make a snippet parse, with `%s` in its place on the first
    line. `test_marker` is a pattern that the heading of a test, or of a scope of tests, matches.
    `interpolation` is a pattern for the start of a string that holds code, and `placeholder` one for that
    code. `calls_variables` is false where `name(...)` never calls a local. `misread` is a pattern for valid
    code that the grammar gets wrong: the parser sees spaces in place of its groups, or a semicolon for a
    group of that name.

    A row without a grammar names a `lexer` of Pygments, or is a kind of template, or is the notebook. Its
    comment may need a `comment_end`, and `imports` are the words that begin an import.
    """

    name: str
    group: str
    extensions: tuple[str, ...]
    grammar: str = ""
    lexer: str = ""
    keywords: str
    comment: str = "//"
    comment_end: str = ""
    imports: str = ""
    ignores_case: bool = False
    optional: str = ""
    member_access: str = ". ?. ::"
    interchangeable_quotes: bool = False
    has_braces: bool = True
    has_preprocessor: bool = False
    wrappers: tuple[str, ...] = ()
    test_marker: bytes = b""
    misread: bytes = b""
    interpolation: str = ""
    placeholder: str = ""
    calls_variables: bool = True


QUERIES = Path(__file__).with_name("queries")

_BRACED = r"\{[^{}]*\}"
_IN_CLASS = "class Snippet { %s\n}"

_C = """alignof break case catch class co_await co_return co_yield const const_cast constexpr continue default
delete do dynamic_cast else enum extern false for goto if namespace new NULL nullptr operator
reinterpret_cast return sizeof static static_cast struct switch template this throw true try typedef
typename union using volatile while"""
_CSHARP = """as async await base break case catch checked const continue default delegate do else false
finally fixed for foreach goto if in is lock nameof new not null out ref return sizeof stackalloc switch
this throw true try typeof unchecked unsafe using when while yield"""
_GO = """break case chan const continue default defer else fallthrough false for func go goto if interface map
nil range return select struct switch true type var"""
_JAVA = """assert break case catch class continue default do else false finally for if instanceof new null
private protected public return static super switch synchronized this throw throws true try while yield"""
_JAVASCRIPT = """async await break case catch class const continue debugger default delete do else extends
false finally for function if in instanceof let new null of return super switch this throw true try typeof
undefined var void while yield"""
_KOTLIN = """as break catch class continue do else false finally for fun if in is null object override return
super this throw true try val var when while"""
_PHP = """$this and array as break case catch class clone continue default do echo else elseif empty false
FALSE finally fn for foreach function global if instanceof isset list match new null NULL or parent return
self static switch throw true TRUE try unset use while yield"""
_PYTHON = """and as assert async await break class continue def del elif else except finally for from global
if import in is lambda nonlocal not or pass raise return try while with yield None True False self cls"""
_RUBY = """and begin break case class def defined do else elsif end ensure false for if in module next nil not
or raise redo rescue retry return self super then true unless until when while yield"""
_RUST = """as async await break const continue dyn else enum false fn for if impl in let loop match move mut
None ref return self Self static struct true unsafe while"""
_SWIFT = """as async await break case catch continue default defer do else fallthrough false for func guard if
in is let nil repeat return self Self super switch throw throws true try var where while"""

# A primary constructor on a line of its own, a class body on one line, and names taken for keywords.
_MISREAD_KOTLIN = rb"""(?mx)
    class\ \w+(?:<[^{(\n]*>)? (\n\s*(?:@\w+(?:\([^()]*\))?\s+|[a-z]+\ )*constructor)
  | (?:class|object|interface)\b[^{\n]*\{.*[^\s{;] (?P<semicolon>\ ) \}[),\ ]*$
  | \n\ *(?: (g)et\((?!\)) | (s)et\((?!\w+(?::[^)]*)?\)\s*[{=]) | (o)verride\( )
  | (d)(?<!\wd)(?<!fun\ d)ynamic\b"""
_MISREAD_SWIFT = rb"(#(?:if|else|endif)[ \w!&|()<>=.,]*)\n|(__(?:owned|consuming|shared)) "

_C_ROW = Language(
    name="c",
    group="c",
    extensions=(".c",),
    grammar="tree_sitter_c:language",
    keywords=_C,
    member_access=". -> ::",
    has_preprocessor=True,
    test_marker=rb"TEST(?:_[FP]|_CASE)?\s*\(",
)
_JAVASCRIPT_ROW = Language(
    name="javascript",
    group="javascript",
    extensions=(".js", ".jsx", ".mjs", ".cjs"),
    grammar="tree_sitter_javascript:language",
    keywords=_JAVASCRIPT,
    optional=";",
    interchangeable_quotes=True,
    interpolation="`",
    placeholder=rf"(?<=\$){_BRACED}",
    wrappers=(_IN_CLASS,),
)
_ROWS = (
    _C_ROW,
    replace(
        _C_ROW,
        name="cpp",
        extensions=(
            ".cpp",
            ".cc",
            ".cxx",
            ".c++",
            ".h",
            ".hpp",
            ".hh",
            ".hxx",
            ".h++",
            ".inl",
            ".ipp",
            ".tpp",
            *(".txx", ".tcc", ".cu", ".cuh", ".cppm", ".ccm", ".cxxm", ".c++m", ".ixx", ".mpp", ".mxx"),
        ),
        grammar="tree_sitter_cpp:language",
    ),
    Language(
        name="csharp",
        group="csharp",
        extensions=(".cs",),
        grammar="tree_sitter_c_sharp:language",
        keywords=_CSHARP,
        interpolation=r"@?\$",
        placeholder=_BRACED,
        wrappers=(_IN_CLASS,),
        test_marker=rb"\[(?:Test|TestCase|TestMethod|TestFixture|TestClass|Fact|Theory)\b",
    ),
    Language(
        name="go",
        group="go",
        extensions=(".go",),
        grammar="tree_sitter_go:language",
        keywords=_GO,
        optional=";",
    ),
    Language(
        name="java",
        group="java",
        extensions=(".java",),
        grammar="tree_sitter_java:language",
        keywords=_JAVA,
        calls_variables=False,
        optional="final",
        wrappers=(_IN_CLASS,),
        test_marker=rb"@(?:Parameterized)?Test\b",
    ),
    _JAVASCRIPT_ROW,
    replace(
        _JAVASCRIPT_ROW,
        name="typescript",
        extensions=(".ts", ".mts", ".cts"),
        grammar="tree_sitter_typescript:language_typescript",
    ),
    replace(_JAVASCRIPT_ROW, name="tsx", extensions=(".tsx",), grammar="tree_sitter_typescript:language_tsx"),
    Language(
        name="kotlin",
        group="kotlin",
        extensions=(".kt", ".kts"),
        grammar="tree_sitter_kotlin:language",
        keywords=_KOTLIN,
        interpolation='"',
        placeholder=rf"(?<=\$)(?:{_BRACED}|\w+)",
        misread=_MISREAD_KOTLIN,
        optional=";",
        wrappers=(_IN_CLASS,),
        test_marker=rb"@(?:Parameterized)?Test\b",
    ),
    Language(
        name="php",
        group="php",
        extensions=(".php", ".phtml"),
        grammar="tree_sitter_php:language_php",
        keywords=_PHP,
        interpolation='["<]',
        placeholder=r"\$\w+",
        member_access="-> ::",
        interchangeable_quotes=True,
        wrappers=("<?php %s", f"<?php {_IN_CLASS}"),
    ),
    Language(
        name="python",
        group="python",
        extensions=(".py", ".pyw"),
        grammar="tree_sitter_python:language",
        keywords=_PYTHON,
        interpolation="[rR]?[fFtT]",
        placeholder=_BRACED,
        comment="#",
        interchangeable_quotes=True,
        has_braces=False,
    ),
    Language(
        name="ruby",
        group="ruby",
        extensions=(".rb", ".rake", ".jbuilder", ".builder", ".rabl", ".rsb", ".ru"),
        grammar="tree_sitter_ruby:language",
        keywords=_RUBY,
        interpolation="[^']",
        placeholder=f"#{_BRACED}",
        calls_variables=False,
        comment="#",
        optional=";",
        interchangeable_quotes=True,
        has_braces=False,
    ),
    Language(
        name="rust",
        group="rust",
        extensions=(".rs",),
        grammar="tree_sitter_rust:language",
        keywords=_RUST,
        interpolation='"',
        placeholder=r"\{\w+(?=[:}])",
        test_marker=rb"#\[(?:(?:\w+::)*(?:rs)?(?:test|bench)|cfg\((?:all\()?test)\b",
    ),
    Language(
        name="swift",
        group="swift",
        extensions=(".swift",),
        grammar="tree_sitter_swift:language",
        keywords=_SWIFT,
        interpolation='"',
        placeholder=r"\\\((?:[^()]|\([^()]*\))*\)",
        misread=_MISREAD_SWIFT,
        optional=";",
        wrappers=(_IN_CLASS,),
        test_marker=rb"@Test\b",
    ),
)

WITH_GRAMMAR = {language.name: language for language in _ROWS}
LANGUAGES = WITH_GRAMMAR | {row["name"]: Language(**row) for row in rows_without_grammar()}
# The installed modules whose releases decide what is extracted.
PARSER_MODULES = sorted({"pygments", *(language.grammar.split(":")[0] for language in _ROWS)})


def query_files() -> list[Path]:
    return sorted(QUERIES.glob("*.scm"))

"""Syntax that a grammar is known to lack. It is looked for in a file that does not parse or shows its sign.

The grammar sees spaces in place of each group of a pattern. It sees a name for a group whose own name starts
with `name`, `;` for one that starts with `end`, and a keyword for one that is named so. The tokens of a
group that ends in `type` are asides.
"""

import re
from functools import cache

from clonelens.syntax.marks import Range
from clonelens.syntax.mending import Edit


def _nested(inside: bytes, opening: bytes, closing: bytes, depth: int) -> bytes:
    """A pattern for brackets with `inside`, or more such brackets, between them."""
    deeper = b"|" + _nested(inside, opening, closing, depth - 1) if depth else b""
    return b"%s(?:%s%s)*+%s" % (opening, inside, deeper, closing)


# Each may use those below it.
_PARTS = {
    b"FUNCTION_TYPE": rb"(?:TERM\s*(?:[|&]|=>)\s*)*? TERM\s*=>\s* (?=[?A-Z]|PRIMITIVE) TERM",
    b"ANY_TYPE": rb"TERM (?:\s*(?:[|&]|=>(?!\s*\{\n))\s*TERM)*",
    b"TERM": rb"\??(?>(?:typeof\ |interface\ )?(?:[\w$.]++(?:ANGLES)?|BRACKETS|QUOTED)(?:\[[^]\n]*])*)",
    b"PRIMITIVE": rb"(?:void|mixed|any|boolean|string|number|interface)\b",
    b"ANGLES": _nested(rb"COMMENT | QUOTED | => | [\w\s$.,:?|*+=-] | &(?!&) | BRACKETS", b"<", b">", 4),
    b"BRACKETS": _nested(rb"""[^(){}\[\]/]++ | COMMENT | /""", rb"[({\[]", rb"[)}\]]", 7),
    b"COMMENT": rb"(?://[^\n]*+ | /\*(?s:.*?)\*/)",
    b"QUOTED": rb"""(?:'(?:[^'\\\n]|\\.)*+' | "(?:[^"\\\n]|\\.)*+")""",
}
# What TypeScript's grammar cannot read of Flow's types.
_FLOW = rb"""
    COMMENT | QUOTED | `(?:[^`\\]|\\.)*+`
  | ^(?P<end_of_type>
        (?:export\ )?
        (?: (?:opaque\ )?type\ [\w$]+\s*(?=[<=:;]) | interface\ \w | declare\ (?=[a-z])
          | import\ type(?:of)?\ | type\ \* )
        (?: [^(){}\[\];\n/] | COMMENT | / | BRACKETS | \n+(?=[ \t>]) )*+ ;? )
  | ^(?:export\ (?:default\ )?)? (?P<function>component) (?=\ \w+[(<])
  | (?<=[\w$]) (?! </?[\w.]+>[^(] | <[\w.]+\s+[\w-]+[=>\s] ) (?P<arguments_type>ANGLES)
  | (?<=[\s(=]) (?=<[+-]?\w+\s*[:=,]) (?P<parameters_type>ANGLES) (?=\()
  | (?<=[\w?\]}]:\ ) (?P<name_of_type>
        (?=\?|interface\ |\{\.\.\.\w+}\)) ANY_TYPE | component\( (?s:.*?) \)(?=\ =) | FUNCTION_TYPE )
    (?=\s*[,;)=}])
  | (?<=\):\ ) (?P<name_of_returned_type>ANY_TYPE) (?=\ \{)
  | (?: ^[ \t]*(?:static\ )? | [{,]\ ? ) (?P<variance_type>[+-]) (?=[\w$\#]+\??:|\[\w+:|\[string])
  | (?P<inexact_type>\.\.\.) (?=\s*\|?})
  | (?<=\)) (?P<predicate_type> (?::\ \w*\ ?)?%checks | \ renders[?*]?\ [^{\n]+ ) (?=\ ?\{)
"""
_PATTERNS = {
    "javascript": _FLOW,
    # A constraint's own braces, contracts, and a module's exports.
    "cpp": rb"""
        \brequires\s+ (?P<name>requires\s*BRACKETS(?:\s*BRACKETS(?=\s*\{))?) (?=\s*\{)
      | \)(?:\ const|\ noexcept)* ((?:\s+(?:pre|post)\ ?BRACKETS)+) (?=\s*\{)
      | ^(?P<union>export\ )\{""",
    # Type parameters of a method.
    "go": rb"^func\ \([^()]*\)\ \w+ ((?=\[)BRACKETS) \(",
    # Strings that several dollars interpolate, guards in `when`, context parameters, and keywords as names.
    "kotlin": rb"""
        (\$\$+) (?: "{3}((?s:.*?))"{3} | "((?:[^"\\\n]|\\.)*+)" )
      | ^[ \t]* (?:!?i[sn]\ [^\n]+?|else|[\w.]+) (\ if\ [^\n]+?) \ ->
      | ^[ \t]* (context\((?=\w+:)[^\n{]*?\)) (?=\n|\ [a-z]+\ )
      | \bfun\ (?:<[^(\n]*>\ )? (?P<name_of_function>suspend) \(
      | ^[ \t]* (?P<name>open|data|value|inner|sealed|actual|expect|suspend|operator) (?=\.|\ [-+]?=\ )""",
    # A line break after an operator, and a comment's own line: either may be indented less than the code.
    "python": rb"""
        ^[^\#\n]* (?: [-+/%|&^<>=@] | \w\. | (?<!import\ )\* | \b(?:and|or|not|in|is|if|else) ) \ *(\n)
      | ^[ \t]* (\#(?!.*(?:"{3}|'{3})).*)""",
    # A here-document inside the code that another interpolates.
    "ruby": rb"""\#\{ (?P<name>\s*<<[~-]?['"]?(?P<_tag>\w+) (?s:.*?) ^\s*(?P=_tag)\s*) }""",
}
_FLOW_PRAGMA = re.compile(rb"[/*]\s*@(?:no)?flow\b")
_PRAGMA_REACH = 4096
_SIGNS_OF_NEW_CPP = (b"requires requires", b"export {", b" pre(", b" post(")


def shows_dialect(source: bytes, language: str) -> bool:
    """Whether the file may hold syntax that its grammar misreads without seeing an error."""
    if language == "cpp":
        return any(sign in source for sign in _SIGNS_OF_NEW_CPP)
    return language == "javascript" and bool(_FLOW_PRAGMA.search(source, 0, _PRAGMA_REACH))


def known_edits(source: bytes, language: str) -> tuple[list[Edit], list[Range]]:
    """What to hide from the grammar, and which of those ranges are types."""
    if language not in _PATTERNS:
        return [], []
    pattern, groups = _compiled(language)
    edits, types = [], []
    for match in pattern.finditer(source):
        for index, name in groups if match.lastindex else ():
            start, end = span = match.span(index)
            if start < end:
                edits.append((span, _filler(name, end - start)))
                types += [span] if name.endswith("type") else []
    return edits, types


def _filler(group: str, length: int) -> bytes:
    if group in ("function", "union"):
        return group.encode()
    return b"_" * length if group.startswith("name") else b";" if group.startswith("end") else b" "


@cache
def _compiled(language: str) -> tuple[re.Pattern[bytes], list[tuple[int, str]]]:
    text = _PATTERNS[language]
    for name, part in _PARTS.items():
        text = text.replace(name, b"(?:%s)" % part)
    pattern = re.compile(text, re.M | re.X)
    names = {index: name for name, index in pattern.groupindex.items()}
    groups = [(index, names.get(index, "")) for index in range(1, pattern.groups + 1)]
    return pattern, [(index, name) for index, name in groups if not name.startswith("_")]

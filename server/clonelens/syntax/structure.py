"""Runs a language's query over a file, and keeps only byte ranges from the tree.

A query file may start with `; inherits: OTHER...`, and uses these captures:

- `@function`, with `@name` and `@body` in the same pattern: a definition. Two `@name`s span one name, and
  `@declarator` stands for the name inside a C declarator. `@owner` adds a qualifier that no enclosing scope
  gives, such as a receiver's type.
- `@unnamed`, with `@body`: a lambda, a closure or a block, whether or not `@function` names it too. Add
  `@callee`, the name that it is passed to, where brackets do not tell.
- `@scope`, with `@name`: a class or the like, which qualifies the names inside it.
- `@heading`: a node that ends with a function and belongs to it, such as a template declaration.
- `@comment`: never counts. `@annotation`: counts only towards being identical. `@annotates_rest`: starts an
  annotation that ends with its parent node.
- `@string`: one token, whatever it holds. `@text`: the same, without the white space around it.
- `@indented`: a block that indentation alone closes.
- `@statement`: one of a run of statements. `@markup`: an element, a text or a placeholder, which is one too.
- `@spacer`: markup that a formatter adds where it breaks a line. `@prose`: a `@text` that it wraps freely.
- `@error`: what the grammar could not parse. Every query is given this one.
- `@binding`: a name that is declared or assigned here. `@pattern`: binds each plain name inside it.
  `@unbound`: a name that is not local although it is assigned.
- `@label`: the name of an argument, a key or an attribute. `@shorthand`: a label that is a variable too.
- `@decorator`: belongs to the heading of the definition below it.
- `@embedded`: braces around code that the grammar leaves unparsed.

Every pattern costs time at each node of its kind, so keep them few and shallow.
"""

import re
from collections import defaultdict
from functools import cache
from importlib import import_module

import tree_sitter
from msgspec import Struct
from msgspec.structs import asdict

from clonelens.syntax.languages import QUERIES, Language
from clonelens.syntax.macros import keep_only_headings
from clonelens.syntax.marks import Definition, Marks, Range
from clonelens.syntax.preprocessor import brackets_match, preprocess

_Captures = dict[str, list[tree_sitter.Node]]

_MAX_EMBEDDING = 3
_SHORTEST_UNNAMED = 30
_WIDE_ERROR = re.compile(rb"[{}\n]|^(?:end|\)|])$")
_MOST_ERRORS_OF_ONE_SLIP = 300


class Structure(Struct, frozen=True):
    """`definitions` are in source order, outer ones first. `unnamed` are the functions that may join them.

    `is_derailed` says that an error may reach beyond its line. `broken` is the share of unparsable bytes,
    and `errors` has the first few hundred places. `is_recovered` says that the functions differ from those of
    the plain parse.
    """

    definitions: list[Definition]
    marks: Marks
    has_errors: bool
    is_derailed: bool
    broken: float
    unnamed: list[Definition] = []
    errors: list[Range] = []
    is_recovered: bool = False


def structure_of(source: bytes, language: Language) -> Structure:
    marks, parts, is_balanced = Marks(), [], True
    if language.has_preprocessor:
        code, marks = preprocess(source)
        is_balanced = brackets_match(code)
        parts = keep_only_headings(code)
        source = bytes(code)
    parser, query = _tools(language)
    root = _parse(source, language)
    ranges: dict[str, list[Range]] = defaultdict(list, asdict(marks))
    definitions = _read_matches(root, query, ranges)
    for _ in range(_MAX_EMBEDDING):
        parts += [(start + 1, source[start + 1 : end - 1]) for start, end in ranges.pop("embedded", [])]
        while parts:
            definitions += _read_matches(_parse_part(parser, *parts.pop()), query, ranges)
    ranges["string"] += [_trimmed(source, text) for text in ranges["text"]]
    ranges["markup"] = [span for one in ranges["markup"] if (span := _trimmed(source, one))[0] < span[1]]
    ranges["statement"] += ranges["markup"]
    marks = Marks(*(ranges[name] for name in Marks.__struct_fields__))
    ordered = _in_order([one for one in definitions if not one.is_unnamed], ranges["heading"])
    unnamed = _in_order([one for one in definitions if one.is_unnamed], [])
    errors = [] if language.has_preprocessor else _errors(root)
    is_derailed = not is_balanced or (len(errors) <= _MOST_ERRORS_OF_ONE_SLIP and any(map(_is_wide, errors)))
    has_errors, places = root.has_error or is_derailed, [node.byte_range for node in errors]
    return Structure(ordered, marks, has_errors, is_derailed, _broken_share(root), unnamed, places)


def parses(source: bytes, language: Language) -> bool:
    """Whether the source is free of errors. Where macros may be anything, only its brackets can tell."""
    if language.has_preprocessor:
        return brackets_match(preprocess(source)[0])
    return not _parse(source, language).has_error


def count_errors(source: bytes, language: Language) -> int:
    """Up to a few hundred. Macros give errors that no compiler sees, so only a change in the number tells."""
    code = preprocess(source)[0] if language.has_preprocessor else bytearray(source)
    root = _parse(bytes(code), language)
    is_unbalanced = language.has_preprocessor and not brackets_match(code)
    return max(len(_errors(root)), root.has_error) + is_unbalanced


def count_definitions(source: bytes, language: Language) -> int | None:
    """None if the source has errors."""
    root = _parse(source, language)
    if root.has_error:
        return None
    return sum(not one.is_unnamed for one in _read_matches(root, _tools(language)[1], defaultdict(list)))


def as_parsed(source: bytes, language: Language) -> bytes:
    """Without what the grammar would misread."""
    if not language.misread:
        return source
    code = bytearray(source)
    for match in re.finditer(language.misread, source):
        start, end = match.span(match.lastindex or 0)
        code[start:end] = (b";" if match.lastgroup == "semicolon" else b"").ljust(end - start)
    return bytes(code)


def _parse(source: bytes, language: Language) -> tree_sitter.Node:
    return _tools(language)[0].parse(as_parsed(source, language)).root_node


@cache
def _tools(language: Language) -> tuple[tree_sitter.Parser, tree_sitter.Query]:
    module, function = language.grammar.split(":")
    grammar = tree_sitter.Language(getattr(import_module(module), function)())
    return tree_sitter.Parser(grammar), tree_sitter.Query(
        grammar, _query_text(language.name) + "(ERROR) @error"
    )


def _query_text(name: str) -> str:
    text = (QUERIES / f"{name}.scm").read_text(encoding="utf-8")
    inherited = text.partition("\n")[0].split()[2:] if text.startswith("; inherits:") else []
    return "".join(map(_query_text, inherited)) + text


def _parse_part(parser: tree_sitter.Parser, start: int, part: bytes) -> tree_sitter.Node:
    root = parser.parse(part).root_node_with_offset(start, (0, 0))
    assert root is not None
    return root


def _read_matches(
    root: tree_sitter.Node, query: tree_sitter.Query, ranges: dict[str, list[Range]]
) -> list[Definition]:
    """The definitions below `root`. Every other capture is added to `ranges`."""
    by_pattern: list[list[_Captures]] = [[] for _ in range(query.pattern_count)]
    for pattern, captures in tree_sitter.QueryCursor(query).matches(root):
        by_pattern[pattern].append(captures)
    definitions: list[Definition] = []
    for matches in filter(None, by_pattern):
        names = set().union(*matches)
        if "function" in names or "scope" in names:
            definitions += filter(None, map(_definition, matches))
        elif "unnamed" in names:
            definitions += filter(None, map(_unnamed, matches))
        elif "annotates_rest" in names:
            nodes = (node for captures in matches for node in captures["annotates_rest"])
            ranges["annotation"] += [(node.start_byte, (node.parent or node).end_byte) for node in nodes]
        else:
            for name in sorted(names):
                ranges[name] += [node.byte_range for captures in matches for node in captures.get(name, ())]
    return definitions


def _unnamed(captures: _Captures) -> Definition | None:
    whole, body = captures["unnamed"][0].byte_range, captures["body"][0].byte_range
    callee = captures["callee"][0].byte_range if "callee" in captures else (whole[0], whole[0])
    return Definition(whole, callee, body, label="") if body[1] - body[0] >= _SHORTEST_UNNAMED else None


def _definition(captures: _Captures) -> Definition | None:
    if "declarator" in captures:
        name, owner = _declared_name(captures["function"][0], captures["declarator"][0])
    else:
        name = (captures["name"][0].start_byte, captures["name"][-1].end_byte)
        owner = captures["owner"][0].byte_range if "owner" in captures else None
    if name[0] == name[1]:
        return None
    if "scope" in captures:
        return Definition(captures["scope"][0].byte_range, name, None)
    return Definition(captures["function"][0].byte_range, name, captures["body"][0].byte_range, owner)


def _declared_name(function: tree_sitter.Node, node: tree_sitter.Node) -> tuple[Range, Range | None]:
    """The name inside pointers, references and parameter lists, and the classes that qualify it."""
    if node.type == "parenthesized_declarator" and (untyped := function.child_by_field_name("type")):
        return untyped.byte_range, None
    while node.type.endswith("_declarator") and node.named_child_count:
        node = node.child_by_field_name("declarator") or node.named_children[0]
    start = node.start_byte
    while node.type == "qualified_identifier" and (inner := node.child_by_field_name("name")):
        node = inner
    conversion = node.child_by_field_name("declarator")
    name = (node.start_byte, conversion.start_byte if conversion else node.end_byte)
    return name, (start, name[0]) if start < name[0] else None


def _in_order(definitions: list[Definition], headings: list[Range]) -> list[Definition]:
    """One definition for each range, where a function wins over a scope, and then the first name."""
    starts = {end: start for start, end in sorted(headings, reverse=True)}
    by_range = {}
    for found in sorted(definitions, key=lambda found: (found.body is not None, -found.name[0])):
        if starts.get(found.whole[1], found.whole[0]) < found.whole[0]:
            found = Definition((starts[found.whole[1]], found.whole[1]), found.name, found.body, found.owner)
        by_range[found.whole] = found
    return sorted(by_range.values(), key=Definition.order)


def _trimmed(source: bytes, span: Range) -> Range:
    text = source[span[0] : span[1]]
    return span[1] - len(text.lstrip()), span[0] + len(text.rstrip())


def _broken_share(root: tree_sitter.Node) -> float:
    if not root.has_error:
        return 0.0
    errors = [root] if root.is_error else [child for child in root.children if child.is_error]
    return sum(error.end_byte - error.start_byte for error in errors) / max(root.end_byte, 1)


def _errors(root: tree_sitter.Node) -> list[tree_sitter.Node]:
    """Stops when there are more than one unfinished statement could explain."""
    faulty = [root] if root.has_error else []
    errors: list[tree_sitter.Node] = []
    while faulty and len(errors) <= _MOST_ERRORS_OF_ONE_SLIP:
        node = faulty.pop()
        if node.is_error or node.is_missing:
            errors.append(node)
        faulty += [child for child in node.children if child.has_error]
    return errors


def _is_wide(error: tree_sitter.Node) -> bool:
    """Whether it reaches beyond its line."""
    return bool(_WIDE_ERROR.search(error.type.encode() if error.is_missing else error.text or b""))

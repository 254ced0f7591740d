"""Runs a language's query over a file, and keeps only byte ranges from the tree.

A query file uses these captures:

- `@function`, with `@name` and `@body` in the same pattern: a definition. `@owner` adds a qualifier that
  no enclosing scope gives, such as a receiver's type.
- `@scope`, with `@name`: a class or the like, which qualifies the names inside it.
- `@comment`: never counts. `@annotation`: counts only towards being identical.
- `@string`: one token, whatever it holds. `@block`: closed by indentation alone.
- `@decorator`: may stand between an ignore comment and its function.
- `@test`: the functions that start inside it are tests.
"""

from functools import cache
from importlib import import_module
from pathlib import Path

import tree_sitter
from msgspec import Struct

from clonelens.syntax.languages import Language
from clonelens.syntax.tokens import Marks, Range


class Definition(Struct, frozen=True):
    """A function or, without a body, a scope."""

    whole: Range
    name: Range
    body: Range | None
    owner: Range | None


class Outline(Struct, frozen=True):
    """`definitions` are in source order, outer ones first. `broken` is the share of unparsable bytes."""

    definitions: list[Definition]
    marks: Marks
    decorators: list[Range]
    tests: list[Range]
    broken: float


def outline(source: bytes, language: Language) -> Outline:
    parser, query = _tools(language)
    root = parser.parse(source).root_node
    definitions: dict[Range, Definition] = {}
    ranges: dict[str, list[Range]] = {
        name: [] for name in ("comment", "string", "annotation", "block", "decorator", "test")
    }
    for _, captures in tree_sitter.QueryCursor(query).matches(root):
        if "name" in captures:
            found = {name: nodes[0].byte_range for name, nodes in captures.items()}
            whole = found.get("function") or found["scope"]
            definitions[whole] = Definition(whole, found["name"], found.get("body"), found.get("owner"))
        else:
            for name, nodes in captures.items():
                for node in nodes:
                    ranges[name].append(node.byte_range)
    marks = Marks(
        ranges["comment"], ranges["string"], ranges["annotation"], [end for _, end in ranges["block"]]
    )
    ordered = sorted(definitions.values(), key=lambda found: (found.whole[0], -found.whole[1]))
    return Outline(ordered, marks, ranges["decorator"], ranges["test"], _broken_share(root))


@cache
def _tools(language: Language) -> tuple[tree_sitter.Parser, tree_sitter.Query]:
    module, function = language.grammar.split(":")
    grammar = tree_sitter.Language(getattr(import_module(module), function)())
    query = (Path(__file__).parent / "queries" / f"{language.name}.scm").read_text(encoding="utf-8")
    return tree_sitter.Parser(grammar), tree_sitter.Query(grammar, query)


def _broken_share(root: tree_sitter.Node) -> float:
    if not root.has_error:
        return 0.0
    errors = [root] if root.is_error else [child for child in root.children if child.is_error]
    return sum(error.end_byte - error.start_byte for error in errors) / max(root.end_byte, 1)

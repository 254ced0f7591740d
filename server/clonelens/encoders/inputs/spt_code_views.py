"""The worker that describes a function in SPT-Code's three ways, from JSON on stdin to JSON on stdout.

The authors define the tree for six languages. The others are read as Java is.
"""

import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.util import find_spec

import msgspec
from tree_sitter import Language, Node, Parser

_GRAMMARS = {
    "csharp": ("c_sharp", "language"),
    "php": ("php", "language_php_only"),
    "typescript": ("typescript", "language_typescript"),
    "tsx": ("typescript", "language_tsx"),
}
# The last word of the node types that the tree keeps.
_JAVA_ENDINGS = "statement expression declaration"
_ENDINGS = {
    "python": "statement assignment",
    "ruby": "call assignment if return rescue else unless when for until",
    **dict.fromkeys(("javascript", "typescript", "tsx", "php"), "statement expression"),
}
_FUNCTION = re.compile(r"(?!.*(?:call|invocation|declarator|modifier)).*(?:function|method|constructor)")
_CALL = re.compile(r"(?:\w+_)?call(?:_expression)?$|\w*invocation")
_STRING = re.compile(r"(?!template_string)(?:\w+_)?(?:string|char|character|rune)(?:_literal)?$")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")


def views(source: str, language: str) -> tuple[str, str, str]:
    """The tokens, the statement-level X-SBT, and the words of the function's name and of its calls."""
    function = _parse(source, language)
    endings = _ENDINGS.get(language, _JAVA_ENDINGS).split()
    body = function.child_by_field_name("body") or function
    tokens, tree, names = [], list[str](), [_last_name(function, "name", "declarator")]
    is_in_body = False
    for node, is_entering in _walk(function):
        is_in_body ^= node == body
        if is_entering and _STRING.match(node.type) and node.is_named:
            tokens.append("___STR")
        elif is_entering and not node.children:
            tokens.append(_text(node))
        if is_entering and _CALL.match(node.type):
            names.append(_last_name(node, "name", "method", "function"))
        if is_in_body and node.is_named and node.type.rpartition("_")[2] in endings:
            kind = f"{node.type}_statement" if language == "ruby" else node.type
            if is_entering:
                tree.append(f"{kind}__")
            elif tree[-1] == f"{kind}__":
                tree[-1] = kind
            else:
                tree.append(f"__{kind}")
    return " ".join(tokens), " ".join(tree), " ".join(_WORD.findall(" ".join(names))).lower()


def _parse(source: str, language: str) -> Node:
    root = _parser(language).parse(source.encode()).root_node
    if root.has_error:
        wrapped = _parser(language).parse(f"class A {{ {source}\n}}".encode()).root_node
        root = root if wrapped.has_error else wrapped
    return next((node for node, _ in _walk(root) if node.is_named and _FUNCTION.match(node.type)), root)


@cache
def _parser(language: str) -> Parser:
    module, function = _GRAMMARS.get(language, (language, "language"))
    if not find_spec(f"tree_sitter_{module}"):  # A snippet in a language that has no grammar.
        module = "java"
    return Parser(Language(getattr(import_module(f"tree_sitter_{module}"), function)()))


def _walk(root: Node) -> Iterator[tuple[Node, bool]]:
    """Enters and leaves each node, but no comment, docstring or part of a string."""
    stack = [(root, True)]
    while stack:
        node, is_entering = stack.pop()
        is_docstring = node.type == "expression_statement" and [one.type for one in node.children] == [
            "string"
        ]
        if is_docstring or node.type.endswith("comment"):
            continue
        yield node, is_entering
        if is_entering:
            stack.append((node, False))
            if not _STRING.match(node.type):
                stack += ((child, True) for child in reversed(node.children))


def _last_name(node: Node, *fields: str) -> str:
    """`send` of `self.socket.send`, or `open` of `File::open(path)`."""
    named = next(filter(None, map(node.child_by_field_name, fields)), None) or node.named_child(0)
    while named and (inner := named.child_by_field_name("declarator")):
        named = inner
    found = re.search(r"(?<!\w)\w+$", _text(named)) if named else None
    return found[0] if found else ""


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


if __name__ == "__main__":
    wanted = msgspec.json.decode(sys.stdin.buffer.read(), type=list[tuple[str, str]])
    sys.stdout.buffer.write(msgspec.json.encode([views(*one) for one in wanted]))

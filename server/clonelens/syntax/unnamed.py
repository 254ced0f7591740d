"""Chooses which handlers, callbacks, blocks and lambdas become functions of their own."""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from clonelens.syntax.labels import GivenName, label_of
from clonelens.syntax.languages import Language
from clonelens.syntax.marks import Definition, as_array
from clonelens.syntax.sketches import Sketched
from clonelens.syntax.structure import Structure

_SMALLEST = 20
# Inside another function its code is compared anyway, so it must be large enough for a likely copy.
_SMALLEST_INSIDE = 40
_WRAPPING_TOKENS = 15
_WRAPPED_SHARE = 0.85
_TEST = re.compile(
    r"""(?:(?:RSpec|Deno|QUnit)\.)?
        (?: [fx]?(?:describe|it)|test|context|specify|suite|feature|scenario|shared_(?:examples|context) )
        (?:\.\w+)? \(["]
      | (?:(?:RSpec|test)\.)?describe\( | (?:describe|it|test)\.each\(
      | (?:test\.)?(?:before|after)(?:Each|All)\(""",
    re.X,
)
_CAPTURES = re.compile(rb"(?<=[(,={r?:])\[[nh&=*,.]*(?:=[^]]{0,60})?](?:<[nk.,]*>)?(?=[({k~n])")
_SPECIFIERS = re.compile(rb"[nk.~<>,*&]*?(?:c\([^{};]*?\)[nk.~<>,*&]*?)?\{")


class _Node(Struct, gc=False):
    """A function, with the `size` of its body and the position of its `first` token."""

    definition: Definition
    first: int
    callee: int
    size: int
    children: list["_Node"] = []


def with_unnamed(found: Structure, code: Sketched, language: Language) -> Structure:
    """Adds to the definitions those unnamed functions that are worth comparing apart, each with its label."""
    unnamed = list(_lambdas(code)) if language.has_preprocessor else found.unnamed
    if not unnamed:
        return found
    definitions = [one for one in found.definitions if not one.body]
    waiting = [(node, 0, False) for node in _nested([*filter(_has_body, found.definitions), *unnamed], code)]
    while waiting:
        node, around, is_test = waiting.pop()
        definition, is_kept = node.definition, True
        if definition.is_unnamed:
            is_kept = _is_worth_comparing(node, around)
            if is_kept or (node.children and not is_test):
                has_callee = definition.name[0] < definition.name[1]
                label = label_of(definition, node.first, node.callee if has_callee else None, code)
                is_test = is_test or bool(_TEST.match(label.text))
                definition = _labelled(definition, label, is_inside=around > 0)
        if is_kept:
            definitions.append(replace(definition, is_test=True) if is_test else definition)
        waiting += [(child, node.size if is_kept else around, is_test) for child in node.children]
    return replace(found, definitions=sorted(definitions, key=Definition.order))


def _has_body(definition: Definition) -> bool:
    return definition.body is not None


def _labelled(definition: Definition, label: GivenName, is_inside: bool) -> Definition:
    text = f"{label.target}.{label.text}" if label.target and not is_inside else label.text
    return replace(definition, name=label.span, owner=label.callee, label=text)


def _nested(functions: list[Definition], code: Sketched) -> list[_Node]:
    """The outermost functions, without tiny unnamed ones."""
    functions.sort(key=Definition.order)
    spans = as_array([span for one in functions for span in (one.whole, one.name, one.body or one.whole)])
    outermost: list[_Node] = []
    path: list[_Node] = []
    for function, (first, _, callee, _, start, end) in zip(
        functions, code.positions(spans).reshape(-1, 6).tolist(), strict=True
    ):
        if end - start >= _SMALLEST or not function.is_unnamed:
            while path and path[-1].definition.whole[1] <= function.whole[0]:
                path.pop()
            node = _Node(function, first, callee, end - start)
            (path[-1].children if path else outermost).append(node)
            path.append(node)
    return outermost


def _is_worth_comparing(node: _Node, around: int) -> bool:
    """`around` is the size of the function that holds it, or 0.

    It is not if that function is little more than it, nor if it only holds other functions, as a module or a
    group of routes or tests does.
    """
    if around and (
        node.size < _SMALLEST_INSIDE
        or 0 <= around - node.size < max(_WRAPPING_TOKENS, (1 - _WRAPPED_SHARE) * around)
    ):
        return False
    named = sum(child.size for child in node.children if not child.definition.is_unnamed)
    own = node.size - sum(child.size for child in node.children)
    is_group = len(node.children) > 1 and own < _WRAPPING_TOKENS * len(node.children)
    return 2 * named <= node.size and not is_group


def _lambdas(code: Sketched) -> Iterator[Definition]:
    """Those of C++, whose grammar is shown no bodies."""
    for captures in _CAPTURES.finditer(code.letters):
        at = captures.end()
        at = code.closer(at) + 1 if code.is_any(at, b"(") else at
        head = at > 0 and _SPECIFIERS.match(code.letters, at, at + 60)
        if head and (end := code.closer(head.end() - 1)) > 0:
            whole = code.span(captures.start(), end)
            yield Definition(whole, (whole[0], whole[0]), code.span(head.end() - 1, end), label="")

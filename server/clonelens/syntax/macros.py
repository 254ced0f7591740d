"""Clears C and C++ of what a grammar trips over when macros are not expanded. Offsets stay as they were.

Only the headings of definitions are left, without their macros. Tokens come from the source, not from the
tree, so nothing is lost: a macro can no longer derail the parse, and the parser reads far less.
"""

import re

import numpy as np

_LONGEST_HEADING = 30_000
_ARGUMENTS = rb"\((?:[^()]++|\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\))*+\)"
_TYPE_ARGUMENTS = rb"(?:\s*+<(?:[^<>]++|<(?:[^<>]++|<[^<>]*+>)*+>)*+>)?"
_SCOPE = re.compile(
    rb"""\b(?: extern\s*"\ *"
    | (?P<keyword>namespace|class|struct|union)\b
      (?P<words>(?:\s*+(?:\w++(?:\s*+%s)?|::|\[\[[^]]*+]]))*+)
      (?:<[^;]*>(?:\s*::\s*\w+)?(?:\s*final)?)? \s*+ (?::(?!:)[^;]*+)?
    )\s*\Z"""
    % _ARGUMENTS,
    re.X,
)
_SCOPE_WORD = re.compile(rb"\[\[[^]]*+]]|(?P<word>[\w:]++)(?P<call>\s*+%s)?" % _ARGUMENTS)
_CALL = re.compile(
    rb"""(?<!\w)(?P<qualified>(?:\w++%s\s*+::\s*+)*+
      (?P<name>operator\b\s*+(?:\(\s*\)|[^(]++)|~?\w++)) %s \s*+ (?P<arguments>%s)"""
    % (_TYPE_ARGUMENTS, _TYPE_ARGUMENTS, _ARGUMENTS),
    re.X,
)
_AFTER_SIGNATURE = re.compile(rb"[\w\s&]*(?::(?!:)|->|\brequires\b)")
_NOT_NAMES = frozenset(
    b"""__attribute__ __declspec alignas bool char decltype double explicit float int long noexcept requires
    sizeof throw unsigned void""".split()
)
_MACRO = re.compile(rb"\b(?:__\w+|[A-Z_][A-Z0-9_]+)\b")
_PARAMETERS = re.compile(rb"\(\s*(?:void\s*)?\)|\w[\s*&]+\w")
_OLD_STYLE_HEADING = re.compile(rb"\w\s*\([\w\s,]+\)(?=\s*\w[^()]*\Z)")
_OPEN_INITIALISER = re.compile(rb"\)[\w\s]*:(?!:)(?:.*,)?\s*[\w:<>]+\s*\Z", re.S)
_DIVIDER = re.compile(
    rb".*(?:\n[ \t]*\n|\b(?:public|protected|private|signals|slots|Q_SLOTS)\s*:(?!:))|", re.S
)
_VISIBLE = re.compile(rb"\S")
_CATCH = re.compile(rb"\s*catch\s*\([^()]*\)\s*")
_LAMBDA = re.compile(rb"=\s*\[")
_LOCAL_DEFINITION = re.compile(rb"=\s*\[|struct\s+\w+\s*[{:]|class\s+\w+\s*[{:]")


def keep_only_headings(code: bytearray) -> list[tuple[int, bytes]]:
    """Works in place, on code that is free of comments, directives and the insides of strings.

    Returns the bodies that hold definitions of their own, with their offsets, to be parsed apart.
    """
    parts = []
    braces, closers = _matched_braces(code)
    index = settled = passed = 0
    while index < len(braces):
        brace = braces[index]
        start = _heading_start(code, settled, brace, max(_LONGEST_HEADING >> passed // 64, 300))
        if code[brace] == ord("}"):
            _drop(code, settled, brace)
            settled = brace + 1
        elif (scope := _SCOPE.search(code, start, brace)) and _clear_scope(code, scope):
            _drop(code, settled, scope.start())
            settled, passed = brace + 1, 0
        elif _opens_function(bytes(code[start:brace])):
            _drop(code, settled, _clear_function(code, start, brace))
            index = closers.get(index, index)
            while index + 1 in closers and _CATCH.fullmatch(code, braces[index] + 1, braces[index + 1]):
                index = closers[index + 1]
            end = braces[index]
            if _LOCAL_DEFINITION.search(code, brace, end):
                parts.append((brace, bytes(code[brace : end + 1])))
            _blank(code, brace + 1, end, leaving=b";")  # Empty braces could be an initialiser.
            settled, passed = end + 1, 0
        else:
            passed += 1  # Looking back less and less keeps a long list of initialisers linear.
            index = closers.get(index, index)
            _blank(code, brace + 1, braces[index])
            code[brace], code[braces[index]] = b"()"
        index += 1
    _drop(code, settled, len(code))
    return parts


def _matched_braces(code: bytearray) -> tuple[list[int], dict[int, int]]:
    """The offsets of all braces and, by index among those, the closer of each opener that has one."""
    data = np.frombuffer(bytes(code), np.uint8)
    braces = np.flatnonzero((data == ord("{")) | (data == ord("}"))).tolist()
    closers, unclosed = {}, []
    for index, position in enumerate(braces):
        if code[position] == ord("{"):
            unclosed.append(index)
        elif unclosed:
            closers[unclosed.pop()] = index
    return braces, closers


def _heading_start(code: bytearray, settled: int, brace: int, reach: int) -> int:
    floor = max(settled, brace - reach)
    start = max(code.rfind(b";", floor, brace) + 1, floor)
    follows_declaration = code[brace] == ord("{") and not _VISIBLE.search(code, start, brace)
    # Old C declares the parameters between their list and the body.
    if follows_declaration and (old_style := _OLD_STYLE_HEADING.search(code, floor, brace)):
        _blank(code, old_style.end(), brace)
        return max(code.rfind(b";", floor, old_style.start()) + 1, floor)
    return start


def _opens_function(heading: bytes) -> bool:
    if _LAMBDA.search(heading):
        return heading.count(b"(") == heading.count(b")")
    return (
        0 < heading.count(b"(") == heading.count(b")")
        and not heading.rstrip().endswith(b"=")
        and not _OPEN_INITIALISER.search(heading)
    )


def _clear_scope(code: bytearray, scope: re.Match[bytes]) -> bool:
    """Leaves a class or namespace its name alone. False if this is a function that returns a struct."""
    if not scope["keyword"]:
        return True
    words = list(_SCOPE_WORD.finditer(code, *scope.span("words")))
    if words and words[-1]["call"] and scope["keyword"] != b"namespace":
        return False
    names = [word for word in words if word["word"] and not word["call"] and word["word"] != b"final"]
    name = next(
        (word for word in reversed(names) if not _MACRO.fullmatch(word[0])), names[-1] if names else None
    )
    _blank(code, scope.end("keyword"), name.start() if name else scope.end())
    _blank(code, name.end() if name else scope.end(), scope.end())
    return True


def _clear_function(code: bytearray, start: int, brace: int) -> int:
    """Blanks the parameters, and the macros around the name. Returns where the definition starts."""
    call = None if _LAMBDA.search(code, start, brace) else _signature(code, start, brace)
    name = call.start() if call else brace
    divider = _DIVIDER.match(code, start, name if call else code.rfind(b"(", start, brace))
    visible = _VISIBLE.search(code, divider.end() if divider else start, brace)
    start = visible.start() if visible else start
    if call:
        opening, closing = call.span("arguments")
        is_untyped = bytes(call["name"]).startswith((b"~", b"operator "))
        _blank(code, opening + 1, closing - 1, leaving=b"_")
        _blank(code, closing, brace)
        before = bytes(code[start:name])
        if _MACRO.search(before) or b"(" in before or before.count(b"<") != before.count(b">"):
            _blank(code, start, name, leaving=b"" if is_untyped else b"_")
    return start


def _signature(code: bytearray, start: int, brace: int) -> re.Match[bytes] | None:
    """Of the names that a bracketed list follows, the function's own."""
    calls = []
    for call in _CALL.finditer(code, start, brace):
        if bytes(call["name"]) not in _NOT_NAMES:
            calls.append(call)
        if calls and _AFTER_SIGNATURE.match(code, call.end(), brace):
            break
    if len(calls) > 1:
        calls = (
            [call for call in calls if not _MACRO.fullmatch(call["name"])]
            or [call for call in calls if _PARAMETERS.search(call["arguments"])][:1]
            or calls
        )
    return calls[-1] if calls else None


def _drop(code: bytearray, start: int, end: int) -> None:
    """Blanks declarations, and leaves a semicolon that closes whatever stood before them."""
    _blank(code, start, end, leaving=b";" if code.find(b";", start, end) >= 0 else b"")


def _blank(code: bytearray, start: int, end: int, leaving: bytes = b"") -> None:
    if start < end:
        code[start:end] = leaving.ljust(end - start)

"""Turns the records of a data set into functions that the engine can compare."""

import re
import textwrap
from collections.abc import Sequence

from msgspec.structs import replace

from clonelens.core.cache import digest
from clonelens.core.fragments import Fragment
from clonelens.core.seeds import Seeds
from clonelens.core.tokens import joined
from clonelens.engine.engine import Engine
from clonelens.evaluation.labels import Record
from clonelens.evaluation.pieces import WORD, dissect

# A name, but no member of something else, format letter, escape or character literal.
_OWN_NAME = re.compile(r"""(?:(?<=self\.)|(?<=this\.)|(?<=Self::)|(?<![\w$.%\\'"])(?<!::))[A-Za-z_$][\w$]*""")


def as_functions(
    engine: Engine, records: Sequence[Record], hide_names: bool = False
) -> list[tuple[str, Fragment | None]]:
    """Each record's text and its one function, or None if it holds no code.

    The functions of a whole file are joined into one. With `hide_names`, classes, functions and parameters
    are numbered first, since their names often state the problem that they solve.
    """
    texts = [textwrap.dedent(re.sub("\r\n?", "\n", record.code.removeprefix("\ufeff"))) for record in records]
    languages = [record.language for record in records]
    parsed = engine.parse_snippets(list(zip(texts, languages, strict=True)))
    if hide_names:
        texts = [_without_names(text, one.functions) for text, one in zip(texts, parsed, strict=True)]
        parsed = engine.parse_snippets(list(zip(texts, languages, strict=True)))
    return [(text, _joined(one.functions)) for text, one in zip(texts, parsed, strict=True)]


def _without_names(text: str, functions: Sequence[Fragment]) -> str:
    definitions: list[str] = []
    parameters: list[str] = []
    for function in (one for one in functions if not one.is_unnamed):
        pieces = dissect(function)
        definitions += WORD.findall(function.name)[: None if pieces.can_be_renamed else -1]
        parameters += pieces.parameters
    names = {
        name: f"{'$' * name.startswith('$')}{prefix}{number}"
        for prefix, found in (("p", parameters), ("f", definitions))
        for number, name in enumerate(dict.fromkeys(found))
        if name != "constructor"
    }
    return _OWN_NAME.sub(lambda word: names.get(word[0], word[0]), text)


def _joined(functions: Sequence[Fragment]) -> Fragment | None:
    outermost: list[Fragment] = []
    for function in functions:
        if not (outermost and outermost[-1].contains(function)):
            outermost.append(function)
    if len(outermost) < 2:
        return outermost[0] if outermost else None
    file = outermost[0].file
    tokens = joined([file.tokens.part(function.body_first, function.body_last) for function in outermost])
    return replace(
        outermost[0],
        key=digest(*(str(function.key) for function in outermost)),
        exact=digest(*(str(function.exact) for function in outermost)),
        size=sum(function.size for function in outermost),
        body_lines=sum(function.body_lines for function in outermost),
        end_line=outermost[-1].end_line,
        end=outermost[-1].end,
        first=0,
        last=len(tokens),
        body_first=0,
        body_last=len(tokens),
        file=replace(file, tokens=tokens, seeds=Seeds()),
        trivial=outermost[0].trivial if all(function.trivial for function in outermost) else None,
    )

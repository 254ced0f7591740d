"""Parsing in the test's own process, and ways to look at the result."""

import re

from clonelens.core.fragments import attach
from clonelens.core.tokens import BLOCK_END, Role
from clonelens.syntax import extract as syntax


def extract(text, language, path=""):
    return attach(syntax.extract(text, language), path)


def extract_snippet(text, language):
    return attach(syntax.extract_snippet(text, language), "")


def compared(fragment):
    """The positions of the tokens of its body that count."""
    roles = fragment.file.tokens.roles
    return [at for at in range(fragment.body_first, fragment.body_last) if not roles[at] & Role.NOT_COMPARED]


def spellings(fragment):
    file = fragment.file
    return [file.between(*file.tokens.spans[at]) or BLOCK_END for at in compared(fragment)]


def kinds(fragment):
    return (fragment.file.tokens.values[compared(fragment)] & 7).tolist()


def annotated(parsed, with_locals=True):
    """« and » enclose each statement, and ° follows each local but a function's own name."""
    tokens, names = parsed.file.tokens, {function.name_start for function in parsed.functions}
    marks = [
        (end, 0, "°")
        for (start, end), role in zip(tokens.spans.tolist(), tokens.roles, strict=True)
        if with_locals and role & Role.LOCAL and start not in names
    ]
    for first, last in tokens.statements:
        marks += [(tokens.spans[last - 1, 1], 1, "»"), (tokens.spans[first, 0], 2, "«")]
    text = bytearray(parsed.file.text)
    for offset, _, mark in sorted(marks, reverse=True):
        text[offset:offset] = mark.encode()
    return text.decode()


def marked_again(sample, language):
    """What `annotated` makes of a sample once its marks are removed."""
    return annotated(extract(re.sub("[«»°]", "", sample), language), "°" in sample)


def written(parsed, without=Role.NOT_COMPARED):
    """The spelling of each token of a file."""
    tokens = parsed.file.tokens
    return [parsed.file.between(*span) for span in tokens.spans[tokens.roles & without == 0]]


def values(text, language):
    tokens = extract(text, language).file.tokens
    return tokens.values[tokens.roles & Role.NOT_COMPARED == 0].tolist()


def assert_sound(parsed):
    """The promises that every layer above relies on."""
    tokens, regions, ends = parsed.file.tokens, parsed.file.regions, []
    starts = tokens.spans[:, 0].tolist()
    assert starts == sorted(starts)
    assert [0, *(region.last for region in regions)] == [*(region.first for region in regions), len(tokens)]
    assert tokens.statements[:, 0].tolist() == sorted(set(tokens.statements[:, 0].tolist()))
    for first, last in tokens.statements.tolist():
        ends = [end for end in ends if end > first]
        assert first < last <= min(ends, default=last)
        assert any(region.first <= first and last <= region.last for region in regions)
        ends.append(last)

"""Parsing in the test's own process, and ways to look at the result."""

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

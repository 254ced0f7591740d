"""A file at one moment, whether its code is at hand or only a baseline's record of it."""

from zlib import crc32

import numpy as np
from msgspec import Struct

from clonelens.core.fragments import Fragment, ParsedFile
from clonelens.diff.forms import Form, logic_of
from clonelens.history.details import NOT_KNOWN, Details, details_of
from clonelens.history.outlines import Outline, outline_of, word_tokens_of

NAME_BITS = 18


class Version(Struct, frozen=True, eq=False):
    """A fragment at one moment. `name` is a hash, and `phrases` are its part of the file's outline.

    Code gives the `fragment`. A baseline gives neither it nor, unless it was a copy, its form and `family`.
    """

    path: str
    name: int
    outline: str = ""
    phrases: range = range(0)
    fragment: Fragment | None = None
    recorded_form: Form | None = None
    family: str = ""

    @property
    def form(self) -> Form | None:
        return logic_of(self.fragment) if self.fragment else self.recorded_form

    @property
    def words(self) -> list[int]:
        return word_tokens_of(self.fragment) if self.fragment else []


class Snapshot(Struct, frozen=True, eq=False):
    """`functions` are in source order, outer ones first. `code` is there unless a baseline gave the rest.

    A baseline may give `recorded_details` in its place.
    """

    path: str
    phrases: str = ""
    functions: tuple[Version, ...] = ()
    code: tuple[ParsedFile, Outline] | None = None
    recorded_details: bytes = b""

    def details(self) -> Details:
        """One for each phrase."""
        if self.code:
            return details_of(*self.code)
        return np.frombuffer(self.recorded_details.ljust(len(self.phrases), bytes([NOT_KNOWN])), np.uint8)


def snapshot_of(path: str, parsed: ParsedFile) -> Snapshot:
    bounds = np.array([(one.first, one.last) for one in parsed.functions], np.intp)
    outline = outline_of(parsed.file, bounds)
    versions = tuple(version_of(function, outline) for function in parsed.functions)
    return Snapshot(path, outline.phrases, versions, (parsed, outline))


def version_of(fragment: Fragment, outline: Outline) -> Version:
    phrases = outline.between(fragment.first, fragment.last)
    own = outline.phrases[phrases.start : phrases.stop]
    return Version(fragment.path, name_hash(fragment.name), own, phrases, fragment)


def name_hash(name: str) -> int:
    return crc32(name.encode(errors="replace")) >> 32 - NAME_BITS

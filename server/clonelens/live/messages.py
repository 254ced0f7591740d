"""What a front end tells a live workspace, and what it hears back. All of it is immutable."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from clonelens.core.files import holds_text
from clonelens.core.results import Pair

if TYPE_CHECKING:  # It brings NumPy, which the language server's first replies must not wait for.
    from clonelens.core.fragments import Fragment

_KEYSTROKE_CHARACTERS = 16


class Setup(Struct, frozen=True):
    """`flags` override the project's settings. `watches` is set where nobody reports changes on disk.

    With `covers_closed_files`, those get their warnings too.
    """

    roots: tuple[str, ...]
    flags: dict[str, Any] = {}
    references: tuple[str, ...] = ()
    watches: bool = True
    covers_closed_files: bool = False

    @property
    def engine_inputs(self) -> object:
        return self.roots, self.flags, self.references, self.watches


class Document(Struct, frozen=True):
    """An open text. `name` is the front end's own, and several may mean one `path`.

    A notebook that is open as one has the names of its `cells`. `saved_text` is the last of its texts
    that its file is known to have had.
    """

    name: str
    path: str
    language: str
    version: int
    text: str
    opened_text: str
    cells: tuple[str, ...] = ()
    saved_text: str | None = None

    @property
    def is_orphan(self) -> bool:
        """Whether its file is gone, and took no unsaved change along. Editors keep such texts open."""
        return self.text == self.saved_text and not os.path.lexists(self.path)

    @property
    def is_outdated(self) -> bool:
        """Whether its file has changed under it. Editors reload late, and never over unsaved changes."""
        texts = (self.saved_text, self.text)
        return self.saved_text is not None and not any(holds_text(self.path, one or "") for one in texts)

    def checked_against_disk(self) -> Document:
        """The protocol does not say whether a document has unsaved changes."""
        return replace(self, saved_text=self.text) if holds_text(self.path, self.text) else self

    def is_keystroke_from(self, other: Document) -> bool:
        return abs(len(self.text) - len(other.text)) <= _KEYSTROKE_CHARACTERS


class Clone(Struct, frozen=True):
    """A fragment with its closest likely twins. It has `count` of them, or more where `is_cut`."""

    fragment: Fragment
    twins: tuple[Pair, ...]
    count: int
    is_cut: bool


class Warnings(Struct, frozen=True):
    """For one version of an open document, or for a closed file. More may follow until `is_complete`.

    `drifts` has each changed fragment with the twins that lack the change.
    """

    path: str
    document: Document | None = None
    clones: tuple[Clone, ...] = ()
    drifts: tuple[tuple[Fragment, tuple[Fragment, ...]], ...] = ()
    is_complete: bool = True


class Status(Struct, frozen=True):
    """`notice` says why a model is not in use. `revision` grows whenever the families may change."""

    state: Literal["indexing", "ready", "failed"]
    message: str = ""
    notice: str = ""
    revision: int = 0


class Step(Struct, frozen=True):
    """How far some long work is."""

    stage: str
    done: int
    total: int


class Message(Struct, frozen=True):
    text: str
    level: Literal["error", "warning", "info"]


Event = Warnings | Status | Step | Message

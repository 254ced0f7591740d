"""Gives a twin the change that its copy got. The audit, the gate and the editor all ask here."""

import os
from collections.abc import Iterable, Sequence
from itertools import compress

from clonelens.core.files import is_inside, shown_path
from clonelens.core.fragments import Fragment
from clonelens.diff.carrying import Obstacle, carried
from clonelens.diff.excerpts import excerpt_of
from clonelens.diff.patches import Edits, Mend, TextEdit, by_file, edited, patch_of, saved_with
from clonelens.diff.scope import Surroundings
from clonelens.engine.engine import Engine
from clonelens.history.drift import Drift, LeftBehind
from clonelens.syntax.file_kinds import language_of
from clonelens.syntax.screening import size_limit
from clonelens.workspace.checkout import checkout_of
from clonelens.workspace.contents import SkippedFileError, read_source
from clonelens.workspace.discovery import top_folder


def carry(engine: Engine, before: Fragment, after: Fragment, twin: Fragment) -> Edits:
    """The edits of the twin's file that give it what turned `before` into `after`.

    There are none where the change does not fit, needs a name that the twin lacks, or would not parse.
    """
    edits = carried(before, after, twin, surroundings(engine.functions(twin.path), after.file.text, twin))
    return edits if isinstance(edits, tuple) and are_sound(engine, [(twin, edits)])[0] else ()


def surroundings(functions: Sequence[Fragment], home: bytes, twin: Fragment) -> Surroundings:
    """The `functions` are those of the twin's file."""
    return Surroundings(home, next((one for one in functions if one.contains(twin)), twin), functions)


def are_sound(engine: Engine, mends: Sequence[Mend]) -> list[bool]:
    """Whether each fragment's edits add no syntax error to its file."""
    texts: list[list[tuple[bytes, str]]] = []
    for twin, edits in mends:
        text = twin.file.text
        language = twin.language if twin.cell else language_of(twin.path, text) or twin.language
        part = excerpt_of(text, language, edits[0].start, edits[-1].end)
        moved = [TextEdit(one.start - part.shift, one.end - part.shift, one.text) for one in edits]
        texts.append([(one, language) for one in (part.text, edited(part.text, moved))])
    faults = _count_faults(engine, texts)
    # An excerpt that is broken by itself tells nothing.
    doubtful = [number for number, (old, _) in enumerate(faults) if old != 0]
    wholes = [
        [(text, texts[number][0][1]) for text in (twin.file.text, edited(twin.file.text, edits))]
        for number in doubtful
        for twin, edits in [mends[number]]
    ]
    for number, counts in zip(doubtful, _count_faults(engine, wholes), strict=True):
        faults[number] = counts
    return [old is not None and new is not None and new <= old for old, new in faults]


def drift_mends(engine: Engine, drift: Drift) -> tuple[Mend, ...]:
    """For each twin that the change fits. A baseline has no earlier code, so the twin stands for that."""

    def edits_for(behind: LeftBehind) -> Edits | Obstacle:
        twin, after = behind.twin, drift.fragment
        around = surroundings(engine.functions(twin.path), after.file.text, twin)
        if drift.before.fragment:
            return carried(drift.before.fragment, after, twin, around, [one.before for one in behind.edits])
        return carried(twin, after, twin, around, [one.twin for one in behind.edits])

    mends = [(one.twin, edits) for one in drift.behind if isinstance(edits := edits_for(one), tuple)]
    return tuple(compress(mends, are_sound(engine, mends)))


def patch_for(mends: Iterable[Mend]) -> str:
    """For `git apply`, with paths from the top of the checkout. Of mends that meet, the first is made."""
    return "".join(_file_patch(*mend) for mend in by_file(mends)[0])


def _file_patch(fragment: Fragment, edits: Edits) -> str:
    """Empty unless the file on disk has the fragment's text."""
    path = fragment.path
    try:
        content = read_source(path, size_limit(path)) if os.path.isabs(path) else None
    except SkippedFileError:
        return ""
    if content is None or (mended := saved_with(content, fragment.file.text, edits)) is None:
        return ""
    here = os.path.realpath(".")
    top = checkout_of(os.path.dirname(path)) or (here if is_inside(path, here) else top_folder([here, path]))
    return patch_of(shown_path(path, top), content, mended)


def _count_faults(
    engine: Engine, pairs: Sequence[Sequence[tuple[bytes, str]]]
) -> list[tuple[int | None, int | None]]:
    counts = engine.count_faults([text for pair in pairs for text in pair])
    return list(zip(counts[::2], counts[1::2], strict=True))

"""Has each place judged once, and keeps the answer for as long as its function stays the same."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from clonelens.audit.evidence import Step
from clonelens.audit.fixes import Answer, Question, answers_to
from clonelens.audit.hunks import text_of
from clonelens.audit.memo import KeptWork, outermost, surrounding_key
from clonelens.audit.places import Place, Today
from clonelens.audit.suspicions import moved
from clonelens.audit.traces import traces_of
from clonelens.core.cache import digest
from clonelens.core.files import shown_path
from clonelens.core.fragments import SourceFile
from clonelens.core.versions import installed_version
from clonelens.diff.carrying import Obstacle
from clonelens.engine.engine import Engine
from clonelens.history import log
from clonelens.history.git import blobs as blobs_of

_CORE = 8
_EDGE = np.array([-3, 3])
# These forbid a patch whatever the rest of the file imports or defines.
_OF_THE_FUNCTION = (Obstacle.OWN_CODE, Obstacle.MANIFOLD, Obstacle.VARIABLE)


class _Kept(Struct, frozen=True, array_like=True, gc=False):
    """An answer about a function that began at an offset, a line and a token: its `origin`.

    `outside` stands for all that went into it from the rest of its file.
    """

    answer: Answer | None = None
    origin: tuple[int, int, int] = (0, 0, 0)
    outside: int = 0


class _Host(Struct, frozen=True):
    """The outermost function at a place, or else all of its `file`."""

    key: int
    origin: tuple[int, int, int]
    file: SourceFile

    def keeping(self, answer: Answer | None) -> _Kept:
        return _Kept(answer, self.origin, self._outside(answer)) if answer else _Kept()

    def bears_out(self, kept: _Kept | None) -> bool:
        return kept is not None and kept.outside == self.keeping(self.placed(kept)).outside

    def _outside(self, answer: Answer) -> int:
        """Any line of a file may decide whether a patch has the names that it needs."""
        if answer.new_words and answer.lack.mend not in _OF_THE_FUNCTION:
            return digest(self.file.text)
        are_known = [word in self.file.text for word in answer.new_words]
        return digest(repr((answer.lookout.count(self.file, answer.lack.fragment), are_known)))

    def placed(self, kept: _Kept) -> Answer | None:
        shifts = (now - then for now, then in zip(self.origin, kept.origin, strict=True))
        return kept.answer and replace(kept.answer, lack=moved(kept.answer.lack, *shifts))


class Answers:
    """In one checkout. Unless it `is_whole`, what it cannot show today it may after a fetch."""

    def __init__(self, engine: Engine, checkout: str, today: Today, is_whole: bool) -> None:
        self._engine, self._checkout, self._today, self._is_whole = engine, checkout, today, is_whole
        version = installed_version(), replace(engine.settings, workers=None)
        self._by_file = KeptWork(engine, _Kept, "fixes", *version)
        self._by_function = KeptWork(engine, _Kept, "fixes of functions", *version)

    def to(self, asked: Sequence[tuple[Step, Place]], lasting: Container[int]) -> list[Answer | None]:
        """`lasting` has the keys of the hunks whose change stands somewhere today."""
        changes = [
            repr((step.commit.hash, old.name, old.offset, new.name, new.offset, key, key in lasting))
            for step, _ in asked
            for key, old, new in [(step.hunk.key, step.hunk.old, step.hunk.new)]
        ]
        keys = [
            digest(one, f"{place.file} {place.word}") for one, (_, place) in zip(changes, asked, strict=True)
        ]
        known = {key: kept.answer for key, kept in self._by_file.recall(keys).items()}
        hosts = {
            key: self._host(change, place, "" if step.hunk.key in lasting else self._core(step, place))
            for key, change, (step, place) in zip(keys, changes, asked, strict=True)
            if key not in known
        }
        earlier = self._by_function.recall(one.key for one in hosts.values())
        fresh = {
            key: host.placed(earlier[host.key])
            for key, host in hosts.items()
            if host.bears_out(earlier.get(host.key))
        }
        unknown = {
            key: one for key, one in zip(keys, asked, strict=True) if key in hosts and key not in fresh
        }
        judged = dict(self._judged(unknown, lasting))
        self._by_function.remember({hosts[key].key: hosts[key].keeping(one) for key, one in judged.items()})
        fresh |= dict.fromkeys(unknown if self._is_whole else ()) | judged
        self._by_file.remember({key: _Kept(answer) for key, answer in fresh.items()})
        return list(map((known | fresh).get, keys))

    def _judged(
        self, asked: dict[int, tuple[Step, Place]], lasting: Container[int]
    ) -> Iterator[tuple[int, Answer | None]]:
        doubtful = {key: pair for key, pair in asked.items() if pair[0].hunk.key not in lasting}
        dropped = doubtful.keys() - set(self._were_there(doubtful))
        questions = {
            Question(step.hunk, self._today.paths[place.file], self._today.offset(place)): key
            for key, (step, place) in asked.items()
            if key not in dropped
        }
        for question, answer in answers_to(self._engine, self._checkout, list(questions)):
            yield questions[question], answer

    def _host(self, change: str, place: Place, core: str) -> _Host:
        """The `core` may reach beyond the function."""
        path, offset = self._today.paths[place.file], self._today.offset(place)
        parsed = self._engine.file(path)
        assert parsed
        # A place at the very edge of a function may be taken for one in the next.
        starts = parsed.file.tokens.spans[:, 0]
        first, last = starts.take(starts.searchsorted(offset) + _EDGE, mode="clip").tolist()
        key, start = surrounding_key(self._engine, path, first, last)
        host = outermost(self._engine, path, first, last)
        origin = (host.start, host.start_line, host.first) if host else (0, 0, 0)
        namesakes = host and sum(one.name == host.name for one in parsed.functions)
        facts = ascii((path, key, start + offset - first, namesakes, core))
        return _Host(digest(change, facts), origin, parsed.file)

    def _core(self, step: Step, place: Place) -> str:
        return self._today.around(place, _CORE + len(step.hunk.old.changed))

    def _were_there(self, asked: dict[int, tuple[Step, Place]]) -> Iterator[int]:
        """Those places that had their code right after the commit, and so are not the changed copy itself."""
        files = {
            key: (step.commit.hash, shown_path(self._today.paths[place.file], self._checkout))
            for key, (step, place) in asked.items()
        }
        blobs = log.files_at(self._checkout, set(files.values()))
        by_blob: defaultdict[str, list[int]] = defaultdict(list)
        for key, file in files.items():
            if file in blobs:
                by_blob[blobs[file]].append(key)
        for keys, content in zip(by_blob.values(), blobs_of(self._checkout, list(by_blob)), strict=True):
            trace = "".join(traces_of(files[keys[0]][1], text_of(content)))
            for key in keys:
                if self._core(*asked[key]) in trace:
                    yield key

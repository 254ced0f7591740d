"""What is new by a baseline. Where it is blind, the commit that last changed it is asked, if there is one."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property

from clonelens.core.errors import CloneLensError
from clonelens.core.fragments import Fragment
from clonelens.core.results import Omission
from clonelens.gate.baseline.blind_spots import BlindSpots
from clonelens.gate.baseline.origin import Origin
from clonelens.gate.baseline.past import Baseline
from clonelens.gate.baseline.records import OfFile, UnreadFolder, Untracked, digest_of
from clonelens.gate.copies import NewCopy, new_copies
from clonelens.gate.verdict import Changes
from clonelens.history import git
from clonelens.history.ages import ages
from clonelens.history.commits import Commits
from clonelens.history.drift import Drift, drifts
from clonelens.history.past import History
from clonelens.history.present import NOT_FETCHED
from clonelens.workspace.sieve import EXCLUDED

_RECORD_THEM = "To record them, run `clonelens check --update-baseline` and commit the file."
_TOO_OLD = f"Some copies pass because the baseline is too old to know them. {_RECORD_THEM}"
_LEFT_OUT = f"Some copies pass because their files were left out when the baseline was made. {_RECORD_THEM}"
_STRAYS = (
    "The baseline has copies in files that git did not track, and that are gone. If they were committed and "
    "have moved since, run `clonelens check --update-baseline`, or fetch the history that shows it."
)


class SinceBaseline:
    """Where there is no baseline, everything is new."""

    def __init__(self, baseline: Baseline, origin: Origin, is_judged: Callable[[str], bool]) -> None:
        self._baseline, self._origin, self._is_judged = baseline, origin, is_judged
        self._present, self._history, self._spots = baseline.present, baseline.history(), BlindSpots(baseline)

    def changes(self) -> Changes:
        found = self._new_copies()
        doubtful = [one for one in found if self._spots.hide_age(one.fragment.path)]
        certain = [one for one in found if not self._spots.hide_age(one.fragment.path)]
        has_unrecorded = self._has_copies_beyond()
        confirmed = self._confirmed(doubtful, has_unrecorded)
        excused = [one for one in confirmed if self._is_explained(one, self._spots.is_beyond)]
        failing = [one for one in confirmed if not self._is_explained(one, self._spots.is_beyond)]
        replacements = self._in_place_of_strays()
        copies = {one.fragment.place: one for one in (*replacements, *failing, *certain)}
        is_guessed = len(copies) > len(failing) + len(certain) and not self._commit
        notice = _TOO_OLD if self._spots.are_of_older_release else _LEFT_OUT
        return Changes(
            [copies[place] for place in sorted(copies)],
            list(filter(self._has_changed, drifts(self._history, self._is_judged))),
            *self._unread(),
            [notice] * (has_unrecorded or len(failing) < len(doubtful)) + [_STRAYS] * is_guessed,
            excused,
        )

    @cached_property
    def _commit(self) -> Commits | None:
        return Commits(self._present, [self._origin.commit]) if self._origin.commit else None

    @cached_property
    def _since_commit(self) -> History | None:
        with suppress(CloneLensError):  # A partial clone lacks that commit's files.
            return self._commit.history() if self._commit else None
        return None

    def _new_copies(self) -> list[NewCopy]:
        """Of twins that both came after the baseline, git knows the later one."""
        found, checkout = new_copies(self._history, self._is_judged), self._present.checkout
        tied = [side for one in found if one.is_twin_new for pair in one.twins for side in (pair.a, pair.b)]
        origin = self._origin
        known = ages(checkout, tied, origin.commit) if tied and checkout and origin.text is not None else {}
        return new_copies(self._history, self._is_judged, known) if any(known.values()) else found

    def _in_place_of_strays(self) -> list[NewCopy]:
        """A recorded file that was never committed, such as a backup, leaves no room when it goes."""
        baseline, strays = self._baseline, set(map(self._baseline.relative, self._strays()))
        if not strays:
            return []
        rest = [one for one in baseline.records if not (isinstance(one, OfFile) and one.path in strays)]
        unknown = new_copies(Baseline(self._present, rest, self._origin).history(), self._is_judged)
        if not (history := self._since_commit):
            return [one for one in unknown if not self._is_explained(one, self._spots.hide)]
        places = {side.place for one in unknown for pair in one.twins for side in (pair.a, pair.b)}
        return [
            one
            for one in new_copies(history, self._is_judged)
            if one.fragment.place in places and not self._is_explained(one, self._spots.is_beyond)
        ]

    def _strays(self) -> list[str]:
        """A shallow clone cannot show that a file was never committed, so there the update's note counts.

        A namesake that has come since is taken to be that file, in another folder.
        """
        baseline, present, changed = self._baseline, self._present, self._history.changed
        gone = [path for path in changed if path in baseline.files and present.is_gone(path)]
        if not gone or not (checkout := present.checkout):
            return []
        if commit := self._commit:
            gone = [path for path in gone if not commit.has(path)]
        elif git.is_shallow(checkout):
            noted = {baseline.absolute(one.path) for one in baseline.records if isinstance(one, Untracked)}
            come = {os.path.basename(path) for path in changed if path not in baseline.files}
            gone = [path for path in gone if path in noted and os.path.basename(path) not in come]
        else:
            return []
        return [path for path in gone if not git.was_committed(checkout, path)]

    def _has_copies_beyond(self) -> bool:
        families = self._present.engine.families(likely_only=True) if self._spots.are_of_older_release else ()
        members = (one for family in families for one in family.members)
        return any(self._is_judged(one.path) and self._spots.is_beyond(one) for one in members)

    def _confirmed(self, doubtful: Sequence[NewCopy], has_unrecorded: bool) -> list[NewCopy]:
        """Git also knows which of two twins came later."""
        if not (doubtful or has_unrecorded) or not (history := self._since_commit):
            return [one for one in doubtful if not self._is_explained(one, self._spots.hide)]
        places = {one.fragment.place for one in doubtful} | {
            pair.b.place for one in doubtful for pair in one.twins
        }
        return [
            one
            for one in new_copies(history, self._is_judged)
            if (one.fragment.place in places and self._history.new_tokens(one.fragment).any())
            or self._is_explained(one, self._spots.is_beyond)
        ]

    def _is_explained(self, copy: NewCopy, is_hidden: Callable[[Fragment], bool]) -> bool:
        """Whether a blind spot is why the pair is not on record."""
        twins = [pair.b for pair in copy.twins]
        if is_hidden(copy.fragment):
            return not self._is_surely_new(twins[0])
        return all(map(is_hidden, twins)) and not self._is_surely_new(copy.fragment)

    def _is_surely_new(self, fragment: Fragment) -> bool:
        return not self._spots.hide_age(fragment.path) and bool(self._history.new_tokens(fragment).all())

    def _has_changed(self, drift: Drift) -> bool:
        """Format 1 takes a function for changed if this release cuts it into other tokens."""
        history = self._since_commit if self._spots.hide_age(drift.fragment.path) else None
        earlier = history.ancestor(drift.fragment) if history else None
        return not (earlier and earlier.fragment and earlier.fragment.exact == drift.fragment.exact)

    def _unread(self) -> tuple[list[Omission], list[Omission]]:
        """What is not compared: that which has changed, and that which may have."""
        baseline, unread = self._baseline, [one for one in self._present.unread() if not self._is_known(one)]
        if unread and self._commit:
            since = [one for one in self._commit.unread() if not self._is_known(one)]
            beyond = [one for one in since if self._spots.is_file_beyond(one.path)]
            return [one for one in since if not self._spots.is_file_beyond(one.path)], beyond
        folders = {baseline.absolute(one.path) for one in baseline.records if isinstance(one, UnreadFolder)}
        changed, others = list[Omission](), list[Omission]()
        for one in (one for one in unread if one.path not in folders and one.reason != EXCLUDED):
            is_unknown = one.reason == NOT_FETCHED or (
                one.path not in baseline.files and self._spots.hide_age(one.path)
            )
            (others if is_unknown else changed).append(one)
        return changed, others

    def _is_known(self, omission: Omission) -> bool:
        digests = {one.digest for one in self._baseline.files.get(omission.path, ())}
        content = self._present.content(omission.path) if digests else None
        return content is not None and digest_of(content) in digests

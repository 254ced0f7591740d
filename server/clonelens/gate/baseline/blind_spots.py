"""Code that a baseline cannot know, since the release that wrote it did not look there."""

from functools import cache

from clonelens.core.files import folders_above
from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.gate.baseline.past import Baseline
from clonelens.gate.baseline.records import NO_DIGEST, Extensions, UnreadFolder
from clonelens.gate.version_1_paths import hidden_from_first_release, is_first_release_file
from clonelens.syntax.file_kinds import kinds_read, source_kind


class BlindSpots:
    def __init__(self, baseline: Baseline) -> None:
        self._baseline, records = baseline, baseline.records
        self._folders = {baseline.absolute(one.path) for one in records if isinstance(one, UnreadFolder)}
        self._kinds = [set(one.names.split()) for one in records if isinstance(one, Extensions)]
        self.is_file_beyond = cache(self._is_file_beyond)

    @property
    def are_of_older_release(self) -> bool:
        return self._baseline.has_version_1 or any(not one.issuperset(kinds_read()) for one in self._kinds)

    def hide(self, fragment: Fragment) -> bool:
        """Whether it would be missing from the baseline even if it was a copy then."""
        return self.hide_file(fragment.path) or self.is_beyond(fragment)

    def is_beyond(self, fragment: Fragment) -> bool:
        """Whether only a later release than the baseline's can see it, so that no check has ever done so."""
        is_seen_by_version_1 = fragment.kind is FragmentKind.FUNCTION and fragment.is_first_release_function
        return self.is_file_beyond(fragment.path) or (
            self._is_of_version_1(fragment.path) and not is_seen_by_version_1
        )

    def hide_file(self, path: str) -> bool:
        """Whether the baseline says that it was not read."""
        return not self._is_recorded(path) and (
            any(not one.outline for one in self._baseline.files.get(path, ()))
            or not self._folders.isdisjoint((path, *folders_above(path)))
        )

    def hide_age(self, path: str) -> bool:
        """Whether a file's code may be old although it is not on record. Format 1 knew only copies."""
        return self.hide_file(path) or self._is_of_version_1(path) or self.is_file_beyond(path)

    def _is_file_beyond(self, path: str) -> bool:
        if not self._is_of_version_1(path):
            return not self._is_recorded(path) and any(source_kind(path) not in one for one in self._kinds)
        return (
            not is_first_release_file(path)
            or hidden_from_first_release(self._baseline.relative(path))
            or self._baseline.present.engine.matches_ignore_rule(path)
        )

    def _is_of_version_1(self, path: str) -> bool:
        return self._baseline.has_version_1 and not self._is_recorded(path)

    def _is_recorded(self, path: str) -> bool:
        return any(one.outline and one.digest != NO_DIGEST for one in self._baseline.files.get(path, ()))

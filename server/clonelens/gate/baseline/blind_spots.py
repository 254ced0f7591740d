"""Code that a baseline cannot know, since the release that wrote it did not look there."""

import os

from clonelens.core.files import folders_above
from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.gate.baseline.past import Baseline
from clonelens.gate.baseline.records import NO_DIGEST, Extensions, UnreadFolder
from clonelens.gate.version_1_paths import hidden_from_first_release, is_read_by_first_release


class BlindSpots:
    def __init__(self, baseline: Baseline) -> None:
        self._baseline, records = baseline, baseline.records
        self._folders = {baseline.absolute(one.path) for one in records if isinstance(one, UnreadFolder)}
        self._extensions = [set(one.names.split()) for one in records if isinstance(one, Extensions)]

    def hide(self, fragment: Fragment) -> bool:
        """Whether it would be missing from the baseline even if it was a copy then."""
        is_of_version_1 = self._baseline.has_version_1 and not self._is_recorded(fragment.path)
        return self.hide_file(fragment.path) or (is_of_version_1 and self._is_beyond_version_1(fragment))

    def hide_file(self, path: str) -> bool:
        """Whether the baseline says that it was not read."""
        return not self._is_recorded(path) and (
            any(not one.outline for one in self._baseline.files.get(path, ()))
            or any(os.path.splitext(path)[1].lower() not in names for names in self._extensions)
            or not self._folders.isdisjoint(folders_above(path))
        )

    def hide_age(self, path: str) -> bool:
        """Whether a file's code may be old although it is not on record. Format 1 knew only copies."""
        return self.hide_file(path) or (self._baseline.has_version_1 and not self._is_recorded(path))

    def _is_beyond_version_1(self, fragment: Fragment) -> bool:
        """Whether only a later release than the first can see a fragment."""
        return (
            fragment.kind == FragmentKind.BLOCK
            or hidden_from_first_release(self._baseline.relative(fragment.path))
            or not is_read_by_first_release(fragment.path)
            or self._baseline.present.engine.matches_ignore_rule(fragment.path)
        )

    def _is_recorded(self, path: str) -> bool:
        return any(one.outline and one.digest != NO_DIGEST for one in self._baseline.files.get(path, ()))

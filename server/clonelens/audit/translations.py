"""Tells tables of texts, such as lang/de/forms.php, from code. They can be most of a history."""

import re
from collections.abc import Callable, Mapping

_BY_LANGUAGE = re.compile(
    r"(?:^|/)(?i:(lang|langs|languages|locales?|i18n|l10n|translations?))/[a-z]{2}(?:[-_][A-Za-z]{2,4})?[/.]"
)


def language_folder(name: str) -> str | None:
    """Such as `i18n`, for a path in the repository that reads like that of a translation."""
    found = _BY_LANGUAGE.search(name)
    return found[1].lower() if found else None


def folders_with_logic(names: Mapping[str, str], functions: Callable[[str], object]) -> list[str]:
    """The language folders where such a file has a function, as i18n/db.py may. `names` are by path."""
    folders = ((language_folder(name), path) for path, name in names.items())
    return sorted({folder for folder, path in folders if folder and functions(path)})

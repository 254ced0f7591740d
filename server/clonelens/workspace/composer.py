"""Where Composer is told to put the packages that it installs."""

import os
import re

import msgspec
from msgspec import Struct

from clonelens.core.files import peek
from clonelens.core.settings import MAX_RULES_BYTES
from clonelens.core.text import decode
from clonelens.workspace.conventions import COMPOSER_FILE

# A vendor and a name. Requirements such as `php` have no folder.
_PACKAGE = re.compile(r"\w[\w.-]*/\w[\w.-]*")


class _Config(Struct, frozen=True, rename="kebab"):
    vendor_dir: str = "vendor"


class _File(Struct, frozen=True, rename="kebab"):
    require: dict[str, str] = {}
    require_dev: dict[str, str] = {}
    config: _Config = _Config()


def installed_packages(folder: str) -> frozenset[str]:
    """The folders of those that a folder's manifest requires. One that Composer would refuse says nothing."""
    text = decode(peek(os.path.join(folder, COMPOSER_FILE), MAX_RULES_BYTES))
    try:
        stated = msgspec.json.decode(text, type=_File)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return frozenset()
    packages = filter(_PACKAGE.fullmatch, (*stated.require, *stated.require_dev))
    return frozenset(
        os.path.normpath(os.path.join(folder, stated.config.vendor_dir, one)) for one in packages
    )

"""Asks discovery about the working directory."""

import os
import subprocess

from clonelens.core.files import shown_path
from clonelens.core.settings import Configuration
from clonelens.syntax.file_kinds import language_of
from clonelens.workspace.discovery import NOT_READ, Discovery


def is_source(name):
    """The rules hold for any kind of file."""
    return language_of(name) or name.endswith(".css")


def discovery_of(*roots, **flags):
    return Discovery([os.path.abspath(root) for root in roots], Configuration(os.getcwd(), flags), is_source)


def look(*roots, at=None, **flags):
    """The files that are read, and the reasons for the rest. Asking path by path must give the same."""
    discovery = discovery_of(*roots, **flags)
    found = [one for path in ([at] if at else roots) for one in discovery.look(os.path.abspath(path))]
    found = [one for one in found if isinstance(one, str) or one.reason != NOT_READ]
    for one in found:
        is_read = isinstance(one, str)
        assert list(discovery_of(*roots, **flags).look(one if is_read else one.path)) == [one]
        if is_read or not os.path.isdir(one.path):
            assert discovery.admits_buffer(one if is_read else one.path) == is_read
        else:
            assert not discovery.admits_folder(one.path)
    return (
        sorted({shown_path(one) for one in found if isinstance(one, str)}),
        {shown_path(one.path): one.reason for one in found if not isinstance(one, str)},
    )


def git(*arguments):
    return subprocess.run(["git", *arguments], check=True, capture_output=True).stdout

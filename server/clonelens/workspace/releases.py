"""Recognises a script that was put among a site's assets as someone released or bundled it."""

import os
import re

from clonelens.core.files import peek
from clonelens.workspace.conventions import ASSET_FOLDERS, GENERATED, VENDORED

_SCRIPTS = (".js", ".mjs", ".cjs")
# A licence may stand above the first code of a bundle.
_HEADING_BYTES, _HEAD_BYTES = 400, 4096
_DATE = rb"\d{4}\.|\d+\.0\d|\d+\.\d+\.20\d\d\b"
# Minifiers keep a comment that opens so, which is why releases put their name and version in one.
_RELEASE = re.compile(rb"\W{0,4}/\*!(?:(?!\*/).)*?(?<![\w.])(?:v|(?!%s))\d+\.\d+\.\d+" % _DATE, re.S)
# As whole lines, since a hand-written script may quote these marks in a string or a comment.
_BUNDLE = re.compile(
    rb"^/\*{6}/.*__webpack_require__|^(?![ \t]*(?://|\* )).*/\*{6}/.*// webpackBootstrap\r?$", re.M
)
# A build puts a hash of the contents into the name, so that browsers can cache the file for good.
_FINGERPRINTED = re.compile(r"[.-](?=\d*[a-f])(?=[a-f]*\d)[\da-f]{8,64}(?:\.chunk)?\.[cm]?js$")


def release_reason(path: str, top: str) -> str | None:
    """Elsewhere such a heading may stand in a library's own source."""
    if not path.endswith(_SCRIPTS) or ASSET_FOLDERS.isdisjoint(path[len(top) :].split(os.sep)):
        return None
    if _FINGERPRINTED.search(path):
        return GENERATED
    head = peek(path, _HEAD_BYTES)
    return VENDORED if _RELEASE.match(head[:_HEADING_BYTES]) else GENERATED if _BUNDLE.search(head) else None

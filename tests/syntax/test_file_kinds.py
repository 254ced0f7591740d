import json
import re
from pathlib import Path

import pytest

from clonelens.syntax.file_kinds import language_of
from clonelens.syntax.languages import LANGUAGES

TOP = Path(__file__).parents[2]
QT = '<?xml version="1.0"?>\n<!DOCTYPE TS>\n<TS version="2.1">'


@pytest.mark.parametrize(
    ("name", "content", "language"),
    [
        ("tool", "#!/usr/bin/env python3.12\r\n", "python"),
        ("tool", "#! /bin/bash -eu\n", "shell"),
        ("tool", "#!/usr/bin/env -S NODE_ENV=a node --harmony\n", "javascript"),
        ("tool", "#!/usr/bin/env -S uv run --script\n", "python"),
        ("tool", "#!/usr/bin/env npx tsx\n", "typescript"),
        ("tool.cgi", "\ufeff#!/usr/bin/perl -w\n", "perl"),
        ("tool", "#!/usr/bin/make -f\n", None),
        ("deploy-1.2", "#!/bin/sh\n", "shell"),
        ("LICENSE", "MIT", None),
        ("notes.txt", "#!/bin/sh\n", None),
        ("a.m", "// A\n#import <A.h>\n", "objective-c"),
        ("a.m", "function y = f(x)\n", "matlab"),
        ("a.h", "#pragma once\n@interface A\n", "objective-c"),
        ("a.h", "/** @interface A */\n", "cpp"),
        ("a.pl", "use strict;\n", "perl"),
        ("a.pl", "parent(A, B) :- child(B, A).\n", "prolog"),
        ("a.v", "module a(input b);\n", "verilog"),
        ("a.v", "Require Import A.\n", "coq"),
        ("a.v", "fn main() {}\n", "v"),
        ("a.R", "a <- 1\n", "r"),
        ("a.r", "REBOL []\n", None),
        ("a.d", "a.o: a.c a.h\n", None),
        ("de.ts", QT, None),
        ("de.ts", QT.encode("utf-16"), None),
        ("film.ts", (b"G@" + b"\xff" * 186) * 5, None),
        ("a.ts", "const xml = '<?xml';\n", "typescript"),
        ("a.blade.php", "", "blade"),
        ("a.html.erb", "", "erb"),
        ("nginx.conf.j2", "", None),
        *((name, "a", None) for name in ("a.json", "a.md", "a.css", "a.yml", "yarn.lock", "a.xml")),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_the_language_is_the_same_from_disk_as_from_content(tmp_path, name, content, language):
    data = content.encode() if isinstance(content, str) else content
    (tmp_path / name).write_bytes(data)
    assert language_of(str(tmp_path / name)) == language_of(name, data) == language


def test_an_editors_language_counts_only_where_the_name_says_nothing():
    assert [language_of(name, QT.encode(), "go") for name in ("a.py", "a.ts", "a.txt")] == [
        "python",
        None,
        "go",
    ]


def test_no_two_languages_claim_an_extension_and_the_editor_selects_them_all():
    extensions = [extension for row in LANGUAGES.values() for extension in row.extensions]
    assert len(extensions) == len(set(extensions))
    ids, selected = re.findall(r"= `([^`]*)`", (TOP / "extension/src/sources.ts").read_text())
    assert {one.rpartition(".")[2] for one in extensions} == {*selected.split(), "ipynb"}
    events = json.loads((TOP / "package.json").read_text())["activationEvents"]
    assert [
        event.removeprefix("onLanguage:") for event in events if event.startswith("onLanguage")
    ] == ids.split()

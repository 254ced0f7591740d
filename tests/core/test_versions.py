import shutil

from clonelens.core import versions


def test_a_version_follows_the_code_and_its_imports_but_no_comment(tmp_path, monkeypatch):
    package = shutil.copytree(
        versions._PACKAGE, tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__")
    )
    monkeypatch.setattr(versions, "_PACKAGE", package)

    def after(name, addition):
        with (package / name).open("a") as file:
            file.write(addition)
        return versions.code_version.__wrapped__("syntax.extract")

    first = after("core/hashing.py", "")
    assert (
        after("core/hashing.py", '# A remark.\n"""Prose."""\n') == after("core/files.py", "x = 1\n") == first
    )
    assert after("core/hashing.py", 'x = "# no remark"\n') != first

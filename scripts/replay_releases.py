"""Replay consecutive releases of a package through the gate, as if each were a pull request.

    python scripts/replay_releases.py DIR redis 5.0.0 5.0.1 5.0.2 [--profile fast]

Each release is checked against the one before, with --base and with --baseline. The findings of --base are
printed in full, for reading, with any that only one of the two ways makes. Releases are kept in DIR.
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import corpus
from replay_commits import run


def main() -> None:
    """Replay what the command line names."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("directory", type=Path)
    parser.add_argument("package")
    parser.add_argument("versions", nargs="+")
    parser.add_argument("--registry", choices=("pypi", "npm"), default="pypi")
    parser.add_argument("--profile", default="default")
    arguments = parser.parse_args()
    package = corpus.Package(
        arguments.package, "replay", arguments.registry, arguments.versions, "", list(corpus.SUFFIXES)
    )
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree")
        run(Path(scratch), "git", "init", "--quiet", tree.name)
        gate = [sys.executable, "-m", "clonelens", "check", f"--profile={arguments.profile}", "--format=json"]
        baseline = f"--baseline={Path(scratch, 'baseline.json')}"
        for index, release in enumerate(corpus.fetch_packages(arguments.directory, [package])):
            run(tree, "git", "rm", "-r", "--quiet", "--ignore-unmatch", ".")
            shutil.copytree(release.path, tree, dirs_exist_ok=True)
            if index:
                ways = [json.loads(run(tree, *gate, past))["findings"] for past in ("--base=HEAD", baseline)]
                _show(release.version, *ways)
                counts = [
                    sum(one["kind"] == kind for one in way) for kind in ("new", "drift") for way in ways
                ]
                rows.append([release.version, *counts])
            run(tree, *gate, baseline, "--update-baseline")
            run(tree, "git", "add", "--all", "--force")
            author = ["-c", "user.name=Replay", "-c", "user.email=replay@example.com"]
            run(tree, "git", *author, "commit", "--quiet", "--allow-empty", f"--message={release.version}")
    print("\n| Release | New, base | New, baseline | Drift, base | Drift, baseline |\n|---|---|---|---|---|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |")


def _show(version: str, from_base: list[dict[str, Any]], from_baseline: list[dict[str, Any]]) -> None:
    base, baseline = (
        {(one["kind"], one["path"], one["start_line"]): one for one in way}
        for way in (from_base, from_baseline)
    )
    for key, finding in sorted((baseline | base).items()):
        only = " (baseline only)" if key not in base else " (base only)" if key not in baseline else ""
        print(f"{version} {key[0]}{only} {key[1]}:{key[2]}: {finding['message']}")
        if finding["diff"]:
            print("    " + finding["diff"].replace("\n", "\n    "))


if __name__ == "__main__":
    main()

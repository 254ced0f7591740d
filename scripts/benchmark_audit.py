"""Times the audit of a repository: cold, and after one more commit.

    python scripts/benchmark_audit.py REPOSITORY [--commits N]

It works in a clone and with a cache of its own. It audits an earlier commit cold, and then in turn each of
the latest commits that changed source code.
"""

import argparse
import os
import tempfile
from pathlib import Path

from late_twins import PATHSPECS, git
from measuring import CLONELENS, compile_package, cost_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--commits", type=int, default=5, help="how many of the latest commits to time")
    arguments = parser.parse_args()
    repository = arguments.repository.resolve()
    compile_package()
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder, "clone")
        os.environ["CLONELENS_CACHE_DIR"] = str(Path(folder, "cache"))
        git(Path(folder), "clone", "--shared", "--no-checkout", str(repository), str(clone))
        listing = ("rev-list", f"-{arguments.commits}", "--reverse", "--first-parent", "HEAD")
        commits = git(clone, *listing, "--", *PATHSPECS).split()
        steps = [("cold", f"{commits[0]}^")]
        for commit in commits:
            files = git(clone, "diff", "--name-only", f"{commit}^", commit).splitlines()
            steps.append((f"one more commit ({commit[:9]}, {len(files)} files)", commit))
        for label, commit in steps:
            git(clone, "checkout", "--force", "--detach", commit)
            cost = cost_of([*CLONELENS, "audit"], clone)
            print(f"{label}: {cost.wall:.1f} s, {cost.cpu:.1f} s of CPU, at most {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    main()

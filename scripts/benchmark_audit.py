"""Times the audit of a repository: cold, and after one more commit.

    python scripts/benchmark_audit.py REPOSITORY [--commits N]

It works in a clone and with a cache of its own. It audits an earlier commit cold, and then in turn each of
the latest commits that changed source code.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from late_twins import PATHSPECS, git
from measuring import compile_package


def timed(label: str, clone: Path, cache: Path) -> None:
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    command = [sys.executable, "-m", "clonelens", "audit"]
    environment = os.environ | {"CLONELENS_CACHE_DIR": str(cache)}
    subprocess.run(command, cwd=clone, env=environment, stdout=subprocess.DEVNULL, check=True)
    seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    processor = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{label}: {seconds:.1f} s, {processor:.1f} s of CPU, at most {after.ru_maxrss >> 10} MB a process")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--commits", type=int, default=5, help="how many of the latest commits to time")
    arguments = parser.parse_args()
    repository = arguments.repository.resolve()
    compile_package()
    with tempfile.TemporaryDirectory() as folder:
        clone, cache = Path(folder, "clone"), Path(folder, "cache")
        git(Path(folder), "clone", "--shared", "--no-checkout", str(repository), str(clone))
        listing = ("rev-list", f"-{arguments.commits}", "--reverse", "--first-parent", "HEAD")
        commits = git(clone, *listing, "--", *PATHSPECS).split()
        steps = [("cold", f"{commits[0]}^")]
        for commit in commits:
            files = git(clone, "diff", "--name-only", f"{commit}^", commit).splitlines()
            steps.append((f"one more commit ({commit[:9]}, {len(files)} files)", commit))
        for label, commit in steps:
            git(clone, "checkout", "--force", "--detach", commit)
            timed(label, clone, cache)


if __name__ == "__main__":
    main()

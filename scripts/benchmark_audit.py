"""Times the audit of a repository: cold, and after one more commit.

    python scripts/benchmark_audit.py REPOSITORY

It works in a clone and with a cache of its own. The one more commit is the latest that changed source code.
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
    repository = parser.parse_args().repository.resolve()
    with tempfile.TemporaryDirectory() as folder:
        clone, cache = Path(folder, "clone"), Path(folder, "cache")
        git(Path(folder), "clone", "--shared", "--no-checkout", str(repository), str(clone))
        last = git(clone, "rev-list", "-1", "--no-merges", "HEAD", "--", *PATHSPECS).strip()
        for label, commit in (("cold", f"{last}^"), ("one more commit", last)):
            git(clone, "checkout", "--force", "--detach", commit)
            timed(label, clone, cache)


if __name__ == "__main__":
    main()

"""Runs the real command under unfriendly conditions."""

import json
import os
import shutil
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-P", "-m", "clonelens"]
SCAN = ["scan", "--profile", "fast", "--format", "json"]
PAIR = [["a.py", "b.py"]]

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files, signals or limits")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def outcome(text):
    """The paths of each family in a JSON report, and the reason for each skipped file."""
    report = json.loads(text)
    families = [[member["path"] for member in family["members"]] for family in report["families"]]
    return families, {one["path"]: one["reason"] for one in report["skipped"]}


def scanned(done):
    assert (done.returncode, done.stderr) == (0, "")
    return outcome(done.stdout)


def refusal(done):
    """The one line of a command that failed as it should."""
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    return done.stderr


def unprivileged(*arguments):
    """Permissions mean nothing to root, so its child gives up the right to override them."""
    prefix = []
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("needs setpriv when run as root")
        rights = "-dac_override,-dac_read_search"
        prefix = ["setpriv", f"--bounding-set={rights}", f"--inh-caps={rights}"]
    return subprocess.run([*prefix, *COMMAND, *arguments], capture_output=True, text=True, timeout=300)

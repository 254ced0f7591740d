"""The Action's and GitLab's real scripts, in clones that are shaped like those services' checkouts."""

import json
import os
import re
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise
from pathlib import Path
from threading import Thread

import pytest
import yaml

from tests.gate.runner import ACTION, CHECK, INSTALL, TOP, commands, run_step
from tests.gate.samples import fixed
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_RENAMED, SHORTEST_PATH, write

pytestmark = pytest.mark.skipif(
    sys.platform == "win32" or not shutil.which("bash"), reason="needs bash and links"
)

RECIPES = [
    yaml.safe_load(one) for one in re.findall(r"(?s)```yaml\n(.*?)```", (TOP / "docs/ci.md").read_text())
]
OWN = (
    "::error file=route.py,line=1,endLine=15,title=New copy::"
    "shortest_path is a copy of shortest_path at graph.py:1"
)
UNSURE = (
    "::warning title=clonelens::This push changes no file, and GitHub did not say where the one before it "
    "began. Only the last commit that changed a file is judged, so see that push's own result."
)


class Service:
    """The repository on the server, and jobs that check it out."""

    def __init__(self, gate, tmp_path, monkeypatch):
        self.gate, self.git, self._temporary, self._monkeypatch = gate, gate.git, tmp_path, monkeypatch
        (tmp_path / "clonelens").mkdir()
        (tmp_path / "clonelens/bin").symlink_to(Path(sys.executable).parent)
        monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
        self.git("config", "uploadpack.allowFilter", "true")
        self.git("config", "uploadpack.allowAnySHA1InWant", "true")
        self.start = self.commit(
            {"billing.py": SETTLE, "graph.py": SHORTEST_PATH, "lib/http.py": PARSE_HEADERS}
        )

    def commit(self, files):
        self.gate.commit(files)
        return self.git("rev-parse", "HEAD")

    def request(self, files):
        """A branch, and its merge with a main that has since got a copy of its own."""
        self.git("switch", "--create", "topic")
        self.head = self.commit(files)
        self.git("switch", "main")
        self.tip = self.commit({"closing.py": SETTLE_RENAMED})
        self.git("switch", "--detach")
        self.git("merge", "--no-ff", "topic")
        self.git("update-ref", "refs/pull/1/merge", "HEAD")
        self.merge = self.git("rev-parse", "HEAD")
        self.git("switch", "main")
        names = {"base.sha": self.start, "base.ref": "main", "head.sha": self.head}
        return {f"github.event.pull_request.{name}": value for name, value in names.items()}

    def check_out(self, commit, depth=0, sparse=None):
        self.git("init", "../job")
        self._monkeypatch.chdir("../job")
        self.git("remote", "add", "origin", self.gate.folder.as_uri())
        wanted = [f"--depth={depth}"] if depth else ["+refs/heads/*:refs/remotes/origin/*"]
        self.git(
            "fetch",
            *["--filter=blob:none"] * bool(sparse),
            "origin",
            *wanted,
            f"+{commit}:refs/remotes/pull/1",
        )
        if sparse:
            self.git("sparse-checkout", "set", "--cone", sparse)
        self.git("checkout", "--force", commit)

    def action(self, context):
        known = {
            "github.event.repository.default_branch": "main",
            "steps.python.outputs.python-path": sys.executable,
        }
        done = run_step(CHECK, known | context, self._temporary)
        self.log = done.stdout + done.stderr
        return done.returncode, [line.partition(" (")[0] for line in commands(done.stdout)]


@pytest.fixture
def service(repository, tmp_path, monkeypatch):
    return Service(repository, tmp_path, monkeypatch)


@pytest.fixture
def pushes(monkeypatch):
    """GitHub's list of the pushes to main, newest first. It refuses any token but `TOKEN`."""
    listed = []

    class Activity(BaseHTTPRequestHandler):
        def do_GET(self):
            is_asked = self.path.startswith("/repos/our/shop/activity?ref=refs%2Fheads%2Fmain&")
            self.send_response(200 if is_asked and self.headers["Authorization"] == "Bearer TOKEN" else 403)
            self.end_headers()
            self.wfile.write(json.dumps([{"before": one, "after": other} for one, other in listed]).encode())

    with HTTPServer(("127.0.0.1", 0), Activity) as server:
        monkeypatch.setenv("GITHUB_API_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("GITHUB_REPOSITORY", "our/shop")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        Thread(target=server.serve_forever).start()
        yield listed
        server.shutdown()


def push(before, branch="main", first=""):
    return {
        "github.event.before": before,
        "github.ref": f"refs/heads/{branch}",
        "github.event.commits[0].id": first,
    }


@pytest.mark.parametrize("depth", [0, 2])
def test_a_pull_request_is_blamed_on_its_own_lines_only(service, tmp_path, depth):
    event = service.request({"route.py": SHORTEST_PATH})
    service.check_out(service.merge, depth)
    assert service.action(event) == (1, [OWN])
    assert "route.py" in (tmp_path / "summary").read_text()


def test_a_pull_request_whose_head_is_checked_out_and_has_merged_its_base(service):
    event = service.request({"route.py": SHORTEST_PATH})
    service.git("switch", "topic")
    service.git("merge", "main")
    head = service.git("rev-parse", "HEAD")
    service.check_out(head)
    assert service.action(event | {"github.event.pull_request.head.sha": head}) == (1, [OWN])


def test_a_checkout_of_one_commit_gets_the_remedy(service):
    event = service.request({"route.py": SHORTEST_PATH})
    service.check_out(service.merge, 1)
    assert service.action(event)[0] == 2
    assert "fetch-depth: 0" in service.log


def test_a_sparse_checkout(service):
    event = service.request(
        {"route.py": SHORTEST_PATH, "lib/http.py": "#\n" + PARSE_HEADERS, "billing.py": "#\n" + SETTLE}
    )
    service.check_out(service.merge, sparse="docs")
    assert service.action(event) == (1, [OWN])


@pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="only root can give a folder away")
def test_a_workspace_that_belongs_to_another_user(service):
    event = service.request({"route.py": SHORTEST_PATH})
    service.check_out(service.merge)
    os.chown(".", 1001, 1001)
    assert service.action(event) == (1, [OWN])


def test_a_merge_queue(service):
    service.request({"route.py": SHORTEST_PATH})
    service.check_out(service.merge)
    assert service.action({"github.event.merge_group.base_sha": service.tip}) == (1, [OWN])


def test_a_push(service):
    before = service.commit({"closing.py": SETTLE_RENAMED})
    service.commit({"route.py": SHORTEST_PATH})
    service.check_out(service.commit({"notes.txt": ""}))
    assert service.action(push(before)) == (1, [OWN])


@pytest.mark.parametrize("is_still_served", [True, False])
def test_a_forced_push_to_the_default_branch(service, is_still_served):
    kept = service.commit({"closing.py": SETTLE_RENAMED})
    before = service.commit({"notes.txt": ""})
    service.git("reset", "--hard", kept)
    first = service.commit({"route.py": SHORTEST_PATH})
    service.check_out(service.commit({"other.txt": ""}))
    event = push(before, first="") if is_still_served else push("1" * 40, first=first)
    assert service.action(event) == (1, [OWN])
    assert service.action(push("1" * 40))[0] == 2


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_a_push_to_a_branch_that_has_caught_up_with_the_default_one(service, how):
    service.request({"notes.txt": ""})
    service.git("switch", "topic")
    service.git(how, "main")
    service.check_out(service.commit({"route.py": SHORTEST_PATH}))
    assert service.action(push(service.head, "topic")) == (1, [OWN])
    assert service.action(push(service.head, "topic") | {"github.ref_protected": True}) == (1, [OWN])
    assert service.action(push("0" * 40, "topic") | {"github.event.created": True}) == (1, [OWN])


def test_an_event_without_a_change_says_so(service):
    service.check_out(service.start)
    code, [warning] = service.action({})
    assert code == 0 and warning.startswith("::warning title=clonelens::")


def test_inputs_and_code_stay_text(service):
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])
    odd = "-$(touch injected), 100%.py"
    service.commit({"closing.py": SETTLE_RENAMED})
    drifted = fixed(SETTLE).replace("'frozen'", "'##[warning]'")
    service.gate.change({odd: SHORTEST_PATH, "route.py": SHORTEST_PATH, "billing.py": drifted})
    code, [copy, drift] = service.action({"inputs.base": "main", "inputs.paths": f"{odd}\nbilling.py\n"})
    assert code == 1 and not os.path.exists("injected")
    assert copy.startswith("::error file=-$(touch injected)%2C 100%25.py,line=1,")
    assert drift.startswith("::warning file=billing.py,")


def test_python_finds_its_library_in_both_steps(repository, tmp_path):
    """A script stands in for the interpreter that setup-python installs, and for those that it makes."""
    script = f"""#!/bin/sh
    case "$LD_LIBRARY_PATH" in "{tmp_path}/x64/lib:theirs") ;; *) exit 127;; esac
    [ "$3" != venv ] || {{ mkdir -p "$4/bin"; cp "$0" "$4/bin/python"; cp "$0" "$4/bin/clonelens"; }}
    """
    write(tmp_path, {"x64/bin/python": script})
    (tmp_path / "x64/bin/python").chmod(0o755)
    context = {
        "steps.python.outputs.python-path": tmp_path / "x64/bin/python",
        "inputs.baseline": "known.json",
    }
    assert [
        run_step(step, context, tmp_path, LD_LIBRARY_PATH="theirs").returncode for step in (INSTALL, CHECK)
    ] == [0, 0]


def test_the_workflow_for_actionlint_holds_the_documented_recipes():
    linted = yaml.safe_load(
        (TOP / "tests/gate/workflow.yml").read_text().replace("uses: ./", "uses: OWNER/clonelens@TAG")
    )
    documented = [job for recipe in RECIPES for job in recipe.get("jobs", {}).values()]
    assert len(documented) == 2 and all(job in linted["jobs"].values() for job in documented)


@pytest.mark.parametrize("pipeline", ["detached", "merged result", "default branch"])
def test_the_gitlab_recipe(service, pipeline):
    [job] = [recipe["copies"] for recipe in RECIPES if "copies" in recipe]
    service.request({"route.py": SHORTEST_PATH})
    commit, variables = {
        "detached": (service.head, {"DIFF_BASE_SHA": service.start, "TARGET_BRANCH_SHA": ""}),
        "merged result": (service.merge, {"DIFF_BASE_SHA": service.start, "TARGET_BRANCH_SHA": service.tip}),
        "default branch": (service.tip, {}),
    }[pipeline]
    service.check_out(commit)
    environment = {f"CI_MERGE_REQUEST_{name}": value for name, value in variables.items()}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = "\n".join(job["script"][1:])
    done = subprocess.run(
        ["sh", "-ec", script], env=os.environ | environment, capture_output=True, check=False
    )
    issues = json.loads(Path(job["artifacts"]["reports"]["codequality"]).read_text())
    expected = (1, ["route.py"]) if variables else (0, [])
    assert (done.returncode, [one["location"]["path"] for one in issues]) == expected
    assert {"if": "$CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH"} in job["rules"]


@pytest.mark.parametrize("rewriting", [["reset", "--soft", "HEAD~2"], ["checkout", "--orphan", "afresh"]])
@pytest.mark.parametrize(
    ("files", "expected"),
    [({}, (0, [UNSURE])), ({"notes.txt": "more"}, (0, [])), ({"route.py": SHORTEST_PATH}, (1, [OWN]))],
    ids=["no change", "a change", "a copy"],
)
def test_a_forced_push_is_not_blamed_for_what_the_branch_had(service, rewriting, files, expected):
    service.commit({"closing.py": SETTLE_RENAMED})
    before = service.commit({"notes.txt": ""})
    service.git(*rewriting)
    service.check_out(service.commit(files))
    assert service.action(push(before)) == expected


@pytest.mark.parametrize("branch", ["main", "topic"])
@pytest.mark.parametrize("again", [[], ["--amend"]], ids=["empty commit", "reworded"])
def test_a_push_that_changes_no_file_keeps_a_failure(service, branch, again):
    service.git("switch", "--force-create", branch)
    before = service.commit({"route.py": SHORTEST_PATH})
    service.git("commit", "--allow-empty", *again, "--message=again")
    service.check_out(service.git("rev-parse", "HEAD"))
    assert service.action(push(before, branch)) == (1, [UNSURE] * (branch == "main") + [OWN])


@pytest.mark.parametrize(("token", "expected"), [("TOKEN", (1, [OWN])), ("refused", (0, [UNSURE]))])
def test_empty_pushes_judge_all_of_the_last_push_that_changed_files(service, pushes, token, expected):
    tips = [service.start, service.commit({"closing.py": SETTLE_RENAMED})]
    service.commit({"route.py": SHORTEST_PATH})
    tips += [service.commit({"notes.txt": ""}), service.commit({}), service.commit({})]
    pushes += reversed(list(pairwise(tips)))
    service.check_out(tips[-1])
    assert service.action(push(tips[-2]) | {"github.token": token}) == expected


def test_a_copy_fails_each_push_to_its_branch_unless_that_is_protected(service):
    service.git("switch", "--create", "topic")
    before = service.commit({"route.py": SHORTEST_PATH})
    service.check_out(service.commit({"notes.txt": ""}))
    assert service.action(push(before, "topic")) == (1, [OWN])
    assert service.action(push(before, "topic") | {"github.ref_protected": True}) == (0, [])

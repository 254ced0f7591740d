"""Runs the Action's own shell steps the way that GitHub's runner does."""

import os
import re
import subprocess
from pathlib import Path

import yaml

TOP = Path(__file__).parents[2]
ACTION = yaml.safe_load((TOP / "action.yml").read_text())
_, INSTALL, CHECK = ACTION["runs"]["steps"]


def evaluated(template, context):
    """For expressions of names, `''`, `!`, `&&` and `||`. `context` has values by their dotted names."""

    def value(term):
        return not value(term[1:]) if term.startswith("!") else context.get(term, "")

    for alternative in re.fullmatch(r"\$\{\{ (.*) \}\}", template)[1].split(" || "):
        values = [value(term) for term in alternative.split(" && ")]
        if all(values):
            return str(values[-1])
    return ""


def run_step(step, context, temporary, **variables):
    defaults = {f"inputs.{name}": one.get("default", "") for name, one in ACTION["inputs"].items()}
    own = {name: evaluated(template, defaults | context) for name, template in step["env"].items()}
    runner = {"RUNNER_TEMP": str(temporary), "GITHUB_STEP_SUMMARY": str(temporary / "summary")}
    inherited = {name: value for name, value in os.environ.items() if name != "GIT_NO_LAZY_FETCH"}
    return subprocess.run(
        ["bash", "--noprofile", "--norc", "-e", "-o", "pipefail", "-c", step["run"]],
        env=inherited | runner | own | variables,
        capture_output=True,
        text=True,
        check=False,
    )


def commands(log):
    """The lines that the runner would obey."""
    obeyed = re.sub(r"(?ms)^::stop-commands::(\S+)$.*?^::\1::$", "", log)
    return [line for line in obeyed.split("\n") if line.lstrip().startswith("::") or "##[" in line]

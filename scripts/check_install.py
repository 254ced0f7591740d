"""Installs clonelens into a clean environment outside the checkout, then scans and edits with it.

By default it builds the wheel from the working tree. Only pip's own package index is contacted.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from editor_client import Editor

CHECKOUT = Path(__file__).resolve().parents[1]
HEAVY_PACKAGES = {"torch", "transformers", "optimum", "scipy", "distributed"}
FUNCTION = """\
def {name}(orders, stock, today):
    shipped = []
    for order in sorted(orders, key=priority):
        if order.cancelled or order.date > today:
            continue
        if stock.available(order.item) < order.count:
            stock.reorder(order.item, order.count * 2)
            continue
        shipped.append(stock.take(order.item, order.count))
    return shipped
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--git", action="store_true", help="install the last commit from a git+file URL")
    parser.add_argument("--python", default=sys.executable, help="the interpreter to install for")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary).resolve()
        for name in ("PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV", "CLONELENS_MODEL_DIR"):
            os.environ.pop(name, None)
        os.environ |= {"CLONELENS_CACHE_DIR": str(folder / "cache"), "HF_HUB_OFFLINE": "1"}
        programs = install(folder, arguments.python, arguments.git)
        project = folder / "a project #1"
        project.mkdir()
        for name in ("ship", "send"):
            (project / f"{name}.py").write_text(FUNCTION.format(name=name), encoding="utf-8")
        check_commands(str(programs / "clonelens"), project)
        check_server(str(programs / "clonelens"), project)
    print(f"installed from {'git' if arguments.git else 'the wheel'}: commands and language server work")


def install(folder: Path, python: str, from_git: bool) -> Path:
    """Returns the new environment's folder of programs."""
    run([python, "-m", "venv", str(folder / "environment")], folder)
    programs = folder / "environment" / ("Scripts" if os.name == "nt" else "bin")
    pip = [str(programs / "python"), "-m", "pip", "--disable-pip-version-check"]
    source = f"git+{CHECKOUT.as_uri()}"
    if not from_git:
        run([*pip, "wheel", "--no-deps", "--wheel-dir", str(folder), str(CHECKOUT)], folder)
        [source] = map(str, folder.glob("clonelens-*.whl"))
    run([*pip, "install", "--no-compile", source], folder)
    installed = {
        package["name"].lower() for package in json.loads(run([*pip, "list", "--format=json"], folder))
    }
    require(not installed & HEAVY_PACKAGES, f"a plain install brought {sorted(installed & HEAVY_PACKAGES)}")
    return programs


def check_commands(clonelens: str, project: Path) -> None:
    run([clonelens, "doctor"], project)
    run([clonelens, "completion", "bash"], project)  # It imports every command.
    families = json.loads(run([clonelens, "scan", "--format", "json"], project))["families"]
    names = [[member["name"] for member in family["members"]] for family in families]
    require(names == [["send", "ship"]], f"the scan found {names}")
    require("send.py" in run([clonelens, "scan", "--format", "html"], project), "the HTML report is empty")
    run([clonelens, "check", "--profile", "fast"], project, code=1)
    run([clonelens, "index", "build", ".", "--output", "../library.index"], project)
    (newer := project.parent / "newer").mkdir()
    (newer / "post.py").write_text(FUNCTION.format(name="post"), encoding="utf-8")
    found = run([clonelens, "scan", "--against", "../library.index"], newer)
    require("send" in found, f"the index gave {found}")


def check_server(clonelens: str, project: Path) -> None:
    ship, send = project / "ship.py", project / "send.py"
    with Editor([clonelens, "lsp"], project) as editor:
        editor.initialize([project.as_uri()], {})
        editor.open(ship.as_uri(), ship.read_text(encoding="utf-8"))
        [warning] = editor.until(lambda: editor.diagnostics.get(ship.as_uri(), {}).get("diagnostics"))
        twin = warning["relatedInformation"][0]["location"]["uri"]
        require(twin.endswith(send.name), f"the warning points to {twin}")
        require(editor.shut_down() == 0, "the server did not exit cleanly")


def run(command: list[str], folder: Path, code: int = 0) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
    failure = f"{' '.join(command)} exited with {done.returncode}\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
    require(done.returncode == code, failure)
    return done.stdout


def require(condition: bool, failure: str) -> None:
    if not condition:
        sys.exit(failure)


if __name__ == "__main__":
    main()

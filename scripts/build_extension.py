"""Builds the VS Code extension, with our wheel and uv inside: one .vsix for each platform asked for.

    python scripts/build_extension.py [--target linux-x64 ... | --target all]

It needs Node.js, and pip in this Python.
"""

import argparse
import json
import platform
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CARRIED = ROOT / "extension" / "dist"
UV_VERSION = "0.14.0"
# VS Code's name for a platform, and the tags under which uv may publish its wheel.
TARGETS = {
    "linux-x64": ("manylinux2014_x86_64", "manylinux_2_28_x86_64"),
    "linux-arm64": ("manylinux2014_aarch64", "manylinux_2_28_aarch64"),
    "darwin-x64": ("macosx_11_0_x86_64",),
    "darwin-arm64": ("macosx_11_0_arm64",),
    "win32-x64": ("win_amd64",),
    "win32-arm64": ("win_arm64",),
}


def build(targets: list[str], output: Path) -> list[Path]:
    if not (ROOT / "node_modules" / "@vscode" / "vsce").is_dir():
        _run("npm", "ci", "--no-audit", "--no-fund")
    shutil.rmtree(CARRIED, ignore_errors=True)
    _run("npm", "run", "--silent", "bundle")
    _run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", CARRIED, ROOT)
    [wheel] = CARRIED.glob("*.whl")
    version = wheel.name.split("-")[1]
    if version != json.loads((ROOT / "package.json").read_bytes())["version"]:
        raise SystemExit(f"set the version in package.json to the wheel's, {version}")
    output.mkdir(parents=True, exist_ok=True)
    built = []
    for target in targets:
        _carry_uv(target)
        built.append(output.resolve() / f"clonelens-{version}-{target}.vsix")
        options = [
            "--no-dependencies",
            "--allow-missing-repository",
            "--skip-license",
            "--no-rewrite-relative-links",
        ]
        options += ["--readme-path", "extension/README.md", "--target", target]
        _run("npm", "exec", "--no", "--", "vsce", "package", *options, "--out", built[-1])
    return built


def this_platform() -> str:
    return f"{sys.platform}-{'arm64' if platform.machine().lower() in ('arm64', 'aarch64') else 'x64'}"


def _carry_uv(target: str) -> None:
    """Takes the binary and its licences out of uv's own wheel."""
    for old in CARRIED.glob("uv*"):
        old.unlink()
    with tempfile.TemporaryDirectory() as folder:
        options = [
            "--quiet",
            "--no-deps",
            "--only-binary=:all:",
            *(f"--platform={tag}" for tag in TARGETS[target]),
        ]
        _run(sys.executable, "-m", "pip", "download", *options, "--dest", folder, f"uv=={UV_VERSION}")
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            for member in wheel.namelist():
                name = member.rpartition("/")[2]
                if name in ("uv", "uv.exe"):
                    (CARRIED / name).write_bytes(wheel.read(member))
                    (CARRIED / name).chmod(0o755)
                elif name.startswith("LICENSE"):
                    (CARRIED / f"uv-{name}").write_bytes(wheel.read(member))


def _run(program: str, *arguments: str | Path) -> None:
    if not (found := shutil.which(program)):
        raise SystemExit(f"{program} is not installed")
    if subprocess.run([found, *arguments], cwd=ROOT, stdout=sys.stderr).returncode:
        raise SystemExit(f"failed: {program} {' '.join(map(str, arguments))}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--target", action="append", choices=[*TARGETS, "all"], help="default: this platform")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="a folder (default: dist)")
    given = parser.parse_args()
    targets = given.target or [this_platform()]
    for path in build(list(TARGETS) if "all" in targets else targets, given.output):
        print(path)


if __name__ == "__main__":
    main()

import re
import shlex
import shutil
import subprocess

import pytest

from clonelens import __version__
from clonelens.cli.main import COMMANDS, build_parser, main


def test_version(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"clonelens {__version__}\n"


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_examples_that_the_command_accepts(capsys, command):
    assert main([*command.split(), "--help"]) == 0
    text = capsys.readouterr().out.partition("examples:")[2].replace("\\\n", "")
    examples = re.findall(r"^ +clonelens (\S+(?: [^\s<>|]\S*)*)", text, re.MULTILINE)
    parsed = [build_parser(words[:1]).parse_args(words).command for words in map(shlex.split, examples)]
    assert parsed and (not command or command in parsed)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("sc", "scan"),
        ("scan --min-t", "--min-tokens"),
        ("scan --format sa", "sarif"),
        ("scan so", "source.py"),
    ],
)
def test_bash_completes_commands_options_values_and_files(project, capsys, typed, offered):
    (project / "source.py").touch()
    assert main(["completion", "bash"]) == 0
    ask = f"COMP_WORDS=(clonelens {typed}); COMP_CWORD={len(typed.split())}; _shtab_clonelens"
    script = f'{capsys.readouterr().out}\n{ask}; echo "${{COMPREPLY[@]}}"'
    assert subprocess.run(["bash"], input=script, capture_output=True, text=True).stdout.split() == [offered]

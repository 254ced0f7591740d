"""`clonelens completion`: a script that teaches a shell the commands and their options."""

import argparse

from clonelens.cli.console import emit
from clonelens.cli.main import COMMANDS, build_parser
from clonelens.encoders.manifest import encoder_names

_EXAMPLES = """examples:
  clonelens completion bash > ~/.local/share/bash-completion/completions/clonelens
  clonelens completion zsh > ~/.zfunc/_clonelens    (with ~/.zfunc in fpath)
  clonelens completion fish > ~/.config/fish/completions/clonelens.fish"""
_FILE_WORDS = ("FILE", "PATH", "CSV", "DATASET", "LIST")
_FOLDER_WORDS = ("DIR", "FOLDER", "INDEX")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("shell", choices=("bash", "zsh", "fish", "tcsh", "powershell"))


def run(arguments: argparse.Namespace) -> int:
    import shtab

    parser = build_parser(list(COMMANDS))
    _describe_values(parser)
    emit(shtab.complete(parser, arguments.shell) + "\n", None)
    return 0


def _describe_values(parser: argparse.ArgumentParser) -> None:
    """An argument's placeholder in the help says whether it takes a file or a folder."""
    import shtab

    for action in parser._actions:
        placeholder = str(action.metavar or action.dest).upper()
        if isinstance(action, argparse._SubParsersAction):
            for subparser in action.choices.values():
                _describe_values(subparser)
        elif action.dest == "encoder":
            action.choices = encoder_names()
        elif action.nargs != 0 and not action.choices:
            if any(word in placeholder for word in _FILE_WORDS):
                vars(action)["complete"] = shtab.FILE
            elif any(word in placeholder for word in _FOLDER_WORDS):
                vars(action)["complete"] = shtab.DIRECTORY

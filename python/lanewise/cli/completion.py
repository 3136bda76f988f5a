"""Print the script that lets a shell complete lanewise's commands and options.

examples:
  lanewise completion bash     in ~/.bashrc: eval "$(lanewise completion bash)"
  lanewise completion zsh      save it as _lanewise in a folder of $fpath
  lanewise completion fish     save it as ~/.config/fish/completions/lanewise.fish
"""

import argparse
from typing import Any

PATHS = {"FILE": "file", "FILE.py": "file", "SCRIPT": "file", "FOLDER": "directory"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"), help="the shell")


def main(options: argparse.Namespace) -> int:
    import shtab

    for command in options.commands_by_name.values():
        actions: list[Any] = command._actions
        for action in actions:
            if action.metavar in PATHS:
                action.complete = shtab.CHOICE_FUNCTIONS[PATHS[action.metavar]]
    print(shtab.complete(options.root_parser, options.shell))
    return 0

"""The `complexcell` command."""

import sys
from collections.abc import Sequence

from complexcell.commands.saved_options import parse_arguments, uses_saved_model
from complexcell.commands.signals import exit_on_signals
lazy from complexcell.commands import saved, workflow


def main(argv: Sequence[str] | None = None) -> None:
    argv = sys.argv[1:] if argv is None else argv
    with exit_on_signals():
        if uses_saved_model(argv):
            sys.exit(saved.run_command(parse_arguments(argv)))
        sys.exit(workflow.run(argv))


if __name__ == "__main__":
    main()

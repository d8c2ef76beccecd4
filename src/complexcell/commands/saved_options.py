"""The options of the commands that use a saved model."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from complexcell.data.tables.dialect import parse_delimiter

COMMANDS = {
    "score": "each row's log-likelihood",
    "encode": "each row's code",
    "impute": "the table, with its missing cells imputed",
    "sample": "new rows",
}


def uses_saved_model(argv: Sequence[str]) -> bool:
    """Without a model, `impute` is the workflow's target."""
    has_model = any(argument.partition("=")[0] == "--model" for argument in argv)
    return has_model or (bool(argv) and argv[0] in COMMANDS.keys() - {"impute"})


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("complexcell", description="Use a saved model.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, result in COMMANDS.items():
        add = commands.add_parser(name, description=f"Write {result} as CSV.").add_argument
        add(
            "--model",
            required=True,
            type=Path,
            metavar="FILE",
            help="from the workflow, or from `save`",
        )
        if name == "sample":
            add("-n", type=int, default=1000, help="the number of rows (default: 1000)")
            hint = "values that every row is to have"
            add("--given", action="extend", nargs="+", default=[], metavar="NAME=VALUE", help=hint)
        else:
            add("--data", required=True, type=Path, metavar="PATH", help="like the training data")
            add("--ignore-unknown", action="store_true", help="treat an unknown value as missing")
            hint = "by default the training file's"
            add("--delimiter", type=parse_delimiter, default="auto", metavar="CHARACTER", help=hint)
            add("--decimal", choices=[".", ","], default="auto", metavar="MARK", help=hint)
            add("--header", action=argparse.BooleanOptionalAction, default="auto", help=hint)
            hint = "lines that are not data, counted from 1"
            add("--skip-rows", type=int, nargs="+", default=[], metavar="LINE", help=hint)
        if name in ("sample", "impute"):
            add("--seed", type=int, help="by default the model's own")
        add("--output", type=Path, metavar="FILE", help="by default standard output")
    return parser.parse_args(argv)

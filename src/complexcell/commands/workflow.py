"""Snakemake, on the packaged workflow, in the current folder."""

import argparse
import json
import os
import re
import sys
from collections.abc import Sequence
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
lazy import tomllib

from complexcell.commands.quiet import run_quietly

_PACKAGED = Path(__file__).parents[1] / "_workflow"
ROOT = _PACKAGED if _PACKAGED.exists() else Path(__file__).parents[3]  # or an editable install
PRESETS = {path.stem: path for path in sorted(ROOT.glob("workflow/presets/*.yaml"))}

TARGETS = {
    "all": "everything that the data allows of paper, energy_model and density",
    "paper": "the paper's figures and tables; figure1 to figure9 build one each",
    "density": "held-out log-likelihoods, and new samples",
    "impute": "your table with its gaps filled, and how good the filling is",
    "query": "the nearest pictures to those given as --query",
    "tune": "the best size and weight decay, chosen on validation data",
    "sweep": "your own variants of the settings, side by side",
    "study": "a verdict on each of the paper's claims, over several seeds",
    "codes": "every code and ranking, compared",
    "denoising": "damaged images, restored",
    "energy_model": "the energy model's figures",
    "photographs": "complex cells learnt from photographs",
}
# Options that stand for a key of the config.
SHORTCUTS = {
    "--data": ("data.source", "your data: a table, an array or a folder (default: MNIST)"),
    "--query": ("query.source", "a picture to search with, or a folder of them"),
    "--results": ("results_dir", "where to write (default: results)"),
}
EPILOG = """\
examples:
  complexcell density --data snps.csv --results results/snps
  complexcell query --data drawings --query drawings/cat.png --results results/drawings
  complexcell impute --data survey.csv --results results/survey
  complexcell --preset quick --config ccm.n_hidden=100
  complexcell --report report.html        one page of all that has been built

Name targets first. Any other option goes to Snakemake, such as --cores (default: all),
--dry-run or --profile profiles/slurm. `complexcell --snakemake-help` lists them.

To use a saved model: complexcell score|encode|impute|sample --model FILE --help"""
# With any other of Snakemake's options, such as --dry-run, its own output is what the user wants.
_QUIET_OPTION = re.compile(r"-c\w*|-[fFRk]|--(cores|force|forceall|forcerun|keep-going)(=.*)?|--")


def run(words: Sequence[str]) -> int:
    command = [sys.executable, "-m", "snakemake", *snakemake_arguments(words)]
    options, others = _parser().parse_known_args(words)
    are_quiet = (_QUIET_OPTION.fullmatch(word) for word in others if word.startswith("-"))
    if options.verbose or options.snakemake_help or not all(are_quiet):
        os.execv(sys.executable, command)
    own = argparse.ArgumentParser(allow_abbrev=False)
    own.add_argument("-c", "--cores")
    own.add_argument("-R", "--forcerun", nargs="*")
    targets = [word for word in own.parse_known_args(others)[1] if not word.startswith("-")]
    return run_quietly(command, targets or ["all"])


def snakemake_arguments(words: Sequence[str]) -> list[str]:
    options, others = _parser().parse_known_args(words)
    if options.snakemake_help:
        return ["--help"]
    files = [*(str(PRESETS[name]) for name in options.preset), *map(_locate, options.configfile)]
    entries = [_as_entry(entry) for entry in options.config]
    for flag, (key, _) in SHORTCUTS.items():
        if (path := getattr(options, flag[2:])) is not None:
            entries.append(_nest(key, json.dumps(path, ensure_ascii=False)))
    entries += ["replace=True"] * options.replace
    # A later --cores overrides this one. A cluster's cores are not this machine's.
    is_placed = any(word.startswith(("--profile", "--executor", "--jobs", "-j")) for word in others)
    return [
        *([] if is_placed else ["--cores", "all"]),
        *(["--configfile", *files] if files else []),
        *(["--config", *entries] if entries else []),
        *["--snakefile", str(ROOT / "Snakefile"), *map(_locate, others)],
    ]


def _parser() -> argparse.ArgumentParser:
    targets = "".join(f"\n  {name:<14}{builds}" for name, builds in TARGETS.items())
    parser = argparse.ArgumentParser(
        "complexcell",
        usage="%(prog)s [TARGET ...] [OPTION ...]",
        description=f"Simple- and complex-cell models of discrete data.\n\ntargets:{targets}",
        epilog=EPILOG,
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, 2, 28, 96),
        allow_abbrev=False,
    )
    add = parser.add_argument
    for flag, (_, meaning) in SHORTCUTS.items():
        add(flag, metavar="PATH", help=meaning)
    add("--replace", action="store_true", help="overwrite the results of other data")
    add(
        "--preset", action="append", default=[], choices=PRESETS, metavar="NAME", help="%(choices)s"
    )
    for flag, name, meaning in (
        ("--configfile", "FILE", "your own settings, which override a preset's"),
        ("--config", "K=V", "single settings, which override both"),
    ):
        add(flag, action="extend", nargs="+", default=[], metavar=name, help=meaning)
    add("--configfiles", dest="configfile", action="extend", nargs="+", help=argparse.SUPPRESS)
    add("-C", dest="config", action="extend", nargs="+", help=argparse.SUPPRESS)
    add("--verbose", action="store_true", help="show Snakemake's own log")
    add("--version", action="version", version=f"%(prog)s {_version()}")
    add("--snakemake-help", action="store_true", help=argparse.SUPPRESS)
    return parser


def _as_entry(entry: str) -> str:
    """Snakemake knows no dotted keys, so `ccm.n_hidden=9` becomes `ccm={n_hidden: "9"}`."""
    key, _, value = entry.partition("=")
    if "." not in key:
        return entry
    return _nest(
        key, value if value.startswith(("[", "{")) else json.dumps(value, ensure_ascii=False)
    )


def _nest(key: str, value: str) -> str:
    section, *names = key.split(".")
    nested = "".join(f"{{{name}: " for name in names) + value + "}" * len(names)
    return f"{section}= {nested} "  # the spaces keep Snakemake from stripping quotes


def _locate(argument: str) -> str:
    """The docs' presets and profiles keep their names outside a checkout."""
    is_ours = argument.startswith(("workflow/presets/", "profiles/")) and (ROOT / argument).exists()
    return str(ROOT / argument) if is_ours and not Path(argument).exists() else argument


def _version() -> str:
    try:
        return version("complexcell")
    except PackageNotFoundError:  # a checkout that is not installed
        return tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]

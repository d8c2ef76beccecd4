import json
from contextlib import contextmanager

from snakemake.utils import update_config

from complexcell import registry
from complexcell.commands.quiet import announce_ending, stop
from complexcell.errors import InputError
from workflow.support.config import check_config, check_spelling
from workflow.support.locking import Lock
from workflow.support.provenance import checksums, save_provenance
from workflow.support.records import Records
from workflow.support.resources import (
    Chains,
    scoring_resources,
    share_cards,
    table_resources,
    training_chains,
)
from workflow.support.runs import CONTROL, RUN, Runs
from workflow.support.sources import Identity, stamp
from workflow.support.staleness import track

IS_REPORT = "--report-after-run" not in sys.argv and any(
    word.partition("=")[0] in ("--report", "--reporter") for word in sys.argv
)


def pick(section, *keys):
    return {key: section[key] for key in keys}


@contextmanager
def checking_config():
    try:
        yield
    except (InputError, OSError) as error:
        stop(f"The config cannot be used.\n{error}")


with checking_config():
    for path in workflow.overwrite_configfiles:
        check_spelling(Path(path))
    config.update(check_config(config))
    # A report is about the last run, whose settings need not be given again.
    if IS_REPORT and (last := Path(config["results_dir"], "provenance/run.json")).exists():
        update_config(config, json.loads(last.read_bytes())["config"] | pick(config, "results_dir"))
        update_config(config, workflow.config_settings.overwrite_config)
        config.update(check_config(config))

MODELS = list(registry.MODELS)
RESULTS = Path(config["results_dir"])
LOCK = Lock(RESULTS)
share_cards(workflow)


resource_scopes:
    gpu="local",
    gpu_seats="local",  # so that this machine's cards do not hold back a cluster


wildcard_constraints:
    run=RUN,
    control=CONTROL,
    model="|".join(MODELS),


def result(path):
    return f"{config['results_dir']}/{path}"


def across_seeds(path, runner_up=False):
    return [result(run + path) for run in RUNS.of_study(runner_up)]


def unless(is_impossible, reason):
    """An input that stops only the targets that need it, before any job starts."""

    # An exception would come with a traceback.
    return (lambda wildcards: stop(reason)) if is_impossible and not IS_REPORT else []


def record_run():
    data = {path.name: checksums(path) for path in Path(result("data")).glob("*.npz")}
    settled = config | {model: RUNS.settings_of(model) for model in MODELS}
    save_provenance(result("provenance/run.json"), config=settled, checksums=data)

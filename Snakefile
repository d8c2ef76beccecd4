# Yutian Chen's "Complex-Cell Models", from the raw digits to every figure.

import os
import shlex
import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

# The workflow and its jobs use the library beside this file, wherever they are run from.
ROOT = Path(str(workflow.current_basedir))
sys.path.insert(0, str(ROOT / "src"))
paths = [sys.path[0], str(ROOT), os.getenv("PYTHONPATH")]
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
# Snakemake hands this path to a shell unquoted, which fails in a folder with spaces.
sys.executable = shlex.quote(sys.executable)


configfile: ROOT / "config.yaml"


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/retrieval.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/energy_model.smk"
include: "workflow/rules/study.smk"
include: "workflow/rules/questions.smk"
include: "workflow/rules/sweep.smk"
include: "workflow/rules/tuning.smk"
include: "workflow/rules/density.smk"
include: "workflow/rules/impute.smk"
include: "workflow/rules/query.smk"
include: "workflow/rules/photographs.smk"
include: "workflow/rules/targets.smk"


if (ROOT / "tools").is_dir():  # only a checkout has the maintainers' tools

    include: "tools/reference.smk"


rule all:
    default_target: True
    input:
        SHOWN if IS_REPORT else allowed(ALL),
    message:
        closing_words(ALL)


track(workflow, Records(RESULTS))
announce_ending(ending)


onstart:
    LOCK.take()


onsuccess:
    record_run()


onerror:
    record_run()

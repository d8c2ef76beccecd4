"""Running Snakemake as a user would, with no mirror."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir
from graphlib import TopologicalSorter
from pathlib import Path
from unittest.mock import patch

import numpy as np
import yaml
from numpy.testing import assert_array_equal

from workflow.support.records import Records

ROOT = Path(__file__).parents[2]
ARRAYS = ["data/dataset.npz", "models/scm.npz", "models/ccm.npz", "samples/ccm.npz"]
TARGETS = [f"results/quick/{path}" for path in (*ARRAYS, "tables/retrieval.csv")]
UNSET = {"PYTHONPATH", "PYTHONDONTWRITEBYTECODE"}  # without bytecode, each job starts slowly


class Workflow:
    def __init__(self, folder, command=None, preset=ROOT / "workflow/presets/quick.yaml"):
        self.folder, self.results, self.preset = folder, folder / "results/quick", preset
        self.command = command or [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile"]
        folder.mkdir(parents=True, exist_ok=True)

    def configure(self, config):
        changes = {"backend": "numpy", **(config or {})}
        changes["data"] = {"mirrors": [], **changes.get("data", {})}
        (self.folder / "mine.yaml").write_text(yaml.safe_dump(changes))

    def start(self, *arguments, config=None, env=None):
        self.configure(config)
        cores = [] if "--cores" in arguments else ["--cores", "all"]
        return subprocess.Popen(
            [*self.command, *arguments, *cores, "--configfile", self.preset, "mine.yaml"],
            cwd=self.folder,
            env={key: os.environ[key] for key in os.environ.keys() - UNSET} | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, succeeds=True, **options):
        process = self.start(*arguments, **options)
        output = process.communicate()[0]
        assert (process.returncode == 0) == succeeds, output
        return output

    def jobs(self, *targets, config=None):
        """The jobs that a dry run lists. It runs in this process, which is ten times as quick."""
        from snakemake.api import SnakemakeApi
        from snakemake.settings import types

        self.configure(config)
        root = self.folder if (self.folder / "Snakefile").exists() else ROOT
        profile = yaml.safe_load((ROOT / "profiles/default/config.yaml").read_bytes())
        triggers = types.RerunTrigger.parse_choices_set(profile["rerun-triggers"])
        with (
            chdir(self.folder),
            patch.dict(os.environ),
            patch.multiple(sys, path=sys.path.copy(), executable=sys.executable),
            SnakemakeApi(types.OutputSettings(quiet={types.Quietness.ALL})) as api,
        ):
            files = types.ConfigSettings(configfiles=[self.preset, Path("mine.yaml")])
            loaded = api.workflow(
                types.ResourceSettings(cores=2), files, snakefile=root / "Snakefile"
            )
            loaded.dag(types.DAGSettings(targets=targets, rerun_triggers=triggers))
            workflow = loaded._workflow
            workflow._prepare_dag(forceall=False, ignore_incomplete=False, lock_warn_only=True)
            workflow._build_dag()
            return [job for job in workflow.dag.needrun_jobs() if job.log and job.params]

    def stale(self, *targets, config=None, first=False):
        """The names of those jobs' logs. With `first`, only of jobs that wait for no other."""
        jobs = self.jobs(*targets, config=config)
        awaited = {output for job in jobs for output in job.output} if first else set()
        logs = (job.log[0] for job in jobs if awaited.isdisjoint(job.input))
        return {re.sub(r".*results/[^/]+/|logs/|\.log$", "", log) for log in logs}

    def pretend(self, *targets, config=None):
        """Leave empty files with true records, as if the targets had been built."""
        jobs = {job.output[0]: job for job in self.jobs(*targets, config=config)}
        makers = {output: name for name, job in jobs.items() for output in job.output}
        needs = {name: {makers[f] for f in job.input if f in makers} for name, job in jobs.items()}
        with chdir(self.folder):
            records = Records(self.results.relative_to(self.folder))
            for job in map(jobs.get, TopologicalSorter(needs).static_order()):
                for output in map(Path, job.output):
                    output.parent.mkdir(parents=True, exist_ok=True)
                    output.touch()
                records.save(job.output, job.params.origin, job.input)

    def planned(self, *arguments, **options):
        """Like `stale`, through the command line."""
        output = self.run(*arguments, "--dry-run", **options)
        return set(re.findall(r"log: results/quick/(\S+?)\.log", output.replace("logs/", "")))


def copy_checkout(folder):
    """With its compiled kernels, but for any that another process is still writing."""
    unfinished = shutil.ignore_patterns("*.tmp.*", "*.pyc*")
    for name in ("src", "workflow", "profiles"):
        shutil.copytree(ROOT / name, folder / name, ignore=unfinished)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / name, folder)


def assert_same_arrays(first, second, paths=ARRAYS):
    for path in paths:
        ours, theirs = (dict(np.load(workflow.results / path)) for workflow in (first, second))
        assert ours.keys() == theirs.keys()
        for name, array in ours.items():
            assert_array_equal(array, theirs[name], err_msg=f"{name} in {path}")

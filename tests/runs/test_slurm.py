import os
import re
import shutil
import subprocess
import time

import pytest
from support.workflows import ROOT, Workflow, assert_same_arrays

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("sbatch"), reason="Slurm is not installed"),
]

# The test cluster keeps no accounts, and its jobs start at once.
IMPATIENT = ["--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "2"]
IMPATIENT += ["--slurm-no-account", "--seconds-between-status-checks", "1"]


def test_a_cancelled_job_resumes_and_matches_a_local_run(tmp_path):
    config = {"checkpoint_seconds": 0.2, "ccm": {"n_updates": 40_000}}
    cluster, local = Workflow(tmp_path / "cluster"), Workflow(tmp_path / "local")
    process = cluster.start("--profile", ROOT / "profiles/slurm", *IMPATIENT, config=config)
    while not (cluster.results / "models/pretrained/ccm.checkpoint/training.npz").exists():
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.05)
    (log,) = cluster.folder.glob(".snakemake/slurm_logs/rule_train/*ccm/*.log")
    subprocess.run(["scancel", log.stem], check=True)
    output = process.communicate()[0]

    assert process.returncode == 0, output
    assert "Resuming from update" in (cluster.results / "logs/train_ccm.log").read_text()
    assert output.count("has been submitted with SLURM jobid") == 7
    local.run("figure4", "figure8", config=config)
    assert_same_arrays(cluster, local)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    workflow = Workflow(tmp_path_factory.mktemp("trained"))
    workflow.run("results/quick/models/ccm.npz")
    return workflow


@pytest.mark.parametrize(
    ("profile", "has_gpu"), [("slurm", set()), ("slurm-gpu", {"train", "finetune", "sample"})]
)
def test_only_the_right_rules_ask_for_a_gpu(trained, tmp_path, profile, has_gpu):
    """A stand-in for `sbatch` notes each submission, and refuses it."""
    (tmp_path / "sbatch").write_text(f'#!/bin/sh\necho "$@" >> "{tmp_path}/calls"\nexit 1\n')
    (tmp_path / "sbatch").chmod(0o755)
    path = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    workflow = Workflow(tmp_path / "run")
    for rule, target in {
        "train": "models/pretrained/ccm.npz",
        "finetune": "models/ccm.npz",
        "sample": "samples/ccm.npz",
        "score_model": "retrieval/ccm.npz",
    }.items():
        shutil.copytree(trained.results, workflow.results, dirs_exist_ok=True)
        arguments = [
            f"results/quick/{target}",
            "--force",
            "--allowed-rules",
            rule,
            "--retries",
            "0",
        ]
        config = {"backend": "cupy", "data": {"per_class": "all"}}  # so that scoring is submitted
        arguments += ["--profile", ROOT / "profiles" / profile, *IMPATIENT]
        arguments += ["--set-resources", "train:gres=gpu:1"] * (profile == "slurm")
        workflow.run(*arguments, config=config, env=path, succeeds=False)
        call = (tmp_path / "calls").read_text().splitlines()[-1]
        assert f"rule_{rule}" in call and re.search(r"--mem \d+", call)
        assert ("--gpus=1" in call) == (rule in has_gpu)
        assert ("--gres=gpu:1" in call) == ((profile, rule) == ("slurm", "train"))

"""What jobs ask for."""

import re

import pytest
from support.workflows import ROOT, Workflow


def training_job(folder, config):
    return next(j for j in Workflow(folder).jobs("figure4", config=config) if j.name == "train")


@pytest.mark.parametrize(
    ("backend", "n_hidden", "n_cards", "claims"),
    [
        ("auto", 49, 1, ("numpy", 0, 0, 1)),
        ("auto", 4000, 0, ("auto", 1, 1, 2)),
        ("auto", 4000, 2, ("auto", 1, 1, 1)),
        ("numpy", 4000, 1, ("numpy", 0, 0, 2)),
        ("cupy", 49, 1, ("cupy", 1, 1, 1)),
    ],
)
def test_only_large_work_claims_a_gpu(tmp_path, monkeypatch, backend, n_hidden, n_cards, claims):
    monkeypatch.setattr("workflow.support.resources.find_spec", lambda name: True)
    monkeypatch.setattr("workflow.support.resources.count_gpus", lambda: n_cards)
    job = training_job(tmp_path, {"backend": backend, "scm": {"n_hidden": n_hidden}})
    assert (job.params.backend, job.resources.gpu, job.resources.gpu_seats, job.threads) == claims
    limits = job.dag.workflow.global_resources
    assert (limits["gpu_seats"].value if "gpu_seats" in limits else None) == (4 * n_cards or None)


@pytest.mark.parametrize(("profile", "n_gpus"), [("slurm", 0), ("slurm-gpu", 1)])
def test_the_profile_for_cpus_holds_under_any_other_option(tmp_path, profile, n_gpus):
    options = "--set-resources", "train:runtime=600", "--resources", "licences=1", "--dry-run"
    output = Workflow(tmp_path).run(
        "figure4", "--profile", ROOT / "profiles" / profile, *options, config={"backend": "cupy"}
    )
    assert re.findall(r"runtime=600.*\bgpu=(\d)", output) == [str(n_gpus)]

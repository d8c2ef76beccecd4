"""What is rerun, and that no result passes for current unless it is."""

import os
import shutil

import pytest
import yaml
from PIL import Image
from support.workflows import ROOT, Workflow, copy_checkout

TARGETS = ("all", "study", "codes", "denoising", "sweep", "tune", "query", "density", "photographs")
CONFIG = {
    "replace": True,
    "sweep": {"wide": {"ccm": {"n_filters": 60}}},
    "tuning": {"models": ["scm"], "n_hidden": [8], "weight_decay": [0.1]},
    "query": {"source": "a.png"},
}

SEEDS = ["", "study/seed1/"]
VARIANTS = ["sweep/default/", "sweep/wide/"]
TRIAL = ["tuning/8_0.1/"]


def jobs(names, runs=("",)):
    return {run + name for run in runs for name in names.split()}


TRAINING = {"scm": jobs("train_scm", SEEDS + TRIAL), "ccm": jobs("train_ccm", SEEDS + VARIANTS)}
FINETUNING = {
    "scm": jobs("finetune_scm finetune_scm_finetuned", SEEDS) | jobs("finetune_scm", TRIAL),
    "ccm": jobs("finetune_ccm", SEEDS + VARIANTS),
}
MORE_CD1 = jobs("finetune_ccm_more_cd1", SEEDS)
SAMPLED = jobs("measure_ccm measure_scm measure_scm_finetuned", SEEDS)
MEASURED = SAMPLED | jobs("measure_ccm_pretrained measure_ccm_more_cd1", SEEDS)
RESTORED = jobs("restore_scm restore_ccm", SEEDS)
SHARED_SETTINGS = {
    "recipe": "auto",
    "n_hidden": 20,
    "n_updates": 9,
    "batch_size": 9,
    "gibbs_steps": 2,
    "persistent": True,
    "learning_rate": 0.5,
    "bias_rate": 0.5,
    "final_rate_factor": 0.5,
    "momentum": 0.5,
    "weight_decay": 0.5,
    "initial_scale": 0.5,
    "initial_hidden_bias": 0.5,
}
CCM_SETTINGS = {
    "pooling_rate": 0.5,
    "negative_pooling": 0.5,
    "initial_pooling": 0.1,
    "damp_above": 9,
}

# For each key, another value, and the first jobs that it reruns. What they feed follows them.
# A function stands for those of the jobs that it accepts.
CHANGES = {
    "results_dir": (
        "results/other",
        jobs("preprocess figure1 figure2 energy_curves read_photographs"),
    ),
    "seed": (
        1,
        jobs("train_scm train_ccm", ["", "study/seed0/"])
        | jobs("identities identities_still identities_random bits_scm bits_ccm", ["learn_"])
        | jobs("train_ccm", VARIANTS)
        | jobs("train_scm", TRIAL)
        | {"likelihood_baselines", "likelihood_pairwise"},
    ),
    "replace": (False, set()),
    "backend": ("cupy", TRAINING["scm"] | TRAINING["ccm"]),
    "checkpoint_seconds": (3, set()),
    "data.source": (str(ROOT / "workflow/resources/mnist-draw.npz"), {"preprocess"}),
    "data.kind": ("images", {"preprocess"}),
    "data.labels": ("Auto", {"preprocess"}),
    "data.missing": (["-"], {"preprocess"}),
    "data.mirrors": (["http://localhost/"], set()),
    "data.seed": (1, {"preprocess"}),
    "data.per_class": (40, {"preprocess"}),
    "data.size": (12, {"preprocess"}),
    "data.threshold": (60, {"preprocess"}),
    "data.ink": ("dark", {"preprocess"}),
    "data.vocabulary": (99, set()),
    **{f"{m}.{k}": (v, TRAINING[m]) for m in TRAINING for k, v in SHARED_SETTINGS.items()},
    **{f"ccm.{key}": (value, TRAINING["ccm"]) for key, value in CCM_SETTINGS.items()},
    "ccm.n_updates": (9, TRAINING["ccm"] | {"likelihood_pairwise"}),
    "scm.n_hidden": (20, jobs("train_scm", SEEDS)),
    "scm.weight_decay": (0.5, jobs("train_scm", SEEDS)),
    "ccm.n_filters": (9, TRAINING["ccm"] - {"sweep/wide/train_ccm"}),
    "scm.n_finetune_updates": (
        9,
        jobs("finetune_scm finetune_scm_pretrained", SEEDS) | jobs("finetune_scm", TRIAL),
    ),
    "scm.finetune_gibbs_steps": (2, FINETUNING["scm"]),
    "scm.finetune_persistent": (False, FINETUNING["scm"]),
    "scm.finetune_rate_factor": (0.5, FINETUNING["scm"]),
    "ccm.n_finetune_updates": (
        9,
        FINETUNING["ccm"] | MORE_CD1 | jobs("finetune_scm_finetuned", SEEDS),
    ),
    "ccm.finetune_gibbs_steps": (2, FINETUNING["ccm"] | MORE_CD1),
    "ccm.finetune_persistent": (False, FINETUNING["ccm"]),
    "ccm.finetune_rate_factor": (0.5, FINETUNING["ccm"] | MORE_CD1),
    "retrieval.code": ("slow", {"retrieval_tables", "search"} | jobs("score_ccm_slow", VARIANTS)),
    "retrieval.rerank": (True, {"retrieval_tables"} | jobs("score_ccm_reranked", VARIANTS)),
    "retrieval.pca_components": (9, jobs("score_pca score_pca_reranked pca_sweep")),
    "retrieval.lsi_components": (9, set()),
    "retrieval.max_k": (9, lambda job: "score_" in job),
    "sampling.n_chains": (9, jobs("sample_scm sample_ccm")),
    "sampling.n_steps": (9, jobs("sample_scm sample_ccm") | SAMPLED),
    "study.seeds": ([0, 1, 7], jobs("train_scm train_ccm", ["study/seed7/"])),
    "study.runner_up": (
        {"scm": {"momentum": 0.5}},
        jobs("train_scm", ["study/runner_up/seed0/", "study/runner_up/seed1/"]),
    ),
    "study.n_temperatures": (9, MEASURED),
    "denoising.flip_rates": ([0.3], RESTORED | {"restore_baselines"}),
    "denoising.block_share": (0.7, RESTORED | {"restore_baselines"}),
    "denoising.n_steps": (9, RESTORED),
    "density.n_samples": (50, jobs("generate_scm generate_ccm")),
    "density.n_steps": (9, jobs("generate_scm generate_ccm")),
    "query.source": ("b.png", {"search"}),
    "query.model": ("scm", {"search"}),
    "query.n_neighbours": (9, {"search"}),
    "photographs.source": (".", {"read_photographs"}),
    "tuning.models": (["scm", "ccm"], jobs("train_ccm", TRIAL)),
    "tuning.n_hidden": ([8, 9], {"tuning/9_0.1/train_scm"}),
    "tuning.weight_decay": ([0.1, None], {"tuning/8_None/train_scm"}),
    "sweep": ({"wide": {"ccm": {"n_filters": 61}}}, {"sweep/wide/train_ccm"}),
}
# The same, for the target `impute` on a table.
TABLE_CHANGES = {
    "data.columns": ({"a": "ignore"}, jobs("impute_model impute_check")),
    "data.transpose": (True, jobs("impute_model impute_check")),
    "data.delimiter": (",", jobs("impute_model impute_check")),
    "data.decimal": (",", jobs("impute_model impute_check")),
    "data.header": (True, jobs("impute_model impute_check")),
    "data.skip_rows": ([3], jobs("impute_model impute_check")),
    "data.probabilities": (True, jobs("impute_model impute_check")),
    "data.weights": ("similarity", jobs("impute_model impute_check")),
    "imputation.n_draws": (2, {"fill"}),
}


@pytest.fixture(scope="module")
def complete(built, tmp_path_factory):
    """A copy of the built results, and empty stand-ins for those of every other target."""
    workflow = Workflow(tmp_path_factory.mktemp("complete"))
    shutil.copytree(built.results, workflow.results)
    for name in ("a.png", "b.png"):
        Image.new("L", (28, 28)).save(workflow.folder / name)
    workflow.built = (
        workflow.stale(*TARGETS, config=CONFIG) | Workflow(workflow.folder / "new").stale()
    )
    workflow.pretend(*TARGETS, config=CONFIG)
    assert not workflow.stale(*TARGETS, config=CONFIG)
    return workflow


def test_every_key_is_tried():
    config = yaml.safe_load((ROOT / "config.yaml").read_bytes())
    sections = {name: keys for name, keys in config.items() if isinstance(keys, dict)}
    keys = {f"{name}.{key}" for name in sections for key in sections[name]}
    assert {*CHANGES, *TABLE_CHANGES} == keys | (config.keys() - sections.keys()) | {"sweep"}


@pytest.mark.parametrize("key", CHANGES)
def test_a_key_reruns_just_the_right_jobs(complete, key):
    (value, expected), (section, _, name) = CHANGES[key], key.partition(".")
    change = {section: CONFIG.get(section, {}) | {name: value} if name else value}
    if callable(expected):
        expected = set(filter(expected, complete.built))
    assert complete.stale(*TARGETS, config=CONFIG | change, first=True) == expected


@pytest.mark.parametrize("key", TABLE_CHANGES)
def test_a_key_of_tables_reruns_just_the_right_jobs(tmp_path, key):
    (value, expected), (section, _, name) = TABLE_CHANGES[key], key.partition(".")
    rows = [f"r{i},{row}" for i, row in enumerate(["0,1,1,0", "1,0,1,1", "1,1,0,0"] * 3)]
    (tmp_path / "t.csv").write_text("\n".join(["id,a,b,c,d", *rows]))
    workflow, config = Workflow(tmp_path), {"data": {"source": "t.csv", "per_class": "all"}}
    workflow.pretend("impute", config=config)
    assert not workflow.stale("impute", config=config)
    change = {section: config.get(section, {}) | {name: value}}
    assert workflow.stale("impute", config=config | change, first=True) == expected


@pytest.fixture
def copy(built, tmp_path):
    workflow = Workflow(tmp_path)
    shutil.copytree(built.results, workflow.results)
    return workflow


def test_swapped_values_are_a_change(copy):
    config = {"sampling": {"n_chains": 50, "n_steps": 100}}
    assert copy.stale(config=config) == jobs("sample_scm sample_ccm figure8 figure9")


@pytest.mark.parametrize("is_absolute", [False, True])
def test_a_folder_under_another_name_keeps_its_settings(copy, is_absolute):
    folder = copy.results.rename(copy.folder / "results/b")
    config = {"results_dir": str(folder) if is_absolute else "results/b"}
    assert not copy.stale(config=config)
    for change, first in (
        ({"scm": {"n_hidden": 20}}, {"train_scm"}),
        ({"seed": 5}, {"train_scm", "train_ccm"}),
        ({"data": {"source": CHANGES["data.source"][0]}, "replace": True}, {"preprocess"}),
    ):
        assert copy.stale(config=config | change, first=True) == first


def test_a_result_of_unknown_making_is_rebuilt(copy):
    shutil.copy2(copy.results / "models/pretrained/ccm.npz", copy.results / "models/ccm.npz")
    assert copy.stale(first=True) == {"finetune_ccm"}
    shutil.rmtree(copy.results / "provenance")
    assert copy.stale() == Workflow(copy.folder / "new").stale()


def test_a_deleted_step_neither_reruns_nor_hides_a_change(copy):
    (copy.results / "models/pretrained/ccm.npz").unlink()
    assert not copy.stale()
    assert copy.stale(config={"ccm": {"momentum": 0.5}}, first=True) == {"train_ccm"}


def test_moving_the_checkout_and_touching_its_files_reruns_nothing(built, tmp_path):
    copy_checkout(tmp_path)
    for name in ("results", ".snakemake"):
        shutil.copytree(built.folder / name, tmp_path / name)
    for path in tmp_path.glob("workflow/**/*.*"):
        os.utime(path)
    moved = Workflow(tmp_path, [*built.command, "-s", tmp_path / "Snakefile"])
    assert not moved.planned()

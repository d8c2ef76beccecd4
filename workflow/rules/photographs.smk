# Complex cells learnt from photographs.

from complexcell.data.images.files import find_files, is_image

PHOTOGRAPHS = config["photographs"]["source"]
with checking_config():
    PHOTOGRAPH_FILES = find_files(Path(PHOTOGRAPHS or ROOT / "workflow/resources/photographs"))
    PHOTOGRAPH_FILES = [path for path in PHOTOGRAPH_FILES if is_image(path) and path.exists()]
PHOTOGRAPH_SEEDS = [config["seed"] + step for step in range(5)]
CONDITIONS = {"": "moving", "_still": "still", "_random": "random"}


rule read_photographs:
    input:
        bundle=[] if PHOTOGRAPHS else ancient(PHOTOGRAPH_FILES),
    output:
        pictures=result("photographs/pictures.npz"),
    log:
        result("logs/read_photographs.log"),
    localrule: True
    params:
        source=PHOTOGRAPHS,
        stamp=PHOTOGRAPHS and stamp(PHOTOGRAPH_FILES, Path(PHOTOGRAPHS)),
    script:
        "../scripts/read_photographs.py"


rule learn_identities:
    """Fit and probe a model for each seed, and keep the first."""
    input:
        pictures=rules.read_photographs.output.pictures,
    output:
        model=result("models/identities{condition}.npz"),
        units=result("photographs/identities{condition}.csv"),
    log:
        result("logs/learn_identities{condition}.log"),
    wildcard_constraints:
        condition="(_still|_random)?",
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        condition=lambda wildcards: CONDITIONS[wildcards.condition],
        seeds=PHOTOGRAPH_SEEDS,
    script:
        "../scripts/learn_identities.py"


rule learn_bits:
    """The same for a binary model."""
    input:
        pictures=rules.read_photographs.output.pictures,
    output:
        model=result("photographs/{model}.npz"),
        units=result("photographs/{model}.csv"),
    log:
        result("logs/learn_bits_{model}.log"),
    priority: 1
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        seeds=PHOTOGRAPH_SEEDS,
    script:
        "../scripts/learn_bits.py"


rule photographs:
    input:
        identities=expand(rules.learn_identities.output.model, condition=["", "_still"]),
        models=expand(rules.learn_bits.output.model, model=MODELS),
        units=expand(rules.learn_identities.output.units, condition=CONDITIONS)
        + expand(rules.learn_bits.output.units, model=MODELS),
    output:
        figure("photographs1_cells", "Photographs"),
        figure("photographs2_tuning", "Photographs"),
        figure("photographs3_binary", "Photographs"),
        table=shown("tables/photographs.csv", "Photographs"),
    log:
        result("logs/photographs.log"),
    localrule: True
    script:
        "../scripts/photographs.py"

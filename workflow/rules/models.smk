N_COLUMNS = SOURCE.count_columns(DATA["size"], DATA["vocabulary"])
RUNS = Runs(config, SOURCE.is_mnist, (SOURCE.max_training_items(DATA["per_class"]), N_COLUMNS))
TRAINING, FINETUNING = training_chains(RUNS), training_chains(RUNS, RUNS.n_finetuning_steps)
SAMPLING = Chains(
    RUNS, lambda w, n_items: config["sampling"]["n_chains"], lambda w: config["sampling"]["n_steps"]
)


rule train:
    input:
        dataset=RUNS.dataset,
        columns=result("data/columns.json"),
    output:
        model=result("{run}models/pretrained/{model}.npz"),
    log:
        result("{run}logs/train_{model}.log"),
        provenance=result("{run}provenance/train_{model}.json"),
    priority: 1  # the longest jobs start first
    threads: TRAINING.threads
    resources:
        **TRAINING.resources,
    params:
        settings=RUNS.training,
        seed=RUNS.seed,
        backend=TRAINING.backend,
    script:
        "../scripts/train.py"


rule finetune:
    input:
        dataset=RUNS.dataset,
        columns=result("data/columns.json"),
        model=rules.train.output.model,
    output:
        model=result("{run}models/{model}{control}.npz"),
    log:
        result("{run}logs/finetune_{model}{control}.log"),
        provenance=result("{run}provenance/finetune_{model}{control}.json"),
    priority: 1
    threads: FINETUNING.threads
    resources:
        **FINETUNING.resources,
    params:
        settings=RUNS.finetuning,
        keeps_log_z=lambda wildcards: not (wildcards.run or wildcards.control),
        backend=FINETUNING.backend,
    script:
        "../scripts/finetune.py"


rule sample:
    """Run Gibbs chains from the first test images, which are the same for both models."""
    input:
        dataset=RUNS.dataset,
        model=result("{run}models/{model}.npz"),
    output:
        samples=result("{run}samples/{model}.npz"),
    log:
        result("{run}logs/sample_{model}.log"),
    threads: SAMPLING.threads
    resources:
        **SAMPLING.resources,
    params:
        **config["sampling"],
        backend=SAMPLING.backend,
    script:
        "../scripts/sample.py"


rule training_table:
    input:
        models=expand(result("models/{model}.npz"), model=MODELS),
    output:
        table=result("tables/training.csv"),
    log:
        result("logs/training_table.log"),
    localrule: True
    script:
        "../scripts/training_table.py"

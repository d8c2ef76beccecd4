# Held-out likelihood, and new samples.

DENSITY = config["density"]
# Chains are annealed in blocks, and up to two of them are spent on a new row.
ANNEALING = Chains(RUNS, lambda w, n_items: 256, lambda w: 100_000)
GENERATING = Chains(
    RUNS, lambda w, n_items: 256, lambda w: DENSITY["n_steps"] * max(8, DENSITY["n_samples"] / 128)
)


rule likelihood:
    input:
        dataset=result("data/dataset.npz"),
        model=result("models/{model}.npz"),
    output:
        table=result("density/likelihood_{model}.csv"),
        couplings=result("density/couplings_{model}.npy"),
    log:
        result("logs/likelihood_{model}.log"),
    threads: ANNEALING.threads
    resources:
        **ANNEALING.resources,
    params:
        backend=ANNEALING.backend,
        max_coupled=5000,  # columns
    script:
        "../scripts/likelihood.py"


rule baseline_likelihood:
    input:
        dataset=result("data/dataset.npz"),
    output:
        table=result("density/likelihood_baselines.csv"),
    log:
        result("logs/likelihood_baselines.log"),
    localrule: IS_SMALL
    resources:
        mem_mb=lambda wildcards, attempt: 2000 << attempt - 1,
        runtime=lambda wildcards, attempt: 30 << attempt - 1,
    params:
        seed=config["seed"],
    script:
        "../scripts/baseline_likelihood.py"


rule pairwise_likelihood:
    input:
        dataset=result("data/dataset.npz"),
    output:
        table=result("density/likelihood_pairwise.csv"),
    log:
        result("logs/likelihood_pairwise.log"),
    resources:
        mem_mb=lambda wildcards, attempt: 2000 << attempt - 1,
        runtime=lambda wildcards, attempt: 60 << attempt - 1,
    params:
        seed=config["seed"],
        # No longer than a CCM that was told to be quick.
        n_updates=config["ccm"]["n_updates"] and min(config["ccm"]["n_updates"], 20_000),
    script:
        "../scripts/pairwise_likelihood.py"


rule generate:
    """Draw new rows, write them in the user's coding, and measure them."""
    input:
        dataset=result("data/dataset.npz"),
        columns=result("data/columns.json"),
        model=rules.likelihood.input.model,
    output:
        table=result("density/samples_{model}.csv"),
        array=result("density/samples_{model}.npy"),
        statistics=result("density/statistics_{model}.npz"),
    log:
        result("logs/generate_{model}.log"),
    threads: GENERATING.threads
    resources:
        **GENERATING.resources,
    params:
        **DENSITY,
        backend=GENERATING.backend,
    script:
        "../scripts/generate.py"


rule density_tables:
    input:
        dataset=result("data/dataset.npz"),
        likelihoods=expand(rules.likelihood.output.table, model=MODELS),
        pairwise=rules.pairwise_likelihood.output.table,
        baselines=rules.baseline_likelihood.output.table,
        statistics=expand(rules.generate.output.statistics, model=MODELS),
    output:
        density=shown("tables/density.csv", "Density"),
        checks=shown("tables/sample_checks.csv", "Density"),
        held_out=result("density/statistics_held_out.npz"),
    log:
        result("logs/density_tables.log"),
    localrule: True
    params:
        models=MODELS,
    script:
        "../scripts/density_tables.py"


rule density_figures:
    input:
        dataset=result("data/dataset.npz"),
        columns=result("data/columns.json"),
        held_out=rules.density_tables.output.held_out,
        statistics=rules.density_tables.input.statistics,
        couplings=expand(rules.likelihood.output.couplings, model=MODELS),
        samples=expand(rules.generate.output.array, model=MODELS),
    output:
        checks=figure("density_checks", "Density"),
        couplings=figure("density_couplings", "Density"),
        images=figure("density_samples", "Density") if SOURCE.kind.is_images else [],
    log:
        result("logs/density_figures.log"),
    localrule: True
    params:
        models=MODELS,
    script:
        "../scripts/plot_density.py"


rule density:
    input:
        rules.density_tables.output,
        rules.density_figures.output,
        expand(rules.generate.output, model=MODELS),
        expand(result("models/{model}.npz"), model=MODELS),
